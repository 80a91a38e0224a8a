"""Hears calls through a profile function. That is told of every call, so it is slow."""

from __future__ import annotations

import sys
from opcode import opmap
from types import CodeType, FrameType, FunctionType
from typing import Any

from .listener import LOADERS, Listener

_LOAD, _RELOAD = (loader.__code__ for loader in LOADERS)


class Profiled:
    _RETURN, _YIELD = opmap["RETURN_VALUE"], opmap["YIELD_VALUE"]
    _DELEGATION = opmap.get("YIELD_FROM")
    _RESUME = opmap.get("RESUME")

    def __init__(self, listener: Listener) -> None:
        self._listener = listener
        self._watched: dict[int, CodeType] = {}
        self._with_lines: set[str] = set()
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

    def watch(self, function: FunctionType) -> None:
        self.watch_code(function.__code__)

    def watch_code(self, code: CodeType) -> None:
        self._watched[id(code)] = code

    def report_lines(self, lines: set[tuple[str, int]]) -> None:
        def on_line(frame: FrameType, event: str, _: object) -> Any:
            if event == "line":
                lines.add((frame.f_code.co_filename, frame.f_lineno))
            return on_line

        self._on_line = on_line

    def watch_lines(self, code: CodeType) -> None:
        self._with_lines.add(code.co_filename)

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
        (self._listener.starts if self._is_new(frame) else self._listener.resumes)(frame)
        self._begin_lines(frame)

    def _is_new(self, frame: FrameType) -> bool:
        code, at = frame.f_code.co_code, frame.f_lasti
        return at < 0 or (code[at] == self._RESUME and code[at + 1] == 0)

    def _begin_lines(self, frame: FrameType) -> None:
        if self._on_line and self._listener.running is frame:
            self._tracer = (sys.gettrace(), frame.f_trace)
            frame.f_trace = self._tracer_of(frame)
            sys.settrace(self._tracer_of)

    def _tracer_of(self, frame: FrameType, *_: object) -> Any:
        return self._on_line if frame.f_code.co_filename in self._with_lines else None

    def _end_lines(self, frame: FrameType) -> None:
        if self._tracer:
            (tracer, frame.f_trace), self._tracer = self._tracer, None
            sys.settrace(tracer)

    def _leave(self, frame: FrameType, value: object) -> None:
        self._end_lines(frame)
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
