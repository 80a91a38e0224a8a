"""Chooses the converter for a class: the form of its base, with the state that the class adds."""

from collections import abc
from enum import Enum
from functools import lru_cache, partial

from . import (
    containers,
    exceptions,
    from_numpy,
    from_pandas,
    from_polars,
    from_pydantic,
    mappings,
    records,
    standard,
)
from .classes import lineage
from .files import convert_file
from .hooks import hook_for
from .nodes import Converter, Form, unknown_type
from .objects.forms import known_form
from .objects.instances import whole_for
from .objects.nodes import Whole
from .state import StateReader

# In this order, and before any library: nightward 0.3.4 stored their subclasses as the base value.
_JSON_BASES = {
    str: Form(str.__str__),
    int: Form(int.__int__),
    float: Form(float.__float__),
    list: containers.LIST,
    tuple: containers.TUPLE,
    dict: mappings.DICT,
}
_LIBRARY_FORMS = from_numpy.FORMS | from_pandas.FORMS | from_polars.FORMS | from_pydantic.FORMS
_STANDARD_FORMS = standard.FORMS | {
    "builtins.frozenset": containers.SET,
    "builtins.set": containers.SET,
    "collections.deque": containers.DEQUE,
}
_ITERATOR = Form(standard.refuse_iterator)
_PROTOCOLS = {
    abc.Mapping: mappings.MAPPING,
    abc.Set: containers.SET,
    abc.ValuesView: containers.ITEMS,
    abc.Iterator: _ITERATOR,
}


class Converters:
    """The converters for one value. Between values, classes may be patched and hooks added."""

    def __init__(self) -> None:
        self._by_class: dict[type, Converter | Whole] = {}

    def of(self, value: object) -> Converter | Whole:
        cls: type = type(value)
        converter = self._by_class.get(cls)
        if converter is None:
            converter = self._by_class[cls] = hook_for(cls) or _converter_for(cls)
        if type(converter) is Whole and converter.keeps_old_form:
            form = _form_for(cls)
            if form and converter.keeps_old_form(value):
                return _with_state(form, cls)
        return converter


def _converter_for(cls: type) -> Converter | Whole:
    if "nightward.File" in lineage(cls):
        return convert_file
    form, whole = _form_for(cls), known_form(cls)
    # What release 0.4.0 had a form for keeps it, such as a model that is a dataclass too.
    if whole and (form in (None, _ITERATOR) or whole.keeps_old_form):
        return whole
    if form is None:
        return whole_for(cls) or unknown_type
    return _with_state(form, cls)


def _with_state(form: Form, cls: type) -> Converter:
    reader = StateReader(cls)
    return form.convert if reader.finds_nothing() else partial(_convert_with_state, form, reader)


def _convert_with_state(form: Form, reader: StateReader, value: object) -> object:
    # First, because converting may fill a cache of the value's own.
    state = reader.read(value)
    content = form.convert(value)
    return form.add_state(value, content, state) if state else content


@lru_cache(maxsize=4096)
def _form_for(cls: type) -> Form | None:
    bases = lineage(cls)
    is_record = records.is_record(cls)
    if form := _nearest(cls, mappings.FORMS):
        return form
    for base, form in _JSON_BASES.items():
        if issubclass(cls, base):
            return form
    if "pydantic.BaseModel" in bases:
        return records.MODEL
    if form := _nearest(cls, _LIBRARY_FORMS):
        return form
    if issubclass(cls, Enum):
        return standard.ENUM
    if issubclass(cls, BaseException):
        return exceptions.FORM
    if is_record:
        return records.RECORD
    if form := _nearest(cls, _STANDARD_FORMS):
        return form
    if "collections.UserList" in bases:
        return containers.ITEMS
    return next((form for base, form in _PROTOCOLS.items() if issubclass(cls, base)), None)


def _nearest(cls: type, forms: dict[str, Form]) -> Form | None:
    return next((forms[name] for name in lineage(cls) if name in forms), None)
