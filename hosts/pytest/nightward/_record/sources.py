"""Reads files while a test may have replaced `open` or `os.stat`."""

from __future__ import annotations

from functools import cache
from io import FileIO
from os import stat
from stat import S_ISREG
from types import CodeType

_LARGEST = 1 << 22


def text_of(path: str) -> str | None:
    """None unless it is a file of text, of a moderate size."""
    try:
        # Not a pipe, which reading would empty.
        if not S_ISREG(stat(path).st_mode):
            return None
        with FileIO(path) as file:
            content = file.read(_LARGEST)
        return content.decode() if len(content) < _LARGEST else None
    except (OSError, ValueError):
        return None


@cache
def source_of(file: str) -> str:
    return text_of(file) or ""


@cache
def lines_of(file: str) -> list[str]:
    return source_of(file).split("\n")


def text_of_code(code: CodeType) -> str:
    """Without its layout, so that it may move."""
    last = max((line for *_, line in code.co_lines() if line), default=0)
    return "".join("".join(lines_of(code.co_filename)[code.co_firstlineno - 1 : last]).split())
