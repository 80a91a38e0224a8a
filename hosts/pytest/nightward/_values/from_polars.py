"""Converters for polars."""

from typing import Any

from . import frames, temporal
from .classes import is_a
from .nodes import Form, unsupported


def _column(series: Any) -> frames.Column:
    return frames.Column(series.name, _type_name(series.dtype), _cells(series))


def _cells(series: Any) -> list[object]:
    """As `to_list`, but with the nanoseconds that Python's own types cannot hold."""
    dtype = series.dtype
    cells: list[Any] = series.to_list()
    if not _has_nanoseconds(dtype):
        return cells
    if is_a(dtype, "polars.Struct"):
        fields = {name: _cells(series.struct.field(name)) for name in series.struct.fields}
        return [
            None if cell is None else {name: column[row] for name, column in fields.items()}
            for row, cell in enumerate(cells)
        ]
    if is_a(dtype, "polars.List") or is_a(dtype, "polars.Array"):
        return [None if cell is None else _cells(series[row]) for row, cell in enumerate(cells)]
    counts = series.to_physical().to_list()
    if is_a(dtype, "polars.Datetime"):
        # Rounded down here, so that the nanoseconds are to be added also before 1970.
        microseconds = (series.to_physical() // 1000).cast(type(dtype)("us", dtype.time_zone))
        cells = microseconds.to_list()
    return [
        None if count is None else _exact_time(dtype, cell, count)
        for cell, count in zip(cells, counts, strict=True)
    ]


def _exact_time(dtype: Any, cell: Any, nanoseconds: int) -> object:
    if is_a(dtype, "polars.Duration"):
        return temporal.duration(nanoseconds * temporal.NANOSECOND)
    if is_a(dtype, "polars.Time"):
        return temporal.convert_time(cell, nanoseconds % 1000)
    return temporal.convert_datetime(cell, nanoseconds % 1000)


def _has_nanoseconds(dtype: Any) -> bool:
    if is_a(dtype, "polars.Struct"):
        return any(_has_nanoseconds(field.dtype) for field in dtype.fields)
    if is_a(dtype, "polars.List") or is_a(dtype, "polars.Array"):
        return _has_nanoseconds(dtype.inner)
    return is_a(dtype, "polars.Time") or getattr(dtype, "time_unit", None) == "ns"


def _type_name(dtype: Any) -> object:
    """Built from the type's parts, because its `repr` changes between versions."""
    name = dtype.base_type().__name__
    if is_a(dtype, "polars.Struct"):
        return [{"name": field.name, "type": _type_name(field.dtype)} for field in dtype.fields]
    if is_a(dtype, "polars.List"):
        return {"list": _type_name(dtype.inner)}
    if is_a(dtype, "polars.Array"):
        return {"array": _type_name(dtype.inner), "size": dtype.size}
    if is_a(dtype, "polars.Enum"):
        return {"categories": dtype.categories.to_list()}
    parameters = (getattr(dtype, part, None) for part in _TYPE_PARAMETERS)
    listed = ", ".join(str(parameter) for parameter in parameters if parameter is not None)
    return f"{name}[{listed}]" if listed else name


_TYPE_PARAMETERS = ("time_unit", "time_zone", "precision", "scale")

FORMS = {
    "polars.DataFrame": Form(
        lambda frame: frames.frame(list(map(_column, frame.get_columns())), frame.height)
    ),
    "polars.Series": Form(lambda series: frames.series(_column(series))),
    "polars.LazyFrame": Form(
        lambda _: unsupported("a LazyFrame has no rows yet: capture its `collect()`")
    ),
}
