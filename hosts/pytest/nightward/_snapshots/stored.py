"""Decides what is stored for one snapshot, and which parts of that the snapshot does not show."""

from __future__ import annotations

import re
from base64 import b64encode
from collections import defaultdict, deque
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from datetime import date, datetime, timedelta, timezone
from decimal import Decimal
from fractions import Fraction
from hashlib import sha256
from json import dumps, loads
from typing import NamedTuple
from uuid import UUID

from .._values.nodes import Members, escape_key, has_surrogate
from ..errors import NightwardError
from .amber import PRINTED, Reader, printed

Encode = Callable[[object], str]
"""Gives a value's JSON, or raises `NightwardError` if it would be refused."""

# Wider than the default masks.
_find_maskable = re.compile(r"\d{4}-\d\d-\d\dT|[\da-f]{8}-[\da-f]{4}-", re.IGNORECASE).search
_is_plain_key = re.compile(r"[A-Za-z_]\w*", re.ASCII).fullmatch
_PNG = b"\x89PNG\r\n\x1a\n"
_LITERALS = (str, int, float, bool, type(None))
_WALKED = frozenset([*_LITERALS, dict, list, tuple, set, frozenset])
# The types whose stored form determines their `repr`.
_TAGS: dict[type, str] = {
    Decimal: "!decimal",
    Fraction: "!fraction",
    UUID: "!uuid",
    bytes: "!bytes",
    date: "!date",
    datetime: "!datetime",
    timedelta: "!duration",
}


class Stored(NamedTuple):
    value: object
    scrub: bool
    """False where a default mask could hide something that the snapshot compared."""


def from_amber(text: str, seen: Iterable[object], encode: Encode, *, whole: bool) -> Stored:
    """`seen` is what the serializer met. With `whole`, what a `repr` leaves out is stored too."""
    scrub = not _find_maskable(text)
    # With masks off, nothing could be done about noise in those parts.
    objects = _Objects(seen, encode, whole=whole and scrub)
    return Stored(Reader(objects.read).read(text), scrub)


def from_json(text: str) -> Stored:
    with suppress(ValueError):
        value = loads(text)
        again = dumps(value, indent=2, ensure_ascii=False, sort_keys=True)
        if f"{again}\n" == text and not has_surrogate(text):
            return Stored(value, not _find_maskable(text))
    return Stored(printed(text), not _find_maskable(text))


def from_raw(data: str | bytes) -> Stored:
    if isinstance(data, bytes):
        return Stored(_picture(data) if data.startswith(_PNG) else bytes(data), True)
    text = str.__str__(data)
    return Stored(printed(text) if has_surrogate(text) else text, not _find_maskable(text))


def _picture(data: bytes) -> Members:
    """An image is compared by its pixels, but the snapshot compared every byte."""
    image = Members({"!type": "file", "extension": "png", "base64": b64encode(data).decode()})
    return Members(image=image, sha256=sha256(data).hexdigest())


class _Objects:
    """Finds the object that a `repr` in the text came from."""

    def __init__(self, seen: Iterable[object], encode: Encode, *, whole: bool) -> None:
        self._encode = encode
        self._whole = whole
        self._by_repr: defaultdict[str, deque[object]] = defaultdict(deque)
        for part in seen:
            if type(part) in _TAGS or (whole and type(part) not in _WALKED):
                # The serializer may have had no need of this `repr`, which is the user's code.
                with suppress(Exception):
                    self._by_repr[repr(part)].append(part)

    def read(self, text: str) -> object:
        if not self._by_repr[text]:
            return printed(text)
        part = self._by_repr[text].popleft()
        try:
            form = self._form_of(part)
        except (NightwardError, RecursionError):
            return printed(text)
        if _is_exact(part, form):
            return form
        if self._whole and not _is_scalar(form):
            return Members(printed(text), value=form)
        return printed(text)

    def _form_of(self, part: object) -> object:
        if type(part) in _TAGS:
            return loads(self._encode(part), object_pairs_hook=Members)
        return loads(self._encode(_Holder(part)), object_pairs_hook=Members)["part"]


class _Holder:
    """A `repr` may hide a secret on purpose, and those are masked only within plain objects."""

    def __init__(self, part: object) -> None:
        self.part = part


def _is_exact(part: object, form: object) -> bool:
    if type(part) is datetime and (part.fold or not _is_naive_or_utc(part)):
        return False
    # A project's own encoder may give another form.
    return isinstance(form, Members) and list(form) == [_TAGS.get(type(part))]


def _is_naive_or_utc(moment: datetime) -> bool:
    return moment.tzinfo is None or moment.tzinfo is timezone.utc


def _is_scalar(form: object) -> bool:
    if isinstance(form, Members) and len(form) == 1:
        ((key, content),) = form.items()
        return key.startswith("!") and isinstance(content, str)
    return isinstance(form, _LITERALS)


def left_out(value: object, path: str = "$") -> Iterator[str]:
    """The paths of what is stored beside a `repr`, unless that plainly shows it."""
    if isinstance(value, list):
        for index, item in enumerate(value):
            yield from left_out(item, f"{path}[{index}]")
    elif isinstance(value, Members) and value.get("!type") == PRINTED:
        yield from _beside_repr(value, f"{path}.value")
    elif isinstance(value, dict):
        for key, item in value.items():
            final = key if isinstance(value, Members) else escape_key(key)
            yield from left_out(item, path + _step(final))


def _beside_repr(node: Members, path: str) -> Iterator[str]:
    if "value" not in node:
        return
    form, text = node["value"], str(node.get("text"))
    if not isinstance(form, Members):
        yield path
        return
    for key, item in form.items():
        shown = str(item) if key == "!type" else f"{key}={item!r}"
        pattern = rf"(?<![^ (<.]){re.escape(shown)}(?![^ ,:()>])"
        if not isinstance(item, _LITERALS) or not re.search(pattern, text):
            yield path + _step(key)


def _step(key: str) -> str:
    if _is_plain_key(key):
        return f".{key}"
    escaped = dumps(key, ensure_ascii=False)[1:-1].replace('\\"', '"').replace("'", "\\'")
    return f"['{escaped}']"
