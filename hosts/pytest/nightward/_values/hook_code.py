"""The text by which the policy pins an encoder: its source, and that of what it plainly uses.

A variable of a module is pinned by the statements that set it, not by its value, which may be a
path, a secret or a cache. The methods of the encoded object are code under test, so are left out.
"""

import ast
import re
import sys
from collections.abc import Iterator, Mapping
from contextlib import suppress
from dis import get_instructions
from enum import Enum
from functools import partial
from operator import attrgetter, itemgetter, methodcaller
from os.path import exists, isabs
from types import FunctionType, MethodType, ModuleType
from typing import Any

from .bookkeeping import bookkeeping_of
from .classes import class_name, is_a, is_standard_package, lineage
from .hook_source import codes_in, function_text, module_source, node_text
from .records import declared_fields
from .state import own_state

_Module = Mapping[str, Any]
"""The globals of a module."""

_in_packages = re.compile(r"[/\\](site|dist)-packages[/\\]").search
_SPELLED_BY_STR = {"datetime.date", "datetime.timedelta", "decimal.Decimal", "fractions.Fraction"}


def is_installed(module: _Module) -> bool:
    package = str(module.get("__name__")).partition(".")[0]
    return is_standard_package(package) or bool(_in_packages(str(module.get("__file__"))))


def public_name(named: Any) -> str:
    """Without private modules such as `_operator` and `pathlib._local`, which move."""
    owner = getattr(named, "__objclass__", named)
    package, *inner = str(getattr(owner, "__module__", None) or "builtins").split(".")
    if is_standard_package(package):
        package, inner = package.lstrip("_"), []
    path = [] if package == "builtins" else [package, *inner]
    return ".".join([*path, class_name(named)])


class HookCode:
    """Takes what a function holds when it is registered, and reads the source only on demand."""

    def __init__(self, cls: type, function: object) -> None:
        self._encoded = cls
        self._functions: dict[FunctionType, dict[str, str]] = {}
        """The project's functions, each with the variables that it holds."""
        self._classes: dict[type, None] = {}
        """The classes whose members those functions may read."""
        self._followed: set[tuple[int, str]] = set()
        self._open: set[int] = set()
        self._heading = self._spell(function)
        if isinstance(function, type) and not _is_foreign(function):
            self._heading += f"({self._spell(function.__init__)})"  # type: ignore[misc]
        elif isinstance(function, FunctionType) and function in self._functions:
            self._heading = ""
        if any(member is function for base in cls.__mro__ for member in vars(base).values()):
            self._classes[cls] = None

    def text(self) -> str:
        blocks = [self._heading]
        attributes: set[str] = set()
        self._followed.clear()
        done = 0
        while done < len(self._functions):
            function = list(self._functions)[done]
            done += 1
            # Again, for a variable that was not yet set at the registration.
            self._hold(function)
            held = [f"{name} = {text}" for name, text in sorted(self._functions[function].items())]
            blocks.append("\n".join([function_text(function), *held]))
            attributes.update(*(code.co_names for code in codes_in(function.__code__)))
            blocks += self._follow_globals(function)
            blocks += self._follow_members(attributes)
        return "\n\n".join(filter(None, dict.fromkeys(blocks)))

    def _follow_members(self, attributes: set[str]) -> Iterator[str]:
        for cls in list(self._classes):
            is_encoded = issubclass(cls, self._encoded) or issubclass(self._encoded, cls)
            for base in bookkeeping_of(cls).own_classes:
                names = attributes & vars(base).keys() - set(declared_fields(cls))
                for name in sorted(name for name in names if not name.startswith("__")):
                    member = vars(base)[name]
                    if not hasattr(type(member), "__get__"):
                        yield f"{class_name(base)}.{name} = {self._spell(member)}"
                    elif not is_encoded:
                        self._spell(getattr(member, "__func__", getattr(member, "fget", member)))

    def _hold(self, function: FunctionType) -> None:
        code = function.__code__
        arguments = reversed(code.co_varnames[: code.co_argcount])
        values = dict(zip(arguments, reversed(function.__defaults__ or ()), strict=False))
        values |= function.__kwdefaults__ or {}
        for name, cell in zip(code.co_freevars, function.__closure__ or (), strict=True):
            with suppress(ValueError):
                values[name] = cell.cell_contents
        held = self._functions.setdefault(function, {})
        for name, value in values.items():
            if name not in held:
                held[name] = self._spell(value)

    def _follow_globals(self, function: FunctionType) -> Iterator[str]:
        steps = [step for code in codes_in(function.__code__) for step in get_instructions(code)]
        names = {step.argval for step in steps if step.opname in ("LOAD_GLOBAL", "LOAD_NAME")}
        attributes = {name for code in codes_in(function.__code__) for name in code.co_names}
        for name in sorted(names):
            yield from self._follow(function.__globals__, name, attributes)

    def _follow(self, module: _Module, name: str, attributes: set[str]) -> Iterator[str]:
        """The statements behind a global. `attributes` are those that its user may read of it."""
        if name not in module or name.startswith("__") or is_installed(module):
            return
        value = module[name]
        if isinstance(value, ModuleType):
            if (id(module), f"{name}.{sorted(attributes)}") not in self._followed:
                self._followed.add((id(module), f"{name}.{sorted(attributes)}"))
                for attribute in sorted(attributes):
                    yield from self._follow(vars(value), attribute, attributes)
            return
        if (id(module), name) in self._followed:
            return
        self._followed.add((id(module), name))
        source = module_source(module)
        if source is None or callable(value):
            spelled = self._spell(value)
            if spelled.rpartition(".")[2] != name:
                yield f"{name} = {spelled}"
            return
        for statement in _statements_setting(source.tree, name):
            if isinstance(statement, ast.ImportFrom):
                yield from self._follow_import(module, statement, name, attributes)
                continue
            yield node_text(source, statement)
            if not _is_foreign(type(value)):
                self._classes[type(value)] = None
            nodes = list(ast.walk(statement))
            read = {node.attr for node in nodes if isinstance(node, ast.Attribute)}
            for used in sorted({node.id for node in nodes if isinstance(node, ast.Name)}):
                yield from self._follow(module, used, read)

    def _follow_import(
        self, module: _Module, statement: ast.ImportFrom, name: str, attributes: set[str]
    ) -> Iterator[str]:
        path = [statement.module] if statement.module else []
        if statement.level:
            path.insert(0, str(module.get("__package__")).rsplit(".", statement.level - 1)[0])
        origin = sys.modules.get(".".join(path))
        original = next((alias.name for alias in statement.names if alias.asname == name), name)
        if origin is not None:
            yield from self._follow(vars(origin), original, attributes)

    def _spell(self, value: object) -> str:
        """Like `repr`, but with no address, hash order or absolute path."""
        if id(value) in self._open:
            return "..."
        self._open.add(id(value))
        try:
            return self._spell_callable(value) if callable(value) else self._spell_data(value)
        finally:
            self._open.discard(id(value))

    def _spell_callable(self, value: Any) -> str:
        if isinstance(value, FunctionType):
            if not is_installed(value.__globals__):
                if value not in self._functions:
                    self._hold(value)
                return value.__name__
        elif isinstance(value, MethodType):
            return f"{self._spell(value.__self__)}.{self._spell(value.__func__)}"
        elif isinstance(value, type):
            if not _is_foreign(value):
                self._classes[value] = None
            return public_name(value)
        elif isinstance(value, partial):
            return self._spell_call("partial", [value.func, *value.args], value.keywords)
        elif isinstance(value, attrgetter | itemgetter | methodcaller):
            return repr(value)
        # A decorator from a library, such as `cache` or `singledispatch`.
        state = getattr(value, "__dict__", {})
        if "__wrapped__" in state:
            inner = [state["__wrapped__"], *state.get("registry", {}).values()]
            return ", ".join(dict.fromkeys(map(self._spell, inner)))
        if hasattr(value, "__qualname__"):
            owner = getattr(value, "__self__", None)
            is_bound = owner is not None and not isinstance(owner, ModuleType | type)
            return f"{self._spell(owner)}.{value.__name__}" if is_bound else public_name(value)
        return f"{self._spell_object(value)}.{self._spell(type(value).__call__)}"

    def _spell_data(self, value: Any) -> str:
        cls: type = type(value)
        if is_a(value, "pathlib.PurePath"):
            return "<an absolute path>" if value.is_absolute() else repr(value.as_posix())
        if cls is str and len(value) > 1 and isabs(value) and exists(value):
            return "<an absolute path>"
        if value is None or cls in (bool, int, float, complex, str, bytes, range):
            return repr(value)
        if isinstance(value, Enum):
            return f"{class_name(cls)}({self._spell(value.value)})"
        if isinstance(value, list | tuple):
            return f"[{', '.join(map(self._spell, value))}]"
        if isinstance(value, set | frozenset):
            return f"{{{', '.join(sorted(map(self._spell, value)))}}}"
        if isinstance(value, dict):
            pairs = (f"{self._spell(key)}: {self._spell(item)}" for key, item in value.items())
            return f"{{{', '.join(sorted(pairs))}}}"
        if isinstance(value, ModuleType):
            return value.__name__
        if is_a(value, "re.Pattern"):
            return f"re.compile({value.pattern!r}, {value.flags})"
        if not _SPELLED_BY_STR.isdisjoint(lineage(cls)):
            return f"{class_name(cls)}({str(value)!r})"
        return self._spell_object(value)

    def _spell_object(self, value: object) -> str:
        cls = type(value)
        if _is_foreign(cls) and not is_a(value, "types.SimpleNamespace"):
            return f"<{public_name(cls)}>"
        self._classes[cls] = None
        return self._spell_call(class_name(cls), [], own_state(value))

    def _spell_call(
        self, name: str, arguments: list[object], keywords: Mapping[Any, object]
    ) -> str:
        named = sorted(f"{key}={self._spell(value)}" for key, value in keywords.items())
        return f"{name}({', '.join([*map(self._spell, arguments), *named])})"


def _is_foreign(cls: type) -> bool:
    module = sys.modules.get(cls.__module__)
    return module is not None and is_installed(vars(module))


def _statements_setting(tree: ast.Module, name: str) -> Iterator[ast.stmt]:
    """The module's own statements that bind `name`, or change it, as `name.add(1)` does."""
    for statement in tree.body:
        if isinstance(statement, ast.FunctionDef | ast.AsyncFunctionDef | ast.ClassDef):
            continue
        for node in ast.walk(statement):
            if isinstance(node, ast.ImportFrom):
                if any((alias.asname or alias.name) in (name, "*") for alias in node.names):
                    yield node
            elif _changed_name(node) == name:
                yield statement


def _changed_name(node: ast.AST) -> str | None:
    if isinstance(node, ast.Expr) and isinstance(node.value, ast.Call):
        node = node.value.func
    elif not isinstance(getattr(node, "ctx", None), ast.Store | ast.Del):
        return None
    while isinstance(node, ast.Attribute | ast.Subscript):
        node = node.value
    return node.id if isinstance(node, ast.Name) else None
