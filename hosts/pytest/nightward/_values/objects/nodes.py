"""What the converters of this package return besides the nodes of the others."""

from collections.abc import Callable, Collection, Iterable
from typing import Any, NamedTuple

from ..classes import class_name
from ..nodes import Converter, Members, instance, unsupported
from ..state import instance_state


class Whole(NamedTuple):
    """How a class of this package is stored."""

    convert: Converter
    has_identity: bool = False
    """Whether it matters that two references lead to one object."""
    keeps_old_form: Callable[[Any], bool] | None = None
    """For a mapping or an exception: tells the few values that release 0.4.0 could store."""


class Tag(str):
    """A key that is meant as a tag, where the same key of a user's would be escaped."""


class Named(NamedTuple):
    """A part that goes by another name than its key, as far as secrets are concerned."""

    content: object
    name: str


class Constant(NamedTuple):
    """A class's attribute. That its instances share it goes without saying."""

    content: object


def secret(what: str) -> Members:
    return Members({Tag("!secret"): what})


def refusal(advice: str) -> Whole:
    return Whole(lambda value: refuse(value, advice))


def refuse(value: object, advice: str) -> Members:
    return unsupported(f"a {class_name(type(value))} cannot be captured: {advice}")


def typed(value: object, /, **fields: object) -> Members:
    return instance(class_name(type(value)), fields)


def unless_empty(**fields: object) -> dict[str, object]:
    return {name: part for name, part in fields.items() if part not in (None, [], {})}


def with_others(content: Members, value: object, known: Collection[str]) -> Members:
    """`content`, with the attributes that a subclass or a caller has added to `value`."""
    others = {name: part for name, part in instance_state(value).items() if name not in known}
    return Members(content, other_attributes=others) if others else content


def by_lower_name(pairs: Iterable[tuple[str, object]]) -> dict[str, object]:
    """Headers. The values of a name that repeats are a list."""
    values: dict[str, list[object]] = {}
    for name, value in pairs:
        values.setdefault(name.lower(), []).append(value)
    return {name: each[0] if len(each) == 1 else each for name, each in values.items()}
