"""Rows of sqlite3 and SQLAlchemy, and SQLAlchemy's models."""

from collections.abc import Iterable
from contextlib import nullcontext
from typing import Any

from ..classes import class_name
from ..nodes import Members, State, instance
from ..records import read_fields
from ..state import instance_state
from .nodes import Named, Tag, Whole, refusal


def _row(columns: Iterable[str], cells: Iterable[object]) -> Members:
    names = list(columns)
    fields: State = {}
    for name, cell in zip(names, cells, strict=True):
        key, repeat = name, 1
        while key in fields or (repeat > 1 and key in names):
            repeat += 1
            key = f"{name}#{repeat}"
        fields[key] = Named(cell, name)
    # A row can be unpacked, so the order of its columns counts.
    return Members({**instance("Row", fields), Tag("!columns"): names})


def is_model(cls: type) -> bool:
    return any("_sa_class_manager" in vars(base) for base in cls.__mro__)


def _convert_model(model: Any) -> Members:
    state = vars(model)["_sa_instance_state"]
    mapper = state.mapper
    # Whether a relationship has been loaded is no part of a row, unless no column holds it yet.
    fields: State = {
        name: related
        for name, related in vars(model).items()
        if name in mapper.relationships
        and (name in state.committed_state or not state.has_identity)
    }
    # Loading an expired column would otherwise write the session's changes to the database.
    with nullcontext() if state.session is None else state.session.no_autoflush:
        fields |= read_fields(model, mapper.column_attrs.keys())
    for name, part in instance_state(model).items():
        if name not in mapper.attrs and not name.startswith(("_sa_", "_AssociationProxy_")):
            fields[name] = part
    return instance(class_name(type(model)), fields)


MODEL = Whole(_convert_model, has_identity=True)
FORMS = {
    "sqlalchemy.Query": refusal("capture its `all()`"),
    "sqlalchemy.Result": refusal("reading it would use it up, so capture its `all()`"),
    "sqlalchemy.FilterResult": refusal("reading it would use it up, so capture its `all()`"),
    "sqlalchemy.Row": Whole(lambda row: _row(row._fields, row)),
    "sqlite3.Row": Whole(lambda row: _row(row.keys(), row)),
}
