"""Classes, functions and modules: by name, and by what they hold where the name does not tell."""

import sys
from contextlib import suppress
from types import FunctionType, ModuleType
from typing import Any

from ..classes import class_name, is_standard_package
from ..hook_code import is_installed, public_name
from ..hook_source import function_source
from ..nodes import Members, instance
from ..state import instance_state
from .nodes import Whole, refuse, typed, unless_empty, with_others


def _convert_function(function: FunctionType) -> Members:
    fields: dict[str, object] = {"name": _name(function)}
    if _is_found_by_name(function):
        return instance("function", fields)
    code = function.__code__
    if not is_installed(function.__globals__):
        # One function may define several of one name.
        fields["code"] = function_source(function)
        if fields["code"] is None:
            return refuse(function, "it has no source file, and no module holds it by its name")
    arguments = reversed(code.co_varnames[: code.co_argcount])
    held = dict(zip(arguments, reversed(function.__defaults__ or ()), strict=False))
    held |= function.__kwdefaults__ or {}
    for name, cell in zip(code.co_freevars, function.__closure__ or (), strict=True):
        # The variable may not be set yet.
        with suppress(ValueError):
            # A function that calls itself holds itself.
            if cell.cell_contents is not function:
                held[name] = cell.cell_contents
    if code.co_name != function.__name__:
        fields["wrapper"] = code.co_name
    content = instance("function", fields | unless_empty(holds=held))
    return with_others(content, function, ["__wrapped__"])


def _name(named: Any) -> str:
    """With its module, and the function that defines it."""
    inner = class_name(named)
    return public_name(named).removesuffix(inner) + str(named.__qualname__).replace("<locals>.", "")


def _is_found_by_name(function: Any) -> bool:
    """Whether it is the only function of its name, as against one that a call has made."""
    name = function.__qualname__
    if "<" in name:
        return False
    if isinstance(function, FunctionType) and function.__closure__ is None:
        return True
    found: object = sys.modules.get(function.__module__)
    for part in name.split("."):
        found = getattr(found, part, None)
    return getattr(found, "__func__", found) is function


def _convert_method(method: Any) -> Members:
    return instance("method", {"function": method.__func__, "self": method.__self__})


def _convert_built_in(function: Any) -> Members:
    owner = getattr(function, "__self__", None)
    if owner is None or isinstance(owner, ModuleType):
        return instance("function", {"name": public_name(function)})
    return instance("method", {"function": function.__name__, "self": owner})


def _convert_partial(value: Any) -> Members:
    content = typed(value, function=value.func, args=value.args, keywords=value.keywords)
    return with_others(content, value, [])


def _convert_cached(function: Any) -> Members:
    return instance("function", {"cached": instance_state(function)["__wrapped__"]})


def _convert_module(module: ModuleType) -> Members:
    name = module.__name__
    # `os.path` is one of two.
    is_path = name in ("posixpath", "ntpath") and is_standard_package(name)
    return instance("module", {"name": "os.path" if is_path else name})


def _convert_alias(alias: Any) -> Members:
    return instance("GenericAlias", {"origin": alias.__origin__, "args": alias.__args__})


_BUILT_IN = Whole(_convert_built_in)
FORMS = {
    "builtins.builtin_function_or_method": _BUILT_IN,
    "builtins.classmethod_descriptor": _BUILT_IN,
    "builtins.function": Whole(_convert_function),
    "builtins.method": Whole(_convert_method),
    "builtins.method-wrapper": _BUILT_IN,
    "builtins.method_descriptor": _BUILT_IN,
    "builtins.module": Whole(_convert_module),
    "builtins.type": Whole(lambda cls: instance("type", {"name": _name(cls)})),
    "builtins.wrapper_descriptor": _BUILT_IN,
    "functools._lru_cache_wrapper": Whole(_convert_cached),
    "functools.partial": Whole(_convert_partial),
    "numpy.ufunc": Whole(lambda ufunc: instance("ufunc", {"name": ufunc.__name__})),
    "types.GenericAlias": Whole(_convert_alias),
    "types.UnionType": Whole(lambda union: instance("Union", {"args": union.__args__})),
}
