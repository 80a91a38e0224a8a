"""The text of dates, times and durations, the same whichever library they come from."""

import re
from datetime import date, datetime, time, timedelta, tzinfo
from fractions import Fraction

from .nodes import Members, scalar

_says_only_the_offset = re.compile(r"(UTC)?([+-][\d:.]+)?").fullmatch


def convert_date(value: date) -> Members:
    return scalar("!date", date.isoformat(value))


def convert_time(value: time, nanosecond: int = 0) -> Members:
    return scalar("!time", _clock_text(time.isoformat(value), value, nanosecond))


def convert_datetime(value: datetime, nanosecond: int = 0) -> Members:
    return scalar("!datetime", _clock_text(datetime.isoformat(value), value, nanosecond))


def convert_timedelta(value: timedelta) -> Members:
    return duration(value.days * 86400 + value.seconds + Fraction(value.microseconds, 10**6))


def duration(seconds: Fraction) -> Members:
    """Spell a duration in ISO 8601, exactly down to numpy's attoseconds."""
    whole, attoseconds = divmod(int(abs(seconds) * 10**18), 10**18)
    minutes, second = divmod(whole, 60)
    hours, minute = divmod(minutes, 60)
    days, hour = divmod(hours, 24)
    clock = (f"{hour}H" if hour else "") + (f"{minute}M" if minute else "")
    if second or attoseconds or not whole:
        clock += f"{second}.{attoseconds:018}".rstrip("0").rstrip(".") + "S"
    sign = "-" if seconds < 0 else ""
    return scalar("!duration", f"{sign}P{f'{days}D' if days else ''}{'T' if clock else ''}{clock}")


def zone_name(zone: tzinfo) -> str | None:
    """The IANA name of a zoneinfo, pytz or dateutil zone."""
    for attribute in ("key", "zone", "_filename"):
        if isinstance(name := getattr(zone, attribute, None), str):
            return name.rpartition("zoneinfo/")[2]
    return None


def _clock_text(iso: str, value: datetime | time, nanosecond: int) -> str:
    if nanosecond:
        fraction = f".{value.microsecond:06}{nanosecond:03}"
        iso = re.sub(r"(\d\d:\d\d:\d\d)(\.\d+)?", lambda clock: clock[1] + fraction, iso, count=1)
    if value.tzinfo is None:
        # Without an offset, only the fold tells apart the two passes of a repeated hour.
        return f"{iso}[fold]" if value.fold else iso
    name = zone_name(value.tzinfo) or value.tzname() or ""
    return iso if _says_only_the_offset(name) else f"{iso}[{name}]"
