"""Hears calls through `sys.monitoring`, which reports only the functions that it is asked for."""

from __future__ import annotations

import sys
from collections.abc import Callable
from inspect import CO_GENERATOR
from sys import _getframe
from threading import get_ident
from types import CodeType, FrameType, FunctionType
from typing import Any

from ...errors import NightwardError
from ..identity import identity
from .listener import LOADERS, Listener

_LOAD, _RELOAD = (loader.__code__ for loader in LOADERS)
# The ids of debuggers and of coverage are left to them.
_TOOLS = (3, 4, 5, 2)
# Turning a function's events off and on again costs about as much as hearing this many.
_FEW_EVENTS = 150


class Monitored:
    def __init__(self, listener: Listener) -> None:
        monitoring: Any = vars(sys)["monitoring"]
        tool = next((tool for tool in _TOOLS if monitoring.get_tool(tool) is None), None)
        if tool is None:
            raise NightwardError("cannot record calls: other tools hold all of `sys.monitoring`")
        monitoring.use_tool_id(tool, "nightward calls")
        self._monitoring, self._tool, self._listener = monitoring, tool, listener
        self._thread = get_ident()
        self._events: dict[int, tuple[CodeType, int]] = {}
        self._silenced: dict[int, CodeType] = {}
        self._inner_events = 0
        # `id` and `f_code` raise audit events, which cost too much for each inner call.
        self._running_code: CodeType | None = None
        self._thrown = 0
        events = monitoring.events
        self._entries: int = events.PY_START | events.PY_RESUME
        self._exits: int = events.PY_YIELD | events.PY_RETURN
        callbacks = {
            events.PY_START: self._on_entry(listener.starts),
            events.PY_RESUME: self._on_entry(listener.resumes),
            events.PY_YIELD: self._on_exit(listener.yields),
            events.PY_RETURN: self._on_exit(listener.returns),
            events.PY_THROW: self._on_throw,
            events.PY_UNWIND: self._on_unwind,
        }
        for event, callback in callbacks.items():
            monitoring.register_callback(tool, event, callback)
        # These two cannot be asked for by function.
        monitoring.set_events(tool, events.PY_THROW | events.PY_UNWIND)
        for code in (_LOAD, _RELOAD):
            self._add(code, events.PY_RETURN)

    def watch(self, function: FunctionType) -> None:
        self.watch_code(function.__code__)

    def watch_code(self, code: CodeType) -> None:
        """Its exits are asked for when a test calls it. Most calls are the library's own."""
        self._add(code, self._entries)

    def report_lines(self, lines: set[tuple[str, int]]) -> None:
        disable, silenced = self._monitoring.DISABLE, self._silenced

        def on_line(code: CodeType, line: int) -> object:
            lines.add((code.co_filename, line))
            silenced[identity(code)] = code
            return disable

        self._monitoring.register_callback(self._tool, self._monitoring.events.LINE, on_line)

    def watch_lines(self, code: CodeType) -> None:
        self._add(code, self._monitoring.events.LINE)

    def renew(self) -> None:
        """Hear the entries and lines again of all that was silenced."""
        self._inner_events = 0
        while self._silenced:
            key, code = self._silenced.popitem()
            events = self._events[key][1] & ~self._exits
            self._events[key] = (code, events)
            self._monitoring.set_local_events(self._tool, code, 0)
            self._monitoring.set_local_events(self._tool, code, events)

    def check(self) -> None:
        """A call that never ended, as in a greenlet, has left functions silenced."""
        self.renew()

    def stop(self) -> None:
        self._monitoring.set_events(self._tool, 0)
        for code, _ in self._events.values():
            self._monitoring.set_local_events(self._tool, code, 0)
        self._monitoring.free_tool_id(self._tool)

    def _add(self, code: CodeType, events: int) -> None:
        known = self._events.get(identity(code), (code, 0))[1]
        if events & ~known:
            self._events[identity(code)] = (code, known | events)
            self._monitoring.set_local_events(self._tool, code, known | events)

    def _on_entry(self, tell: Callable[[FrameType], None]) -> Callable[..., object]:
        listener, thread = self._listener, self._thread

        def on_entry(code: CodeType, _: int) -> object:
            if listener.running is not None:
                self._inner_events += 1
                return self._silence(code) if self._inner_events > _FEW_EVENTS else None
            if get_ident() == thread:
                self._thrown = 0
                self._enter(tell, code, _getframe(1))
            return None

        return on_entry

    def _enter(self, tell: Callable[[FrameType], None], code: CodeType, frame: FrameType) -> None:
        self._running_code = code
        tell(frame)
        if self._listener.running is frame:
            self._add(code, self._exits)

    def _on_exit(self, tell: Callable[[object], None]) -> Callable[..., object]:
        listener = self._listener

        def on_exit(code: CodeType, _: int, value: object) -> object:
            running = listener.running
            if code is _LOAD or code is _RELOAD:
                listener.loaded(value)
            elif running is not None:
                if code is self._running_code:
                    if _getframe(1) is running:
                        tell(value)
                        self.renew()
                elif self._inner_events > _FEW_EVENTS:
                    return self._silence(code)
            return None

        return on_exit

    def _on_throw(self, code: CodeType, _: int, error: BaseException) -> None:
        is_watched = identity(code) in self._events
        if is_watched and self._listener.running is None and get_ident() == self._thread:
            self._thrown = identity(error) if code.co_flags & CO_GENERATOR else 0
            self._enter(self._listener.resumes, code, _getframe(1))

    def _on_unwind(self, code: CodeType, _: int, error: BaseException) -> None:
        running = self._listener.running
        if running is not None and code is self._running_code and _getframe(1) is running:
            # What passes through from a `with` block is no result of the generator.
            self._listener.raises(GeneratorExit() if identity(error) == self._thrown else error)
            self.renew()

    def _silence(self, code: CodeType) -> object:
        """The library is calling itself, which is of no interest until the test's call ends."""
        if get_ident() != self._thread:
            return None
        self._silenced[identity(code)] = code
        return self._monitoring.DISABLE
