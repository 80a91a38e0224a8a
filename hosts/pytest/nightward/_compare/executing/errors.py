"""What a caller sees of an exception."""

from __future__ import annotations

import re
from opcode import opmap
from types import TracebackType
from typing import Any

from .names import public_name
from .setting import PROGRAM_FILE

# Python's own messages name private classes, helpers and local variables.
_PRIVATE_NAME = re.compile(r"(?<![\w])_(?!_)\w+")
_LOCAL_VARIABLE = re.compile(r"variable '\w+'")


def raised(error: BaseException) -> dict[str, Any]:
    lines = [each.tb_lineno for each in _entries(error) if _is_program(each)]
    return {
        "type": public_name(type(error)),
        "message": message_of(error),
        "deliberate": is_deliberate(error),
        "line": (lines[0] or 0) if lines else 0,
    }


def message_of(error: BaseException) -> str:
    if isinstance(error, RecursionError):
        # The rest of the message depends on where the limit happened to be met.
        return "maximum recursion depth exceeded"
    try:
        message = str(error)
    except Exception:
        return "<its str() fails>"
    if isinstance(error, AttributeError | NameError | TypeError) and not is_deliberate(error):
        return _LOCAL_VARIABLE.sub("variable", _PRIVATE_NAME.sub("_", message))
    return message


def is_deliberate(error: BaseException) -> bool:
    entries = _entries(error)
    # `assert` compiles to the same instruction as `raise`.
    if not entries or type(error) is AssertionError:
        return False
    last = entries[-1]
    return last.tb_frame.f_code.co_code[last.tb_lasti] == opmap["RAISE_VARARGS"]


def _is_program(entry: TracebackType) -> bool:
    return entry.tb_frame.f_code.co_filename == PROGRAM_FILE


def _entries(error: BaseException) -> list[TracebackType]:
    entries = []
    entry = error.__traceback__
    while entry:
        entries.append(entry)
        entry = entry.tb_next
    return entries
