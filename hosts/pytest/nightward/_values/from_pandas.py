"""Converters for pandas. Types are named alike in pandas 1, 2 and 3."""

from typing import Any

from . import frames, temporal
from .classes import is_a
from .nodes import Bulk, Form, Members, NewlyKept, attributes, instance


def _convert_frame(frame: Any) -> Members:
    columns = [_column(name, frame.iloc[:, i]) for i, name in enumerate(frame.columns.tolist())]
    levels = list(frame.columns.names)
    extras = {"column_levels": levels} if any(name is not None for name in levels) else {}
    return frames.frame([*_index_unless_default(frame.index), *columns], len(frame), **extras)


def _convert_series(series: Any) -> Members:
    return frames.series(_column(series.name, series), _index_unless_default(series.index))


def _with_attrs(value: Any, content: Members) -> object:
    if not value.attrs:
        return content
    return NewlyKept(Members(content, attrs=value.attrs), f"the `attrs` of a {content['!type']}")


def _convert_array(array: Any) -> Members:
    column = _column(None, array)
    return instance("ExtensionArray", {"type": column.type, "values": Bulk(column.cells)})


def _convert_index(index: Any) -> Members:
    levels = _levels(index)
    rows = list(zip(*(level.cells for level in levels), strict=True))
    return instance(
        "Index",
        {
            "levels": [{"name": level.name, "type": level.type} for level in levels],
            "values": Bulk(rows if is_a(index, "pandas.MultiIndex") else levels[0].cells),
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
    if values.dtype.name != "object":
        return bool(values.dtype.name == "str")
    others = [cell for cell in values.tolist() if not isinstance(cell, str)]
    return not others or (len(others) < len(values) and all(map(_is_gap, others)))


def _is_gap(cell: object) -> bool:
    if isinstance(cell, float) or is_a(cell, "numpy.floating"):
        return cell != cell
    return cell is None or is_a(cell, "pandas.NAType")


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
    if is_a(dtype, "pandas.CategoricalDtype"):
        return {"categories": dtype.categories.tolist(), "ordered": bool(dtype.ordered)}
    # The resolution that pandas infers depends on the version, and the cells keep every digit.
    if is_a(dtype, "pandas.DatetimeTZDtype"):
        return f"datetime[{temporal.zone_name(dtype.tz) or dtype.tz.tzname(None)}]"
    if dtype.name.startswith("datetime64"):
        return "datetime"
    if dtype.name.startswith("timedelta64"):
        return "duration"
    return str(dtype)


def _convert_timedelta(value: Any) -> Members:
    seconds = value.days * 86400 + value.seconds
    nanoseconds = value.microseconds * 1000 + value.nanoseconds
    return temporal.duration(seconds * temporal.SECOND + nanoseconds * temporal.NANOSECOND)


FORMS = {
    "pandas.DataFrame": Form(lambda frame: _with_attrs(frame, _convert_frame(frame))),
    "pandas.Series": Form(lambda series: _with_attrs(series, _convert_series(series))),
    "pandas.Index": Form(_convert_index),
    "pandas.ExtensionArray": Form(_convert_array),
    "pandas.NaTType": Form(lambda _: instance("NaT", {})),
    "pandas.NAType": Form(lambda _: instance("NA", {})),
    "pandas.Timestamp": Form(
        lambda value: temporal.convert_datetime(value.to_pydatetime(False), value.nanosecond)
    ),
    "pandas.Timedelta": Form(_convert_timedelta),
    "pandas.Period": Form(lambda v: instance("Period", {"value": str(v), "freq": v.freqstr})),
    "pandas.Interval": Form(
        lambda value: instance("Interval", attributes(value, ["left", "right", "closed"]))
    ),
}
