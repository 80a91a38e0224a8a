"""Chooses the converter for a class, and holds the users' own."""

from functools import lru_cache, partial
from importlib import import_module

from ..errors import NightwardError
from . import mappings, standard
from .nodes import Converter, class_name, instance, unknown_type

# In this order, and before any library: nightward 0.3.4 stored their subclasses as the base value.
_JSON_BASES: dict[type, Converter] = {
    str: str.__str__,
    int: int.__int__,
    float: float.__float__,
    list: list,
    tuple: list,
    dict: mappings.convert_dict,
}

# Each of these modules imports its library, so it is loaded only for a class from that library.
_LIBRARY_MODULES = {
    "numpy": ".from_numpy",
    "pandas": ".from_pandas",
    "polars": ".from_polars",
    "pydantic": ".from_pydantic",
    "pydantic_core": ".from_pydantic",
}

_hooks: dict[type, Converter] = {}


def register_hook(cls: type, hook: Converter) -> None:
    if not isinstance(cls, type):
        raise NightwardError("`encoder` takes a class, as in `@nightward.encoder(Money)`")
    is_numpy_scalar = cls.__module__ == "numpy" and any(
        base.__name__ == "generic" for base in cls.__mro__
    )
    if cls in _JSON_BASES or cls in (object, bool, type(None)) or is_numpy_scalar:
        raise NightwardError(
            f"{class_name(cls)} cannot have an encoder, because plain data is stored as it is: "
            "register a class of your own, or use a rule"
        )
    _hooks[cls] = hook
    converter_for.cache_clear()


@lru_cache(maxsize=4096)
def converter_for(cls: type) -> Converter:
    for base in cls.__mro__:
        if base in _hooks:
            return partial(_apply_hook, _hooks[base])
    for base, converter in _JSON_BASES.items():
        if issubclass(cls, base):
            return converter
    return _library_converter(cls) or standard.converter_for(cls) or unknown_type


def _library_converter(cls: type) -> Converter | None:
    for base in cls.__mro__:
        if module := _LIBRARY_MODULES.get(str(base.__module__).partition(".")[0]):
            converter: Converter | None = import_module(module, __package__).converter_for(cls)
            return converter
    return None


def _apply_hook(hook: Converter, value: object) -> object:
    result = hook(value)
    # A lone "value" field is nested too, or returning `{"value": 1}` would equal returning `1`.
    fields = result if type(result) is dict and list(result) != ["value"] else {"value": result}
    return instance(class_name(type(value)), fields)
