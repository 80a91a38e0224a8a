"""The one exception that nightward raises on purpose."""


class NightwardError(Exception):
    """A value, name, rule or store cannot be used. The message says what to do about it."""
