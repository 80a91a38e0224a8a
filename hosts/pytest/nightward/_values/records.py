"""Classes that declare their fields: dataclasses, attrs classes and pydantic's models."""

from collections.abc import Iterable
from dataclasses import fields as dataclass_fields
from functools import lru_cache
from types import BuiltinFunctionType
from typing import Any

from . import standard
from .classes import base_of, class_name, lineage
from .nodes import Form, Members, NewlyKept, State, attributes, escape_key, instance, unsupported


@lru_cache(maxsize=4096)
def is_record(cls: type) -> bool:
    """Whether `cls` declares fields, and has no base such as `dict` or `UUID` that holds more."""
    bases = lineage(cls)
    if "pydantic.BaseModel" in bases:
        return True
    if not hasattr(cls, "__dataclass_fields__") and not hasattr(cls, "__attrs_attrs__"):
        return False
    return "enum.Enum" not in bases and not any(
        name in standard.FORMS or isinstance(vars(base).get("__new__"), BuiltinFunctionType)
        for name, base in bases.items()
        if name not in ("builtins.object", "typing.Generic", "types.SimpleNamespace")
    )


@lru_cache(maxsize=4096)
def declared_fields(cls: type) -> tuple[str, ...]:
    if hasattr(cls, "__dataclass_fields__"):
        return tuple(field.name for field in dataclass_fields(cls))
    return tuple(field.name for field in getattr(cls, "__attrs_attrs__", ()))


def _convert_record(value: object) -> object:
    cls: type = type(value)
    content = instance(class_name(cls), attributes(value, declared_fields(cls)))
    if computed := getattr(getattr(cls, "__pydantic_decorators__", None), "computed_fields", ()):
        return _adding(
            content, read_fields(value, computed), "the computed fields of a pydantic dataclass"
        )
    return content


def _convert_model(model: Any) -> object:
    cls = type(model)
    # Iterating gives the fields and extras as Python values, where a dump would lose their types.
    fields = dict(base_of(model, "pydantic.BaseModel").__iter__(model))
    declared = getattr(cls, "model_fields", None)
    if declared is not None:
        kept = {*declared, *(model.model_extra or ())}
        fields = {name: value for name, value in fields.items() if name in kept}
        fields |= attributes(model, getattr(cls, "model_computed_fields", ()))
    # SQLAlchemy empties a row at each commit, and loads its fields again when they are read.
    expired = read_fields(model, [name for name in declared or () if name not in fields])
    content = _adding(instance(class_name(cls), fields), expired, "the fields of an expired row")
    # An extra may have the name of a field that has an alias, and then takes its place above.
    extras = getattr(model, "__pydantic_extra__", None) or {}
    shadowed = {f"{name} (field)": vars(model)[name] for name in extras if name in vars(model)}
    content = _adding(content, shadowed, "a field that has the name of an extra")
    if declared is None:
        private = attributes(model, getattr(cls, "__private_attributes__", ()))
    else:
        private = getattr(model, "__pydantic_private__", None) or {}
    return _adding(content, private, f"the private attributes of {class_name(cls)}")


def read_fields(value: object, names: Iterable[str]) -> State:
    """The attributes that are set, among `names`. One that cannot be read is refused in place."""
    found: State = {}
    for name in names:
        try:
            found |= attributes(value, [name])
        except Exception as error:
            found[name] = unsupported(
                f"reading this field raised {class_name(type(error))}: capture the object while "
                "the field can be read, such as a row before its session closes"
            )
    return found


def _add_undeclared(value: object, content: object, state: State) -> object:
    members = _members(content)
    if state.keys() <= members.keys():
        return content
    cls = type(value)
    # A relationship is there only if it has been loaded, and leads back to this row.
    related = getattr(cls, "__sqlmodel_relationships__", ())
    undeclared = {
        name: found
        for name, found in state.items()
        if name not in related and not _backs_a_field(name, found, members)
    }
    return _adding(content, undeclared, f"the attributes of {class_name(cls)} outside its fields")


def _backs_a_field(name: object, found: object, members: Members) -> bool:
    """Whether this is the `_price` in which a descriptor or property keeps the field `price`."""
    return (
        isinstance(name, str)
        and name[1:] in members
        and members[name[1:]] is found
        and name[0] == "_"
    )


def _members(content: Any) -> Members:
    while type(content) is NewlyKept:
        content = content.content
    members: Members = content
    return members


def _adding(content: object, fields: State, note: str) -> object:
    """`content` with those `fields` that it lacks."""
    members = _members(content)
    missing = {
        name: found for name, found in fields.items() if escape_key(str(name)) not in members
    }
    if not missing:
        return content
    members.update(instance(str(members["!type"]), missing))
    return NewlyKept(content, note)


RECORD = Form(_convert_record, _add_undeclared)
MODEL = Form(_convert_model, _add_undeclared)
