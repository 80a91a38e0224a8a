"""The general path: writes any value, with a stack of its own in place of recursion."""

import math
from collections.abc import Iterator
from itertools import chain, repeat
from json.encoder import encode_basestring_ascii as quote
from pathlib import PurePath
from typing import Any

from ..errors import NightwardError
from .dispatch import converter_for
from .nodes import Bulk, Location, Members, digits, has_surrogate, invalid_text, scalar, unsupported
from .plain import encode_plain

MAX_DEPTH = 1000

_Children = Iterator[tuple[str, Any]]
"""The children of a container, each after the punctuation and key that precede it."""


def encode_any(value: object, root: PurePath | None = None) -> str:
    parts: list[str] = []
    write = parts.append
    # Holding each open value keeps its id from being reused while it is in `open_ids`.
    stack: list[tuple[_Children, str, object]] = []
    open_ids: set[int] = set()
    children: _Children = iter([("", value)])
    while True:
        for prefix, child in children:
            write(prefix)
            node = _cycle() if id(child) in open_ids else child
            if isinstance(written := _resolve(node, root), str):
                write(written)
                continue
            if len(stack) == MAX_DEPTH:
                raise NightwardError(
                    f"the value is nested more than {MAX_DEPTH} levels deep: "
                    "flatten it, or capture a part of it"
                )
            commas = chain([""], repeat(","))
            open_ids.add(id(node))
            if isinstance(written, Members):
                write("{")
                stack.append((children, "}", node))
                keys = map("{}{}:".format, commas, map(quote, written))
                children = zip(keys, written.values(), strict=False)
            else:
                write("[")
                stack.append((children, "]", node))
                children = zip(commas, written, strict=False)
            break
        else:
            if not stack:
                return "".join(parts)
            children, bracket, closed = stack.pop()
            open_ids.discard(id(closed))
            write(bracket)


def _resolve(node: Any, root: PurePath | None) -> str | Members | list[object]:
    """Convert `node` until it is finished JSON text or a container to descend into."""
    while True:
        cls: type = type(node)
        if cls is str:
            return invalid_text() if has_surrogate(node) else quote(node)
        if cls is int:
            return digits(node)
        if cls is float:
            return repr(node) if math.isfinite(node) else scalar("!float", repr(node))
        if cls is Members or cls is list:
            return node  # type: ignore[no-any-return]
        if node is None:
            return "null"
        if cls is bool:
            return "true" if node else "false"
        if cls is Location:
            return scalar("!path", _path_text(node.path, root))
        if cls is Bulk:
            if text := encode_plain(node.content):
                return text
            node = node.content
        else:
            node = converter_for(cls)(node)


def _path_text(path: PurePath, root: PurePath | None) -> str:
    if root is not None and path.is_absolute() and path.is_relative_to(root):
        # pathlib drops a leading "./", so no path that was relative already is spelled with one.
        return "./" + "/".join(path.relative_to(root).parts)
    return path.as_posix()


def _cycle() -> Members:
    return unsupported(
        "the value contains itself: leave out the reference that leads back, or mask it with a rule"
    )
