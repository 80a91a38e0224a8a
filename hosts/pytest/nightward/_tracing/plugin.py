"""A pytest plugin that shares out what happens among tests, wider fixtures and the rest."""

from __future__ import annotations

import json
from collections.abc import Generator, Iterable
from functools import partial
from types import CodeType
from typing import TYPE_CHECKING, Any

import pytest

from .._compare.probes.reports import hits
from .probing import Probing
from .reach import Reach
from .request import Request
from .trace import Trace

if TYPE_CHECKING:
    from .._capturer import Capturer
    from .needs import Needs

_WORKER_KEY = "nightward_traces"


class Tracing:
    def __init__(self, config: pytest.Config, request: Request, root: str) -> None:
        self.request = request
        self._config = config
        self._outside = Trace()
        self._open = [self._outside]
        self._tests: list[tuple[pytest.Item, Trace]] = []
        self._fixtures: dict[pytest.FixtureDef[Any], Trace] = {}
        self._has_seen_teardown = False
        self._has_lost_tests = False
        self._of_workers: list[dict[str, Any]] = []
        probing = Probing(config)
        self._reach = Reach(request, root, probing)
        self._needs: Needs | None = None
        if request.needs:
            from . import needs

            self._needs = needs.Needs(config, root, probing, self._open, self._collect)

    @pytest.hookimpl(hookwrapper=True, tryfirst=True)
    def pytest_runtest_protocol(self, item: pytest.Item) -> Generator[None]:
        trace = Trace()
        self._has_seen_teardown = False
        self._collect()
        if self._needs:
            self._needs.begin_test(item)
        self._open.append(trace)
        yield
        self._collect()
        del self._open[1:]
        if self._needs:
            self._needs.end_test(item, trace)
        # pytest-forked and its like run the test in another process.
        if self._has_seen_teardown:
            self._tests.append((item, trace))
        else:
            self._has_lost_tests = True

    @pytest.hookimpl(tryfirst=True)
    def pytest_runtest_teardown(self, item: pytest.Item) -> None:
        self._has_seen_teardown = True
        if self._fixtures:
            self._open[-1].fixtures += self._wider_fixtures(getattr(item, "_request", None))

    @pytest.hookimpl(hookwrapper=True, tryfirst=True)
    def pytest_fixture_setup(
        self, fixturedef: pytest.FixtureDef[Any], request: pytest.FixtureRequest
    ) -> Generator[None]:
        # The request's scope, since `parametrize` can widen a fixture's own.
        if request.scope == "function":
            yield
            return
        trace = Trace(f"fixture:{fixturedef.baseid}:{fixturedef.argname}")
        teardown = Trace(trace.fixture)
        # Finalizers run last first, so this one and that below enclose the fixture's own.
        fixturedef.addfinalizer(partial(self._end_teardown, trace, teardown))
        self._enter(trace)
        yield
        self._leave(trace)
        fixturedef.addfinalizer(partial(self._begin_teardown, trace, teardown))
        self._fixtures.pop(fixturedef, None)
        # A later test is not told which fixtures this one got from `getfixturevalue`.
        trace.fixtures = self._wider_fixtures(request)
        trace.fixtures = tuple(trace.all_fixtures())
        self._fixtures[fixturedef] = trace
        if self._needs and fixturedef.cached_result:
            self._needs.hold_fixture(trace, fixturedef.cached_result[0])

    @pytest.hookimpl(hookwrapper=True, trylast=True)
    def pytest_runtestloop(self) -> Generator[None]:
        yield
        if self._needs:
            self._needs.end_tests(trace for _, trace in self._tests)

    @pytest.hookimpl(optionalhook=True)
    def pytest_testnodedown(self, node: Any) -> None:
        if report := getattr(node, "workeroutput", {}).get(_WORKER_KEY):
            self._of_workers.append(json.loads(report))
        else:
            self._has_lost_tests = True

    def consulted(self, functions: Iterable[CodeType]) -> None:
        """The test's values depend on these, though it may not have run them itself."""
        if self._needs:
            self._needs.consulted(functions)

    def finish(self, capturer: Capturer) -> tuple[dict[str, str], dict[str, object]]:
        """The added keys of each test's record, as JSON text, and those of the `end` record."""
        self._collect()
        end: dict[str, object] = {}
        if self._needs:
            end["needs"] = self._needs.finish()
        traced = [] if self._has_lost_tests else self._reach.traced()
        tests: dict[str, Trace] = {}
        for item, trace in self._tests:
            # Repeats of a test have one record.
            _merge(tests.setdefault(capturer.test_id(item), trace), trace)
        keys = {test: self._keys(trace) for test, trace in tests.items()}
        for worker in self._of_workers:
            traced = [file for file in traced if file in worker["traced"]]
            for test, text in worker["tests"].items():
                keys[test] = _union_of_keys(keys[test], text) if test in keys else text
        if hasattr(self._config, "workeroutput"):
            self._config.workeroutput[_WORKER_KEY] = json.dumps({"tests": keys, "traced": traced})
        end["traced"] = {file: [] for file in traced}
        if self._outside.hits:
            end["loaded"] = self._reach.positions(self._outside.hits)
        return keys, end

    def _keys(self, trace: Trace) -> str:
        ran = trace.hits.union(*(fixture.hits for fixture in trace.fixtures))
        text = f', "ran": {json.dumps(self._reach.positions(ran))}' if ran else ""
        return f'{text}, "needs": {self._needs.of_test(trace)}' if self._needs else text

    def _wider_fixtures(self, request: object) -> tuple[Trace, ...]:
        used = getattr(request, "_fixture_defs", {})
        # Of fixtures that override each other, only the nearest is among those used.
        named = getattr(request, "_arg2fixturedefs", {})
        found = {*used.values(), *(other for name in used for other in named.get(name, ()))}
        return tuple(self._fixtures[fixture] for fixture in found if fixture in self._fixtures)

    def _begin_teardown(self, fixture: Trace, teardown: Trace) -> None:
        if self._needs:
            self._needs.release_fixture(fixture)
        self._enter(teardown)

    def _end_teardown(self, fixture: Trace, teardown: Trace) -> None:
        self._leave(teardown)
        fixture.add(teardown)

    def _enter(self, trace: Trace) -> None:
        self._collect()
        self._open.append(trace)

    def _leave(self, trace: Trace) -> None:
        self._collect()
        if trace in self._open:
            self._open.remove(trace)
            self._open[-1].add(trace)

    def _collect(self) -> None:
        """Give what ran since the last time to the innermost trace."""
        if hits:
            found = hits.copy()
            hits.difference_update(found)
            self._open[-1].hits |= found
        if self._needs:
            self._needs.collect()


def _merge(into: Trace, trace: Trace) -> None:
    if into is not trace:
        into.add(trace)
        into.changes |= trace.changes
        into.fixtures += trace.fixtures


def _union_of_keys(one: str, other: str) -> str:
    """For a test that two xdist workers ran."""
    first, second = (json.loads(f"{{{text[1:]}}}") for text in (one, other))
    merged = _union(first, second)
    return f", {json.dumps(merged)[1:-1]}" if merged else ""


def _union(one: Any, other: Any) -> Any:
    if isinstance(one, dict):
        return other | {key: _union(one[key], other.get(key, one[key])) for key in one}
    if isinstance(one, list):
        return one + [item for item in other if item not in one]
    return one or other
