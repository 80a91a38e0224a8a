"""Which name a part goes by, and whether that name makes a secret of it."""

from collections.abc import Sequence
from enum import Enum
from typing import Any, NamedTuple

from ..._credentials import is_credential_name, looks_random
from ..classes import base_of, is_a
from .secrets import is_header, named_secret

_COLLECTIONS = ("cookies", "keys", "passwords", "secrets", "tokens")
_LOGINS = ("auth", "credentials")


class Role(Enum):
    """What a sequence is to the container around it."""

    ENTRIES = "the pairs of a mapping"
    ENTRY = "one of those pairs"
    ITEM = "an item of another sequence, such as a header in a list of them"
    TUPLE = "an attribute that is a tuple, such as a user and a password"
    OTHER = "anything else"


def role_of(sequence: object, key: str | None, around: Role) -> Role:
    if key == "!map":
        return Role.ENTRIES
    if key is None:
        return Role.ENTRY if around is Role.ENTRIES else Role.ITEM
    return Role.TUPLE if type(sequence) is tuple else Role.OTHER


class Name(NamedTuple):
    text: str
    is_own: bool = True
    """As against that of a list around it, whose items may be the errors of a form's field."""


NO_NAME = Name("")


def of_member(key: str, outer: Name) -> Name:
    if key in ("!set", "!map"):
        return outer
    if is_credential_name(key):
        return Name(key)
    if outer.text.lower().endswith(_COLLECTIONS):
        return outer
    if outer.text.lower().endswith("credentials"):
        return Name(outer.text, is_own=False)
    return Name(key) if key == "auth" else NO_NAME


def of_items(items: Sequence[object], outer: Name, role: Role) -> list[Name]:
    first = _text(items[0]) if len(items) == 2 else None
    if first is not None and role is Role.ENTRY:
        return [NO_NAME, of_member(first, outer)]
    if first is not None and role is Role.ITEM and is_header(first):
        return [NO_NAME, Name(first)]
    if first is not None and role is Role.TUPLE and outer.text.lower().endswith(_LOGINS):
        return [NO_NAME, Name("password")]
    is_own = outer.text.lower().endswith(_COLLECTIONS) or is_header(outer.text)
    return [Name(outer.text, is_own and outer.is_own) if outer.text else NO_NAME] * len(items)


def secret_in(value: object, name: Name) -> tuple[str, str] | None:
    """The text of `value` and what it is, if it is a secret under that name."""
    is_number = type(value) is int and name.text.lower().endswith(("password", "passwd"))
    text = str(value) if is_number and name.is_own else _text(value)
    if text is None or not (name.is_own or looks_random(text)):
        return None
    what = named_secret(name.text, text)
    return None if what is None else (text, what)


def _text(value: Any) -> str | None:
    cls: type = type(value)
    if issubclass(cls, Enum):
        return None
    if issubclass(cls, str):
        return str.__str__(value)
    if issubclass(cls, bytes | bytearray):
        return str(value, "latin-1")
    if is_a(value, "nightward.File"):
        return _text(value.content)
    if is_a(value, "uuid.UUID"):
        return str(base_of(value, "uuid.UUID").__str__(value))
    return None
