"""Python's host for `nightward compare`. docs/compare-hosts.md has the protocol."""
