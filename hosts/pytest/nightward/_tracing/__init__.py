"""Reports what each test ran and depended on, when a run asks for it (docs/shards.md)."""
