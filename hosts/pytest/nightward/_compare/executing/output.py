"""Collects what a program prints and warns of."""

from __future__ import annotations

import logging
import os
import sys
import tempfile
import warnings
from contextlib import suppress
from typing import Any, TextIO

from .descriptors import private_copy
from .names import public_name

_MOST_BYTES = 2**20
_MOST_WARNINGS = 20


class Output:
    def __init__(self, scratch: str) -> None:
        """Descriptors 1 and 2 go to files, so that the output of C code is seen too."""
        self._files = [_unnamed_file(scratch), _unnamed_file(scratch)]
        self._streams: list[TextIO] = []
        self._filters: list[Any] = []
        self.warnings: dict[str, None] = {}
        self._empty = _unnamed_file(scratch)
        logging.setLogRecordFactory(_record_without_place)

    def reset(self) -> None:
        os.dup2(self._empty, 0)
        os.dup2(self._files[0], 1)
        os.dup2(self._files[1], 2)
        if not self._streams or any(map(_is_closed, self._streams)):
            self._streams = [_stream(0, "r"), _stream(1, "w"), _stream(2, "w")]
            vars(sys).update(
                zip(("__stdin__", "__stdout__", "__stderr__"), self._streams, strict=True)
            )
        sys.stdin, sys.stdout, sys.stderr = self._streams
        # Errors in finalizers come whenever the collector happens to run.
        sys.unraisablehook = _ignore
        self.warnings.clear()
        warnings.showwarning = self._record
        if not self._filters or warnings.filters != self._filters:
            warnings.resetwarnings()
            warnings.simplefilter("always")
            # These depend on the collector, and on whether a module was compiled before.
            warnings.simplefilter("ignore", ResourceWarning)
            warnings.simplefilter("ignore", SyntaxWarning)
            self._filters = list(warnings.filters)

    def take_printed(self) -> str:
        for stream in self._streams[1:]:
            with suppress(OSError, ValueError):
                stream.flush()
        printed, errors = map(_take, self._files)
        return f"{printed}[stderr] {errors}" if errors else printed

    def _record(self, message: object, category: type, *place: object, **more: object) -> None:
        if len(self.warnings) < _MOST_WARNINGS:
            self.warnings[f"{public_name(category)}: {message}"] = None


def _record_without_place(*arguments: Any, **keywords: Any) -> logging.LogRecord:
    """A log format may show the line and the function, which change when code only moves."""
    record = logging.LogRecord(*arguments, **keywords)
    record.lineno, record.funcName = 0, "<function>"
    return record


def _ignore(error: object) -> None:
    pass


def _is_closed(stream: TextIO) -> bool:
    try:
        return stream.closed
    except ValueError:  # Its buffer was detached.
        return True


def _stream(descriptor: int, mode: str) -> Any:
    return open(descriptor, mode, encoding="utf-8", errors="backslashreplace", closefd=False)


def _unnamed_file(folder: str) -> int:
    with tempfile.TemporaryFile(dir=folder) as file:
        return private_copy(file.fileno())


def _take(descriptor: int) -> str:
    size = os.lseek(descriptor, 0, os.SEEK_END)
    if not size:
        return ""
    data = os.pread(descriptor, min(size, _MOST_BYTES), 0)
    os.ftruncate(descriptor, 0)
    os.lseek(descriptor, 0, os.SEEK_SET)
    return data.decode(errors="backslashreplace")
