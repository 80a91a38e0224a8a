"""Notices what a call prints and what it warns of, while both go where they would have gone."""

from __future__ import annotations

import sys
import warnings
from collections.abc import Callable
from io import StringIO, TextIOWrapper
from typing import Any


class Effects:
    def __init__(self, is_ours: Callable[[str], bool]) -> None:
        """`is_ours` tells the files of the project and its tests."""
        self._is_ours = is_ours
        self.printed: list[str] = []
        self.warnings: list[str] = []
        self._stream: Any = None
        self._log: list[warnings.WarningMessage] = []
        self._logged = 0

    def listen(self) -> None:
        stream: Any = sys.stdout
        # The stream itself stays, since a test may check which one it is.
        if issubclass(type(stream), TextIOWrapper | StringIO) and "write" not in vars(stream):
            self._stream, stream.write = stream, self._copying(stream.write)
        # pytest collects each test's warnings in a list, and so does `pytest.warns`.
        log = getattr(vars(warnings).get("_showwarnmsg_impl"), "__self__", None)
        self._log = log if type(log) is list else []
        self._logged = len(self._log)

    def stop(self) -> None:
        if self._stream is not None:
            vars(self._stream).pop("write", None)
            self._stream = None
        for each in self._log[self._logged :]:
            # Garbage is collected at any time, and a library may warn only once in a process.
            if each.category is not ResourceWarning and self._is_ours(each.filename):
                self.warnings.append(f"{each.category.__name__}: {each.message}")
        self._log = []

    def _copying(self, write: Callable[[str], int]) -> Callable[[str], int]:
        printed = self.printed

        def copying_write(text: str) -> int:
            __tracebackhide__ = True
            written = write(text)
            printed.append(text)
            return written

        return copying_write
