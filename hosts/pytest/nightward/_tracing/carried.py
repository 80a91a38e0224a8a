"""A pytest plugin that leaves out the tests whose results are carried over from an earlier run."""

from __future__ import annotations

from collections.abc import Callable, Generator

import pytest

from .._capturer import Capturer
from .request import Request


class Carried:
    def __init__(
        self, request: Request, capturer: Capturer, forget: Callable[[list[pytest.Item]], None]
    ) -> None:
        self._files, self._tests = request.carried_files, request.carried_tests
        self._capturer = capturer
        self._forget = forget
        self._emptied: set[str] = set()

    def covers(self, node_id: str) -> bool:
        """Whether this lies in a file for which no items were made."""
        return node_id.partition("::")[0] in self._emptied

    @pytest.hookimpl(tryfirst=True)
    def pytest_pycollect_makeitem(self, collector: pytest.Collector) -> list[pytest.Item] | None:
        # By now the module is imported, as in a full run.
        if collector.nodeid in self._emptied or self._is_in_carried_file(collector):
            self._emptied.add(collector.nodeid)
            return []
        return None

    @pytest.hookimpl(hookwrapper=True, tryfirst=True)
    def pytest_collection_modifyitems(self, items: list[pytest.Item]) -> Generator[None]:
        # Last, so that the others keep the order which they have in a full run.
        yield
        kept: list[pytest.Item] = []
        dropped: list[pytest.Item] = []
        for item in items:
            is_carried = self._capturer.test_id(item) in self._tests
            (dropped if is_carried or self._is_in_carried_file(item) else kept).append(item)
        items[:] = kept
        self._forget(dropped)

    @pytest.hookimpl(tryfirst=True)
    def pytest_sessionfinish(self, session: pytest.Session) -> None:
        if session.exitstatus == pytest.ExitCode.NO_TESTS_COLLECTED:
            session.exitstatus = pytest.ExitCode.OK

    def _is_in_carried_file(self, node: pytest.Item | pytest.Collector) -> bool:
        return self._capturer.labels.file(node.path) in self._files
