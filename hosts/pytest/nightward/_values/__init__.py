"""Encodes Python values as the ASCII JSON that the engine takes (docs/values.md).

Invariants: a value is stored whole or refused, what an earlier release stored whole gives the same
JSON value, and the value is never altered.

A test may fake `sys.modules` or the file system. So the whole package is imported at once, nothing
is imported while encoding, and classes are recognized by their names.
"""

from collections.abc import Sequence
from pathlib import PurePath

from .files import make_file
from .hooks import registered_encoders
from .plain import encode_plain
from .writer import encode_any

__all__ = ["encode", "encode_with_notes", "make_file", "registered_encoders"]


def encode(value: object, root: PurePath | None = None) -> str:
    """Return `value` as JSON, with the paths in it relative to `root`.

    A part that cannot be encoded becomes an `!unsupported` object, which a rule may yet mask.
    """
    return encode_with_notes(value, root)[0]


def encode_with_notes(value: object, root: PurePath | None = None) -> tuple[str, Sequence[str]]:
    """As `encode`, with the kinds of state in `value` that releases up to 0.4.0 left out."""
    text = encode_plain(value)
    return encode_any(value, root) if text is None else (text, ())
