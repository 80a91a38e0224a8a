"""Reports which of the project's functions were entered, and when a module has been loaded.

From Python 3.12, `sys.monitoring` does so for unchanged code. Before that, probes do.
"""

from __future__ import annotations

import ast
import builtins
import sys
from collections.abc import Callable, Iterable
from functools import partial
from types import CodeType
from typing import Any

from .._compare.probes.injection import report_entries
from .places import Places
from .probing import Change, Probing
from .trace import Function

Loaded = Callable[[str, dict[str, Any]], None]
"""Is given the file and the globals of a module whose top-level code has ended."""

# Python keeps the other ids for debuggers, coverage, profilers and optimizers.
_TOOLS = (4, 3)
_ENTERED, _LOADED = "__nightward_entered__", "__nightward_loaded__"


def start(places: Places, probing: Probing, loaded: Loaded) -> Monitored | Probed:
    monitoring: Any = getattr(sys, "monitoring", None)
    for tool in _TOOLS if monitoring else ():
        if monitoring.get_tool(tool) is None:
            return Monitored(monitoring, tool, loaded)
    return Probed(places, probing, loaded)


class Monitored:
    def __init__(self, monitoring: Any, tool: int, loaded: Loaded) -> None:
        self._entered: list[CodeType] = []
        self._listen = partial(monitoring.set_local_events, tool)
        self._start, self._return = monitoring.events.PY_START, monitoring.events.PY_RETURN
        enter, disable = self._entered.append, monitoring.DISABLE

        def on_start(code: CodeType, _: int) -> object:
            enter(code)
            return disable

        monitoring.use_tool_id(tool, "nightward")
        monitoring.register_callback(tool, self._start, on_start)
        monitoring.register_callback(tool, self._return, partial(_report_caller, loaded))

    def watch(self, module: CodeType, functions: Iterable[CodeType]) -> bool:
        """Whether this module, which is about to run, will report."""
        self._listen(module, self._return)
        for code in functions:
            self._listen(code, self._start)
        return True

    def take(self) -> set[Function]:
        found = set()
        while self._entered:
            code = self._entered.pop()
            found.add((code.co_filename, code.co_firstlineno))
            # Far cheaper than `restart_events`, which makes Python revisit all code.
            self._listen(code, 0)
            self._listen(code, self._start)
        return found


class Probed:
    def __init__(self, places: Places, probing: Probing, loaded: Loaded) -> None:
        self._entered: set[Function] = set()
        self._places = places
        vars(builtins).update(
            {_ENTERED: self._entered.add, _LOADED: partial(_report_caller, loaded)}
        )
        probing.add(self._change_of)

    def watch(self, module: CodeType, functions: Iterable[CodeType]) -> bool:
        return _LOADED in module.co_names

    def take(self) -> set[Function]:
        found = self._entered.copy()
        self._entered.difference_update(found)
        return found

    def _change_of(self, path: str) -> Change | None:
        def change(tree: ast.Module) -> None:
            report_entries(tree, path, _ENTERED, _LOADED)

        return change if self._places.is_source(path) else None


def _report_caller(loaded: Loaded, *_: object) -> None:
    frame = sys._getframe(1)
    loaded(frame.f_code.co_filename, frame.f_globals)
