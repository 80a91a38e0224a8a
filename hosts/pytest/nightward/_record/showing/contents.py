"""Library classes that are data, though no public attribute shows it."""

from __future__ import annotations

from collections.abc import Callable
from hashlib import sha256
from typing import Any

Read = Callable[[Any], object]


def _element(element: Any) -> object:
    return (element.tag, dict(element.attrib), element.text, list(element), element.tail)


def _message(message: Any) -> object:
    # A multipart's boundary is drawn at random, when the message is first written out.
    boundary = message.get_boundary()
    headers = [(name, str(text)) for name, text in message.items()]
    if boundary is not None:
        headers = [(name, text.replace(boundary, "")) for name, text in headers]
    return (headers, message.get_payload())


# By package and name.
_READERS: dict[str, Read] = {
    "array.array": lambda items: (items.typecode, items.tolist()),
    "builtins.mappingproxy": dict,
    "builtins.memoryview": bytes,
    "collections.ChainMap": lambda chain: chain.maps,
    "collections.UserDict": lambda wrapper: wrapper.data,
    "collections.UserList": lambda wrapper: wrapper.data,
    "collections.UserString": lambda wrapper: wrapper.data,
    "email.Message": _message,
    "lxml._Element": _element,
    "PIL.Image": lambda image: (image.mode, image.size, sha256(image.tobytes()).hexdigest()[:16]),
    "polars.DataFrame": lambda frame: frame.to_dict(as_series=False),
    "polars.Series": lambda series: (series.name, series.to_list()),
    "re.Match": lambda match: (match.group(), match.groups(), match.span()),
    "sqlalchemy.Row": lambda row: row._asdict(),
    "sqlite3.Row": dict,
    "xml.Element": _element,
    "xml.ElementTree": lambda tree: tree.getroot(),
}


def state_of_mock(stored: dict[str, Any]) -> dict[str, object]:
    """What the test has made it answer, and how it was called."""
    known = {key: it for key, it in stored.items() if key[0] != "_" and key != "method_calls"}
    known |= stored.get("_mock_children") or {}
    if type(answer := stored.get("_mock_return_value")).__name__ != "_SentinelObject":
        known["return_value"] = answer
    if calls := stored.get("_mock_call_args_list"):
        known["calls"] = [tuple(tuple.__iter__(call)) for call in calls]
    return known


def reader_of(cls: type) -> Read | None:
    names = (f"{str(base.__module__).partition('.')[0]}.{base.__name__}" for base in cls.__mro__)
    return next((_READERS[name] for name in names if name in _READERS), None)
