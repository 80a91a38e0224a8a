"""Works out, once for each class, how to read its objects without running any of its code."""

from __future__ import annotations

import sys
from collections import OrderedDict, deque
from collections.abc import Callable, Iterable
from dis import get_instructions
from functools import cached_property
from itertools import chain
from re import Pattern
from types import (
    CodeType,
    FunctionType,
    GetSetDescriptorType,
    MemberDescriptorType,
    SimpleNamespace,
)
from typing import Any

from ..._compare.executing.names import Ownership
from ..._compare.executing.shapes import shape_of
from ..._credentials import is_credential_name
from ..events.bytecode import original_of
from .contents import reader_of

PLAIN = frozenset({type(None), bool, int, float, complex, str, bytes})
CLIENT_CLASSES = ("Client", "Runner", "TestApp")
PROBE_PREFIX = "__nightward_"
"""Reach puts calls of such names into edited files, which must not alter how values show."""

# The reprs of their classes are their values, and the same in each process.
_VALUE_MODULES = frozenset(
    ["datetime", "decimal", "fractions", "ipaddress", "pathlib", "uuid", "zoneinfo"]
)
_VALUE_CLASSES = (bytearray, range, slice, type(...), type(NotImplemented), Pattern)
_CONTAINERS: dict[type, Callable[[Any], Iterable[Any]]] = {
    OrderedDict: OrderedDict.items,
    dict: dict.items,
    list: list.__iter__,
    tuple: tuple.__iter__,
    deque: deque.__iter__,
    set: set.__iter__,
    frozenset: frozenset.__iter__,
    **dict.fromkeys(map(type, (vars().keys(), vars().values(), vars().items())), iter),
}
_NO_STEPS = ("RESUME", "NOP")


class Layout:
    def __init__(self, cls: type, ownership: Ownership) -> None:
        shape = shape_of(cls, ownership)
        self.name, self.base = shape.name, shape.base
        self.is_own = any(map(ownership.has_class, cls.__mro__))
        self.is_iterator = any("__next__" in vars(base) for base in cls.__mro__)
        self.kind = _kind(cls, shape.kind, self.is_own)
        """Those of `Shape`, and `value`, `array`, `mock`, `installed` and `machinery`."""
        self.contents = None if self.is_own else reader_of(cls)
        container = next((base for base in cls.__mro__ if base in _CONTAINERS), None)
        self.items = shape.items
        self.fields = shape.fields if container is tuple else ()
        """Those of a named tuple."""
        self.stored_items = _CONTAINERS[container] if container else None
        if container:
            is_set = container in (set, frozenset)
            self.items = "mapping" if issubclass(container, dict) else "set" if is_set else "list"

        members = {key: it for base in reversed(cls.__mro__) for key, it in vars(base).items()}
        # A proxy has a property for `__dict__`.
        is_stored = type(members.get("__dict__")) in (GetSetDescriptorType, MemberDescriptorType)
        self._dictionary = members["__dict__"].__get__ if is_stored else None
        self._slots = [
            (name, member.__get__)
            for base in cls.__mro__
            if "__slots__" in vars(base)
            for name, member in vars(base).items()
            if type(member) is MemberDescriptorType
        ]
        self.getters: dict[str, str] = {}
        """For each property that only returns a stored attribute, that attribute."""
        self.getter_codes: list[CodeType] = []
        self.computed: dict[str, FunctionType] = {}
        properties = shape.properties
        if self.kind == "exception":
            properties = _properties_of_error(members, ownership)
        for name, member in sorted(members.items(), key=lambda pair: str(pair[0])):
            getter = member.fget if type(member) is property else None
            # A library's base class, as of pydantic, adds nothing to the project's own.
            is_shown = name in properties or not self.is_own
            if type(getter) is FunctionType and is_shown and not name.startswith("_"):
                stored = _returned_attribute(getter)
                if stored and type(members.get(stored)) is not property:
                    self.getters[name] = stored
                    self.getter_codes.append(getter.__code__)
                elif name in properties:
                    self.computed[name] = getter
        self.cached = frozenset(it for it in properties if type(members[it]) is not property)
        """Stored only if something has read them."""
        self.texts: dict[str, FunctionType] = {
            name: members[name]
            for name in ("__repr__", "__str__")
            if type(members[name]) is FunctionType and not is_generated(members[name])
        }
        self.reader: FunctionType | None = None
        """The `__iter__` of a collection that keeps its items in a way of its own."""
        if not container and "__len__" in members and type(members.get("__iter__")) is FunctionType:
            self.reader = members["__iter__"]
        self._public: dict[tuple[str, ...], list[tuple[str, str, bool]]] = {}

    def stored(self, value: object) -> dict[str, Any]:
        found: dict[str, Any] = self._dictionary(value) if self._dictionary else {}
        if self._slots:
            found = dict(found)
            for name, read in self._slots:
                try:
                    found[name] = read(value)
                except AttributeError:
                    continue
        return found

    def public(self, stored: dict[str, Any]) -> list[tuple[str, str, bool]]:
        """Each attribute's name for a caller, its stored name, and whether it may be a secret."""
        keys = tuple(stored)
        public = self._public.get(keys)
        if public is None:
            names = {key: key for key in keys if type(key) is str and not key.startswith("_")}
            names |= {name: key for name, key in self.getters.items() if key in stored}
            public = self._public[keys] = [
                (name, key, is_credential_name(name))
                for name, key in sorted(names.items())
                if name not in self.cached
            ]
        return public

    def add_held(self, value: object, found: list[object]) -> None:
        """Adds all that it stores, public or not."""
        if self._dictionary or self._slots:
            found += self.stored(value).values()
        if self.kind == "exception":
            found += vars(BaseException)["args"].__get__(value)
        elif self.stored_items:
            items = self.stored_items(value)
            found += chain.from_iterable(items) if self.items == "mapping" else items


class Layouts(dict[type, Layout]):
    def __init__(self, root: str) -> None:
        self._ownership = Ownership(root)
        self._local: list[type] = []

    def __missing__(self, cls: type) -> Layout:
        self[cls] = Layout(cls, self._ownership)
        if "<locals>" in cls.__qualname__:
            self._local.append(cls)
        return self[cls]

    def forget_local_classes(self) -> list[type]:
        """A test may check that the classes which an earlier one made are gone."""
        local, self._local = self._local, []
        for cls in local:
            del self[cls]
        return local


def _kind(cls: type, kind: str, is_own: bool) -> str:
    packages = [str(base.__module__).partition(".")[0] for base in cls.__mro__]
    if any(base.__name__ == "NonCallableMock" for base in cls.__mro__):
        return "mock"
    if kind not in ("object", "container", "library") or is_own:
        return kind
    if cls in _VALUE_CLASSES or not _VALUE_MODULES.isdisjoint(packages):
        return "value"
    if packages[0] in ("numpy", "pandas"):
        return "array"
    if kind == "object" or cls is SimpleNamespace or not _CONTAINERS.keys().isdisjoint(cls.__mro__):
        return "object"
    # What these keep differs between versions of Python, or of a test client.
    if packages[0] in sys.stdlib_module_names or cls.__name__.endswith(CLIENT_CLASSES):
        return "machinery"
    return "installed"


def _properties_of_error(members: dict[str, Any], ownership: Ownership) -> frozenset[str]:
    return frozenset(
        name
        for name, member in members.items()
        if type(member) is cached_property
        or (type(member) is property and ownership.has_function(member.fget))
    )


def _returned_attribute(getter: FunctionType) -> str | None:
    code = original_of(getter.__code__)
    names = [name for name in code.co_names if not name.startswith(PROBE_PREFIX)]
    if len(names) != 1:
        return None
    steps = [step.opname for step in get_instructions(code) if step.opname not in _NO_STEPS]
    while len(names) < len(code.co_names) and "POP_TOP" in steps:
        del steps[: steps.index("POP_TOP") + 1]
    is_plain = steps[0].startswith("LOAD_FAST") and steps[1:] == ["LOAD_ATTR", "RETURN_VALUE"]
    return names[0] if is_plain else None


def is_generated(function: FunctionType) -> bool:
    """As by `dataclass`, whose repr names private fields."""
    code = getattr(vars(function).get("__wrapped__"), "__code__", function.__code__)
    # The standard library has frozen modules, whose files are named like this too.
    is_from_text = code.co_filename.startswith("<") and not code.co_filename.startswith("<frozen")
    return is_from_text or function.__module__ == "collections"
