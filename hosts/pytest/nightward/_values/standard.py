"""Converters for the standard library's scalars and small types."""

import re
from binascii import b2a_base64
from enum import Enum, Flag
from json import JSONEncoder
from typing import Any

from . import temporal
from .classes import base_of, class_name, lineage
from .nodes import (
    Converter,
    Form,
    Location,
    Members,
    NewlyKept,
    State,
    attributes,
    digits,
    instance,
    scalar,
    unknown_type,
    unsupported,
)

_BINARY_PREFIX = "base64:"
# Control characters other than tab and line ends, and the bytes that are not UTF-8.
_UNREADABLE = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\x7f\udc80-\udcff]")
_to_json = JSONEncoder(ensure_ascii=False).encode


def convert_bytes(value: bytes | bytearray) -> Members:
    text = str(value, "utf-8", "surrogateescape")
    if len(text) - len(_UNREADABLE.sub("", text)) > len(text) / 4 or text.startswith(
        _BINARY_PREFIX
    ):
        return scalar("!bytes", _BINARY_PREFIX + b2a_base64(value, newline=False).decode())
    escaped = _UNREADABLE.sub(
        lambda found: f"\\x{ord(found[0]) & 0xFF:02x}", text.replace("\\", "\\\\")
    )
    return scalar("!bytes", escaped)


def _convert_enum(value: Enum) -> Members:
    """With its value, because editing `Rate.STANDARD = 0.19` changes what the program does."""
    name = _flag_names(value) if isinstance(value, Flag) else value.name
    label = f"{class_name(type(value))}.{name}"
    if type(value.value) is object:
        return scalar("!enum", label)
    if value.value is None or type(value.value) in (str, int, float, bool):
        return scalar("!enum", f"{label} = {_to_json(value.value)}")
    return instance(class_name(type(value)), {"name": name, "value": value.value})


def _flag_names(value: Flag) -> str:
    """Name each bit, because `Flag.name` differs between Python versions."""
    names = []
    remaining = value.value
    for name, member in sorted(type(value).__members__.items()):
        if member.value.bit_count() == 1 and remaining & member.value:
            names.append(name)
            remaining &= ~member.value
    return "|".join([*names, str(remaining)] if remaining or not names else names)


def _convert_decimal(value: object) -> Members:
    # The context decides the case of the exponent's letter.
    return scalar("!decimal", base_of(value, "decimal.Decimal").__str__(value).replace("e", "E"))


def _convert_fraction(value: object) -> Members:
    numerator, denominator = base_of(value, "fractions.Fraction").as_integer_ratio(value)
    return scalar("!fraction", f"{digits(numerator)}/{digits(denominator)}")


def _convert_memoryview(value: memoryview) -> Members:
    is_bytes = value.format == "B" and value.ndim == 1
    return convert_bytes(value.tobytes()) if is_bytes else unknown_type(value)


def _convert_zone(zone: Any) -> Members:
    name = temporal.zone_name(zone) or zone.tzname(None)
    if name is None:
        return unknown_type(zone)
    return instance("timezone", {"name": name, "offset": zone.utcoffset(None)})


def _convert_array(value: Any) -> Members:
    items = base_of(value, "array.array").tolist(value)
    return instance("array", {"typecode": value.typecode, "items": items})


def _convert_address(value: object) -> Members:
    cls: type = type(value)
    base = next(base for name, base in lineage(cls).items() if name.startswith("ipaddress."))
    return instance(class_name(cls), {"value": base.__str__(value)})


def _convert_namespace(value: object) -> Members:
    return instance(class_name(type(value)), vars(value))


def _add_namespace_state(value: object, content: Members, state: State) -> object:
    if state.keys() <= vars(value).keys():
        return content
    name = class_name(type(value))
    return NewlyKept(instance(name, state | vars(value)), f"every attribute of {name}")


def refuse_iterator(value: object) -> Members:
    return unsupported(
        f"reading a {class_name(type(value))} would use it up: capture `list(...)` of it"
    )


_CONVERTERS: dict[str, Converter] = {
    "array.array": _convert_array,
    "builtins.bytearray": convert_bytes,
    "builtins.bytes": convert_bytes,
    "builtins.complex": lambda value: scalar("!complex", complex.__repr__(value).strip("()")),
    "builtins.memoryview": _convert_memoryview,
    "builtins.range": lambda value: instance("range", attributes(value, ["start", "stop", "step"])),
    "datetime.date": temporal.convert_date,
    "datetime.datetime": temporal.convert_datetime,
    "datetime.time": temporal.convert_time,
    "datetime.timedelta": temporal.convert_timedelta,
    "datetime.tzinfo": _convert_zone,
    "decimal.Decimal": _convert_decimal,
    "fractions.Fraction": _convert_fraction,
    "ipaddress.IPv4Address": _convert_address,
    "ipaddress.IPv4Network": _convert_address,
    "ipaddress.IPv6Address": _convert_address,
    "ipaddress.IPv6Network": _convert_address,
    "pathlib.PurePath": Location,
    "pendulum.Duration": temporal.convert_calendar_duration,
    "uuid.UUID": lambda value: scalar("!uuid", base_of(value, "uuid.UUID").__str__(value)),
}
FORMS = {name: Form(convert) for name, convert in _CONVERTERS.items()} | {
    "types.SimpleNamespace": Form(_convert_namespace, _add_namespace_state)
}
ENUM = Form(_convert_enum)
