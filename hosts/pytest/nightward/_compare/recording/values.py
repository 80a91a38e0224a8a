"""Turn the values that a test has into nodes."""

from __future__ import annotations

import builtins
import contextlib
import enum
import sys
from types import BuiltinFunctionType, FunctionType, MethodDescriptorType, MethodType, ModuleType
from typing import Any

from ..job import Node, scalar
from . import nodes, standard
from .callees import own_attributes
from .log import Log
from .nodes import Inexpressible
from .origins import Origins
from .paths import Paths
from .project import Project
from .sources import Source, Sources

SCALARS = frozenset({type(None), bool, int, float, str, bytes})
CONTAINERS = frozenset({list, tuple, set, dict})
PLAIN = SCALARS | CONTAINERS
LONGEST_TEXT = 50_000
_MOST_NODES = 2000
_DEEPEST = 25
_MOST_ITEMS_TRACKED = 100
_BUILTINS = {id(value): name for name, value in vars(builtins).items() if name[0] != "_"}


class Values:
    def __init__(self, project: Project, log: Log, paths: Paths, sources: Sources) -> None:
        self._project, self._log, self._paths, self._sources = project, log, paths, sources
        self._imported = Origins()
        self._lasting = Origins()
        self.current = Origins()
        # Holds the file and the line of each class that is defined at the top of a test file.
        self._classes = Origins()
        self._globals: dict[str, dict[str, Any]] = {}
        self._defining: set[int] = set()
        self._room = 0

    def end_test(self) -> None:
        self.current = Origins()
        self._lasting.sweep()

    def origin(self, value: object) -> Node | None:
        return self.current.find(value) or self._lasting.find(value) or self._imported.find(value)

    def track(self, value: Any, origin: Node, replace: bool = False, depth: int = 0) -> None:
        """Note that `origin` gives `value`, and so also the objects in it."""
        kind = type(value)
        if kind in SCALARS and (kind not in (str, bytes) or len(value) <= LONGEST_TEXT):
            return
        if (kind is tuple and not value) or issubclass(kind, ModuleType):
            return
        if replace or self.origin(value) is None:
            # Tests define classes for code that looks at every attribute.
            hold = self._project.owner(kind.__module__) == "tests"
            (self.current if self._log.scope else self._lasting).add(value, origin, hold)
        if depth < 2:
            for key, item in _items(value):
                if type(item) not in SCALARS and type(key) in (int, str):
                    inner = nodes.index(origin, scalar(key) or nodes.node("none"))
                    self.track(item, inner, depth=depth + 1)

    def add_import(self, value: object, module: str, name: str) -> None:
        if type(value) in SCALARS or self._project.owner(module) == "tests":
            return
        known = self._imported.find(value)
        text = f"{module}:{name}"
        if known is None or len(text) < len(known[1]):
            self._imported.add(value, nodes.node("import", text))

    def add_class(self, value: type, file: str, line: int, names: dict[str, Any]) -> None:
        self._classes.add(value, nodes.node(file, str(line)))
        self._globals[file] = names

    def start(self) -> None:
        """Begin the nodes of one step, which are bounded together."""
        self._room = _MOST_NODES

    def size(self) -> int:
        """How many nodes were made since `start`."""
        return _MOST_NODES - self._room

    def receiver(self, value: object) -> Node:
        """A node for an object that may be changed, so that a copy of it will not do."""
        if type(value) in PLAIN:
            origin = self.origin(value)
            if origin is None:
                raise Inexpressible
            return origin
        return self.express(value)

    def express(self, value: Any, depth: int = 0) -> Node:
        self._room -= 1
        if self._room < 0 or depth > _DEEPEST:
            raise Inexpressible
        kind = type(value)
        if kind in SCALARS:
            return self._scalar(value)
        if kind in CONTAINERS:
            return self._container(value, depth)
        if kind is slice:
            bounds = [self.express(part) for part in (value.start, value.stop, value.step)]
            return nodes.call(nodes.node("name", "slice"), *bounds)
        found = self._by_value(value, depth) or self.origin(value) or self._by_name(value)
        if found is None:
            raise Inexpressible
        return found

    def key(self, value: Any) -> Node:
        found = self.express(value)
        return nodes.node("slice", "", *found[2][1:]) if type(value) is slice else found

    def _scalar(self, value: Any) -> Node:
        kind = type(value)
        if kind in (str, bytes) and len(value) > LONGEST_TEXT:
            return self.receiver(value)
        found = scalar(value)
        if found is None:
            raise Inexpressible
        return self._paths.string(value) if kind is str else found

    def _container(self, value: Any, depth: int) -> Node:
        origin = self.origin(value)
        if origin is not None and any(self._is_object(item) for _, item in _items(value)[:3]):
            return origin
        room = self._room
        try:
            if len(value) > room:
                raise Inexpressible
            items = [x for pair in value.items() for x in pair] if type(value) is dict else value
            parts = [self.express(item, depth + 1) for item in items]
        except Inexpressible:
            self._room = room
            return self.receiver(value)
        if type(value) is set:
            parts.sort()
        return nodes.node(type(value).__name__, "", *parts)

    def _is_object(self, value: object) -> bool:
        kind = type(value)
        plain = kind in PLAIN or issubclass(kind, enum.Enum)
        return not plain and not standard.goes_by_value(kind)

    def _by_value(self, value: Any, depth: int) -> Node | None:
        kind = type(value)
        if issubclass(kind, enum.Enum):
            if value._name_ in kind.__members__ and value._name_.isidentifier():
                return nodes.attribute(self.express(kind), value._name_)
            return nodes.call(self.express(kind), self.express(value._value_))
        flavor = standard.PATHS.get(standard.type_name(kind))
        if flavor is not None:
            return self._paths.path(str(value), flavor)
        try:
            return standard.by_value(value, lambda part: self.express(part, depth + 1))
        except Inexpressible:
            return None

    def _by_name(self, value: Any) -> Node | None:
        kind = type(value)
        if id(value) in _BUILTINS:
            return nodes.node("name", _BUILTINS[id(value)])
        if issubclass(kind, ModuleType):
            name = value.__name__
            importable = sys.modules.get(name) is value and self._project.owner(name) != "tests"
            return nodes.node("import", name) if importable else None
        if self._project.is_test_function(value):
            return self._function(value)
        if place := self._classes.find(value):
            source = self._sources.of_definition(place[0], int(place[1]), value.__name__)
            return self.define(value, source, self._globals[place[0]])
        if kind in (MethodType, BuiltinFunctionType):
            owner = value.__self__
            if owner is not None and not issubclass(type(owner), ModuleType):
                return nodes.attribute(self.express(owner), value.__name__)
        if kind is MethodDescriptorType:
            return nodes.attribute(self.express(value.__objclass__), value.__name__)
        if standard.type_name(kind) == "_pytest.monkeypatch.MonkeyPatch":
            context = nodes.call(nodes.attribute(nodes.member("pytest", "MonkeyPatch"), "context"))
            step = self._log.add(nodes.node("with", "", context))
            self.track(value, step.reference())
            return step.reference()
        if kind in (FunctionType, BuiltinFunctionType) or issubclass(kind, type):
            return self._qualified(value)
        # Such as a function under `functools.cache`.
        if "__wrapped__" in own_attributes(value) and callable(value):
            return self._qualified(value)
        return None

    def _qualified(self, value: Any) -> Node | None:
        module = value.__module__
        if module not in sys.modules or self._project.owner(module) == "tests":
            return None
        first, *rest = value.__qualname__.split(".")
        found = vars(sys.modules[module]).get(first)
        result = nodes.node("import", f"{module}:{first}")
        for name in rest:
            found = getattr(found, name, None)
            result = nodes.attribute(result, name)
        return result if found is value else None

    def _function(self, function: FunctionType) -> Node:
        code = function.__code__
        source = self._sources.of_code(code)
        names = closure(function)
        defaults = function.__defaults__ or ()
        parameters = code.co_varnames[: code.co_argcount]
        values = dict(zip(parameters[::-1], defaults[::-1], strict=False))
        names |= {name: values[p] for name, p in source.defaults.items() if p in values}
        return self.define(function, source, function.__globals__ | names)

    def define(self, value: object, source: Source, names: dict[str, Any]) -> Node:
        """The node of something that a test defines, where `names` are those that it sees."""
        if id(value) in self._defining:
            raise Inexpressible
        self._defining.add(id(value))
        try:
            needed = []
            for name in source.free:
                if name in names:
                    needed.append(nodes.node("keyword", name, self.express(names[name])))
                elif not hasattr(builtins, name):
                    raise Inexpressible
        finally:
            self._defining.discard(id(value))
        if not source.name:
            return nodes.node("source", source.text, *needed)
        named = nodes.node("name", source.name)
        step = self._log.add(nodes.node("definition", source.text, named, *needed))
        step.on_demand = True
        self.track(value, step.reference())
        return step.reference()


def closure(function: FunctionType) -> dict[str, Any]:
    names = {}
    for name, cell in zip(function.__code__.co_freevars, function.__closure__ or (), strict=True):
        # A cell is empty until its variable is assigned.
        with contextlib.suppress(ValueError):
            names[name] = cell.cell_contents
    return names


def _items(value: Any) -> list[tuple[Any, Any]]:
    """The first items of a container, read without running code of a subclass."""
    kind = type(value)
    if kind is dict:
        return [*value.items()] if len(value) <= _MOST_ITEMS_TRACKED else []
    if kind is list:
        return [*enumerate(value[:_MOST_ITEMS_TRACKED])]
    if issubclass(kind, tuple):
        return [*enumerate(tuple.__getitem__(value, slice(_MOST_ITEMS_TRACKED)))]
    return []
