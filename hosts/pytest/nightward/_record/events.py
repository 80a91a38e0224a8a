"""Has the interpreter report when recorded functions start and end, and when a module is loaded.

From Python 3.12, `sys.monitoring` reports only those. Before that, a profile function hears all.
"""

from __future__ import annotations

import importlib
import sys
from collections.abc import Callable
from inspect import CO_GENERATOR
from opcode import opmap
from sys import _getframe
from threading import get_ident
from types import CodeType, FrameType
from typing import Any, Protocol

from ..errors import NightwardError

# Each returns the module whose code it has run.
_LOAD: CodeType = vars(importlib._bootstrap)["_load_unlocked"].__code__
_RELOAD: CodeType = vars(importlib._bootstrap)["_exec"].__code__
# The ids of debuggers and of coverage are left to them.
_TOOLS = (3, 4, 5, 2)
# Turning a function's events off and on again costs about as much as hearing this many.
_FEW_EVENTS = 150


class Listener(Protocol):
    running: FrameType | None
    """The frame of the recorded call that is under way. Until it stops, no other is reported."""

    def starts(self, frame: FrameType) -> None: ...
    def resumes(self, frame: FrameType) -> None: ...
    def yields(self, value: object) -> None: ...
    def returns(self, value: object) -> None: ...
    def raises(self, error: BaseException | None) -> None:
        """With None, the exception could not be seen."""

    def loaded(self, module: object) -> None: ...


def start(listener: Listener) -> Monitored | Profiled:
    return Monitored(listener) if hasattr(sys, "monitoring") else Profiled(listener)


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
        self._of_calls = events.PY_START | events.PY_RESUME | events.PY_YIELD | events.PY_RETURN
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

    def watch(self, code: CodeType) -> None:
        self._add(code, self._of_calls)

    def report_lines(self, lines: set[tuple[str, int]]) -> None:
        disable, silenced = self._monitoring.DISABLE, self._silenced

        def on_line(code: CodeType, line: int) -> object:
            lines.add((code.co_filename, line))
            silenced[id(code)] = code
            return disable

        self._monitoring.register_callback(self._tool, self._monitoring.events.LINE, on_line)

    def watch_lines(self, code: CodeType) -> None:
        self._add(code, self._monitoring.events.LINE)

    def renew(self) -> None:
        """Hear everything again that was silenced."""
        self._inner_events = 0
        while self._silenced:
            code, events = self._events[self._silenced.popitem()[0]]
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
        known = self._events.get(id(code), (code, 0))[1]
        if events & ~known:
            self._events[id(code)] = (code, known | events)
            self._monitoring.set_local_events(self._tool, code, known | events)

    def _on_entry(self, tell: Callable[[FrameType], None]) -> Callable[..., object]:
        listener, thread = self._listener, self._thread

        def on_entry(code: CodeType, _: int) -> object:
            if listener.running is not None:
                self._inner_events += 1
                return self._silence(code) if self._inner_events > _FEW_EVENTS else None
            if get_ident() == thread:
                self._running_code, self._thrown = code, 0
                tell(_getframe(1))
            return None

        return on_entry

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
        if self._listener.running is None and get_ident() == self._thread:
            self._thrown = id(error) if code.co_flags & CO_GENERATOR else 0
            self._running_code = code
            self._listener.resumes(_getframe(1))

    def _on_unwind(self, code: CodeType, _: int, error: BaseException) -> None:
        running = self._listener.running
        if running is not None and code is self._running_code and _getframe(1) is running:
            # What passes through from a `with` block is no result of the generator.
            self._listener.raises(GeneratorExit() if id(error) == self._thrown else error)
            self.renew()

    def _silence(self, code: CodeType) -> object:
        """The library is calling itself, which is of no interest until the test's call ends."""
        if get_ident() != self._thread:
            return None
        self._silenced[id(code)] = code
        return self._monitoring.DISABLE


class Profiled:
    _RETURN, _YIELD = opmap["RETURN_VALUE"], opmap["YIELD_VALUE"]
    _DELEGATION = opmap.get("YIELD_FROM")
    _RESUME = opmap.get("RESUME")

    def __init__(self, listener: Listener) -> None:
        self._listener = listener
        self._watched: dict[int, CodeType] = {}
        self._with_lines: dict[int, CodeType] = {}
        self._on_line: Any = None
        self._tracer: Any = None
        watched = self._watched

        def on_event(frame: FrameType, event: str, value: object) -> None:
            if event == "return":
                if frame is listener.running:
                    self._leave(frame, value)
                elif (code := frame.f_code) is _LOAD or code is _RELOAD:
                    listener.loaded(value)
            elif event == "call" and listener.running is None and id(frame.f_code) in watched:
                self._enter(frame)

        self._on_event = on_event
        self.check()

    def watch(self, code: CodeType) -> None:
        self._watched[id(code)] = code

    def report_lines(self, lines: set[tuple[str, int]]) -> None:
        def on_line(frame: FrameType, event: str, _: object) -> Any:
            if event == "line":
                lines.add((frame.f_code.co_filename, frame.f_lineno))
            return on_line

        self._on_line = on_line

    def watch_lines(self, code: CodeType) -> None:
        self._with_lines[id(code)] = code

    def renew(self) -> None:
        """Nothing is ever silenced."""

    def check(self) -> None:
        """A test that profiles leaves no profile function behind."""
        if sys.getprofile() is None:
            sys.setprofile(self._on_event)

    def stop(self) -> None:
        if sys.getprofile() is self._on_event:
            sys.setprofile(None)

    def _enter(self, frame: FrameType) -> None:
        code, at = frame.f_code.co_code, frame.f_lasti
        is_new = at < 0 or (code[at] == self._RESUME and code[at + 1] == 0)
        (self._listener.starts if is_new else self._listener.resumes)(frame)
        if self._on_line and self._listener.running is frame:
            self._tracer = (sys.gettrace(), frame.f_trace)
            frame.f_trace = self._tracer_of(frame)
            sys.settrace(self._tracer_of)

    def _tracer_of(self, frame: FrameType, *_: object) -> Any:
        return self._on_line if id(frame.f_code) in self._with_lines else None

    def _leave(self, frame: FrameType, value: object) -> None:
        if self._tracer:
            (tracer, frame.f_trace), self._tracer = self._tracer, None
            sys.settrace(tracer)
        code, at = frame.f_code.co_code, frame.f_lasti
        if code[at] == self._RETURN:
            self._listener.returns(value)
        # Python 3.10 steps back from `yield from`, so as to run it again.
        elif code[at] == self._YIELD or code[at + 2 : at + 3] == self._delegation():
            self._listener.yields(value)
        else:
            self._await_exception(frame.f_back)

    def _delegation(self) -> bytes | None:
        return None if self._DELEGATION is None else bytes([self._DELEGATION])

    def _await_exception(self, caller: FrameType | None) -> None:
        """A profile function is not given the exception. The caller's tracer is, at once."""
        if caller is None:
            self._listener.raises(None)
            return
        tracer, of_caller = sys.gettrace(), caller.f_trace

        def on_next(frame: FrameType, event: Any, value: Any) -> Any:
            caller.f_trace = of_caller
            sys.settrace(tracer)
            self._listener.raises(value[1] if event == "exception" and frame is caller else None)
            usual = tracer if event == "call" else of_caller
            return usual(frame, event, value) if usual and tracer else None

        caller.f_trace = on_next
        sys.settrace(on_next)
