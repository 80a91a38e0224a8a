"""Tells each test's trace which state it used, and which it changed."""

from __future__ import annotations

import sys
from collections.abc import Iterable
from typing import Any

import pytest

from ..code import Code
from ..trace import Function, Trace
from .kinds import SCALARS
from .namespaces import globals_of
from .process import PROCESS, Process
from .roots import Root
from .views import Modules, View

_IMPORTED = "imported modules"
_ANYTHING = "anything"
"""Stands for all ids but those with a colon, of fixtures and parameters. They would be many."""
_MOST_VIEWS = 256


class Tracker:
    """Made when the first test starts. What happened before is the same for every test."""

    def __init__(self, code: Code) -> None:
        self._modules = Modules(code)
        self._roots = self._modules.roots
        self._process = Process()
        self._fixtures: dict[Trace, Root] = {}
        self._parameters: dict[int, Root] = {}
        self._given: list[Root] = []
        self._views: dict[object, tuple[View, frozenset[str]]] = {}
        self._version = 0
        for module in list(sys.modules.values()):
            if names := globals_of(module):
                self._modules.library(names)

    def add_modules(
        self, modules: Iterable[tuple[str, dict[str, Any]]], *, is_traced: bool = True
    ) -> None:
        added = self._modules.add(modules)
        if not is_traced:
            self._modules.untraced += added

    def hold_fixture(self, trace: Trace, value: object) -> None:
        # In a list, so that a class or function does not answer with its own root.
        self._fixtures[trace] = self._roots.of(trace.fixture, [value])

    def release_fixture(self, trace: Trace, test: Trace) -> None:
        if root := self._fixtures.get(trace):
            if self._roots.check(root):
                test.changes |= {root.id}
            self._roots.hold(root, [])

    def begin(self, item: pytest.Item) -> None:
        """Tests share the objects that they are given as parameters, and their class."""
        given = dict(item.callspec.params) if hasattr(item, "callspec") else {}
        given["self"] = getattr(item, "cls", None)
        self._given = []
        for name, value in given.items():
            if type(type(value)) is not type or type(value) not in SCALARS:
                if id(value) not in self._parameters:
                    self._parameters[id(value)] = self._roots.of(f"parameter:{name}", [value])
                self._given.append(self._parameters[id(value)])

    def end(self, item: pytest.Item, trace: Trace) -> View:
        view, uses = self._view(item, trace)
        changes = {root.id for root in view.roots if self._roots.check(root)}
        changes.update(root.id for root in self._given if self._roots.check(root))
        for space in view.spaces:
            changes.update(space.check(self._roots))
        if any(":" not in state for state in changes):
            changes.add(_ANYTHING)
        if [name for library, name in view.bindings if library.check(name)]:
            changes.add(PROCESS)
        used = {root.id for root in self._given}
        for state, has_changed in self._process.check(view.names):
            used.add(state)
            if has_changed:
                changes.add(state)
        if trace.on_import:
            changes.add(_IMPORTED)
        trace.uses = uses.union(trace.uses, used) if trace.uses or used else uses
        trace.changes |= changes
        return view

    def unexplained_changes(self) -> set[str]:
        """What has changed though no test that ran since the last check was seen to use it."""
        everything = View(self._modules, (), (), sees_everything=True)
        changes = {it.id for it in everything.roots if not it.is_unknown and it.has_changed()}
        return changes.union(*(space.check(self._roots) for space in everything.spaces))

    def _view(self, item: pytest.Item, trace: Trace) -> tuple[View, frozenset[str]]:
        functions: frozenset[Function] = trace.functions | trace.on_import
        roots: set[Root] = set()
        for fixture in trace.all_fixtures():
            functions |= fixture.functions | fixture.on_import
            if fixture in self._fixtures:
                roots.add(self._fixtures[fixture])
        for root in self._given:
            roots |= {root} if root.modules or root.lambdas else root.links
        # The code of a doctest is not known.
        is_unknown = not isinstance(item, pytest.Function)
        if self._version != self._roots.version or len(self._views) > _MOST_VIEWS:
            self._version = self._roots.version
            self._views.clear()
        key = (functions, frozenset(roots), is_unknown)
        if key not in self._views:
            view = View(self._modules, functions, roots, sees_everything=is_unknown)
            uses = {PROCESS, _IMPORTED} if view.sees_imports else {PROCESS}
            if view.sees_everything:
                uses |= {_ANYTHING, *(it.id for it in view.roots if ":" in it.id)}
            else:
                uses |= view.uses
            self._views[key] = view, frozenset(uses)
        return self._views[key]
