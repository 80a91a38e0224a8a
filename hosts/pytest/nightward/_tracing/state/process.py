"""State that belongs to the whole process, and that no name in the project need lead to."""

from __future__ import annotations

import decimal
import locale
import logging
import os
import random
import sys
import time
from collections.abc import Callable, Iterator, Set
from contextlib import suppress
from os import fsdecode, getcwd
from typing import Any

from .kinds import decimal_settings

PROCESS = "process"
"""Every test uses this."""

_CONFIGURES_LOGGING = {
    *("setLevel", "addHandler", "removeHandler", "addFilter", "removeFilter", "setFormatter"),
    *("basicConfig", "dictConfig", "fileConfig", "disable", "disabled", "propagate", "handlers"),
}
# Bound here, where a test that fakes them does not reach them.
_context, _locale = decimal.getcontext, locale.setlocale


def _reader_of_random() -> Callable[[], object]:
    """`getstate` makes 625 numbers, which would be a fifth of what tracing costs a test."""
    try:
        import ctypes
    except ImportError:
        return random.getstate
    generator: Any = random._inst
    start, end = object.__basicsize__, random.Random.__mro__[1].__basicsize__
    memory = (ctypes.c_char * (end - start)).from_address(id(generator) + start)
    return lambda: (memory.raw, generator.gauss_next)


_random_state = _reader_of_random()


class Process:
    def __init__(self) -> None:
        self._variables: dict[Any, Any] = vars(os.environ)["_data"]
        self._seen_variables = self._variables.copy()
        self._settings = _settings()
        self._loggers = _loggers()
        self._generators = _generators()

    def check(self, names: Set[str]) -> Iterator[tuple[str, bool]]:
        """The ids that a test which mentions `names` has used, and whether it changed each."""
        if self._variables != self._seen_variables:
            for name, _ in self._variables.items() ^ self._seen_variables.items():
                yield f"env:{fsdecode(name)}", True
                yield "env:*", True
                # C reads it unseen.
                if fsdecode(name) == "TZ":
                    yield PROCESS, True
            self._seen_variables = self._variables.copy()
        if (settings := _settings()) != self._settings:
            self._settings = settings
            yield PROCESS, True
        if not names.isdisjoint(_CONFIGURES_LOGGING) and (loggers := _loggers()) != self._loggers:
            self._loggers = loggers
            yield PROCESS, True
        # To draw a number is to change the generator, so only those that do need count as users.
        if (generators := _generators()) != self._generators:
            self._generators = generators
            yield "random", True
        elif "seed" in names or "setstate" in names or "getstate" in names:
            yield "random", False


def _settings() -> object:
    folder = None
    with suppress(OSError):
        folder = getcwd()
    python = (sys.path[:], sys.getrecursionlimit())
    return folder, python, decimal_settings(_context()), _locale(locale.LC_ALL), time.tzname


def _loggers() -> object:
    found: list[object] = [logging.root.manager.disable]
    for logger in [logging.root, *logging.root.manager.loggerDict.values()]:
        if isinstance(logger, logging.Logger):
            handlers = [it for it in logger.handlers if type(it) is not logging.NullHandler]
            setup = (
                logger.level,
                logger.disabled,
                not logger.propagate,
                handlers,
                logger.filters[:],
            )
            if any(setup):
                found.append((logger.name, setup))
    return found


def _generators() -> object:
    numpy = sys.modules.get("numpy.random.mtrand")
    if numpy is None:
        return _random_state()
    state = numpy._rand.get_state(legacy=False)["state"]
    return _random_state(), [
        it.tobytes() if hasattr(it, "tobytes") else it for it in state.values()
    ]
