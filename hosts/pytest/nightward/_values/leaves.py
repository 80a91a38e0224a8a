"""The text of what holds no other value, and the refusals that both writers share."""

import math
from json.encoder import encode_basestring_ascii as quote
from pathlib import PurePath
from typing import Any

from ..errors import NightwardError
from .nodes import Members, digits, has_surrogate, invalid_text, unsupported
from .plain import MAX_DEPTH

_INVALID_TEXT = f'{{"!unsupported":{quote(str(invalid_text()["!unsupported"]))}}}'


def leaf_text(node: Any) -> str | None:
    """The JSON of a text, a number, a boolean or None."""
    cls: type = type(node)
    if cls is str:
        return _INVALID_TEXT if has_surrogate(node) else quote(node)
    if cls is int:
        return digits(node)
    if cls is float:
        return repr(node) if math.isfinite(node) else f'{{"!float":"{node!r}"}}'
    if node is None:
        return "null"
    if cls is bool:
        return "true" if node else "false"
    return None


def path_text(path: PurePath, root: PurePath | None) -> str:
    if root is not None and path.is_absolute():
        depth = len(root.parts)
        # By its parts too, because a fake file system's path is never relative to a real one.
        if path.parts[:depth] == root.parts or path.is_relative_to(root):
            # pathlib drops a leading "./", so no path that was relative already starts with one.
            return "./" + "/".join(path.parts[depth:])
    return path.as_posix()


def cycle() -> Members:
    return unsupported(
        "the value contains itself: leave out the reference that leads back, or mask it with a rule"
    )


def too_deep() -> NightwardError:
    return NightwardError(
        f"the value is nested more than {MAX_DEPTH} levels deep: "
        "flatten it, or capture a part of it"
    )
