"""Reads the text of syrupy's default serializer as data, so that a review can name paths.

The text is read, and not the value, since it already obeys every filter, matcher and plugin.
Different texts never give the same data: a part that fits no form exactly stays text.
"""

from __future__ import annotations

import math
import re
from ast import literal_eval
from collections.abc import Callable
from typing import Any

from .._values.nodes import Members, has_surrogate

PRINTED = "Printed"

_INDENT = "  "
_QUOTES = "'''"
_CLOSERS = {"(": ")", "([": "])", "({": "})"}
_ITEM_KEYS = {"(": "!items", "([": "!list", "({": "!members"}
_match_opener = re.compile(r"(\w+)(\([\[{]?)\n").match
_match_field = re.compile(r"([^\W\d]\w*)=").match
_match_key = re.compile(r"""('(?:[^'\\\n]|\\.)*'|"(?:[^"\\\n]|\\.)*"|[^\n:'"]+): """).match
_match_literal = re.compile(r"""['"\d-]|(None|True|False)$""").match


class _MismatchError(Exception):
    """The text does not have the layout of a container."""


def printed(text: str) -> Members:
    if has_surrogate(text):
        return Members({"!type": PRINTED, "escaped": ascii(text)})
    return Members({"!type": PRINTED, "text": text})


class Reader:
    def __init__(self, read_repr: Callable[[str], object]) -> None:
        """`read_repr` is given each part that is neither a literal nor a container, in order."""
        self._read_repr = read_repr

    def read(self, text: str, depth: int = 0) -> object:
        """`text` lacks the indentation of its first line."""
        try:
            if text.startswith(f"{_QUOTES}\n"):
                return _long_text(text, depth)
            if opener := _match_opener(text):
                return self._container(opener[1], opener[2], text[opener.end() :], depth)
            return _literal(text)
        except _MismatchError:
            return self._read_repr(text)

    def _container(self, name: str, bracket: str, rest: str, depth: int) -> object:
        closer = _INDENT * depth + _CLOSERS[bracket]
        if not rest.endswith(closer) or name == PRINTED:
            raise _MismatchError
        entries = _entries(rest.removesuffix(closer), depth + 1)
        if bracket == "({" and (keyed := _split(entries, _match_key)) is not None:
            return self._mapping(name, keyed, depth + 1)
        fields = _split(entries, _match_field) if bracket == "(" else None
        if fields and _is_ascending([key for key, _ in fields]):
            values = {key: self.read(text, depth + 1) for key, text in fields}
            return Members({"!type": name, **values})
        items = [self.read(entry, depth + 1) for entry in entries]
        if (name, bracket) == ("list", "(["):
            return items
        return Members({"!type": name, _ITEM_KEYS[bracket]: items})

    def _mapping(self, name: str, keyed: list[tuple[str, str]], depth: int) -> object:
        pairs: list[list[Any]] = [[self.read(key), self.read(text, depth)] for key, text in keyed]
        keys = [key for key, _ in pairs]
        # An object has no order, so it can stand only for keys that were sorted.
        is_text = all(type(key) is str for key in keys)
        if name == "OrderedDict" or not is_text or not _is_ascending(keys):
            return Members({"!type": name, "!entries": pairs})
        return dict(pairs) if name == "dict" else Members({"!type": name, "!entries": dict(pairs)})


def _entries(body: str, depth: int) -> list[str]:
    """A `repr` of several lines may be cut in the wrong place, which loses nothing."""
    if not body:
        return []
    indent = _INDENT * depth
    if not body.startswith(indent) or not body.endswith(",\n"):
        raise _MismatchError
    return re.split(rf",\n{indent}(?![\s)\]}}]|{_QUOTES},)", body[len(indent) : -2])


def _split(
    entries: list[str], match_key: Callable[[str], re.Match[str] | None]
) -> list[tuple[str, str]] | None:
    keys = [key for key in map(match_key, entries) if key]
    if len(keys) < len(entries):
        return None
    return [(key[1], key.string[key.end() :]) for key in keys]


def _is_ascending(keys: list[str]) -> bool:
    return keys == sorted(set(keys))


def _long_text(text: str, depth: int) -> str:
    indent = _INDENT * (depth + 1) if depth else ""
    start, end = f"{_QUOTES}\n", f"\n{_INDENT * depth}{_QUOTES}"
    lines = text.removeprefix(start).removesuffix(end).splitlines(keepends=True)
    value = "".join(line.removeprefix(indent) for line in lines)
    again = "".join(indent + line for line in value.splitlines(keepends=True))
    if start + again + end != text or "\n" not in value or has_surrogate(value):
        raise _MismatchError
    return value


def _literal(text: str) -> object:
    if not _match_literal(text):
        raise _MismatchError
    try:
        value = literal_eval(text)
    except (ValueError, SyntaxError, TypeError):
        raise _MismatchError from None
    if type(value) is str:
        is_storable = "\n" not in value and not has_surrogate(value)
    elif type(value) is float:
        is_storable = math.isfinite(value)
    else:
        is_storable = value is None or type(value) in (int, bool)
    if not is_storable or repr(value) != text:
        raise _MismatchError
    return value
