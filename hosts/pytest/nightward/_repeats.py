"""A pytest plugin that counts the repeats of pytest-repeat and pytest-flakefinder as one test.

Both repeat a test by giving it one more parameter, which shows in its id.
"""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Iterator

import pytest

from ._context import REPEAT


class Repeat:
    """One of several items that are the same test."""

    def __init__(self, item: pytest.Item, usual_name: str, siblings: list[Repeat]) -> None:
        self.usual_name = usual_name
        self.usual_id = item.nodeid.removesuffix(item.name) + usual_name
        self.attempt = 0
        self.captured: list[str] = []
        """The names that the latest attempt captured."""
        self._number = len(siblings)
        self._siblings = siblings
        siblings.append(self)

    def begin(self, retry: int) -> None:
        # Every xdist worker collects the same items, so no two of them arrive at one number.
        self.attempt = retry * len(self._siblings) + self._number
        self.captured = []


class Repeats:
    def __init__(self) -> None:
        self._by_test: dict[tuple[object, str], list[Repeat]] = defaultdict(list)
        self._by_node_id: dict[str, Repeat] = {}

    def pytest_itemcollected(self, item: pytest.Item) -> None:
        if name := _usual_name(item):
            item.stash[REPEAT] = Repeat(item, name, self._by_test[item.parent, name])

    def pytest_collection_finish(self, session: pytest.Session) -> None:
        if self._by_test:
            repeated = (item for item in session.items if REPEAT in item.stash)
            self._by_node_id = {item.nodeid: item.stash[REPEAT] for item in repeated}

    @pytest.hookimpl(tryfirst=True)
    def pytest_runtest_logreport(self, report: pytest.TestReport) -> None:
        # The report carries this to xdist's controller, which has no items.
        if repeat := self._by_node_id.get(report.nodeid):
            vars(report)["nightward_repeat"] = (repeat.usual_id, repeat.attempt, repeat.captured[:])


def _usual_name(item: pytest.Item) -> str | None:
    if not isinstance(item, pytest.Function) or not hasattr(item, "callspec"):
        return None
    # `callspec.id` joins these with a dash, which each of them may hold too.
    ids = list(item.callspec._idlist)
    positions = set(_positions_of_counters(item.callspec.params, ids))
    if not positions:
        return None
    kept = [id_ for position, id_ in enumerate(ids) if position not in positions]
    return f"{item.originalname}[{'-'.join(kept)}]" if kept else item.originalname


def _positions_of_counters(parameters: dict[str, object], ids: list[str]) -> Iterator[int]:
    """pytest-flakefinder adds its parameter before the test's own, and pytest-repeat after."""
    for name, step in parameters.items():
        if name.startswith("__flakefinder_") and str(step) in ids:
            yield ids.index(str(step))
        elif name == "__pytest_repeat_step_number" and isinstance(step, int):
            matches = [n for n, id_ in enumerate(ids) if re.fullmatch(rf"{step + 1}-\d+", id_)]
            yield from matches[-1:]
