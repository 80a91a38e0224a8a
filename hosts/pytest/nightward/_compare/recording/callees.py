"""Decide which calls are steps."""

from __future__ import annotations

from collections.abc import Mapping
from types import BuiltinFunctionType, MethodType, ModuleType
from typing import Any

from ..job import Node
from . import nodes

# These serve the test, or act on the process, and mean nothing in a replay.
_IGNORED_MODULES = frozenset(
    [
        "_pytest",
        "pytest",
        "pluggy",
        "unittest",
        "doctest",
        "hypothesis",
        "pytest_asyncio",
        "nightward",
        "pickle",
        "_pickle",
        "inspect",
        "gc",
        "weakref",
        "_weakref",
        "warnings",
        "_warnings",
        "sys",
        "time",
        "threading",
        "_thread",
        "subprocess",
        "signal",
        "_signal",
        "multiprocessing",
        "importlib",
        "traceback",
        "tracemalloc",
        "atexit",
    ]
)
_RECORDED_MODULES = ("unittest.mock", "_pytest.monkeypatch", "_pytest._py.path")
_IGNORED_BUILTINS = frozenset(
    ["isinstance", "issubclass", "id", "callable", "print", "type", "input"]
)
# File descriptors and process ids are other things in a worker.
_IGNORED_SYSTEM_CALLS = frozenset(
    [
        "close",
        "closerange",
        "dup",
        "dup2",
        "fdopen",
        "read",
        "write",
        "fork",
        "kill",
        "killpg",
        "_exit",
        "waitpid",
        "system",
        "fchdir",
        "chdir",
        "umask",
    ]
)
_EFFECT_MODULES = frozenset({"os", "posix", "nt", "shutil", "io", "_io", "random", "locale"})

# For each assertion of unittest, the operator that it applies.
ASSERTIONS = {
    "assertEqual": "eq",
    "assertNotEqual": "ne",
    "assertLess": "lt",
    "assertLessEqual": "le",
    "assertGreater": "gt",
    "assertGreaterEqual": "ge",
    "assertIn": "in",
    "assertNotIn": "in",
    "assertTrue": "not",
    "assertFalse": "not",
}
# For each helper that calls a function, the position of that function among its arguments.
CALLERS = {
    "raises": 1,
    "warns": 1,
    "deprecated_call": 0,
    "assertRaises": 1,
    "assertWarns": 1,
    "assertRaisesRegex": 2,
    "assertWarnsRegex": 2,
}


def identify(callee: Any) -> tuple[str, str]:
    """The module and the name of a callee, without running any code of its own."""
    if type(callee) is MethodType:
        callee = callee.__func__
    kind = type(callee)
    if kind is BuiltinFunctionType:
        owner = callee.__self__
        module = owner.__name__ if type(owner) is ModuleType else type(owner).__module__
        return module, callee.__name__
    if kind.__name__ == "function" or issubclass(kind, type):
        return str(callee.__module__), callee.__name__
    return str(kind.__module__), ""


def own_attributes(value: object) -> Mapping[str, Any]:
    """`vars(value)`, without waking a proxy."""
    try:
        attributes: Mapping[str, Any] = object.__getattribute__(value, "__dict__")
    except AttributeError:
        return {}
    return attributes


def is_of_test_framework(module: str) -> bool:
    return module.startswith(("_pytest", "unittest.case"))


def is_ignored(module: str, name: str) -> bool:
    if module.startswith(_RECORDED_MODULES):
        return name.startswith("assert_") or name == "chdir"
    if module == "builtins":
        return name in _IGNORED_BUILTINS
    if module in ("os", "posix", "nt"):
        return name in _IGNORED_SYSTEM_CALLS
    return module.partition(".")[0] in _IGNORED_MODULES


def has_effect(module: str, name: str, callee: Node) -> bool:
    """Whether a call that names nothing of the project may still change what the project sees."""
    if callee[0] == "attribute":
        if any(part[0] == "step" or part[1] == "environ" for part in nodes.walk(callee)):
            return True
        if name in ("write_text", "write_bytes", "mkdir", "touch", "unlink", "symlink_to"):
            return True
    if module == "builtins":
        return name in ("open", "setattr", "delattr")
    return module in _EFFECT_MODULES and name not in ("StringIO", "BytesIO", "getvalue")
