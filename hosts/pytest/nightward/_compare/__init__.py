"""Python's host for `nightward compare`. docs/formats.md has the protocol."""
