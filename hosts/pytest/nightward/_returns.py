"""`@capture`: captures what a marked test returns."""

from __future__ import annotations

import functools
import inspect
import sys
from collections.abc import Callable
from hashlib import sha256
from types import MethodType
from typing import TYPE_CHECKING, Any

import pytest

from ._context import REPEAT
from ._labels import Labels, check_text, valid_text
from .errors import NightwardError

if TYPE_CHECKING:
    from ._capturer import Capturer

_OPTIONS = ("name", "group", "semantic", "scrub")
_LONGEST_ID = 1000


def check_capturable(item: pytest.Item) -> None:
    if not isinstance(item, pytest.Function):
        return
    unittest = sys.modules.get("unittest")
    if unittest and item.cls and issubclass(item.cls, unittest.TestCase):
        raise pytest.UsageError(
            f"{item.nodeid}: `@capture` cannot see what a unittest.TestCase method returns: "
            "call `nightward.behavior(name, value)` in it"
        )
    if inspect.isasyncgenfunction(item.function):
        raise pytest.UsageError(
            f"{item.nodeid}: an async generator returns nothing for `@capture`: "
            "collect its items in a list and return that"
        )


def capture_return_value(
    item: pytest.Item,
    mark: pytest.Mark,
    attempt: Callable[[], int],
    capturer: Callable[[], Capturer],
) -> None:
    """Wrap the test before an async plugin does, because those throw its result away."""
    if not isinstance(item, pytest.Function) or hasattr(item.obj, "_nightward_captures"):
        return
    options = mark.kwargs
    site = (item.path, (item.location[1] or 0) + 1)

    def keep(value: object) -> None:
        __tracebackhide__ = True
        active = capturer()
        try:
            capture(active, value)
        except BaseException as error:
            active.refuse(active.test_id(item), error)
            raise

    def capture(active: Capturer, value: object) -> None:
        __tracebackhide__ = True
        if mark.args or not options.keys() <= set(_OPTIONS):
            raise NightwardError(f"`nightward_capture` takes the keywords {', '.join(_OPTIONS)}")
        name, *alternatives = _names(item, options.get("name"), active.labels)
        active.capture(
            item,
            attempt(),
            site,
            name,
            value,
            options.get("group"),
            options.get("semantic", False),
            options.get("scrub", True),
            alternatives,
        )

    test = item.obj
    if inspect.ismethod(test):
        # pytest 7 finds the instance for a class's fixtures through the bound method.
        item.obj = MethodType(_passing_result_to(keep, test.__func__), test.__self__)
    else:
        item.obj = _passing_result_to(keep, test)


def _names(item: pytest.Function, chosen: str | None, labels: Labels) -> list[str]:
    """The behavior's name, then longer ones for the engine to use if it collides."""
    __tracebackhide__ = True
    own = item.stash[REPEAT].usual_name if REPEAT in item.stash else item.name
    parameters = _shortened(labels.name(valid_text(own.removeprefix(item.originalname))))
    if chosen is not None:
        check_text("a behavior's name", chosen)
        return [chosen + parameters]
    name = item.originalname + parameters
    classes = [node.name for node in item.listchain() if isinstance(node, pytest.Class)]
    in_file = ".".join([*classes, name])
    return [name, *([in_file] if classes else []), f"{labels.file(item.path)}::{in_file}"]


def _shortened(parameters: str) -> str:
    """pytest puts a whole text parameter into the id, which can exceed the limit on a name."""
    if len(parameters) <= _LONGEST_ID:
        return parameters
    return f"{parameters[:60]}~{sha256(parameters.encode()).hexdigest()[:16]}]"


def _passing_result_to(
    keep: Callable[[object], None], test: Callable[..., Any]
) -> Callable[..., Any]:
    def run(*args: object, **kwargs: object) -> None:
        keep(test(*args, **kwargs))

    async def run_async(*args: object, **kwargs: object) -> None:
        keep(await test(*args, **kwargs))

    wrapper = functools.wraps(test)(run_async if inspect.iscoroutinefunction(test) else run)
    vars(wrapper)["_nightward_captures"] = True
    return wrapper
