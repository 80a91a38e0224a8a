"""A clock that is the same on both sides. Only `time.sleep` moves it."""

from __future__ import annotations

import math
import os
import sys
import threading
import time
from collections.abc import Callable
from importlib import import_module
from time import monotonic as real_time
from time import sleep as real_sleep
from typing import Any

__all__ = ["Clock", "real_sleep", "real_time"]

_START = 1_781_526_896  # 2026-06-15 12:34:56 UTC
_UPTIME = 1000.0
_COUNTERS = ("monotonic", "perf_counter", "process_time", "thread_time")
# These wait in the system until a deadline, so they need time to pass.
_WAITING = {"anyio", "asyncio", "concurrent", "queue", "selectors", "threading", "trio"}


class Clock:
    def __init__(self) -> None:
        self._time_machine = _import_time_machine()
        self._slept = 0.0

    def freeze(self) -> None:
        os.environ.setdefault("TZ", "UTC")
        time.tzset()
        self._traveller = self._time_machine.travel(_START, tick=False).start()
        for name in _COUNTERS:
            setattr(time, name, self._counter(getattr(time, name), float))
            setattr(time, f"{name}_ns", self._counter(getattr(time, f"{name}_ns"), _nanoseconds))
        vars(time)["sleep"] = self._sleeper()

    def reset(self) -> None:
        if self._slept:
            self._slept = 0.0
            self._traveller.move_to(_START)

    def _counter(self, real: Callable[[], float], unit: Callable[[float], float]) -> Any:
        def read() -> float:
            if sys._getframe(1).f_globals.get("__name__", "").partition(".")[0] in _WAITING:
                return real()
            return unit(_UPTIME + self._slept)

        # Like a builtin, this does not become a method when a class keeps it as an attribute.
        return staticmethod(read)

    def _sleeper(self) -> Any:
        def sleep(seconds: float, /) -> None:
            if not isinstance(seconds, int | float) or seconds < 0 or not math.isfinite(seconds):
                real_sleep(seconds)  # Raises what it always does.
            self._slept += seconds
            self._traveller.shift(seconds)
            if threading.active_count() > 1:
                # The caller may be waiting for another thread.
                real_sleep(min(seconds, 0.001))

        return staticmethod(sleep)


def _nanoseconds(seconds: float) -> int:
    return round(seconds * 1e9)


def _import_time_machine() -> Any:
    """Without its optional imports, which are slow and may be the project itself."""
    try:
        return _import_without("pytest", "dateutil")
    except ImportError:
        # Older releases cannot do without dateutil.
        return _import_without("pytest")


def _import_without(*names: str) -> Any:
    optional = [name for name in names if name not in sys.modules]
    modules: dict[str, Any] = sys.modules
    modules.update(dict.fromkeys(optional))
    try:
        return import_module("time_machine")
    finally:
        for name in optional:
            del modules[name]
