"""Express values of the standard library by what they hold."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from ..job import Node
from . import nodes

Express = Callable[[Any], Node]
Parts = tuple[list[Any], dict[str, Any]]


def _clock(value: Any) -> Parts:
    fields = [value.hour, value.minute]
    if value.second or value.microsecond:
        fields.append(value.second)
    if value.microsecond:
        fields.append(value.microsecond)
    keywords = {} if value.tzinfo is None else {"tzinfo": value.tzinfo}
    return fields, keywords | ({"fold": 1} if value.fold else {})


def _date(value: Any) -> Parts:
    return [value.year, value.month, value.day], {}


def _datetime(value: Any) -> Parts:
    fields, keywords = _clock(value)
    return _date(value)[0] + fields, keywords


def _timedelta(value: Any) -> Parts:
    fields = {name: getattr(value, name) for name in ("days", "seconds", "microseconds")}
    return [], {name: count for name, count in fields.items() if count} or {"seconds": 0}


def _range(value: range) -> Parts:
    return [value.start, value.stop] + ([] if value.step == 1 else [value.step]), {}


def _pattern(value: Any) -> Parts:
    # Every pattern of text has the flag for Unicode.
    flags = value.flags & ~32
    return [value.pattern] + ([flags] if flags else []), {}


# Types go by name, so that none is imported here, and freezegun finds none to replace.
_TYPES: dict[str, tuple[str, Callable[[Any], Parts]]] = {
    "datetime.date": ("datetime.date", _date),
    "datetime.datetime": ("datetime.datetime", _datetime),
    "datetime.time": ("datetime.time", _clock),
    "datetime.timedelta": ("datetime.timedelta", _timedelta),
    "datetime.timezone": ("datetime.timezone", lambda value: ([*value.__getinitargs__()], {})),
    "freezegun.api.FakeDate": ("datetime.date", _date),
    "freezegun.api.FakeDatetime": ("datetime.datetime", _datetime),
    "zoneinfo.ZoneInfo": ("zoneinfo:ZoneInfo", lambda value: ([value.key], {})),
    "decimal.Decimal": ("decimal:Decimal", lambda value: ([str(value)], {})),
    "fractions.Fraction": ("fractions:Fraction", lambda value: ([*value.as_integer_ratio()], {})),
    "uuid.UUID": ("uuid:UUID", lambda value: ([str(value)], {})),
    "re.Pattern": ("re.compile", _pattern),
    "_io.StringIO": ("io.StringIO", lambda value: ([value.getvalue()], {})),
    "_io.BytesIO": ("io.BytesIO", lambda value: ([value.getvalue()], {})),
    "builtins.range": ("range", _range),
    "builtins.complex": ("complex", lambda value: ([value.real, value.imag], {})),
    "builtins.frozenset": ("frozenset", lambda value: ([set(value)], {})),
    "builtins.bytearray": ("bytearray", lambda value: ([bytes(value)], {})),
    "_pytest._py.path.LocalPath": ("py.path.local", lambda value: ([str(value)], {})),
}
PATHS = {
    f"{module}.{flavor}": kind
    for module in ("pathlib", "pathlib._local")
    for flavor, kind in (
        ("PosixPath", "Path"),
        ("WindowsPath", "Path"),
        ("PurePosixPath", "PurePosixPath"),
        ("PureWindowsPath", "PureWindowsPath"),
    )
}


def type_name(kind: type) -> str:
    return f"{kind.__module__}.{kind.__qualname__}"


def goes_by_value(kind: type) -> bool:
    return type_name(kind) in _TYPES or type_name(kind) in PATHS


def by_value(value: Any, express: Express) -> Node | None:
    name = type_name(type(value))
    if name not in _TYPES:
        return None
    maker, split = _TYPES[name]
    try:
        arguments, keywords = split(value)
    except ValueError:
        # A closed stream.
        return None
    if name == "datetime.timezone" and repr(value) == "datetime.timezone.utc":
        return nodes.attribute(nodes.member("datetime", "timezone"), "utc")
    named = {keyword: express(item) for keyword, item in keywords.items()}
    return nodes.call(_maker(maker), *map(express, arguments), **named)


def _maker(name: str) -> Node:
    if ":" in name:
        return nodes.node("import", name)
    first, *rest = name.split(".")
    result = nodes.node("import" if rest else "name", first)
    for part in rest:
        result = nodes.attribute(result, part)
    return result
