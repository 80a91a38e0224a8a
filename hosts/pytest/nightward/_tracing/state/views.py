"""Works out all the state that some functions can reach, from the names that they mention.

Any of those names is looked up in any module that is in view, since one function may pass a module
to another.
"""

from __future__ import annotations

import sys
from collections.abc import Iterable
from typing import Any

from ..code import IMPORTS, Code
from ..trace import Function
from .namespaces import Library, Namespace, globals_of
from .roots import Root, Roots

# With one of these, code can reach what it does not name.
_ANY_ATTRIBUTE = {"getattr", "setattr", "delattr", "vars", "__dict__", "attrgetter", "getmembers"}
_ANY_GLOBAL = {"globals", "eval", "exec", "__globals__", "f_globals"}
_ANY_MODULE = {"import_module", "__import__", "importorskip", "resolve_name"}


class Modules:
    """The namespaces that are known, by each way of coming to one."""

    def __init__(self, code: Code) -> None:
        self.code = code
        self.roots = Roots(code)
        self.by_globals: dict[int, Namespace] = {}
        self.by_file: dict[str, list[Namespace]] = {}
        self.by_last_name: dict[str, list[Namespace]] = {}
        self.untraced: list[Namespace] = []
        """Their functions do not report, so any test may have run any of them."""
        self._libraries: dict[int, Library] = {}

    def add(self, modules: Iterable[tuple[str, dict[str, Any]]]) -> list[Namespace]:
        added = []
        for file, names in modules:
            if id(names) not in self.by_globals:
                space = self.by_globals[id(names)] = Namespace(file, names)
                self.by_file.setdefault(file, []).append(space)
                self.by_last_name.setdefault(space.id.rpartition(".")[2], []).append(space)
                self.roots.module_names.add(space.id)
                added.append(space)
        for space in added:
            space.scan(self.roots)
        self.roots.version += bool(added)
        return added

    def library(self, names: dict[str, Any]) -> Library:
        if id(names) not in self._libraries:
            self._libraries[id(names)] = Library(names)
        return self._libraries[id(names)]


class View:
    def __init__(
        self,
        modules: Modules,
        functions: Iterable[Function],
        roots: Iterable[Root],
        *,
        sees_everything: bool = False,
    ) -> None:
        self.names: set[str] = set()
        self.spaces: set[Namespace] = set()
        self.roots: set[Root] = set()
        self.bindings: set[tuple[Library, str]] = set()
        self.uses: set[str] = set()
        self.sees_everything = sees_everything
        self.sees_imports = sees_everything
        """Whether it can tell which modules are loaded."""
        self._modules = modules
        self._functions: set[Function] = set()
        self._libraries: set[Library] = set()
        self._called: dict[str, set[Namespace]] = {}
        """The modules that each name stands for."""
        self._passed: set[Namespace] = set()
        """Those that code can hand to `getattr`."""
        self._whole = set(modules.untraced)
        """Those of which it can reach every name."""
        self._pending = list(roots)
        self._add_functions(functions)
        size = -1
        while size != (size := self._size()) or self._pending:
            self._follow_roots()
            self._widen()
            self._follow_names()
        self.uses.update(it.id for it in self.roots)
        self.uses.update(it.id for it in self.spaces)

    def _size(self) -> int:
        called = sum(map(len, self._called.values()))
        return called + len(self.spaces) + len(self._whole) + len(self._libraries) + len(self.names)

    def _add_functions(self, functions: Iterable[Function]) -> None:
        modules = self._modules
        for function in set(functions) - self._functions:
            self._functions.add(function)
            names = modules.code.names(function)
            own = modules.by_file.get(function[0], ())
            self.names |= names
            self.spaces.update(own)
            self.sees_imports |= "modules" in names and "sys" in names
            if home := modules.roots.homes.get(function):
                self._pending.append(home)
            if not names.isdisjoint(_ANY_GLOBAL):
                self._whole.update(own)
            if IMPORTS in names:
                self._add_imports(names, own)

    def _add_imports(self, names: frozenset[str], importers: Iterable[Namespace]) -> None:
        # A relative import need not name its package.
        packages = {part for space in importers for part in space.id.split(".")[:-1]}
        for name in names | packages:
            for space in self._modules.by_last_name.get(name, ()):
                self._add_module(space.names, name)
            if module := globals_of(sys.modules.get(name)):
                self._add_module(module, name)

    def _add_module(self, names: dict[str, Any], called: str | None) -> None:
        space = self._modules.by_globals.get(id(names))
        if space is None:
            self._libraries.add(self._modules.library(names))
            return
        self.spaces.add(space)
        (self._passed if called is None else self._called.setdefault(called, set())).add(space)

    def _follow_roots(self) -> None:
        while self._pending:
            root = self._pending.pop()
            if root not in self.roots:
                self.roots.add(root)
                self._pending += root.links
                for names in root.modules.values():
                    self._add_module(names, None)
                if root.lambdas:
                    self._add_functions(root.lambdas)

    def _widen(self) -> None:
        """For code that can reach what it does not name."""
        code, everything = self._modules.code, self._modules.by_globals.values()
        finds_modules = self.sees_imports or not self.names.isdisjoint(_ANY_MODULE)
        finds_attributes = not self.names.isdisjoint(_ANY_ATTRIBUTE)
        if "__subclasses__" in self.names:
            self.sees_everything = self.sees_imports = True
        self.sees_everything |= finds_modules and finds_attributes
        if self.sees_everything:
            self._whole.update(everything)
        elif finds_modules:
            self.spaces.update(everything)
        elif finds_attributes:
            self._whole |= self._passed
            for function in self._functions:
                if not code.names(function).isdisjoint(self._called):
                    for name in self._called.keys() & code.passed_on(function):
                        self._whole |= self._called[name]
        self.spaces |= self._whole

    def _follow_names(self) -> None:
        for space in list(self.spaces):
            for name in list(space.names) if space in self._whole else self._named(space.names):
                if (root := space.roots.get(name)) and root not in self.roots:
                    self._pending.append(root)
                if name in space.modules:
                    self._add_module(space.modules[name], name)
                if name in space.ids:
                    self.uses.add(space.ids[name])
        for library in list(self._libraries):
            for name in self._named(library.names):
                self.bindings.add((library, name))
                if module := globals_of(library.names.get(name)):
                    self._add_module(module, name)

    def _named(self, names: dict[str, Any]) -> set[str]:
        return names.keys() & self.names
