"""Measures the lines that a call runs, in the run that repeats new calls."""

from __future__ import annotations

import gc
import os
import sys
import warnings
from collections.abc import Iterable, Iterator, Mapping
from functools import cache
from inspect import CO_OPTIMIZED
from types import CodeType, FunctionType
from typing import Any
from zlib import crc32

from .events import Events
from .files import Files
from .sources import source_of

Line = tuple[str, int]


class Lines:
    def __init__(self, files: Files, events: Events) -> None:
        self.ran: set[Line] = set()
        """Since `begin`."""
        self._files, self._events = files, events
        self._number = cache(self._number_of)
        self._is_stopped = False
        events.report_lines(self.ran)
        for each in gc.get_objects():
            if type(each) is FunctionType:
                self._watch(each.__code__)
        sys.addaudithook(self._hear)

    def begin(self) -> None:
        self._events.renew()
        self.ran.clear()

    def stop(self) -> None:
        self._is_stopped = True

    def numbers(self, lines: Iterable[Line]) -> list[int]:
        return sorted({number for line in lines if (number := self._number(line)) is not None})

    def total(self, modules: Mapping[str, str]) -> int:
        """How many can run in the packages of these modules, also in files that were not loaded."""
        files = {file for file in modules.values() if self._files.is_project(file)}
        folders = [os.path.dirname(file) for file in files if file.endswith("__init__.py")]
        for folder in folders:
            for parent, _, names in os.walk(folder):
                files.update(os.path.join(parent, name) for name in names)
        return sum(len(_runnable(file)) for file in files if self._files.is_project(file))

    def _number_of(self, line: Line) -> int | None:
        if line[1] not in _runnable(line[0]):
            return None
        return crc32(f"{self._files.places.label(line[0])}:{line[1]}".encode())

    def _hear(self, event: str, arguments: tuple[Any, ...]) -> None:
        if event == "exec" and not self._is_stopped and type(arguments[0]) is CodeType:
            self._watch(arguments[0])

    def _watch(self, code: CodeType) -> None:
        if self._files.is_project(code.co_filename):
            for function in _functions_in(code):
                self._events.watch_lines(function)


def _functions_in(code: CodeType, *, is_inside: bool = False) -> Iterator[CodeType]:
    # Before Python 3.12, a comprehension in a module's own statements is a function too.
    is_inside |= bool(code.co_flags & CO_OPTIMIZED) and not code.co_name.startswith("<")
    if is_inside:
        yield code
    for constant in code.co_consts:
        if type(constant) is CodeType:
            yield from _functions_in(constant, is_inside=is_inside)


@cache
def _runnable(file: str) -> frozenset[int]:
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            module = compile(source_of(file), file, "exec", dont_inherit=True)
    except (SyntaxError, ValueError):
        return frozenset()
    return frozenset(
        line
        for code in _functions_in(module)
        for *_, line in code.co_lines()
        if line and line != code.co_firstlineno
    )
