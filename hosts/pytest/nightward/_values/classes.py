"""Names classes. A name still fits when a test has replaced or reloaded the class's module."""

import abc
import builtins
import dis
import sys
import types
from functools import lru_cache
from typing import Any

_STANDARD_FOLDER = dis.__file__.rpartition("dis.py")[0]
# A class that is built at run time claims to come from one of these.
_DEFAULT_MODULES = {"abc": abc, "builtins": builtins, "types": types}
_HEAP_TYPE = 1 << 9


def class_name(cls: type) -> str:
    """The name without its module or function, so that moving a class changes nothing."""
    return cls.__qualname__.rpartition("<locals>.")[2]


def package_of(cls: type) -> str:
    return str(cls.__module__).partition(".")[0]


def full_name(cls: type) -> str:
    """Such as `pathlib.PurePath`: without the submodule, which differs between versions."""
    return f"{package_of(cls)}.{cls.__name__}"


def is_standard(cls: type) -> bool:
    """Whether `cls` is the standard library's."""
    package = package_of(cls)
    if package in _DEFAULT_MODULES and cls.__flags__ & _HEAP_TYPE:
        return vars(_DEFAULT_MODULES[package]).get(cls.__name__) is cls
    return is_standard_package(package)


def is_standard_package(package: str) -> bool:
    if package not in sys.stdlib_module_names:
        return False
    # A project may have a `statistics.py` of its own.
    module = sys.modules.get(package)
    file = str(vars(module).get("__file__")) if isinstance(module, types.ModuleType) else ""
    return not file.endswith(".py") or file.startswith(_STANDARD_FOLDER)


@lru_cache(maxsize=4096)
def lineage(cls: type) -> dict[str, Any]:
    """`cls` and its bases by their full names, nearest first."""
    return {full_name(base): base for base in cls.__mro__}


def is_a(value: object, name: str) -> bool:
    cls: type = type(value)
    return name in lineage(cls)


def base_of(value: object, name: str) -> Any:
    """The base class with that name, whose methods read `value` whatever a subclass overrides."""
    cls: type = type(value)
    return lineage(cls)[name]
