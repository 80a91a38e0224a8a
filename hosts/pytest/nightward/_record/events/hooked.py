"""Hears calls in Python 3.11 through hooks in their bytecode, which cost far less than profiling.

A generator or a coroutine stops and goes on in too many ways for that. From the first that a test
calls until that test ends, the profile function is on as well.
"""

from __future__ import annotations

import builtins
import sys
from collections.abc import Callable
from sys import _getframe, gettrace, setprofile, settrace
from threading import get_ident
from types import CodeType, FrameType, FunctionType
from typing import Any

from .bytecode import SUSPENDS, original_of, with_hooks
from .listener import LOADERS, Listener
from .profiled import Profiled

_HOOKS = ("__nightward_starts__", "__nightward_returns__", "__nightward_raises__")
_IDLE, _LOADED = "__nightward_idle__", "__nightward_module__"
# These compile a function's bytecode, and refuse one that has a hook.
_COMPILERS = frozenset({"numba", "triton", "taichi", "warp"})


class Hooked(Profiled):
    def __init__(self, listener: Listener) -> None:
        self._functions: list[FunctionType] = []
        self._profiles_all = not _COMPILERS.isdisjoint(sys.modules)
        self._is_busy = False
        self._thread = get_ident()
        super().__init__(listener)

        def starts() -> None:
            if listener.running is None:
                self._start(_getframe(1))

        def ending(tell: Callable[[Any], None]) -> Callable[[object], None]:
            def ends(outcome: object) -> None:
                if listener.running is not None and _getframe(1) is listener.running:
                    self._end_lines(listener.running)
                    self._tell(tell, outcome)

            return ends

        hooks = (starts, ending(listener.returns), ending(listener.raises))
        vars(builtins).update(zip(_HOOKS, hooks, strict=True))
        vars(builtins).update({_IDLE: lambda *_: None, _LOADED: self._has_loaded})
        for loader in () if self._profiles_all else LOADERS:
            self._hook(loader, (_IDLE, _LOADED, _IDLE))

    def watch(self, function: FunctionType) -> None:
        # `exec` can give a function builtins of its own, which would lack the hooks.
        usual = function.__globals__.get("__builtins__", builtins)
        if not self._profiles_all and (usual is builtins or usual is vars(builtins)):
            self._hook(function, _HOOKS)
        if self._profiles_all or function.__code__.co_flags & SUSPENDS:
            super().watch_code(function.__code__)

    def watch_code(self, code: CodeType) -> None:
        super().watch_code(code)
        self._profile()

    def check(self) -> None:
        if self._profiles_all:
            self._profile()
        else:
            super().stop()

    def stop(self) -> None:
        super().stop()
        self._is_busy = True
        for function in self._functions:
            function.__code__ = original_of(function.__code__)

    def _hook(self, function: FunctionType, hooks: tuple[str, str, str]) -> None:
        if original_of(function.__code__) is function.__code__:
            function.__code__ = with_hooks(function.__code__, *hooks)
            self._functions.append(function)

    def _profile(self) -> None:
        if sys.getprofile() is None:
            setprofile(self._on_event)

    def _has_loaded(self, module: object) -> None:
        self._untraced(self._listener.loaded, module)
        if not self._profiles_all and not _COMPILERS.isdisjoint(sys.modules):
            self.stop()
            self._profiles_all, self._is_busy = True, False
            for function in self._functions:
                if function not in LOADERS:
                    self.watch_code(function.__code__)
            self._profile()

    def _start(self, frame: FrameType) -> None:
        if self._is_busy or get_ident() != self._thread:
            return
        self._tell(self._listener.starts, frame)
        if self._listener.running is frame and frame.f_code.co_flags & SUSPENDS:
            self._profile()
        self._begin_lines(frame)

    def _enter(self, frame: FrameType) -> None:
        has_hook = original_of(frame.f_code) is not frame.f_code
        if not self._is_busy and not (has_hook and self._is_new(frame)):
            self._is_busy = True
            super()._enter(frame)
            self._is_busy = False

    def _leave(self, frame: FrameType, value: object) -> None:
        self._is_busy = True
        super()._leave(frame, value)
        self._is_busy = False

    def _tell(self, tell: Callable[[Any], None], about: object) -> None:
        # Showing a value may enter functions that have hooks.
        self._is_busy = True
        try:
            self._untraced(tell, about)
        finally:
            self._is_busy = False

    def _untraced(self, tell: Callable[[Any], None], about: object) -> None:
        """Coverage and debuggers are not to see it, as in other versions."""
        tracer = gettrace()
        if tracer is None:
            tell(about)
            return
        settrace(None)
        try:
            tell(about)
        finally:
            settrace(tracer)
