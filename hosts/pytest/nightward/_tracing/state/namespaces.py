"""The global names of modules: what each leads to, and which have been bound anew."""

from __future__ import annotations

from operator import is_
from types import BuiltinFunctionType, FunctionType, ModuleType
from typing import Any

from .kinds import SCALARS
from .roots import Root, Roots

_PYTHONS_OWN = {"__builtins__", "__loader__", "__spec__", "__warningregistry__"}
_UNSET = object()


class Namespace:
    """Of a module of the project."""

    def __init__(self, file: str, names: dict[str, Any]) -> None:
        self.file = file
        self.id = str(names.get("__name__"))
        self.names = names
        self.roots: dict[str, Root] = {}
        self.ids: dict[str, str] = {}
        """Of the names that held data after the import. The rest share the module's id."""
        self.modules: dict[str, dict[str, Any]] = {}
        """The globals of the modules that it has names for."""
        self._own_roots: dict[str, Root] = {}
        self._seen: dict[str, Any] = {}

    def scan(self, roots: Roots) -> None:
        self._seen = self.names.copy()
        for name, value in self._seen.items():
            if name not in _PYTHONS_OWN:
                if not issubclass(type(value), _DEFINITIONS) and not name.startswith("__"):
                    self.ids[name] = f"{self.id}.{name}"
                self._bind(roots, name, value)

    def check(self, roots: Roots) -> list[str]:
        """The ids of the names that were bound or deleted since the last check."""
        names, seen = self.names, self._seen
        if names.keys() == seen.keys() and all(map(is_, names.values(), seen.values())):
            return []
        names = self._seen = names.copy()
        changed = []
        for name in (names.keys() | seen.keys()) - _PYTHONS_OWN:
            value = names.get(name, _UNSET)
            if value is not seen.get(name, _UNSET):
                before = self.roots.get(name)
                self._bind(roots, name, value)
                roots.version += self.roots.get(name) is not before or name in self.modules
                if name in seen or not _is_submodule(value, f"{self.id}.{name}"):
                    changed.append(self.ids.get(name, self.id))
        return changed

    def _bind(self, roots: Roots, name: str, value: object) -> None:
        if module := globals_of(value):
            self.modules[name] = module
        elif name in self._own_roots:
            roots.hold(self._own_roots[name], [value])
        elif type(value) not in SCALARS:
            state = self.ids.get(name, self.id)
            self.roots[name] = root = roots.of(state, value)
            if not issubclass(type(value), _DEFINITIONS):
                self._own_roots[name] = root


class Library:
    """Of any other module. Only a name that a test mentions is checked, and not what it holds."""

    def __init__(self, names: dict[str, Any]) -> None:
        self.names = names
        self._seen = names.copy()

    def check(self, name: str) -> bool:
        value, before = self.names.get(name, _UNSET), self._seen.get(name, _UNSET)
        if value is before:
            return False
        self._seen[name] = value
        return before is not _UNSET or not issubclass(type(value), ModuleType)


_DEFINITIONS = (type, FunctionType, BuiltinFunctionType, ModuleType)


def globals_of(value: object) -> dict[str, Any] | None:
    # Plain attribute access would set off lazy modules.
    is_module = issubclass(type(value), ModuleType)
    return object.__getattribute__(value, "__dict__") if is_module else None


def _is_submodule(value: object, name: str) -> bool:
    return (globals_of(value) or {}).get("__name__") == name
