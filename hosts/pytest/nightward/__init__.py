"""Capture what code does in pytest, for nightward to compare with what a person approved."""

from __future__ import annotations

import sys
from collections.abc import Callable
from importlib import import_module
from os import PathLike
from types import ModuleType
from typing import Any, Protocol, TypeVar, overload

__all__ = ["Behavior", "__version__", "behavior", "capture", "encoder", "example", "file"]
__version__ = "0.5.0"

_Function = TypeVar("_Function", bound=Callable[..., Any])

# Kept here, because a test that restores `sys.modules` unloads the modules that were loaded on use.
_encoders: list[Any] = []


class Behavior(Protocol):
    """The type of the `behavior` fixture."""

    def __call__(
        self,
        name: str,
        value: object,
        *,
        group: str | None = None,
        semantic: bool = False,
        scrub: bool = True,
    ) -> None:
        """Capture `value` as it is now. A difference from the approved value fails no test."""


def _behavior(*arguments: Any, **keywords: Any) -> None:
    # Python's own check of the arguments would leave no trace of the lost capture.
    __tracebackhide__ = True
    from ._running.capturing import capture

    capture(sys._getframe().f_back or sys._getframe(), arguments, keywords)


behavior: Behavior = _behavior
"""The fixture as a function: for a `unittest.TestCase`, a fixture of wider scope and Hypothesis."""


@overload
def capture(fn: _Function) -> _Function: ...
@overload
def capture(
    *, name: str | None = None, group: str | None = None, semantic: bool = False, scrub: bool = True
) -> Callable[[_Function], _Function]: ...
def capture(
    fn: Callable[..., Any] | None = None,
    *,
    name: str | None = None,
    group: str | None = None,
    semantic: bool = False,
    scrub: bool = True,
) -> Any:
    """Capture what a test returns, under `name` or the test's own, plus its parametrize id."""
    import pytest

    if fn is not None and not callable(fn):
        raise TypeError('`capture` takes its name as a keyword: `@capture(name="total")`')
    mark = pytest.mark.nightward_capture(name=name, group=group, semantic=semantic, scrub=scrub)
    return mark if fn is None else mark(fn)


def example(fn: Callable[..., object]) -> Callable[..., Any]:
    """Run a test as `compare` runs a call, in a confined process, and capture what it did.

    Only the function is taken there, so its imports belong inside it. If it has a parameter,
    that is `watch`: `watch(x)` returns `x`, and has it shown afterwards.
    """
    from ._compare.executing.kept import as_test

    return capture(scrub=False)(as_test(fn))


def file(
    content: str | bytes | bytearray | memoryview | PathLike[str], extension: str | None = None
) -> object:
    """A value, or a part of one, that is committed as a real file: `file(page, "html")`.

    A `str` is always the content. A `Path` is read now, and has its own extension by default.
    """
    __tracebackhide__ = True
    from ._values import make_file

    return make_file(content, extension)


def encoder(cls: type) -> Callable[[_Function], _Function]:
    """Register the decorated function to turn a `cls`, or a subclass, into a capturable value."""
    from ._values.hooks import register_hook

    def register(function: _Function) -> _Function:
        register_hook(cls, function, sys._getframe(1).f_globals)
        return function

    return register


def __getattr__(name: str) -> ModuleType:
    # Loaded on use, because pytest imports this package in every run.
    if name in ("adapters", "errors", "scrub"):
        return import_module(f".{name}", __name__)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
