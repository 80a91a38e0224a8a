"""Converters for numpy scalars and arrays."""

import math
import re
from typing import Any

from . import standard, temporal
from .classes import base_of, is_a, package_of
from .nodes import Bulk, Form, Members, NewlyKept, instance, scalar, unknown_type

_SECONDS_PER_UNIT = {"W": 604800, "D": 86400, "h": 3600, "m": 60}
_UNIT_LENGTHS = {unit: count * temporal.SECOND for unit, count in _SECONDS_PER_UNIT.items()} | {
    unit: 1000**power for power, unit in enumerate(["as", "fs", "ps", "ns", "us", "ms", "s"])
}
_find_unit = re.compile(r"\[(\d*)(\w+)\]").search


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
        if float(value) == value or value != value:
            return float(value)
        return instance("longdouble", {"value": _scientific(str(value))})
    if kind == "c":
        if complex(value) == value or value != value:
            return complex(value)
        return instance("clongdouble", {"real": value.real, "imag": value.imag})
    return unknown_type(value)


def _scientific(text: str) -> str:
    """As `numpy.format_float_scientific`."""
    mantissa, _, exponent = text.removeprefix("-").partition("e")
    whole, _, fraction = mantissa.partition(".")
    digits = (whole + fraction).lstrip("0")
    power = int(exponent or 0) + len(digits) - len(fraction) - 1
    sign = "-" if text.startswith("-") else ""
    return f"{sign}{digits[0]}.{digits[1:].rstrip('0')}e{power:+03}"


def _unit_and_step(value: Any) -> tuple[str, int]:
    found = _find_unit(value.dtype.str)
    return (found[2], int(found[1] or 1)) if found else ("generic", 1)


def _convert_datetime(value: Any) -> Members:
    unit, _ = _unit_and_step(value)
    if value != value:
        return scalar("!datetime", "NaT")
    if unit in ("Y", "M", "W", "D"):
        return scalar("!date", str(value))
    text = str(value) + {"h": ":00:00", "m": ":00"}.get(unit, "")
    seconds, _, fraction = text.partition(".")
    if fraction := fraction.rstrip("0"):
        # As `datetime` spells it: microseconds, and more digits only where they are needed.
        seconds += "." + fraction.ljust(max(6, math.ceil(len(fraction) / 3) * 3), "0")
    return scalar("!datetime", seconds)


def _convert_timedelta(value: Any) -> Members:
    if value != value:
        return scalar("!duration", "NaT")
    unit, step = _unit_and_step(value)
    count = int(value.astype("int64")) * step
    if unit in _UNIT_LENGTHS:
        return temporal.duration(count * _UNIT_LENGTHS[unit])
    if unit in ("Y", "M"):
        return scalar("!duration", f"{'-' if count < 0 else ''}P{abs(count)}{unit}")
    return instance("timedelta64", {"value": count})


def _convert_array(array: Any) -> object:
    # Another library's subclass may hold more than its cells, such as a unit.
    if package_of(type(array)) != "numpy":
        return unknown_type(array)
    is_masked = is_a(array, "numpy.MaskedArray")
    if is_masked and package_of(array.baseclass) != "numpy":
        return unknown_type(array.data)
    if array.dtype.kind in "biufU" and not is_masked:
        values: object = Bulk(array.tolist())
    else:
        # `tolist` would turn masked cells and NaT into None, and nanosecond times into integers.
        values = _nested_cells(array if is_masked else array.view(base_of(array, "numpy.ndarray")))
    content = instance(
        "MaskedArray" if is_masked else "ndarray",
        {"dtype": _type_name(array.dtype), "shape": array.shape, "values": values},
    )
    if is_masked and (fill_value := _chosen_fill_value(array)) is not None:
        return NewlyKept(Members(content, fill_value=fill_value), "a masked array's fill value")
    return content


def _chosen_fill_value(array: Any) -> object:
    """None for a default, also one that numpy carried over from an array of another type."""
    default = base_of(array, "numpy.MaskedArray")([], dtype=array.dtype).fill_value
    defaults = [default]
    if array.dtype.kind in "iu":
        defaults.append(default.astype(array.dtype))
    elif array.dtype.kind == "f":
        # The default of 1e20 overflows a float16.
        defaults += [999999.0, math.inf if array.dtype.itemsize == 2 else 1e20]
    elif array.dtype.kind in "SU":
        defaults.append(default[: array.dtype.itemsize // array.dtype.alignment])
    # On a view, because reading the fill value sets it.
    chosen = array.view().fill_value
    # As text, because NaN and NaT differ from themselves.
    return None if str(chosen) in map(str, defaults) else chosen


def _nested_cells(array: Any, position: tuple[int, ...] = ()) -> object:
    if len(position) < array.ndim:
        return [_nested_cells(array, (*position, i)) for i in range(array.shape[len(position)])]
    cell = array[position]
    if is_a(cell, "numpy.mvoid"):
        return {name: cell[name] for name in array.dtype.names}
    return cell


def _type_name(dtype: Any) -> object:
    """The type without byte order or text width, which follow the machine and the data."""
    if dtype.metadata:
        whole = {"type": _bare_type_name(dtype), "metadata": dtype.metadata}
        return NewlyKept(whole, "a dtype's metadata")
    return _bare_type_name(dtype)


def _bare_type_name(dtype: Any) -> object:
    if dtype.names:
        return [{"name": name, "type": _type_name(dtype[name])} for name in dtype.names]
    if dtype.subdtype:
        return {"type": _type_name(dtype.base), "shape": dtype.shape}
    return {"U": "str", "T": "str", "S": "bytes"}.get(dtype.kind, dtype.name)


FORMS = {
    "numpy.generic": Form(_convert_scalar),
    "numpy.MaskedConstant": Form(lambda _: instance("masked", {})),
    "numpy.ndarray": Form(_convert_array),
    "numpy.dtype": Form(lambda dtype: instance("dtype", {"value": _type_name(dtype)})),
}
