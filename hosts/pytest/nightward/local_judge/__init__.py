"""The `local:MODEL` judge: a program of its own, so that a test run never loads its libraries."""


class UnusableModelError(Exception):
    """The model cannot be found or run. The message says why, for the user."""
