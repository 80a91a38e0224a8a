"""Decides from its bytecode whether a property, `__repr__` or `__iter__` only reads.

The answer errs towards no. It is about a function together with the classes of all that the
object holds, since an attribute's name may lead to the code of any of them.
"""

from __future__ import annotations

import builtins
from collections.abc import Iterator, Mapping
from dis import get_instructions
from functools import cache
from types import CodeType, FunctionType, ModuleType
from typing import Any, NamedTuple

from ..events.bytecode import original_of
from ..identity import identity
from .layouts import PLAIN, PROBE_PREFIX, Layouts, is_generated

_MOST_OBJECTS = 40
_MOST_ITEMS = 1000
_CONTAINERS = frozenset({list, tuple, dict, set, frozenset})
_WRITING = frozenset(
    [
        *["STORE_SUBSCR", "STORE_SLICE", "STORE_GLOBAL", "IMPORT_NAME"],
        *["DELETE_ATTR", "DELETE_SUBSCR", "DELETE_GLOBAL"],
    ]
)
_VALUE_MODULES = ("enum", "fractions", "pathlib", "typing", "uuid")
# The methods by which objects that are written in C change, or reach outside the process.
_ACTING = frozenset(
    [
        *["add", "append", "appendleft", "clear", "discard", "extend", "extendleft", "insert"],
        *["move_to_end", "pop", "popitem", "popleft", "remove", "reverse", "rotate", "setdefault"],
        *["sort", "update", "difference_update", "intersection_update", "__setattr__"],
        *["__setitem__", "__delattr__", "__delitem__", "now", "today", "utcnow", "astimezone"],
        *["exists", "glob", "is_dir", "is_file", "iterdir", "mkdir", "open", "read_bytes"],
        *["read_text", "rename", "resolve", "rglob", "rmdir", "stat", "touch", "unlink"],
        *["write_bytes", "write_text"],
    ]
)
# Called with no mention of their names.
_IMPLICIT = frozenset(
    [
        *["__repr__", "__str__", "__format__", "__getattr__", "__getattribute__", "__iter__"],
        *["__len__", "__bool__", "__getitem__", "__missing__", "__contains__"],
    ]
)
_READING_BUILTINS = frozenset(
    id(vars(builtins)[name])
    for name in [
        *["abs", "all", "any", "ascii", "bin", "callable", "chr", "divmod", "format", "hex", "id"],
        *["isinstance", "issubclass", "iter", "len", "max", "min", "next", "oct", "ord", "pow"],
        *["repr", "round", "sorted", "sum", "vars"],
    ]
)
_READING_MODULES = frozenset(
    ["builtins", "itertools", "json", "math", "re", "string", "textwrap", "typing"]
)
_ABSENT = object()


class _Mentions(NamedTuple):
    attributes: frozenset[str]
    variables: frozenset[str]


class _Verdict(NamedTuple):
    only_reads: bool
    grounds: list[tuple[Mapping[str, Any], str, object]]
    """Each name that was looked up, with what it was. A test may have patched it since."""
    codes: list[CodeType]

    def still_holds(self) -> bool:
        for names, name, value in self.grounds:  # noqa: SIM110, as a generator is twice as slow
            if names.get(name, _ABSENT) is not value:
                return False
        return True


class Reading:
    def __init__(self, layouts: Layouts) -> None:
        self._layouts = layouts
        # By identity, since hashing code reads all of it.
        self._consulted: dict[int, _Verdict] = {}
        self._verdicts: dict[tuple[FunctionType, frozenset[type]], _Verdict] = {}

    def take_consulted(self) -> list[CodeType]:
        """The functions on which the answers since the last time depended."""
        codes = [code for verdict in self._consulted.values() for code in verdict.codes]
        self._consulted.clear()
        return codes

    def forget(self, classes: list[type]) -> None:
        for key in [key for key in self._verdicts if not key[1].isdisjoint(classes)]:
            del self._verdicts[key]

    def classes_in(self, value: object) -> frozenset[type] | None:
        """None if it holds too much to look through, or what mere reading may use up or set off."""
        classes: set[type] = set()
        seen: set[int] = set()
        objects = 0
        found: list[Any] = [value]
        # It grows meanwhile.
        for each in found:
            cls = type(each)
            if cls in PLAIN or (own := identity(each)) in seen:
                continue
            layout = self._layouts[cls]
            if layout.kind in ("value", "enum", "class"):
                continue
            if layout.kind not in ("object", "installed", "exception") or layout.is_iterator:
                return None
            seen.add(own)
            if cls not in _CONTAINERS:
                objects += 1
                classes.add(cls)
            if objects > _MOST_OBJECTS or len(seen) > _MOST_ITEMS:
                return None
            layout.add_held(each, found)
        return frozenset(classes)

    def only_reads(self, function: FunctionType, classes: frozenset[type]) -> bool:
        verdict = self._verdicts.get((function, classes))
        if verdict is None or not verdict.still_holds():
            verdict = self._verdicts[function, classes] = _Search(self, classes).judge(function)
        self._consulted[identity(verdict)] = verdict
        return verdict.only_reads

    def only_reads_now(self, function: FunctionType, classes: frozenset[type]) -> bool:
        """For a closure. To remember the answer would keep alive all that it holds."""
        verdict = _Search(self, classes).judge(function)._replace(grounds=[])
        self._consulted[identity(verdict)] = verdict
        return verdict.only_reads


class _Search:
    """Goes through all the code that one function may reach."""

    def __init__(self, reading: Reading, classes: frozenset[type]) -> None:
        self._reading = reading
        self._classes = set(classes)
        self._attributes = set(_IMPLICIT)
        self._pending: list[object] = []
        self._seen: set[object] = set()
        self._grounds: list[tuple[Mapping[str, Any], str, object]] = []
        self._codes: list[CodeType] = []

    def judge(self, function: FunctionType) -> _Verdict:
        self._pending.append(function)
        while self._pending:
            while self._pending:
                value = self._pending.pop()
                if identity(value) not in self._seen and not self._accepts(value):
                    return _Verdict(False, self._grounds, self._codes)
                self._seen.add(identity(value))
            self._pending += self._members()
        return _Verdict(True, self._grounds, self._codes)

    def _members(self) -> Iterator[object]:
        for base in {base for cls in self._classes for base in cls.__mro__}:
            names = vars(base)
            for name in names.keys() & self._attributes:
                if (base, name) not in self._seen and base.__module__ != "builtins":
                    self._seen.add((base, name))
                    yield self._looked_up(names, name)

    def _looked_up(self, names: Mapping[str, Any], name: str) -> object:
        value = names.get(name, _ABSENT)
        self._grounds.append((names, name, value))
        return value

    def _accepts(self, value: Any) -> bool:
        kind = type(value)
        if kind is FunctionType:
            return self._accepts_function(value)
        if kind is ModuleType:
            return value.__name__ in _READING_MODULES
        if issubclass(kind, type):
            self._add_class(value)
        elif kind is property:
            self._pending.append(value.fget)
        elif kind in (staticmethod, classmethod):
            self._pending.append(value.__func__)
        elif kind.__name__ == "builtin_function_or_method":
            return id(value) in _READING_BUILTINS or value.__module__ in ("math", "itertools")
        elif not kind.__name__.endswith(("_descriptor", "_tuplegetter")) and value is not _ABSENT:
            classes = self._reading.classes_in(value)
            # A descriptor such as `cached_property` acts as soon as it is read.
            if classes is None or hasattr(kind, "__get__"):
                return False
            self._classes |= classes
        return True

    def _add_class(self, cls: type) -> None:
        self._classes.add(cls)
        for base in cls.__mro__:
            for name in ("__new__", "__init__", "__post_init__"):
                if base.__module__ != "builtins" and _is_written(vars(base).get(name)):
                    self._pending.append(vars(base)[name])

    def _accepts_function(self, function: FunctionType) -> bool:
        # The repr of a dataclass keeps a set, to notice that it holds itself.
        is_made_repr = function.__name__ == "__repr__" and is_generated(function)
        if function.__module__ in _READING_MODULES or is_made_repr:
            return True
        code = original_of(function.__code__)
        self._codes.append(code)
        mentions = _mentions(code)
        if mentions is None or not _ACTING.isdisjoint(mentions.attributes):
            return False
        self._attributes |= mentions.attributes
        names = function.__globals__
        for name in mentions.variables:
            if (identity(names), name) not in self._seen:
                self._seen.add((identity(names), name))
                value = self._looked_up(names, name)
                self._pending.append(vars(builtins).get(name) if value is _ABSENT else value)
        self._pending += [cell.cell_contents for cell in function.__closure__ or ()]
        self._pending += [*(function.__defaults__ or ()), function.__kwdefaults__]
        return True


def _is_written(member: Any) -> bool:
    """Whether it is Python code, and not that of a class which only holds a value."""
    function = member.__func__ if type(member) is staticmethod else member
    return type(function) is FunctionType and function.__module__ not in _VALUE_MODULES


@cache
def _mentions(code: CodeType) -> _Mentions | None:
    """None if it writes anything but its own variables, or the object that it is making."""
    attributes: set[str] = set()
    variables: set[str] = set()
    for step in get_instructions(code):
        if step.opname in _WRITING:
            return None
        if step.opname == "STORE_ATTR" and code.co_name not in ("__init__", "__new__"):
            return None
        if step.opname == "STORE_DEREF" and step.argval in code.co_freevars:
            return None
        if step.opname == "LOAD_GLOBAL":
            if not step.argval.startswith(PROBE_PREFIX):
                variables.add(step.argval)
        elif step.opname in ("LOAD_ATTR", "LOAD_METHOD", "LOAD_SUPER_ATTR"):
            attributes.add(step.argval)
        elif type(step.argval) is CodeType:
            inner = _mentions(step.argval)
            if inner is None:
                return None
            attributes |= inner.attributes
            variables |= inner.variables
    return _Mentions(frozenset(attributes), frozenset(variables))
