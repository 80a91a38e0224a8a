"""What a converter may return besides plain data, and the spelling of keys and numbers."""

import math
import re
from collections.abc import Callable, Iterable, Mapping
from decimal import Decimal
from pathlib import PurePath
from typing import Any, NamedTuple

from .classes import class_name
from .plain import TAG_PATTERN

Converter = Callable[[Any], object]
"""Takes a value one step toward JSON. The parts of the result are converted in their turn."""

State = dict[Any, object]
"""The attributes of an object, by name."""

_spells_tag = re.compile(TAG_PATTERN).fullmatch
_find_surrogate = re.compile("[\ud800-\udfff]").search


class Members(dict[str, object]):
    """A JSON object whose keys are final: valid text, and tags only where tags are meant."""


class Bulk(NamedTuple):
    """A large part that is likely to be plain data, and so worth a try on the fast path."""

    content: object


class Location(NamedTuple):
    """A path, for the writer to spell, since only it knows the project root."""

    path: PurePath


class NewlyKept(NamedTuple):
    """A part with state that releases up to 0.4.0 left out, for a review to explain."""

    content: object
    note: str
    """Completes "nightward now also stores ..."."""


def has_surrogate(text: str) -> bool:
    return not text.isascii() and _find_surrogate(text) is not None


def escape_key(key: str) -> str:
    return "!" + key if key.startswith("!") and _spells_tag(key) else key


def digits(number: int) -> str:
    try:
        return int.__repr__(number)
    except ValueError:
        # Decimal is exempt from the interpreter's limit on the digits of an integer.
        return str(Decimal(number))


def key_text(key: object) -> str | None:
    """Spell a key as `json` does, or return None if JSON has no spelling for it."""
    if issubclass(type(key), str):
        text = str.__str__(key)
        return None if has_surrogate(text) else escape_key(text)
    if key is None:
        return "null"
    if isinstance(key, bool):
        return "true" if key else "false"
    if isinstance(key, int):
        return digits(key)
    if isinstance(key, float) and math.isfinite(key):
        return float.__repr__(key)
    return None


def unsupported(why: str) -> Members:
    return Members({"!unsupported": why})


def unknown_type(value: object) -> Members:
    name = class_name(type(value))
    return unsupported(
        f"a value of type {name} cannot be captured: convert it, mask it with a rule, "
        f"or register a function with `@nightward.encoder({name})`"
    )


def invalid_text() -> Members:
    return unsupported(
        "text that holds a surrogate code point is not valid Unicode: capture "
        "`text.encode('utf-8', 'surrogatepass')`, or fix how it was decoded"
    )


def scalar(tag: str, text: str) -> Members:
    return invalid_text() if has_surrogate(text) else Members({tag: text})


def instance(type_name: str, fields: Mapping[Any, object]) -> Members:
    members = Members({"!type": type_name})
    for name, value in fields.items():
        if type(name) is not str or has_surrogate(name):
            return Members({"!type": type_name, "value": fields})
        members[escape_key(name)] = value
    return members


def attributes(value: object, names: Iterable[str]) -> dict[str, object]:
    """The attributes of `value` that are set, among `names`."""
    unset = object()
    return {name: found for name in names if (found := getattr(value, name, unset)) is not unset}


def with_attributes(value: object, content: object, state: State) -> object:
    """Add `state` to `content`, which is `value` as its base class is stored."""
    if not state or (isinstance(content, Members) and "!unsupported" in content):
        return content
    name = class_name(type(value))
    whole = instance(name, {"value": content, "attributes": state})
    return NewlyKept(whole, f"the attributes of {name}")


class Form(NamedTuple):
    """How a class is stored."""

    convert: Converter
    add_state: Callable[[Any, Any, State], object] = with_attributes
    """Takes a value that has attributes, the result of `convert`, and those attributes."""
