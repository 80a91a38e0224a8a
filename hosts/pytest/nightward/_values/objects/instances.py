"""Instances of plain classes, which are their attributes and nothing else."""

from functools import lru_cache, partial
from types import MemberDescriptorType

from ..classes import class_name
from ..nodes import Members, instance, unknown_type
from ..state import StateReader, instance_state
from .nodes import Constant, Whole

# `object` holds a count and a pointer, and a slot is one more pointer.
_POINTER = tuple.__itemsize__


def whole_for(cls: type) -> Whole | None:
    if not _is_readable(cls):
        return None
    return Whole(partial(_convert, StateReader(cls)), has_identity=True)


def _convert(reader: StateReader, value: object) -> Members:
    # First, because a property may fill a cache of the value's own.
    own = instance_state(value)
    of_class = {name: Constant(part) for name, part in reader.read_class(value).items()}
    if not own and hasattr(type(value), "__getattr__"):
        # It stands for an object that is kept elsewhere.
        return unknown_type(value)
    return instance(class_name(type(value)), of_class | own)


@lru_cache(maxsize=4096)
def _is_readable(cls: type) -> bool:
    """Whether an instance has no room for more than its slots and its `__dict__`.

    A base that is written in C makes it larger. A bare `object` is nothing but its address.
    """
    slots = sum(
        isinstance(member, MemberDescriptorType) and member.__objclass__ is base
        for base in cls.__mro__
        if "__slots__" in vars(base)
        for member in vars(base).values()
    )
    pointers = slots + (cls.__dictoffset__ > 0) + (cls.__weakrefoffset__ > 0)
    size = object.__basicsize__ + pointers * _POINTER
    return cls is not object and not cls.__itemsize__ and cls.__basicsize__ <= size
