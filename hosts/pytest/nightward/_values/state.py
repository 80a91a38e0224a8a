"""Reads the attributes of an object and of its class, whatever the class overrides."""

from collections.abc import Callable, Collection, Mapping
from dis import get_instructions
from enum import Enum
from functools import lru_cache
from types import FunctionType, GetSetDescriptorType, MappingProxyType, MemberDescriptorType
from typing import Any

from .bookkeeping import bookkeeping_of
from .classes import is_standard, lineage
from .nodes import State
from .records import is_record

# Whether one of these has been read yet is no part of a value.
_CACHING_DESCRIPTORS = {"cached_property", "CachedAccessor", "memoized_property", "reify"}
_MUTABLE = (dict, list, set, bytearray)
_DATA_TYPES = {
    *["builtins.NoneType", "builtins.str", "builtins.int", "builtins.float", "builtins.complex"],
    *["builtins.bytes", "builtins.bytearray", "builtins.range", "datetime.date", "datetime.time"],
    *["datetime.timedelta", "decimal.Decimal", "enum.Enum", "fractions.Fraction"],
    *["pathlib.PurePath", "uuid.UUID", "numpy.generic", "numpy.ndarray", "collections.deque"],
}

_Getter = Callable[[Any], object]


class StateReader:
    """For the instances of one class. It holds the class's attributes as they are now."""

    def __init__(self, cls: type) -> None:
        self._cls = cls
        self._covers = bookkeeping_of(cls).covers
        self._counted: dict[object, bool] = {}
        self._dict, self._slots, self._caches = _layout(cls)
        self._constants: State = {}
        self._getters: dict[str, _Getter] = {}
        # These declare what their values consist of.
        if not is_record(cls) and not issubclass(cls, Enum):
            self._read_classes()

    def finds_nothing(self) -> bool:
        return not (self._dict or self._slots or self._constants or self._getters)

    def read_class(self, value: object) -> State:
        """What the class holds for `value`: its attributes, and properties with state."""
        state = dict(self._constants)
        for name, getter in self._getters.items():
            try:
                found = getter(value)
            except Exception:
                # As for a slot that is not set. An abstract property raises another error.
                continue
            if _is_data(found, self._cls):
                state[name] = found
        return state

    def read(self, value: object) -> State:
        state = self.read_class(value)
        for name, slot in self._slots.items():
            try:
                state[name] = slot.__get__(value)
            except AttributeError:
                continue
        if self._dict:
            for name, found in dict.items(self._dict.__get__(value)):
                if self._counts(name):
                    state[name] = found
        if isinstance(value, Enum):
            return _beyond_the_value(value, state)
        return state

    def _counts(self, name: object) -> bool:
        if name not in self._counted:
            is_cache = name in self._caches and name not in self._getters
            self._counted[name] = not is_cache and not self._covers(name)
        return self._counted[name]

    def _read_classes(self) -> None:
        declared: State = {}
        for base in reversed(bookkeeping_of(self._cls).own_classes):
            declared.update(vars(base))
        for name, found in declared.items():
            if not isinstance(name, str) or self._covers(name):
                continue
            is_private = name.startswith("_")
            if getter := _getter_with_state(found, self._cls):
                self._getters[name] = getter
            # A private container on a class is a registry or a cache, which other tests fill too.
            elif _is_data(found, self._cls) and not (is_private and isinstance(found, _MUTABLE)):
                self._constants[name] = found


def own_state(value: object) -> State:
    return StateReader(type(value)).read(value)


def instance_state(value: object) -> State:
    """Every slot and attribute of `value` itself, whichever class declares it, but for caches."""
    cls: type = type(value)
    attributes, _, caches = _layout(cls)
    state: State = {}
    for name, slot in _every_slot(cls).items():
        try:
            state[name] = slot.__get__(value)
        except AttributeError:
            continue
    if attributes:
        state.update(dict.items(attributes.__get__(value)))
    return {
        name: found
        for name, found in state.items()
        if name not in caches and name != "__orig_class__"
    }


@lru_cache(maxsize=4096)
def _every_slot(cls: type) -> dict[str, Any]:
    slots: dict[str, Any] = {}
    for base in cls.__mro__:
        for name, found in vars(base).items() if "__slots__" in vars(base) else ():
            if isinstance(found, MemberDescriptorType) and found.__objclass__ is base:
                slots[f"{base.__name__}.{name}" if name in slots else name] = found
    return slots


@lru_cache(maxsize=4096)
def _layout(cls: type) -> tuple[Any, dict[str, Any], set[str]]:
    """The descriptors of the `__dict__` and of the slots, and the names of cached properties."""
    bookkeeping = bookkeeping_of(cls)
    slots: dict[str, Any] = {}
    for base in bookkeeping.own_classes:
        names = list(vars(base))
        if "__attrs_attrs__" in names:
            # Its other slots are caches.
            names = [field.name for field in vars(base)["__attrs_attrs__"]]
        for name in names:
            found: Any = vars(base).get(name)
            is_slot = isinstance(found, MemberDescriptorType | GetSetDescriptorType)
            if is_slot and found.__objclass__ is base and not bookkeeping.covers(name):
                # A subclass that repeats a slot's name hides its base's slot, which still exists.
                slots[f"{base.__name__}.{name}" if name in slots else name] = found
    caches = {
        name
        for base in cls.__mro__
        for name, found in vars(base).items()
        if type(found).__name__ in _CACHING_DESCRIPTORS
    }
    # The furthest base's, because a subclass may redefine it.
    dicts = (vars(base)["__dict__"] for base in reversed(cls.__mro__) if "__dict__" in vars(base))
    return next(dicts, None), slots, caches


def _getter_with_state(declared: Any, cls: type) -> _Getter | None:
    """The function of a property, unless it only computes from the object, as a method does."""
    if isinstance(declared, property):
        getter = declared.fget
    elif type(declared).__name__ in _CACHING_DESCRIPTORS:
        getter = getattr(declared, "func", None)
    elif hasattr(type(declared), "__set__") and not is_standard(type(declared)):
        # A descriptor may keep each object's value itself.
        return lambda value: declared.__get__(value, cls)
    else:
        return None
    if not isinstance(getter, FunctionType):
        return None
    code = getter.__code__
    if not _uses_its_argument(getter):
        return getter
    for cell in getter.__closure__ or ():
        try:
            if _is_data(cell.cell_contents, cls) or _is_table(cell.cell_contents):
                return getter
        except ValueError:
            continue
    has_table = any(_is_table(getter.__globals__.get(name)) for name in code.co_names)
    return getter if has_table else None


def _is_table(found: object) -> bool:
    """Whether a property could keep an object's state in `found`."""
    return isinstance(found, Collection) and hasattr(type(found), "__setitem__")


@lru_cache(maxsize=4096)
def _uses_its_argument(function: FunctionType) -> bool:
    code = function.__code__
    if code.co_argcount == 0 or "super" in code.co_names or code.co_varnames[0] in code.co_cellvars:
        return True
    for step in get_instructions(code):
        names = step.argval if isinstance(step.argval, tuple) else (step.argval,)
        if "LOAD_FAST" in step.opname and code.co_varnames[0] in names:
            return True
    return False


def _is_data(value: object, owner: type) -> bool:
    """Whether a class's attribute is a value, as against a method, a logger or a `Money.ZERO`."""
    own_classes = bookkeeping_of(owner).own_classes
    pending: list[Any] = [value]
    seen = {}
    while pending:
        part = pending.pop()
        cls: type = type(part)
        is_storable = is_record(cls) or not _DATA_TYPES.isdisjoint(lineage(cls))
        if any(base in own_classes for base in cls.__mro__):
            return False
        if issubclass(cls, dict | list | tuple | set | frozenset | MappingProxyType):
            if id(part) not in seen:
                seen[id(part)] = part
                pending.extend(iter(part))
                pending.extend(part.values() if isinstance(part, Mapping) else ())
        elif not is_storable:
            return False
    return True


def _beyond_the_value(member: Enum, state: State) -> State:
    """Without the names that `enum` reserves, and the fields that a record as its value shows."""
    state = {name: found for name, found in state.items() if not name[0] == name[-1] == "_"}
    cls: type = type(member.value)
    fields = own_state(member.value) if state and is_record(cls) else {}
    return {
        name: found
        for name, found in state.items()
        if name not in fields or fields[name] is not found
    }
