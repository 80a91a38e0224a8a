"""Exceptions: their message or arguments, their attributes, their notes and their cause."""

import builtins
from os import PathLike, fsdecode
from pathlib import PurePath
from types import FunctionType
from typing import Any

from .classes import class_name
from .nodes import Form, Members, NewlyKept, State, attributes, instance
from .records import declared_fields

# The built-in exceptions keep these outside `__dict__`.
_BUILT_IN_FIELDS: dict[type[BaseException], list[str]] = {
    AttributeError: ["name"],
    ImportError: ["msg", "name", "path"],
    NameError: ["name"],
    OSError: ["errno", "strerror", "characters_written", "filename", "filename2"],
    StopIteration: ["value"],
    SyntaxError: ["msg", "filename", "lineno", "offset", "text", "end_lineno", "end_offset"],
    SystemExit: ["code"],
    **{
        cls: ["encoding", "object", "start", "end", "reason"]
        for cls in (UnicodeDecodeError, UnicodeEncodeError, UnicodeTranslateError)
    },
}
if _group := getattr(builtins, "BaseExceptionGroup", None):
    _BUILT_IN_FIELDS[_group] = ["message", "exceptions"]


def _convert(error: BaseException) -> object:
    return _with_state(error, None, {})


def _with_state(error: BaseException, _: object, state: State) -> object:
    cls: Any = type(error)
    fields: dict[str, object] = {}
    if len(error.args) == 1 and isinstance(error.args[0], str):
        fields["message"] = error.args[0]
    elif error.args:
        fields["args"] = error.args
    # The built-in `__str__` methods only repeat the fields, through `repr`, which is not stable.
    if isinstance(cls.__str__, FunctionType) and (message := str(error)) != fields.get("message"):
        fields = {"message": message, "args": error.args}

    public = [name for name in vars(error) if isinstance(name, str) and not name.startswith("_")]
    own: State = {**attributes(error, [*public, *declared_fields(cls)])}
    if isinstance(error, OSError):
        for name, file in attributes(error, ["filename", "filename2"]).items():
            if isinstance(file, str | bytes | PathLike):
                own[name] = PurePath(fsdecode(file))
    others = {
        name: found for name, found in (_built_in_fields(error) | state).items() if name not in own
    }
    if own or others:
        fields["attributes"] = own | others
    if notes := getattr(error, "__notes__", None):
        fields["notes"] = notes
    if error.__cause__ is not None:
        fields["cause"] = error.__cause__
    content: Members = instance(class_name(cls), fields)
    return NewlyKept(content, f"every attribute of {class_name(cls)}") if others else content


def _built_in_fields(error: BaseException) -> State:
    """Those that say more than the arguments do."""
    found: State = {}
    for base, names in _BUILT_IN_FIELDS.items():
        if not isinstance(error, base):
            continue
        try:
            usual = attributes(base(*error.args), names)
        except (TypeError, ValueError, IndexError):
            usual = {}
        for name, field in attributes(error, names).items():
            if not _is_same(field, usual.get(name)) and not _is_quoted(field, error):
                found[name] = field
    return found


def _is_same(field: object, usual: object) -> bool:
    if type(field) is tuple and type(usual) is tuple:
        return len(field) == len(usual) and all(map(_is_same, field, usual))
    return field is usual or (type(field) in (int, str, bytes) and repr(field) == repr(usual))


def _is_quoted(field: object, error: Any) -> bool:
    """The interpreter's own messages hold the name and the path that it sets."""
    if not isinstance(error, AttributeError | ImportError | NameError) or type(field) is not str:
        return False
    texts = [text for text in error.args if isinstance(text, str)]
    return any(f"'{field}'" in text or f"({field})" in text for text in texts)


FORM = Form(_convert, _with_state)
