"""Decides whether test code made a call."""

from __future__ import annotations

from inspect import CO_COROUTINE
from opcode import opmap
from types import FrameType

from .files import Files
from .targets import Target

# These pass on a call that their own caller asked for.
_PASSING = frozenset(
    [
        *["_collections_abc", "collections.abc", "contextlib", "copy", "functools"],
        *["unittest.case", "_pytest.python_api", "_pytest.raises", "_pytest.recwarn"],
    ]
)
_LOOPS = ("asyncio.", "trio.")
_COMPARISONS = frozenset({"__eq__", "__ne__", "__lt__", "__le__", "__gt__", "__ge__"})
_COMPARING = (opmap["COMPARE_OP"], opmap["CONTAINS_OP"])


def calling_test_file(frame: FrameType, target: Target, files: Files) -> str | None:
    caller = frame.f_back
    if caller is None:
        return None
    file = caller.f_code.co_filename
    if files.is_test(file):
        # Which pairs `sorted` or `max` compares depends on the order of a set, and on Python.
        if target.member in _COMPARISONS and not _is_comparing(caller, target):
            return None
        return file
    while caller is not None and caller.f_globals.get("__name__") in _PASSING:
        caller = caller.f_back
    if caller is not None and files.is_test(caller.f_code.co_filename):
        return caller.f_code.co_filename
    return None


def is_task(frame: FrameType) -> bool:
    """Whether an event loop runs this coroutine directly, as for `asyncio.run(fetch())`."""
    if not frame.f_code.co_flags & CO_COROUTINE or frame.f_back is None:
        return False
    return str(frame.f_back.f_globals.get("__name__")).startswith(_LOOPS)


def _is_comparing(caller: FrameType, target: Target) -> bool:
    code = caller.f_code
    return code.co_code[caller.f_lasti] in _COMPARING or target.member in code.co_names
