"""The form that data frames of every library share: typed columns, and rows keyed by column."""

from collections.abc import Sequence
from datetime import date
from typing import NamedTuple

from .nodes import Bulk, Members, has_surrogate, instance


class Column(NamedTuple):
    name: object
    type: object
    cells: list[object]


def frame(columns: Sequence[Column], height: int, **extras: object) -> Members:
    keys = _row_keys([column.name for column in columns])
    headings = [
        {"name": column.name, "type": column.type} | ({} if key is column.name else {"key": key})
        for key, column in zip(keys, columns, strict=True)
    ]
    by_row = zip(*(column.cells for column in columns), strict=True) if columns else [()] * height
    rows = [dict(zip(keys, cells, strict=True)) for cells in by_row]
    return instance("DataFrame", {"columns": headings, "rows": Bulk(rows), **extras})


def series(column: Column, **extras: object) -> Members:
    fields = {"name": column.name, "type": column.type, "values": Bulk(column.cells)}
    return instance("Series", fields | extras)


def _row_keys(names: Sequence[object]) -> list[str]:
    """A distinct key for each column. The first column with a text name keeps it."""
    reserved = {name for name in names if isinstance(name, str)}
    keys: dict[str, None] = {}
    for name in names:
        key = label = _label(name)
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
    return str(name) if name is None or isinstance(name, int | float | date) else "column"
