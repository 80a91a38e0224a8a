"""nightshift is a native program. This package lets `python -m nightshift.cli` start it."""
