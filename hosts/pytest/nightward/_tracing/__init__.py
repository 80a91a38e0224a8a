"""Reports what each test ran and depended on, when a run asks for it (docs/formats.md#shards)."""
