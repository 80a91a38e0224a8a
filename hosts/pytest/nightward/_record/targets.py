"""Finds, in each module that is loaded, the public functions that the `record` list names."""

from __future__ import annotations

import re
import sys
from collections.abc import Callable, Iterator, Mapping, Sequence
from fnmatch import translate
from types import CodeType, FunctionType, ModuleType
from typing import Any, NamedTuple, Protocol
from weakref import ref

from .events.bytecode import original_of
from .files import Files
from .identity import identity

# The interpreter calls these when it sees fit, or their results depend on the process.
_UNSTEADY = frozenset(
    [
        *["__del__", "__hash__", "__getattribute__", "__sizeof__", "__dir__", "__annotate__"],
        *["__init_subclass__", "__set_name__", "__class_getitem__", "__subclasshook__"],
        *["__instancecheck__", "__subclasscheck__", "__annotate_func__"],
    ]
)
_DEEPEST_WRAPPING = 8


class Place(NamedTuple):
    """Where a function or a class was found."""

    name: str
    file: str


class Choice(Protocol):
    """Which functions are wanted. `file` is that of the module."""

    def may_be_in(self, module: str, file: str) -> bool: ...
    def has(self, name: str, file: str) -> bool: ...
    def spells_out(self, name: str) -> bool:
        """Whether it is asked for by its own name, and so even if it is private or imported."""


class Target:
    """A public function. `function` is the outermost Python function that a call of it enters."""

    def __init__(
        self, function: FunctionType, kind: str, holder: Any, place: Place, member: str
    ) -> None:
        self.function = function
        self.code = function.__code__
        """Kept, since each look at `__code__` raises an audit event."""
        self.kind = kind
        """`function`, `method`, `class method`, `getter` or `setter`."""
        self.member = member
        """Its name in its class, if it has one."""
        self._holder = holder
        self._names: dict[tuple[str, str], str | None] = {}
        self._by_class: dict[int, tuple[ref[type], str]] = {}
        self._found_as, self.file = place

    def name_in(self, variables: Mapping[str, object], files: Files) -> str:
        """A method goes by its object's class, so that it may move to a base class and back."""
        if self.kind == "function":
            return self._name_through((), files)
        names = self.code.co_varnames
        first = variables.get(names[0]) if names else None
        # That of a decorator's `*args`.
        if not self.code.co_argcount and type(first) is tuple and first:
            first = first[0]
        cls = first if self.kind == "class method" else type(first)
        if not isinstance(cls, type):
            return self._name_through((), files)
        known = self._by_class.get(identity(cls))
        # It may be that of a dead class, whose place in memory this one has taken.
        if known is None or known[0]() is not cls:
            known = (ref(cls), self._name_through(cls.__mro__, files))
            self._by_class[identity(cls)] = known
        return known[1]

    def _name_through(self, bases: Sequence[type], files: Files) -> str:
        for base in bases:
            if self._holder in base.__mro__ and _package(base) == _package(self._holder):
                file = _globals_of(sys.modules.get(base.__module__)).get("__file__") or ""
                if not files.is_test(file) and (name := self._name_of(base)):
                    return f"{name}.{self.member}"
        name = self._name_of(self._holder) or self._found_as
        return f"{name}.{self.member}" if self.member else name

    def _name_of(self, holder: Any) -> str | None:
        """Not before the first call, when its package has finished exporting it."""
        key = (holder.__module__, holder.__qualname__)
        if key not in self._names:
            self._names[key] = _public_name(holder)
        return self._names[key]

    def owns(self, variables: Mapping[str, object]) -> bool:
        """Whether a frame is this function's. The wrappers of one decorator share their code."""
        closure = self.function.__closure__
        if closure is None:
            return True
        cells = zip(self.code.co_freevars, closure, strict=True)
        try:
            return all(variables.get(name) is cell.cell_contents for name, cell in cells)
        except ValueError:
            return False


class Entries:
    """The `record` list. An entry takes in everything that is below it."""

    def __init__(self, entries: Sequence[str]) -> None:
        choices = [translate(entry + below) for entry in entries for below in ("", ".*")]
        self._match = re.compile("|".join(choices)).match
        tops = [translate(entry.partition(".")[0]) for entry in entries]
        self._spelled_out = {*entries, *(entry.rpartition(".")[0] for entry in entries)}
        self._match_top = re.compile("|".join(tops)).match

    def may_be_in(self, module: str, file: str) -> bool:
        return self._match_top(module.partition(".")[0]) is not None

    def has(self, name: str, file: str) -> bool:
        return self._match(name) is not None

    def spells_out(self, name: str) -> bool:
        return name in self._spelled_out


class Targets:
    def __init__(
        self, entries: Choice, files: Files, watch: Callable[[FunctionType], None]
    ) -> None:
        self._entries = entries
        self._files = files
        self._watch = watch
        self._by_code: dict[int, list[Target]] = {}
        self.modules: dict[str, str] = {}
        """The file of each module that was looked through."""

    def of(self, code: CodeType) -> Sequence[Target]:
        # By identity, since code objects of different files can be equal.
        return self._by_code.get(identity(original_of(code)), ())

    def add_loaded_modules(self) -> None:
        for module in list(sys.modules.values()):
            self.add_module(module)

    def add_module(self, module: object) -> None:
        names = _globals_of(module)
        name, file = names.get("__name__"), names.get("__file__")
        if type(name) is not str or type(file) is not str:
            return
        if not self._entries.may_be_in(name, file) or self._files.is_test(file):
            return
        self.modules[name] = file
        for attribute, value in list(names.items()):
            if type(attribute) is not str:
                continue
            place = Place(f"{name}.{attribute}", file)
            function = _entered(value)
            if function is None and not issubclass(type(value), type):
                continue
            if not (_offers(names, attribute) or self._entries.spells_out(place.name)):
                continue
            if function is None:
                self._add_class(value, place)
            elif self._is_listed(place.name, function, file):
                self._add(Target(function, "function", value, place, ""))

    def _add_class(self, cls: type, place: Place) -> None:
        seen: set[str] = set()
        for base in cls.__mro__[:-1]:
            is_inherited_from_elsewhere = _package(base) != _package(cls)
            for member, value in list(vars(base).items()):
                if type(member) is not str or member in seen or member in _UNSTEADY:
                    continue
                seen.add(member)
                for kind, function in _functions_of(member, value):
                    name = f"{place.name}.{member}"
                    if is_inherited_from_elsewhere and not self._entries.spells_out(name):
                        continue
                    if self._is_listed(name, function, place.file):
                        self._add(Target(function, kind, base, place, member))

    def _is_listed(self, name: str, function: FunctionType, file: str) -> bool:
        # Generated methods, as of a dataclass, have no code of the project in them.
        is_generated = function.__code__.co_filename.startswith("<")
        is_offered = _is_public(name) or self._entries.spells_out(name)
        return is_offered and not is_generated and self._entries.has(name, file)

    def _add(self, target: Target) -> None:
        code = original_of(target.function.__code__)
        known = self._by_code.setdefault(identity(code), [])
        if not any(other.function is target.function for other in known):
            known.append(target)
            self._watch(target.function)


def _functions_of(member: str, value: Any) -> Iterator[tuple[str, FunctionType]]:
    kind = type(value)
    if issubclass(kind, property):
        found = [("getter", value.fget), ("setter", value.fset)]
    elif kind is classmethod:
        found = [("class method", value.__func__)]
    elif kind is staticmethod:
        found = [("class method" if member == "__new__" else "function", value.__func__)]
    else:
        found = [("method", value)]
    for name, each in found:
        if function := _entered(each):
            yield name, function


def _entered(value: Any) -> FunctionType | None:
    """The function that each call of `value` enters. A cache that is written in C has none."""
    for _ in range(_DEEPEST_WRAPPING):
        if type(value) is not FunctionType:
            return None
        # `contextmanager` only wraps a generator, whose own steps say more.
        if value.__globals__.get("__name__") != "contextlib":
            return value
        value = vars(value).get("__wrapped__")
    return None


def _offers(names: dict[str, Any], attribute: str) -> bool:
    """Whether a module defines or exports it, and does not merely import it for its own use."""
    value, module = names[attribute], names["__name__"]
    if _package(value) != module.partition(".")[0]:
        return False
    exported = names.get("__all__")
    is_exported = isinstance(exported, list | tuple) and attribute in exported
    # What a decorator returns may not say whose place it has taken.
    is_wrapper = "<locals>" in value.__qualname__
    return is_exported or is_wrapper or value.__module__ == module or "__path__" in names


def _package(value: Any) -> str:
    return str(value.__module__).partition(".")[0].lstrip("_")


def _is_public(name: str) -> bool:
    *parents, last = name.split(".")
    is_special = last.startswith("__") and last.endswith("__") and last not in _UNSTEADY
    return not any(part.startswith("_") for part in parents) and (is_special or last[:1] != "_")


def _public_name(value: Any) -> str | None:
    """Through the outermost of its own packages that exports it, so that it may move in there."""
    parts, own = str(value.__module__).split("."), value.__name__
    for length in range(1, len(parts) + 1):
        module = ".".join(parts[:length])
        if _globals_of(sys.modules.get(module)).get(own) is value:
            name = f"{module}.{own}"
            return name if _is_public(name) else None
    return None


def _globals_of(module: object) -> dict[str, Any]:
    if not issubclass(type(module), ModuleType):
        return {}
    # Plain attribute access would set off lazy modules.
    names: dict[str, Any] = object.__getattribute__(module, "__dict__")
    return names
