"""Finds whose capture a call is, and hands it to the capturer."""

from __future__ import annotations

import os
import sys
import threading
from collections.abc import Iterator
from types import FrameType
from typing import Any

import pytest
from _pytest.fixtures import FixtureDef

from .. import _context
from .._capturer import Capturer
from .._labels import check_text
from ..errors import NightwardError
from ..pytest_plugin import _attempt
from . import examples, fixtures

__tracebackhide__ = True

_PHASES = ("pytest_runtest_setup", "pytest_runtest_call", "pytest_runtest_teardown")
_FIXTURE_CODE = (FixtureDef.execute.__code__, FixtureDef.finish.__code__)


def capture(caller: FrameType, arguments: tuple[Any, ...], keywords: dict[str, Any]) -> None:
    # Cached bytecode keeps the old `co_filename` after a project is moved.
    site = (caller.f_globals.get("__file__") or caller.f_code.co_filename, caller.f_lineno)
    frames = list(_frames_within_test(caller))
    owner = _owner(frames[-1]) if frames else None
    if owner is None:
        _bound(*arguments, **keywords)
        _capture_for_nobody(site[0])
        return
    capturer = _context.current().capturer()
    try:
        name, *rest = _bound(*arguments, **keywords)
        check_text("a behavior's name", name)
        if isinstance(owner, fixtures.Running):
            capturer.capture(*owner.stand_in(name), site, name, *rest)
        elif (suffix := examples.name_suffix(frames)) is not None:
            capturer.capture(owner, _attempt(owner), site, name + suffix, *rest)
    except BaseException as error:
        capturer.refuse(_id_of(owner, capturer), error)
        raise


def _bound(
    name: str,
    value: object,
    *,
    group: str | None = None,
    semantic: bool = False,
    scrub: bool = True,
) -> tuple[Any, ...]:
    return name, value, group, semantic, scrub


def _frames_within_test(caller: FrameType) -> Iterator[FrameType]:
    """From the caller to pytest's call of the test or fixture. A thread works for the main one."""
    main = sys._current_frames().get(threading.main_thread().ident or 0)
    for start in (caller, main):
        frame = start
        while frame is not None:
            yield frame
            if _owner(frame) is not None:
                return
            frame = frame.f_back


def _owner(frame: FrameType) -> pytest.Item | fixtures.Running | None:
    if frame.f_code in _FIXTURE_CODE and frame.f_locals["self"].scope != "function":
        return fixtures.Running(frame.f_locals["self"], frame.f_locals["request"])
    if frame.f_code.co_name in _PHASES:
        item = frame.f_locals.get("item")
        return item if isinstance(item, pytest.Item) else None
    return None


def _id_of(owner: pytest.Item | fixtures.Running, capturer: Capturer) -> str:
    if isinstance(owner, fixtures.Running):
        return capturer.labels.test(fixtures.id_of(owner.definition))
    return capturer.test_id(owner)


def _capture_for_nobody(file: str) -> None:
    """Another runner may run a TestCase too, as long as nobody counts on its captures."""
    is_counted_on = "NIGHTWARD_SHARD_DIR" in os.environ or "PYTEST_CURRENT_TEST" in os.environ
    if is_counted_on or _context.is_in_pytest():
        error = NightwardError(
            "`behavior` was called while pytest ran no test or fixture in this process: "
            "call it from one, and run the tests with pytest"
        )
        _context.current().refuse(file, error)
        raise error
