"""Converters for pandas. Types are named alike in pandas 1, 2 and 3."""

from fractions import Fraction
from typing import Any

import pandas as pd

from . import frames, temporal
from .nodes import Bulk, Converter, Members, attributes, instance


def converter_for(cls: type) -> Converter | None:
    return next((convert for base, convert in _CONVERTERS if issubclass(cls, base)), None)


def _convert_frame(frame: Any) -> Members:
    columns = [_column(name, frame.iloc[:, i]) for i, name in enumerate(frame.columns.tolist())]
    levels = list(frame.columns.names)
    extras = {"column_levels": levels} if any(name is not None for name in levels) else {}
    return frames.frame([*_index_unless_default(frame.index), *columns], len(frame), **extras)


def _convert_series(series: Any) -> Members:
    return frames.series(_column(series.name, series), _index_unless_default(series.index))


def _convert_array(array: Any) -> Members:
    column = _column(None, pd.Series(array, dtype=array.dtype))
    return instance("ExtensionArray", {"type": column.type, "values": Bulk(column.cells)})


def _convert_index(index: Any) -> Members:
    levels = _levels(index)
    rows = list(zip(*(level.cells for level in levels), strict=True))
    return instance(
        "Index",
        {
            "levels": [{"name": level.name, "type": level.type} for level in levels],
            "values": Bulk(rows if isinstance(index, pd.MultiIndex) else levels[0].cells),
        },
    )


def _levels(index: Any) -> list[frames.Column]:
    levels = (_column(name, index.get_level_values(i)) for i, name in enumerate(index.names))
    return [level._replace(is_index=True) for level in levels]


def _index_unless_default(index: Any) -> list[frames.Column]:
    counts_rows = index.dtype.kind == "i" and index.tolist() == list(range(len(index)))
    # The type of an empty default index depends on the version.
    is_default = list(index.names) == [None] and (counts_rows or (index.empty and _is_text(index)))
    return [] if is_default else _levels(index)


def _is_text(values: Any) -> bool:
    if values.dtype == object:
        return bool(values.empty or pd.api.types.infer_dtype(values, skipna=True) == "string")
    return bool(values.dtype.name == "str")


def _column(name: object, values: Any) -> frames.Column:
    cells = values.tolist()
    if values.dtype.name == "str":
        # pandas 3 turns the None of a text column into NaN.
        cells = [cell if isinstance(cell, str) else None for cell in cells]
    return frames.Column(name, _type_name(values), cells)


def _type_name(values: Any) -> object:
    dtype = values.dtype
    if _is_text(values):
        return "str"
    if isinstance(dtype, pd.CategoricalDtype):
        return {"categories": dtype.categories.tolist(), "ordered": bool(dtype.ordered)}
    # The resolution that pandas infers depends on the version, and the cells keep every digit.
    if isinstance(dtype, pd.DatetimeTZDtype):
        return f"datetime[{temporal.zone_name(dtype.tz) or dtype.tz.tzname(None)}]"
    if dtype.name.startswith("datetime64"):
        return "datetime"
    if dtype.name.startswith("timedelta64"):
        return "duration"
    return str(dtype)


def _convert_timedelta(value: Any) -> Members:
    nanoseconds = value.microseconds * 1000 + value.nanoseconds
    return temporal.duration(value.days * 86400 + value.seconds + Fraction(nanoseconds, 10**9))


_CONVERTERS: list[tuple[type, Converter]] = [
    (pd.DataFrame, _convert_frame),
    (pd.Series, _convert_series),
    (pd.Index, _convert_index),
    (pd.api.extensions.ExtensionArray, _convert_array),
    (type(pd.NaT), lambda _: instance("NaT", {})),
    (type(pd.NA), lambda _: instance("NA", {})),
    (pd.Timestamp, lambda v: temporal.convert_datetime(v.to_pydatetime(False), v.nanosecond)),
    (pd.Timedelta, _convert_timedelta),
    (pd.Period, lambda value: instance("Period", {"value": str(value), "freq": value.freqstr})),
    (pd.Interval, lambda v: instance("Interval", attributes(v, ["left", "right", "closed"]))),
]
