"""Converters for numpy scalars and arrays."""

import math
from fractions import Fraction
from typing import Any

import numpy as np

from . import standard, temporal
from .nodes import Bulk, Converter, Members, instance, scalar, unknown_type

_SECONDS_PER_UNIT = {"W": 604800, "D": 86400, "h": 3600, "m": 60, "s": 1} | {
    unit: Fraction(1, 1000**power)
    for power, unit in enumerate(["ms", "us", "ns", "ps", "fs", "as"], start=1)
}


def converter_for(cls: type) -> Converter | None:
    if issubclass(cls, np.generic):
        return _convert_scalar
    if cls is type(np.ma.masked):
        return lambda _: instance("masked", {})
    # Another library's subclass may hold more than its cells, such as a unit.
    if issubclass(cls, np.ndarray) and cls.__module__.partition(".")[0] == "numpy":
        return _convert_array
    if issubclass(cls, np.dtype):
        return lambda dtype: instance("dtype", {"value": _type_name(dtype)})
    return None


def _convert_scalar(value: Any) -> object:
    kind = value.dtype.kind
    if kind == "M":
        return _convert_datetime(value)
    if kind == "m":
        return _convert_timedelta(value)
    if kind == "V" and value.dtype.names:
        return {name: value[name] for name in value.dtype.names}
    if kind in "SV":
        return standard.convert_bytes(bytes(value))
    if kind in "biu":
        return value.item()
    if kind == "f":
        if float(value) == value or np.isnan(value):
            return float(value)
        return instance("longdouble", {"value": np.format_float_scientific(value)})
    if kind == "c":
        if complex(value) == value or np.isnan(value):
            return complex(value)
        return instance("clongdouble", {"real": value.real, "imag": value.imag})
    return unknown_type(value)


def _convert_datetime(value: Any) -> Members:
    unit, _ = np.datetime_data(value.dtype)
    if np.isnat(value):
        return scalar("!datetime", "NaT")
    if unit in ("Y", "M", "W", "D"):
        return scalar("!date", str(np.datetime_as_string(value)))
    text = str(np.datetime_as_string(value, unit="s" if unit in ("h", "m") else None))
    seconds, _, fraction = text.partition(".")
    if fraction := fraction.rstrip("0"):
        # As `datetime` spells it: microseconds, and more digits only where they are needed.
        seconds += "." + fraction.ljust(max(6, math.ceil(len(fraction) / 3) * 3), "0")
    return scalar("!datetime", seconds)


def _convert_timedelta(value: Any) -> Members:
    if np.isnat(value):
        return scalar("!duration", "NaT")
    unit, step = np.datetime_data(value.dtype)
    count = int(value.astype("int64")) * step
    if unit in _SECONDS_PER_UNIT:
        return temporal.duration(Fraction(count) * _SECONDS_PER_UNIT[unit])
    if unit in ("Y", "M"):
        return scalar("!duration", f"{'-' if count < 0 else ''}P{abs(count)}{unit}")
    return instance("timedelta64", {"value": count})


def _convert_array(array: Any) -> Members:
    is_masked = isinstance(array, np.ma.MaskedArray)
    if array.dtype.kind in "biufU" and not is_masked:
        values: object = Bulk(array.tolist())
    else:
        # `tolist` would turn masked cells and NaT into None, and nanosecond times into integers.
        values = _nested_cells(array if is_masked else np.asarray(array))
    return instance(
        "MaskedArray" if is_masked else "ndarray",
        {"dtype": _type_name(array.dtype), "shape": array.shape, "values": values},
    )


def _nested_cells(array: Any, position: tuple[int, ...] = ()) -> object:
    if len(position) < array.ndim:
        return [_nested_cells(array, (*position, i)) for i in range(array.shape[len(position)])]
    cell = array[position]
    if isinstance(cell, np.ma.mvoid):
        return {name: cell[name] for name in array.dtype.names}
    return cell


def _type_name(dtype: Any) -> object:
    """The type without byte order or text width, which follow the machine and the data."""
    if dtype.names:
        return [{"name": name, "type": _type_name(dtype[name])} for name in dtype.names]
    if dtype.subdtype:
        return {"type": _type_name(dtype.base), "shape": dtype.shape}
    return {"U": "str", "T": "str", "S": "bytes"}.get(dtype.kind, dtype.name)
