"""A pytest plugin that works out each test's outcome from its reports."""

from collections.abc import Callable, Iterable, Iterator, Sequence

import pytest

from ._context import REPEAT

# Of several reports on one test, the last in this order stands.
_PRECEDENCE = ("deselected", "unreached", "passed", "xfailed", "skipped", "error", "failed")
_RANK = {outcome: rank for rank, outcome in enumerate(_PRECEDENCE)}


class Outcomes:
    def __init__(self, *, is_worker: bool) -> None:
        """An xdist worker reports its collection. The controller, which outlives it, the rest."""
        self._is_worker = is_worker
        self._collected: list[pytest.Item] = []
        self._before_running: list[tuple[str, str]] = []
        # By xdist worker too, so that one's retry cannot erase another's failure.
        self._of_last_attempt: dict[tuple[str, object], str] = {}
        self._last_attempts: dict[str, int] = {}
        # Of each repeat that ran: its test's usual id, its attempt, and the names that it captured.
        self._repeats: dict[str, tuple[str, int, Sequence[str]]] = {}
        self.has_left_out = False
        """Whether a collected test was dropped."""

    def add(self, node_id: str, outcome: str) -> None:
        self._before_running.append((node_id, outcome))

    def forget(self, items: Iterable[pytest.Item]) -> None:
        """Give these no outcome at all."""
        forgotten = set(map(id, items))
        self._collected = [item for item in self._collected if id(item) not in forgotten]

    def by_test(self, label: Callable[[str], str]) -> Iterable[tuple[str, str, int]]:
        """Each test with its outcome and the number of its last attempt."""
        ran = [(node_id, outcome) for (node_id, _), outcome in self._of_last_attempt.items()]
        usual_ids = {node_id: repeat[0] for node_id, repeat in self._repeats.items()}
        outcomes: dict[str, str] = {}
        for node_id, outcome in self._before_running + ran:
            test = label(usual_ids.get(node_id, node_id))
            outcomes[test] = _graver(outcomes.get(test), outcome)
        attempts = {label(node_id): last for node_id, last in self._last_attempts.items()}
        for usual_id, attempt, _ in self._passed_repeats():
            attempts[label(usual_id)] = max(attempt, attempts.get(label(usual_id), 0))
        return [(test, outcome, attempts.get(test, 0)) for test, outcome in outcomes.items()]

    def uneven_repeats(self) -> Iterator[tuple[str, str]]:
        """Each test with a name that some of its repeats captured, and others did not."""
        captured: dict[str, list[set[str]]] = {}
        for usual_id, _, names in self._passed_repeats():
            captured.setdefault(usual_id, []).append(set(names))
        for usual_id, repeats in captured.items():
            if uneven := set.union(*repeats) - set.intersection(*repeats):
                yield usual_id, min(uneven)

    def _passed_repeats(self) -> Iterator[tuple[str, int, Sequence[str]]]:
        for (node_id, _), outcome in self._of_last_attempt.items():
            if outcome == "passed" and node_id in self._repeats:
                yield self._repeats[node_id]

    def pytest_itemcollected(self, item: pytest.Item) -> None:
        self._collected.append(item)

    def pytest_collectreport(self, report: pytest.CollectReport) -> None:
        if not report.passed:
            self.add(report.nodeid or ".", "error" if report.failed else "skipped")

    @pytest.hookimpl(trylast=True)
    def pytest_collection_finish(self, session: pytest.Session) -> None:
        # Not from `pytest_deselected`, which a hook that drops items need not call.
        selected = set(map(id, session.items))
        for item in self._collected:
            if id(item) not in selected:
                repeat = item.stash.get(REPEAT, None)
                self.add(item.nodeid if repeat is None else repeat.usual_id, "deselected")
                self.has_left_out = True
        if not self._is_worker:
            for item in session.items:
                self.add(item.nodeid, "unreached")

    @pytest.hookimpl(optionalhook=True)
    def pytest_xdist_node_collection_finished(self, ids: Sequence[str]) -> None:
        for node_id in ids:
            self.add(node_id, "unreached")

    def pytest_runtest_logreport(self, report: pytest.TestReport) -> None:
        if self._is_worker:
            return
        if repeat := getattr(report, "nightward_repeat", None):
            self._repeats[report.nodeid] = repeat
        # Set by pytest-rerunfailures, and carried from an xdist worker with the report.
        if attempt := getattr(report, "rerun", 0):
            self._last_attempts[report.nodeid] = attempt
        key = (report.nodeid, getattr(report, "node", None))
        outcome: str = report.outcome
        if outcome == "passed":
            # A set-up or a subtest that passed does not show that the test ran to its end.
            if report.when != "call" or hasattr(report, "context"):
                return
        elif outcome == "failed":
            outcome = "error" if report.when in ("setup", "teardown") else "failed"
        elif outcome == "skipped":
            outcome = "xfailed" if hasattr(report, "wasxfail") else "skipped"
        else:
            # "rerun" and the like: this attempt, with its subtests, gives way to the next.
            self._of_last_attempt.pop(key, None)
            return
        self._of_last_attempt[key] = _graver(self._of_last_attempt.get(key), outcome)


def _graver(known: str | None, outcome: str) -> str:
    return outcome if known is None or _RANK[outcome] > _RANK[known] else known
