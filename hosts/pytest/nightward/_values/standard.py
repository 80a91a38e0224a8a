"""Converters for the standard library's types, dataclasses and attrs classes."""

import array
import base64
import collections
import dataclasses
import datetime
import enum
import inspect
import ipaddress
import json
import os
import re
import types
import uuid
from collections import abc
from decimal import Decimal
from fractions import Fraction
from pathlib import PurePath
from typing import Any

from . import mappings, temporal
from .nodes import (
    Converter,
    Location,
    Members,
    attributes,
    class_name,
    digits,
    instance,
    scalar,
    unknown_type,
    unsupported,
)

_BINARY_PREFIX = "base64:"
# Control characters other than tab and line ends, and the bytes that are not UTF-8.
_UNREADABLE = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\x7f\udc80-\udcff]")


def converter_for(cls: type) -> Converter | None:
    if _declared_fields(cls) is not None and not issubclass(cls, enum.Enum | BaseException):
        return _convert_record
    return next((convert for bases, convert in _CONVERTERS if issubclass(cls, bases)), None)


def convert_bytes(value: bytes | bytearray) -> Members:
    text = value.decode("utf-8", "surrogateescape")
    if len(text) - len(_UNREADABLE.sub("", text)) > len(text) / 4 or text.startswith(
        _BINARY_PREFIX
    ):
        return scalar("!bytes", _BINARY_PREFIX + base64.b64encode(value).decode())
    escaped = _UNREADABLE.sub(
        lambda found: f"\\x{ord(found[0]) & 0xFF:02x}", text.replace("\\", "\\\\")
    )
    return scalar("!bytes", escaped)


def _declared_fields(cls: type) -> list[str] | None:
    if dataclasses.is_dataclass(cls):
        return [field.name for field in dataclasses.fields(cls)]
    if (fields := getattr(cls, "__attrs_attrs__", None)) is not None:
        return [field.name for field in fields]
    return None


def _convert_record(value: object) -> Members:
    cls = type(value)
    return instance(class_name(cls), attributes(value, _declared_fields(cls) or ()))


def _convert_enum(value: enum.Enum) -> Members:
    """With its value, because editing `Rate.STANDARD = 0.19` changes what the program does."""
    name = _flag_names(value) if isinstance(value, enum.Flag) else value.name
    label = f"{class_name(type(value))}.{name}"
    if type(value.value) is object:
        return scalar("!enum", label)
    if value.value is None or type(value.value) in (str, int, float, bool):
        return scalar("!enum", f"{label} = {json.dumps(value.value, ensure_ascii=False)}")
    return instance(class_name(type(value)), {"name": name, "value": value.value})


def _flag_names(value: enum.Flag) -> str:
    """Name each bit, because `Flag.name` differs between Python versions."""
    names = []
    remaining = value.value
    for name, member in sorted(type(value).__members__.items()):
        if member.value.bit_count() == 1 and remaining & member.value:
            names.append(name)
            remaining &= ~member.value
    return "|".join([*names, str(remaining)] if remaining or not names else names)


def _convert_exception(error: BaseException) -> Members:
    cls = type(error)
    fields: dict[str, object] = {}
    if len(error.args) == 1 and isinstance(error.args[0], str):
        fields["message"] = error.args[0]
    elif error.args:
        fields["args"] = error.args
    # The built-in `__str__` methods only repeat the fields, through `repr`, which is not stable.
    if inspect.isfunction(cls.__str__) and (message := str(error)) != fields.get("message"):
        fields = {"message": message, "args": error.args}

    public = [name for name in vars(error) if not name.startswith("_")]
    own = attributes(error, [*public, *(_declared_fields(cls) or ())])
    if isinstance(error, OSError):
        for name, file in attributes(error, ["filename", "filename2"]).items():
            if isinstance(file, str | bytes | os.PathLike):
                own[name] = PurePath(os.fsdecode(file))
    if own:
        fields["attributes"] = own
    if notes := getattr(error, "__notes__", None):
        fields["notes"] = notes
    if error.__cause__ is not None:
        fields["cause"] = error.__cause__
    return instance(class_name(cls), fields)


def _convert_memoryview(value: memoryview) -> Members:
    is_bytes = value.format == "B" and value.ndim == 1
    return convert_bytes(value.tobytes()) if is_bytes else unknown_type(value)


def _convert_zone(zone: datetime.tzinfo) -> Members:
    name = temporal.zone_name(zone) or zone.tzname(None)
    if name is None:
        return unknown_type(zone)
    return instance("timezone", {"name": name, "offset": zone.utcoffset(None)})


def _convert_items(value: abc.Iterable[object]) -> Members:
    return instance(class_name(type(value)), {"items": list(value)})


def _convert_address(value: object) -> Members:
    return instance(class_name(type(value)), {"value": str(value)})


def _refuse_iterator(value: object) -> Members:
    return unsupported(
        f"reading a {class_name(type(value))} would use it up: capture `list(...)` of it"
    )


_CONVERTERS: list[tuple[type | types.UnionType, abc.Callable[[Any], object]]] = [
    (enum.Enum, _convert_enum),
    (BaseException, _convert_exception),
    # The context decides the case of the exponent's letter.
    (Decimal, lambda value: scalar("!decimal", Decimal.__str__(value).replace("e", "E"))),
    (Fraction, lambda v: scalar("!fraction", f"{digits(v.numerator)}/{digits(v.denominator)}")),
    (complex, lambda value: scalar("!complex", complex.__repr__(value).strip("()"))),
    (datetime.datetime, temporal.convert_datetime),
    (datetime.date, temporal.convert_date),
    (datetime.time, temporal.convert_time),
    (datetime.timedelta, temporal.convert_timedelta),
    (datetime.tzinfo, _convert_zone),
    (uuid.UUID, lambda value: scalar("!uuid", uuid.UUID.__str__(value))),
    (PurePath, Location),
    (bytes | bytearray, convert_bytes),
    (memoryview, _convert_memoryview),
    (abc.Mapping, mappings.convert_mapping),
    (abc.Set, lambda value: Members({"!set": list(value)})),
    (collections.deque | collections.UserList | abc.ValuesView, _convert_items),
    (array.array, lambda v: instance("array", {"typecode": v.typecode, "items": v.tolist()})),
    (range, lambda value: instance("range", attributes(value, ["start", "stop", "step"]))),
    (types.SimpleNamespace, lambda value: instance(class_name(type(value)), vars(value))),
    (ipaddress.IPv4Address | ipaddress.IPv6Address, _convert_address),
    (ipaddress.IPv4Network | ipaddress.IPv6Network, _convert_address),
    (abc.Iterator, _refuse_iterator),
]
