"""Works out, once for each class, which parts of its objects a caller can see."""

from __future__ import annotations

import io
from argparse import Namespace
from collections import deque
from collections.abc import AsyncIterator, Iterator, Mapping, MappingView, Sequence, Set
from datetime import date, time, timedelta
from decimal import Decimal
from enum import Enum
from fractions import Fraction
from pathlib import PurePath
from types import (
    BuiltinFunctionType,
    CoroutineType,
    FunctionType,
    MemberDescriptorType,
    MethodType,
    ModuleType,
    SimpleNamespace,
)
from typing import Any, NamedTuple
from uuid import UUID

from .names import Ownership, public_name

_SCALARS = (str, bytes, bytearray, int, float, complex)
_VALUES = (date, time, timedelta, Decimal, Fraction, PurePath, UUID)
_ROUTINES = (FunctionType, BuiltinFunctionType, MethodType)
_RECORD_MARKS = ("__dataclass_fields__", "__attrs_attrs__", "__pydantic_fields__", "__fields__")


class Shape(NamedTuple):
    kind: str
    name: str
    base: Any = None
    """The class of plain values that it extends."""
    items: str = ""
    """`mapping`, `set`, `sequence`, `iterable`, or empty."""
    texts: tuple[Any, ...] = ()
    """`repr` and `str`, where the project wrote them."""
    fields: tuple[str, ...] = ()
    """Declared attributes, in their order."""
    properties: frozenset[str] = frozenset()


def shape_of(cls: type, ownership: Ownership) -> Shape:
    name = public_name(cls)
    own = [base for base in cls.__mro__ if ownership.has_class(base)]
    kind = _kind(cls, own)
    if kind != "object":
        return Shape(kind, name)
    is_named_tuple = issubclass(cls, tuple) and hasattr(cls, "_fields")
    is_record = (
        is_named_tuple
        or issubclass(cls, SimpleNamespace | Namespace)
        or any(mark in vars(base) for base in cls.__mro__ for mark in _RECORD_MARKS)
    )
    base = next((each for each in cls.__mro__ if _is_value(each, own)), None)
    items = "" if base or is_named_tuple else _items(cls, own)
    if not own and not is_record:
        return Shape("container" if items else "library", name, items=items)
    texts = [(repr, cls.__repr__), (str, cls.__str__)]
    return Shape(
        "object",
        name,
        base,
        items,
        tuple(text for text, method in texts if ownership.has_function(method)),
        _fields(cls, is_named_tuple),
        _properties(cls, own),
    )


def _kind(cls: type, own: list[type]) -> str:
    if issubclass(cls, type):
        return "class"
    if issubclass(cls, Enum):
        return "enum"
    if issubclass(cls, _ROUTINES):
        return "function"
    if issubclass(cls, ModuleType):
        return "module"
    if cls is CoroutineType:
        return "coroutine"
    if issubclass(cls, BaseException):
        return "exception"
    if any("Response" in base.__name__ for base in cls.__mro__ if base not in own):
        return "response"
    if issubclass(cls, io.IOBase) and not own:
        return "stream"
    if issubclass(cls, AsyncIterator):
        return "async iterator"
    if issubclass(cls, Iterator) and all(base.__name__.startswith("_") for base in own):
        return "iterator"
    return "object"


def _is_value(cls: type, own: list[type]) -> bool:
    return cls not in own and issubclass(cls, (*_SCALARS, *_VALUES))


def _items(cls: type, own: list[type]) -> str:
    if issubclass(cls, range | memoryview):
        return ""
    if issubclass(cls, Mapping):
        return "mapping"
    if issubclass(cls, Sequence | deque | MappingView):
        return "sequence"
    if issubclass(cls, Set):
        # A project's own set may promise an order.
        return "sequence" if own and not issubclass(cls, set | frozenset) else "set"
    return "iterable" if any(vars(base).get("__iter__") for base in own) else ""


def _fields(cls: type, is_named_tuple: bool) -> tuple[str, ...]:
    if is_named_tuple:
        names = list(getattr(cls, "_fields", ()))
    else:
        declared = getattr(cls, "__dataclass_fields__", {})
        # Class variables and `InitVar`s are listed there too.
        names = [name for name, field in declared.items() if field._field_type.name == "_FIELD"]
    slots = [
        name
        for base in cls.__mro__
        if "__slots__" in vars(base)
        for name, member in vars(base).items()
        if isinstance(member, MemberDescriptorType) and not issubclass(cls, _VALUES)
    ]
    return tuple(name for name in dict.fromkeys(names + sorted(slots)) if name[:1] != "_")


def _properties(cls: type, own: list[type]) -> frozenset[str]:
    members = {name: each for base in reversed(own) for name, each in vars(base).items()}
    return frozenset(
        name
        for name, member in members.items()
        if not name.startswith("_")
        and not isinstance(member, MemberDescriptorType)
        and (hasattr(type(member), "__set__") or "property" in type(member).__name__.lower())
    )
