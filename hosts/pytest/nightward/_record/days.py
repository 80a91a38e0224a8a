"""Tells the calls that two runs agree on today, and that would differ on another day.

Only the run that repeats new calls asks, so an approved call is never left out by this.
"""

from __future__ import annotations

import ast
import re
import sys
import time
from collections.abc import Iterable
from datetime import date, timedelta
from functools import cache
from types import BuiltinFunctionType

from .sources import lines_of, source_of

_DAY = 24 * 3600
_STARTED = time.time()
_CALENDARS = "arrow|date|datetime|pendulum|time|Timestamp|timezone"
_reads_calendar = re.compile(
    rf"(?:\b(?:{_CALENDARS})\.|(?<![\w.]))(?:now|utcnow|today|localdate)\("
    r"|\b(?:localtime|gmtime|ctime|asctime)\(\)|\btime\.strftime\([^,()]*\)"
).search
_has_year = re.compile(r"(?<![\w.])(?:19|20)\d\d(?!\d)").search
_uses_part_of_date = re.compile(
    r"\.(?:hour|day|month|year|weekday|isoweekday|isocalendar|strftime|date\(\)|tm_\w+)(?!\w)"
).search
_DAYS = [date.today() + timedelta(days) for days in (-1, 0, 1)]
_SPELLINGS = [
    spelling
    for day in _DAYS
    for spelling in (day.isoformat(), f"{day:%Y%m%d}", f"{day.year}, {day.month}, {day.day}")
]


def is_clock_real() -> bool:
    """False under freezegun, which replaces the function, and time-machine, which alters it."""
    now = sys.modules["time"].time
    return type(now) is BuiltinFunctionType and abs(now() - _STARTED) < _DAY


def depends_on_the_day(
    text: str, lines: Iterable[tuple[str, int]], test_files: Iterable[str], test: str
) -> bool:
    """`text` shows a call and its result, and `lines` are those of the project that it ran."""
    if any(spelling in text for spelling in _SPELLINGS):
        return True
    has_date = _has_year(text) is not None
    source = "\n".join(it for file, line in lines for it in lines_of(file)[line - 1 : line])
    # Code may read the clock only to take it away again, as for a duration.
    if _reads_calendar(source) and (has_date or _uses_part_of_date(source)):
        return True
    return has_date and any(_calendar_readers(file) & {"", test} for file in test_files)


@cache
def _calendar_readers(file: str) -> set[str]:
    """The tests in this file that read the calendar, and "" if any other code there does."""
    lines = {number for number, line in enumerate(lines_of(file), 1) if _reads_calendar(line)}
    readers = set()
    try:
        tree = ast.parse(source_of(file) if lines else "")
    except SyntaxError:  # A page with doctests.
        return {""}
    for node in ast.walk(tree):
        if isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef) and node.name[:4] == "test":
            first = min(each.lineno for each in (node, *node.decorator_list))
            if own := lines.intersection(range(first, (node.end_lineno or first) + 1)):
                readers.add(node.name)
                lines -= own
    return readers | {""} if lines else readers
