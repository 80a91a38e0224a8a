"""Encodes Python values as the ASCII JSON that the engine takes (docs/values.md).

Invariants: what nightward 0.3.4 accepted gives the same JSON value, other values that a user would
call different give different JSON, and the value is never altered.
"""

from collections.abc import Callable, Sequence
from pathlib import PurePath

from .plain import encode_plain


def encode(value: object, root: PurePath | None = None) -> str:
    """Return `value` as JSON, with the paths in it relative to `root`.

    A part that cannot be encoded becomes an `!unsupported` object, which a rule may yet mask.
    """
    text = encode_plain(value)
    if text is not None:
        return text

    from .writer import encode_any

    return encode_any(value, root)


def encode_with_notes(value: object, root: PurePath | None = None) -> tuple[str, Sequence[str]]:
    """As `encode`, with the kinds of state in `value` that earlier releases left out."""
    return encode(value, root), ()


def registered_encoders(label_file: Callable[[str], str]) -> list[dict[str, str]]:
    """The users' encoders, as a shard lists them."""
    return []
