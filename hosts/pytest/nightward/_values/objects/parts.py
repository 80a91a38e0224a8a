"""A value that has been read: a graph of containers, whose leaves are JSON text."""

from collections.abc import Iterator
from json.encoder import encode_basestring_ascii as quote
from typing import Union

Child = Union["Part", str]


class Part:
    """A JSON object, or without `keys` an array."""

    __slots__ = ("children", "is_unordered", "keys", "type_name", "uses")

    def __init__(self, keys: list[str] | None, children: list[Child]) -> None:
        self.keys = keys
        """Sorted, so that the order in which a dict was filled has no say."""
        self.children = children
        self.is_unordered = False
        self.type_name = ""
        """The class, for a part that may be shared."""
        self.uses = 1

    def inner(self) -> Iterator[tuple[int, "Part"]]:
        """The children that are containers, with their positions."""
        for position, child in enumerate(self.children):
            if isinstance(child, Part):
                yield position, child


def tagged(tag: str, text: str) -> str:
    return f"{{{quote(tag)}:{quote(text)}}}"
