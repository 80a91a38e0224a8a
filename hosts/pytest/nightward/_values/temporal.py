"""The text of dates, times and durations, the same whichever library they come from."""

import re
from typing import Any

from .classes import base_of
from .nodes import Members, NewlyKept, scalar, with_attributes

SECOND = 10**18
"""In attoseconds, which are numpy's finest unit."""
NANOSECOND = 10**9

_PARTS = ("days", "seconds", "microseconds")
_says_only_the_offset = re.compile(r"(UTC)?([+-][\d:.]+)?").fullmatch


def convert_date(value: Any) -> Members:
    return scalar("!date", base_of(value, "datetime.date").isoformat(value))


def convert_time(value: Any, nanosecond: int = 0) -> object:
    text = _clock_text(base_of(value, "datetime.time").isoformat(value), value, nanosecond)
    if value.fold and value.tzinfo is not None and value.utcoffset() is None:
        return NewlyKept(scalar("!time", f"{text}[fold]"), "the fold of a time with a zone")
    return scalar("!time", text)


def convert_datetime(value: Any, nanosecond: int = 0) -> Members:
    iso = base_of(value, "datetime.datetime").isoformat(value)
    return scalar("!datetime", _clock_text(iso, value, nanosecond))


def convert_timedelta(value: Any) -> object:
    base = base_of(value, "datetime.timedelta")
    days, seconds, microseconds = parts = [getattr(base, name).__get__(value) for name in _PARTS]
    content = duration((days * 86400 + seconds) * SECOND + microseconds * 1000 * NANOSECOND)
    if type(value) is not base and parts != [getattr(value, name) for name in _PARTS]:
        return NewlyKept(content, "the true length of a timedelta whose class redefines its parts")
    return content


def convert_calendar_duration(value: Any) -> object:
    """pendulum's, which counts a month as 30 days but adds it as a month."""
    units = {name: count for name in ("years", "months") if (count := getattr(value, name))}
    return with_attributes(value, convert_timedelta(value), units)


def duration(length: int) -> Members:
    """Spell a number of attoseconds in ISO 8601."""
    whole, attoseconds = divmod(abs(length), SECOND)
    minutes, second = divmod(whole, 60)
    hours, minute = divmod(minutes, 60)
    days, hour = divmod(hours, 24)
    clock = (f"{hour}H" if hour else "") + (f"{minute}M" if minute else "")
    if second or attoseconds or not whole:
        clock += f"{second}.{attoseconds:018}".rstrip("0").rstrip(".") + "S"
    sign = "-" if length < 0 else ""
    return scalar("!duration", f"{sign}P{f'{days}D' if days else ''}{'T' if clock else ''}{clock}")


def zone_name(zone: object) -> str | None:
    """The IANA name of a zoneinfo, pytz or dateutil zone."""
    for attribute in ("key", "zone", "_filename"):
        if isinstance(name := getattr(zone, attribute, None), str):
            return name.rpartition("zoneinfo/")[2]
    return None


def _clock_text(iso: str, value: Any, nanosecond: int) -> str:
    if nanosecond:
        fraction = f".{value.microsecond:06}{nanosecond:03}"
        iso = re.sub(r"(\d\d:\d\d:\d\d)(\.\d+)?", lambda clock: clock[1] + fraction, iso, count=1)
    if value.tzinfo is None:
        # Without an offset, only the fold tells apart the two passes of a repeated hour.
        return f"{iso}[fold]" if value.fold else iso
    name = zone_name(value.tzinfo) or value.tzname() or ""
    return iso if _says_only_the_offset(name) else f"{iso}[{name}]"
