"""The general path: writes any value, with a stack of its own in place of recursion."""

from collections.abc import Iterator
from itertools import chain, repeat
from json.encoder import encode_basestring_ascii as quote
from pathlib import PurePath
from typing import Any

from ..errors import NightwardError
from .dispatch import Converters
from .leaves import cycle, leaf_text, path_text, too_deep
from .nodes import Bulk, Location, Members, NewlyKept, scalar
from .objects.nodes import Whole
from .objects.writing import encode_objects
from .plain import MAX_DEPTH, encode_plain

_MAX_SIZE = 128 * 2**20
# Only a large value is searched for repeats, and only for those that are long.
_LARGE_VALUE = 200_000
_LONG_REPEAT = 100

_Children = Iterator[tuple[str, Any]]
"""The children of a container, each after the punctuation and key that precede it."""


class _Written:
    """Finds the text of an object that was written already.

    Parts that are shared at every level would otherwise take exponential time to reach the limit.
    """

    def __init__(self, parts: list[str]) -> None:
        self.spans: dict[int, tuple[int, int, object]] = {}
        self._parts = parts
        self._repeated = 0

    def again(self, node: object) -> str:
        start, end, _ = self.spans[id(node)]
        text = "".join(self._parts[start:end])
        self._repeated += len(text)
        if self._repeated > _MAX_SIZE:
            raise NightwardError(
                "the value is more than 128 MiB as JSON, where a shared part is written out each "
                "time: capture a part of it"
            )
        return text


def encode_any(value: object, root: PurePath | None = None) -> tuple[str, list[str]]:
    """The JSON, and the notes of its `NewlyKept` parts."""
    converters = Converters()
    notes: set[str] = set()
    parts: list[str] = []
    earlier = _Written(parts)
    write = parts.append
    # Holding each open value keeps its id from being reused while it is in `open_ids`.
    stack: list[tuple[_Children, str, object, int]] = []
    open_ids: set[int] = set()
    children: _Children = iter([("", value)])
    while True:
        for prefix, child in children:
            write(prefix)
            if id(child) in earlier.spans:
                write(earlier.again(child))
                continue
            node = cycle() if id(child) in open_ids else child
            written = _resolve(node, root, converters, notes)
            if written is None:
                # Nothing of an object can be written before all references to it are known.
                return encode_objects(value, converters, root)
            if isinstance(written, str):
                write(written)
                continue
            if len(stack) == MAX_DEPTH:
                raise too_deep()
            commas = chain([""], repeat(","))
            open_ids.add(id(node))
            if isinstance(written, Members):
                stack.append((children, "}", node, len(parts)))
                write("{")
                keys = map("{}{}:".format, commas, map(quote, written))
                children = zip(keys, written.values(), strict=False)
            else:
                stack.append((children, "]", node, len(parts)))
                write("[")
                children = zip(commas, written, strict=False)
            break
        else:
            if not stack:
                return "".join(parts), sorted(notes)
            children, bracket, closed, start = stack.pop()
            open_ids.discard(id(closed))
            write(bracket)
            if len(parts) > _LARGE_VALUE and len(parts) - start > _LONG_REPEAT:
                earlier.spans[id(closed)] = (start, len(parts), closed)


def _resolve(
    node: Any, root: PurePath | None, converters: Converters, notes: set[str]
) -> str | Members | list[object] | None:
    """Convert `node` until it is finished JSON text or a container to descend into.

    None stands for a value of the package `objects`.
    """
    while True:
        cls: type = type(node)
        if cls is Members or cls is list:
            return node  # type: ignore[no-any-return]
        if (text := leaf_text(node)) is not None:
            return text
        if cls is Location:
            return scalar("!path", path_text(node.path, root))
        if cls is Bulk:
            if text := encode_plain(node.content):
                return text
            node = node.content
        elif cls is NewlyKept:
            notes.add(node.note)
            node = node.content
        elif isinstance(converter := converters.of(node), Whole):
            return None
        else:
            node = converter(node)
