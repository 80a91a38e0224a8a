"""The form that data frames of every library share: typed columns, and rows keyed by column."""

from collections.abc import Sequence
from typing import NamedTuple

from .classes import is_a
from .nodes import Bulk, Members, has_surrogate, instance


class Column(NamedTuple):
    name: object
    type: object
    cells: list[object]
    is_index: bool = False


def frame(columns: Sequence[Column], height: int, **extras: object) -> Members:
    return instance("DataFrame", _table(columns, height) | extras)


def series(column: Column, index: Sequence[Column] = ()) -> Members:
    if index:
        return instance("Series", _table([*index, column], len(column.cells)))
    return instance(
        "Series", {"name": column.name, "type": column.type, "values": Bulk(column.cells)}
    )


def _table(columns: Sequence[Column], height: int) -> dict[str, object]:
    """The index is part of each row, so that a row keeps its label when a rule sorts the rows."""
    keys = _row_keys(columns)
    headings = [
        {"name": column.name, "type": column.type}
        | ({} if key is column.name else {"key": key})
        | ({"index": True} if column.is_index else {})
        for key, column in zip(keys, columns, strict=True)
    ]
    by_row = zip(*(column.cells for column in columns), strict=True) if columns else [()] * height
    rows = [dict(zip(keys, cells, strict=True)) for cells in by_row]
    return {"columns": headings, "rows": Bulk(rows)}


def _row_keys(columns: Sequence[Column]) -> list[str]:
    """A distinct key for each column. The first column with a text name keeps it."""
    reserved = {column.name for column in columns if isinstance(column.name, str)}
    keys: dict[str, None] = {}
    for name, _, _, is_index in columns:
        unnamed = "index" if is_index else "value"
        key = label = unnamed if name is None else _label(name)
        repeat = 1
        while key in keys or (key in reserved and key is not name):
            repeat += 1
            key = f"{label}#{repeat}"
        keys[key] = None
    return list(keys)


def _label(name: object) -> str:
    if isinstance(name, str):
        return "column" if has_surrogate(name) else name
    if isinstance(name, tuple):
        return "/".join(map(_label, name))
    if name is None or isinstance(name, int | float) or is_a(name, "datetime.date"):
        return str(name)
    return "column"
