"""Converters for pyarrow. Tables and arrays have the form of frames and series."""

from datetime import datetime, time, timedelta, timezone
from typing import Any

from .. import frames, temporal
from ..classes import is_a
from ..nodes import Members, instance
from .nodes import Whole, unless_empty

_NANOSECONDS = {"s": 10**9, "ms": 10**6, "us": 10**3, "ns": 1}
_EPOCH = datetime(1970, 1, 1)
_TIME_TYPES = ("timestamp", "duration", "time64")


def _convert_table(table: Any) -> Members:
    columns = [
        frames.Column(field.name, _field_type(field, column), _cells(column))
        for field, column in zip(table.schema, table.columns, strict=True)
    ]
    return frames.frame(columns, table.num_rows, **_metadata(table.schema))


def _convert_array(array: Any) -> Members:
    return frames.series(frames.Column(None, _type_name(array), _cells(array)))


def _field_type(field: Any, column: Any = None) -> object:
    name = str(field.type) if column is None else _type_name(column)
    extras = _metadata(field) | ({} if field.nullable else {"nullable": False})
    return {"type": name, **extras} if extras else name


def _type_name(array: Any) -> object:
    if not is_a(array.type, "pyarrow.DictionaryType") or not array.type.ordered:
        return str(array.type)
    chunks = getattr(array, "chunks", [array])
    return {"type": str(array.type), "categories": [_cells(each.dictionary) for each in chunks]}


def _metadata(owner: Any) -> dict[str, object]:
    # What pandas leaves there holds the versions of both libraries.
    metadata = {key: text for key, text in (owner.metadata or {}).items() if key != b"pandas"}
    return unless_empty(metadata=metadata)


def _cells(array: Any) -> list[object]:
    """As `to_pylist`, which needs pandas for nanoseconds, and even then drops those of a time."""
    if any(name in str(array.type) for name in _TIME_TYPES):
        return list(map(_cell, array))
    cells: list[object] = array.to_pylist()
    return cells


def _cell(scalar: Any) -> object:
    if not scalar.is_valid:
        return None
    if is_a(scalar, "pyarrow.StructScalar"):
        fields = [(field.name, _cell(scalar[n])) for n, field in enumerate(scalar.type)]
        return dict(fields) if len(dict(fields)) == len(fields) else fields
    if is_a(scalar, "pyarrow.ListScalar"):
        return _cells(scalar.values)
    if hasattr(scalar.type, "unit"):
        return _exact_time(scalar)
    if is_a(inner := getattr(scalar, "value", None), "pyarrow.Scalar"):
        return _cell(inner)
    return scalar.as_py()


def _exact_time(scalar: Any) -> object:
    nanoseconds = scalar.value * _NANOSECONDS[scalar.type.unit]
    if is_a(scalar, "pyarrow.DurationScalar"):
        return temporal.duration(nanoseconds * temporal.NANOSECOND)
    microseconds, rest = divmod(nanoseconds, 1000)
    moment = _EPOCH + timedelta(microseconds=microseconds)
    if not is_a(scalar, "pyarrow.TimestampScalar"):
        return temporal.convert_time(time(*moment.timetuple()[3:6], moment.microsecond), rest)
    # The column's type names the zone.
    zone = None if scalar.type.tz is None else timezone.utc
    return temporal.convert_datetime(moment.replace(tzinfo=zone), rest)


def _convert_scalar(scalar: Any) -> Members:
    return instance("Scalar", {"type": str(scalar.type), "value": _cell(scalar)})


def _convert_field(field: Any) -> Members:
    return instance("Field", {"name": field.name, "type": _field_type(field)})


def _convert_schema(schema: Any) -> Members:
    return instance("Schema", {"fields": list(schema), **_metadata(schema)})


FORMS = {
    "pyarrow.Array": Whole(_convert_array),
    "pyarrow.ChunkedArray": Whole(_convert_array),
    "pyarrow.DataType": Whole(lambda kind: instance("DataType", {"value": str(kind)})),
    "pyarrow.Field": Whole(_convert_field),
    "pyarrow.RecordBatch": Whole(_convert_table),
    "pyarrow.Scalar": Whole(_convert_scalar),
    "pyarrow.Schema": Whole(_convert_schema),
    "pyarrow.Table": Whole(_convert_table),
}
