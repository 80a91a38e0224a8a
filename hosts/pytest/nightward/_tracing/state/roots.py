"""Shares out long-lived objects among roots, each of which can tell whether its own have changed.

Invariant: a mutable object has one owner, and every other root that leads to it links to that one.
"""

from __future__ import annotations

import sys
from contextvars import ContextVar
from enum import Enum
from gc import get_referents
from io import StringIO
from itertools import chain
from logging import Filterer
from operator import is_, methodcaller
from threading import Thread
from types import BuiltinFunctionType, FunctionType, ModuleType
from typing import Any

from ..code import Code
from ..trace import Function
from . import kinds
from .kinds import SCALARS, Kind, Reading, Shape

# Past any of these, a root is taken to change in each test that uses it.
_MOST_OBJECTS = 200_000
_MOST_REFERENCES = 50_000
_MOST_OBJECTS_SCANNED_AGAIN = 50_000

_LONG_TUPLE = 50
# Between two objects, so that an item which moves from one to the next is noticed.
_SEPARATOR = (object(),)
_UNSET = object()


class Root:
    def __init__(self, name: str, start: list[object]) -> None:
        self.id = name
        self.start = start
        self.links: set[Root] = set()
        self.modules: dict[int, dict[str, Any]] = {}
        """The globals of the modules that it holds."""
        self.lambdas: set[Function] = set()
        """These do not report that they ran, so whoever uses the root may have run them."""
        self.is_unknown = False
        self.owned: dict[int, object] = {}
        self.lent: dict[int, object] = {}
        """What others link to it for. It goes on watching these after it has dropped them."""
        self.watched: list[object] = []
        self.dicts: list[dict[object, object]] = []
        self.readings: list[tuple[Reading, object, object]] = []
        self.seen: list[object] = []
        self.scanned_again = 0

    def references(self) -> list[object]:
        found = get_referents(*self.watched)
        # The garbage collector skips keys that are all text.
        found += chain.from_iterable(map(dict.keys, self.dicts))
        return found

    def has_changed(self) -> bool:
        if self.is_unknown:
            return True
        if not self.owned:
            return False
        now = self.references()
        if len(now) != len(self.seen) or not all(map(is_, now, self.seen)):
            return True
        try:
            return bool(self.readings) and any(read(it) != was for read, it, was in self.readings)
        except ValueError:
            return True


class Roots:
    def __init__(self, code: Code) -> None:
        self.module_names: set[str] = set()
        """Those of the project, whose classes and functions get roots of their own."""
        self.homes: dict[Function, Root] = {}
        """The root with the defaults of a function, or with the class of a method."""
        self.version = 0
        """Rises whenever a root that is already in use leads somewhere new."""
        self._code = code
        self._owners: dict[int, Root] = {}
        self._shapes: dict[int, tuple[Shape, type]] = {}
        self._unscanned: list[Root] = []

    def of(self, name: str, value: object) -> Root:
        """A new root, or that of the class or function `value`."""
        root = self._own_root(value)
        if root is None:
            root = Root(name, [value])
            self._unscanned.append(root)
        self._scan_all()
        return root

    def check(self, root: Root) -> bool:
        """Whether it has changed since the last check."""
        if not root.has_changed():
            return False
        if not root.is_unknown:
            self.hold(root, root.start)
            root.scanned_again += len(root.owned)
            root.is_unknown |= root.scanned_again > _MOST_OBJECTS_SCANNED_AGAIN
        return True

    def hold(self, root: Root, start: list[object]) -> None:
        before = len(root.links) + len(root.modules) + len(root.lambdas)
        root.start = start
        self._unscanned.append(root)
        self._scan_all()
        self.version += before != len(root.links) + len(root.modules) + len(root.lambdas)

    def _scan_all(self) -> None:
        while self._unscanned:
            root = self._unscanned.pop()
            try:
                self._scan(root)
            except Exception:  # Such as a class that cannot be hashed, or a closed stream.
                root.is_unknown = True

    def _scan(self, root: Root) -> None:
        for key in root.owned:
            del self._owners[key]
        # The former objects live until the end, so that no id is used twice.
        former, root.owned = root.owned, {}
        root.watched, root.dicts, root.readings, root.is_unknown = [], [], [], False
        visited: dict[int, object] = {}
        pending = [*root.start, *root.lent.values()]
        while pending and len(visited) < _MOST_OBJECTS:
            it = pending.pop()
            if type(it) in SCALARS or (key := id(it)) in visited:
                continue
            visited[key] = it
            is_start = bool(root.start) and it is root.start[0]
            owner = self._owners.get(key) or (None if is_start else self._own_root(it))
            if owner is None:
                pending += self._take(root, it, key)
            else:
                root.links.add(owner)
                owner.lent[key] = it
        root.seen = root.references()
        root.is_unknown |= bool(pending) or len(root.seen) > _MOST_REFERENCES
        former.clear()

    def _own_root(self, it: Any) -> Root | None:
        """The root of a class or function that a module of the project defines."""
        if type(it) is FunctionType:
            module, name = it.__module__, it.__qualname__
            if "." in name or name == "<lambda>":
                return None
        elif issubclass(type(it), type):
            module, name = kinds.module_of(it), kinds.qualified_name(it)
        else:
            return None
        if type(module) is not str or module not in self.module_names or "<locals>" in name:
            return None
        key = id(it)
        if key not in self._owners:
            # One id for all that have no state keeps the lists in a shard short.
            root = Root(module if _has_no_state(it) else f"{module}.{name}", [it])
            self._own(root, it, key)
            self._unscanned.append(root)
        return self._owners[key]

    def _take(self, root: Root, it: Any, key: int) -> list[object]:
        """Have `root` watch an object that has no owner. Returns what that holds."""
        cls = type(it)
        if cls is FunctionType:
            return self._take_function(root, it, key)
        if issubclass(cls, type):
            if kinds.module_of(it) not in self.module_names:
                return []
            self._own(root, it, key)
            return [kinds.class_attributes(it), cls, *type.__dict__["__bases__"].__get__(it)]
        if issubclass(cls, ModuleType):
            names = object.__getattribute__(it, "__dict__")
            root.modules[id(names)] = names
            return []
        if issubclass(cls, BuiltinFunctionType):
            return [it.__self__]
        if issubclass(cls, Filterer) and kinds.package_of(cls) == "logging":
            return _collected_by(it)
        if cls is ContextVar:
            self._own(root, it, key)
            root.readings.append((_identity_of_value, it, _identity_of_value(it)))
            return [it.get(None)]
        return self._take_instance(root, it, key)

    def _take_function(self, root: Root, it: FunctionType, key: int) -> list[object]:
        code = it.__code__
        function = (code.co_filename, code.co_firstlineno)
        holds: list[object] = [it.__defaults__, it.__kwdefaults__, it.__closure__]
        if code.co_filename not in self._code.files:
            if not it.__closure__ and not vars(it):
                return []
        elif code.co_name == "<lambda>":
            root.lambdas.add(function)
        elif it.__qualname__.rpartition(".")[2] == code.co_name and "<" not in it.__qualname__:
            self.homes[function] = root
        # Python makes these on their first use, which is no change.
        holds.append(vars(it))
        if getattr(it, "__annotate__", None):
            # From Python 3.14, making the annotations would run the project's code.
            self._own(root, it, key)
            root.readings.append((_identity_of_parts, it, _identity_of_parts(it)))
        else:
            it.__annotations__  # noqa: B018
            self._watch(root, it, key)
        return holds

    def _take_instance(self, root: Root, it: Any, key: int) -> list[object]:
        cls = type(it)
        if id(cls) not in self._shapes:
            self._shapes[id(cls)] = (kinds.shape_of(cls), cls)
        kind, reading, attributes = self._shapes[id(cls)][0]
        if kind is Kind.CONSTANT or self._is_left_to_the_process(it):
            return []
        holds = [attributes.__get__(it)] if attributes else []
        if kind is Kind.HIDDEN or (issubclass(cls, Thread) and Thread.is_alive(it)):
            root.is_unknown = True
            self._own(root, it, key)
            # A generator leads to its frame's globals, which are not its own.
            return [*holds, cls]
        holds += get_referents(it)
        if self._code.counts_cache_hits and kinds.qualified_name(cls) == "_lru_cache_wrapper":
            kind, reading = Kind.OPEN, methodcaller("cache_info")
        if kind is Kind.OPEN:
            self._watch(root, it, key)
        elif len(holds) > _LONG_TUPLE:
            self._own(root, it, key)
        if issubclass(cls, dict):
            root.dicts.append(it)
        if reading:
            root.readings.append((reading, it, reading(it)))
        return holds

    def _is_left_to_the_process(self, it: object) -> bool:
        cls = type(it)
        if issubclass(cls, Enum):
            return kinds.module_of(cls) not in self.module_names
        if cls is dict:
            return it is sys.modules or "__builtins__" in it  # type: ignore[operator]
        is_stream = kinds.qualified_name(cls) == "TextIOWrapper"
        is_generator = it is getattr(sys.modules.get("random"), "_inst", None)
        return is_generator or (is_stream and str(getattr(it, "name", "")).startswith("<std"))

    def _watch(self, root: Root, it: object, key: int) -> None:
        self._own(root, it, key)
        root.watched += (it, _SEPARATOR)

    def _own(self, root: Root, it: object, key: int) -> None:
        self._owners[key] = root
        root.owned[key] = it


def _collected_by(part_of_logging: object) -> list[object]:
    """The way from a logger to the records that are kept in memory. The rest is the process's."""
    held = getattr(part_of_logging, "__dict__", {})
    stream = held.get("stream") if type(held.get("stream")) is StringIO else None
    return [*held.get("handlers", ()), held.get("parent"), held.get("buffer"), stream]


def _has_no_state(it: Any) -> bool:
    if type(it) is not FunctionType or it.__closure__ or vars(it):
        return False
    defaults = [*(it.__defaults__ or ()), *(it.__kwdefaults__ or {}).values()]
    return all(type(default) in SCALARS for default in defaults)


def _identity_of_parts(function: FunctionType) -> object:
    parts = (function.__code__, function.__defaults__, function.__kwdefaults__)
    return [*map(id, parts), *parts]


def _identity_of_value(variable: ContextVar[object]) -> object:
    # The id comes first, so that two different values are never asked whether they are equal.
    value = variable.get(_UNSET)
    return id(value), value
