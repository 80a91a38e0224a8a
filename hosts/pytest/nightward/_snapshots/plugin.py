"""A pytest plugin, for runs that record, that captures what tests compare with `snapshot`."""

from __future__ import annotations

import os
import sys
from collections.abc import Generator
from functools import partial
from hashlib import sha256
from itertools import count
from json import dumps
from pathlib import Path
from typing import Any

import pytest
from syrupy.assertion import SnapshotAssertion

from .. import _context
from .._labels import valid_text
from .._values import encode
from ..pytest_plugin import _attempt
from .asserting import Compare, take

__tracebackhide__ = True

_REPORT_KEY = "nightward_snapshots"
# A parameter can make an id longer than a name may be.
_LONGEST_NAME = 1000
_OPTIONS = {
    "update_snapshots": False,
    "update_new_snapshots_only": False,
    "warn_unused_snapshots": True,
}


class Snapshots:
    def __init__(self, config: pytest.Config, context: _context.Context) -> None:
        self._context = context
        self._capturer = context.capturer()
        self._is_importing = os.environ.get("NIGHTWARD_IMPORT") == "1"
        self._item: pytest.Item | None = None
        self._names: set[str] = set()
        self._facts: list[dict[str, object]] = []
        self._reported: dict[str, list[dict[str, object]]] = {}
        vars(config.option).update(_OPTIONS)
        self._take_over(config)

    def with_facts(self, keys: dict[str, str]) -> dict[str, str]:
        """Adds to the further keys of each test's record, which are JSON text."""
        return keys | {
            test: f'{keys.get(test, "")}, "facts": {dumps({"snapshots": facts})}'
            for test, facts in self._reported.items()
        }

    def _take_over(self, config: pytest.Config) -> None:
        compare: Compare = SnapshotAssertion.__eq__

        def equal(assertion: Any, data: object) -> bool:
            return self._assert(assertion, data, compare)

        # That a value differs from its snapshot is nothing that a behavior can say.
        def unequal(assertion: Any, data: object) -> bool:
            return not compare(assertion, data)

        patch = pytest.MonkeyPatch()
        config.add_cleanup(patch.undo)
        patch.setattr(SnapshotAssertion, "__eq__", equal)
        patch.setattr(SnapshotAssertion, "__ne__", unequal, raising=False)

    @pytest.hookimpl(tryfirst=True)
    def pytest_runtest_setup(self, item: pytest.Item) -> None:
        self._item, self._names, self._facts = item, set(), []

    @pytest.hookimpl(hookwrapper=True)
    def pytest_runtest_makereport(self, item: pytest.Item) -> Generator[None, Any, None]:
        report = (yield).get_result()
        if self._facts and report.when == "teardown":
            # The report carries this to xdist's controller.
            vars(report)[_REPORT_KEY] = (self._capturer.test_id(item), self._facts)

    def pytest_runtest_logreport(self, report: pytest.TestReport) -> None:
        if _REPORT_KEY in vars(report):
            test, facts = vars(report)[_REPORT_KEY]
            self._reported[test] = facts

    def _assert(self, assertion: Any, data: object, compare: Compare) -> bool:
        item = self._item
        # A test may run a pytest of its own in this process.
        if item is None or _context.current() is not self._context:
            return compare(assertion, data)
        assertion.update_snapshots = assertion.update_new_snapshots_only = False
        test = self._capturer.test_id(item)
        hint = assertion._custom_index
        try:
            taken = take(assertion, data, compare, partial(self._encode, item))
            if isinstance(taken, bool):
                return taken
            name = self._new_name(test, hint)
            value, scrub = taken.stored
            group = self._capturer.labels.file(item.path)
            site = _site(item)
            self._capturer.capture(item, _attempt(item), site, name, value, group, False, scrub)
        except Exception as error:
            self._capturer.refuse(test, error)
            raise
        if self._is_importing:
            file = self._capturer.labels.file(taken.file)
            fact = {"name": name, "file": file, "equal": taken.is_equal, "left_out": taken.left_out}
            self._facts.append(fact)
        return True

    def _encode(self, item: pytest.Item, value: object) -> str:
        # It raises for what the engine would refuse.
        self._capturer.normalize(value, item.path)
        return encode(value, Path(self._capturer.project.root))

    def _new_name(self, test: str, hint: object) -> str:
        for number in count(1):
            suffix = number if not hint else hint if number == 1 else f"{hint}#{number}"
            name = _shortened(valid_text(self._capturer.labels.name(f"{test}#{suffix}")))
            if name not in self._names:
                break
        self._names.add(name)
        return name


def _shortened(name: str) -> str:
    if len(name) <= _LONGEST_NAME:
        return name
    return f"{name[:_LONGEST_NAME]}~{sha256(name.encode()).hexdigest()[:16]}"


def _site(item: pytest.Item) -> tuple[str | Path, int]:
    """The line of the test's file that led to the assertion."""
    frame = sys._getframe().f_back
    while frame is not None:
        if frame.f_globals.get("__file__") == str(item.path):
            return item.path, frame.f_lineno
        frame = frame.f_back
    return item.path, (item.location[1] or 0) + 1
