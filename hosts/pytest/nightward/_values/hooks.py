"""The encoders that users register, and how a shard lists them."""

from collections.abc import Callable
from functools import partial
from typing import Any, NamedTuple

from .. import _encoders
from ..errors import NightwardError
from .classes import class_name, lineage, package_of
from .hook_code import HookCode, is_installed, public_name
from .nodes import Converter, instance

_PLAIN_TYPES = (str, int, float, list, tuple, dict, object, bool, type(None))


class _Hook(NamedTuple):
    cls: type
    function: Converter
    code: HookCode
    registered_in: dict[str, Any]
    """The globals of the module that registered it."""


def register_hook(cls: type, function: Converter, registered_in: dict[str, Any]) -> None:
    if not isinstance(cls, type):
        raise NightwardError("`encoder` takes a class, as in `@nightward.encoder(Money)`")
    if cls in _PLAIN_TYPES or (package_of(cls) == "numpy" and "numpy.generic" in lineage(cls)):
        raise NightwardError(
            f"{class_name(cls)} cannot have an encoder, because plain data is stored as it is: "
            "register a class of your own, or use a rule"
        )
    _encoders.append(_Hook(cls, function, HookCode(cls, function), registered_in))


def hook_for(cls: type) -> Converter | None:
    """The last hook that was registered for the nearest base that has one."""
    for base in cls.__mro__ if _encoders else ():
        for hook in reversed(_encoders):
            if hook.cls is base:
                return partial(_apply, hook.function, {})
    return None


def registered_encoders(label_file: Callable[[str], str]) -> list[dict[str, str]]:
    """Every hook, as an item of a shard's `encoders`. `label_file` makes a path the project's."""
    items = []
    for hook in _encoders:
        module = hook.registered_in
        file = module.get("__file__")
        item = {
            "type": public_name(hook.cls),
            "file": label_file(file)
            if file and not is_installed(module)
            else str(module.get("__name__")),
            "code": hook.code.text(),
        }
        if item not in items:
            items.append(item)
    return items


def _apply(function: Converter, results: dict[int, tuple[object, Any]], value: object) -> object:
    # A value with objects is read a second time, and the function may have used up a stream.
    if id(value) not in results:
        results[id(value)] = (value, function(value))
    result = results[id(value)][1]
    # A lone "value" field is nested too, or returning `{"value": 1}` would equal returning `1`.
    fields = result if type(result) is dict and list(result) != ["value"] else {"value": result}
    return instance(class_name(type(value)), fields)
