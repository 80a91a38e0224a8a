"""Make each side run the code of its own copy, and tell when it did not."""

from .checking import foreign
from .entering import enter

__all__ = ["enter", "foreign"]
