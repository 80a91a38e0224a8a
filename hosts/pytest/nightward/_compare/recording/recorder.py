"""What rewritten test code calls. Each operation is handed back to the test as a thunk to run."""

from __future__ import annotations

import contextlib
import functools
import importlib.util
import operator
import sys
from functools import partial
from types import (
    CoroutineType,
    FunctionType,
)
from typing import Any

from .blocks import Blocks
from .operations import Operations
from .signatures import Signatures
from .tracker import Thunk, Tracker
from .values import PLAIN

_FUNCTIONS = {name.rstrip("_"): getattr(operator, name) for name in operator.__all__}
# Tests may replace the builtins.
_GETATTR, _SETATTR, _DELATTR = getattr, setattr, delattr
_PLACEHOLDER = getattr(functools, "Placeholder", object())


class Recorder:
    def __init__(self, tracker: Tracker, signatures: Signatures) -> None:
        self._tracker, self._values = tracker, tracker.values
        self._operations = Operations(tracker, signatures)
        self.leave, self.repeats = tracker.leave, tracker.repeats
        blocks = Blocks(tracker)
        self.iterate = blocks.iterate
        self.managing, self.entered, self.ended = blocks.managing, blocks.entered, blocks.ended

    def call(self, site: int, callee: Any, /, *arguments: Any, **keywords: Any) -> Any:
        if not callable(callee):
            return callee
        if _has_placeholder(arguments, keywords):
            return lambda: callee(*arguments, **keywords)
        thunk = partial(callee, *arguments, **keywords)
        self._tracker.observe(site, self._operations.call, thunk, callee, arguments, keywords)
        return thunk

    def calling(self, site: int, decorator: Any) -> Any:
        return partial(self.call, site, decorator)

    def running(self) -> Any:
        return operator.methodcaller("__call__")

    def leaving(self, site: int) -> Any:
        return partial(self.leave, site)

    def read(self, site: int, owner: Any, name: str) -> Thunk:
        thunk = partial(_GETATTR, owner, name)
        if type(type(owner)) is not type or type(owner) not in PLAIN:
            self._tracker.observe(site, self._operations.read, thunk, owner, name)
        return thunk

    def index(self, site: int, owner: Any, key: Any) -> Thunk:
        thunk = partial(operator.getitem, owner, key)
        self._tracker.observe(site, self._operations.index, thunk, owner, key)
        return thunk

    def operate(self, site: int, name: str, *operands: Any) -> Thunk:
        if name == "in":
            thunk = partial(operator.contains, operands[1], operands[0])
        else:
            thunk = partial(_FUNCTIONS[name], *operands)
        self._tracker.observe(site, self._operations.operate, thunk, name, operands)
        return thunk

    def assign(self, site: int, value: Any, owner: Any, key: Any, named: bool) -> Thunk:
        thunk = partial(_SETATTR if named else operator.setitem, owner, key, value)
        self._tracker.observe(site, self._operations.change, thunk, owner, key, named, value)
        return thunk

    def delete(self, site: int, owner: Any, key: Any, named: bool) -> Thunk:
        thunk = partial(_DELATTR if named else operator.delitem, owner, key)
        self._tracker.observe(site, self._operations.change, thunk, owner, key, named)
        return thunk

    def deleted(self) -> None:
        if self._tracker.is_on():
            self._values.current.sweep(now=True)

    def named(self, label: str, value: Any) -> Any:
        if type(value) is str and self._tracker.is_on():
            self._tracker.credentials.note(label, value)
        return value

    def awaiting(self, site: int, awaitable: Any) -> Any:
        if type(awaitable) is CoroutineType:
            self._tracker.observe(site, self._operations.awaiting, awaitable)
        return awaitable

    def imported(self, module: str, *names: str) -> None:
        if not self._tracker.is_on():
            return
        with contextlib.suppress(Exception):
            package = sys._getframe(1).f_globals.get("__package__")
            module = importlib.util.resolve_name(module, package)
            members = vars(sys.modules[module])
            if names == ("*",):
                names = members.get("__all__") or tuple(n for n in members if n[0] != "_")
            for name in names:
                self._values.add_import(members.get(name), module, name)

    def defining(self, site: int, seen: FunctionType, local: bool) -> Any:
        return partial(self._defined, site, seen, local)

    def _defined(self, site: int, seen: FunctionType, local: bool, value: Any) -> Any:
        self._tracker.observe(site, self._operations.define, seen, local, value)
        return value


def _has_placeholder(arguments: tuple[Any, ...], keywords: dict[str, Any]) -> bool:
    """Whether `partial` would take an argument for a gap, as it does from Python 3.14."""
    if sys.version_info < (3, 14):
        return False
    return any(each is _PLACEHOLDER for each in (*arguments, *keywords.values()))
