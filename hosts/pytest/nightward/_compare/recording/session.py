"""Follow one pytest session, and write its recording."""

from __future__ import annotations

import builtins
import os
import re
import sys
from collections.abc import Iterator
from typing import Any

import pytest

from .. import handover, sides
from ..job import Job
from . import alarm, ids
from .hits import Hits
from .loading import Loader
from .log import Lines
from .project import Project
from .recorder import Recorder
from .rewrite import RECORDER
from .signatures import Signatures
from .tracker import Tracker

# Names the job whose tests have started, so that the processes that they start do not record.
STARTED = "NIGHTWARD_COMPARE_STARTED"
_NOT_THE_TESTS_VARIABLES = ("PYTEST_", "COV_CORE_", "COVERAGE_", "NIGHTWARD_")
_LONGEST_MESSAGE = 200


class Session:
    def __init__(self, job: Job) -> None:
        self._job = job
        self._project = Project(job)
        stem = f"{os.getpid()}-{os.urandom(4).hex()}"
        self._lines = Lines(os.path.join(job.logs, stem + ".jsonl"))
        self._handover = handover.Writer(job, stem)
        self._hits = Hits()
        self._tracker = Tracker(self._project, self._lines, self._handover, self._hits)
        self._loader = Loader(self._project, self._tracker.sources, self._tracker.sites)
        self._first_variables = dict(os.environ)
        self._first_paths = list(sys.path)
        self._root_of_ids = self._project.root
        self._is_worker = self._is_controller = False
        self._tests = 0
        self._outcome, self._message = "passed", ""
        self._fixture_hits: dict[str, set[int]] = {}
        self._masked_ids: dict[str, str] = {}
        # A run that does not record finds none itself, and its failures may quote them.
        handover.recall(job)
        if job.record:
            signatures = Signatures(self._project, self._lines, self._tracker.values.express)
            setattr(builtins, RECORDER, Recorder(self._tracker, signatures))
            self._loader.install()
            if hasattr(os, "register_at_fork"):
                os.register_at_fork(after_in_child=self._tracker.stop)

    @pytest.hookimpl(tryfirst=True)
    def pytest_sessionstart(self, session: pytest.Session) -> None:
        config = session.config
        self._root_of_ids = os.path.realpath(config.rootpath)
        self._is_worker = hasattr(config, "workerinput")
        self._is_controller = config.pluginmanager.has_plugin("dsession")
        factory = getattr(config, "_tmp_path_factory", None)
        self._tracker.paths.base = lambda: getattr(factory, "_basetemp", None)
        if self._is_controller:
            # Its workers inherit what conftest.py has set here, and do not see that as a change.
            self._hand_over()
        else:
            os.environ[STARTED] = str(self._job.logs)

    def pytest_collectstart(self) -> None:
        self._tracker.renew()

    def pytest_collectreport(self, report: pytest.CollectReport) -> None:
        if report.failed and not self._is_worker:
            self._write_test(report.nodeid, 1, "failed", _describe(report), set())

    def pytest_collection_finish(self, session: pytest.Session) -> None:
        self._masked_ids = ids.masked_ids(session.items)
        self._hand_over()
        self._tracker.flush()
        self._write_loaded()

    def _hand_over(self) -> None:
        if not self._job.record:
            return
        top = self._project.top
        paths = [os.path.abspath(path) for path in sys.path]
        first = {os.path.abspath(path) for path in self._first_paths}
        self._handover.paths(
            [p for p in paths if p not in first or (p + os.sep).startswith(top + os.sep)]
        )
        changed = {
            name: self._tracker.paths.flattened(value)
            for name, value in os.environ.items()
            if self._first_variables.get(name) != value
            and not name.startswith(_NOT_THE_TESTS_VARIABLES)
        }
        self._handover.variables(changed)
        self._tracker.credentials.note_environment(dict(os.environ))

    @pytest.hookimpl(hookwrapper=True, tryfirst=True)
    def pytest_runtest_protocol(self, item: pytest.Item) -> Iterator[None]:
        self._write_loaded()
        self._tests += 1
        self._outcome, self._message = "passed", ""
        self._tracker.log.scope = self._tests
        self._tracker.credentials.start(item.nodeid)
        if self._job.record:
            self._loader.install_for_doctests()
        for name, value in ids.parameters(item).items():
            self._tracker.credentials.note(name, value)
        yield
        self._tracker.flush()
        self._tracker.log.scope = 0
        hits = self._hits.take()
        for name in getattr(item, "fixturenames", ()):
            hits |= self._fixture_hits.get(name, set())
        line = (item.location[1] or 0) + 1
        self._write_test(item.nodeid, line, self._outcome, self._message, hits, str(item.path))

    @pytest.hookimpl(hookwrapper=True, trylast=True)
    def pytest_runtest_setup(self) -> Iterator[None]:
        with alarm.limit(self._job.test_seconds):
            yield

    @pytest.hookimpl(hookwrapper=True, trylast=True)
    def pytest_runtest_call(self) -> Iterator[None]:
        with alarm.limit(self._job.test_seconds):
            yield
        self._tracker.settle()

    @pytest.hookimpl(hookwrapper=True, trylast=True)
    def pytest_runtest_teardown(self) -> Iterator[None]:
        with alarm.limit(self._job.test_seconds):
            yield

    @pytest.hookimpl(hookwrapper=True)
    def pytest_fixture_setup(self, fixturedef: Any) -> Iterator[None]:
        if fixturedef.scope == "function":
            yield
            return
        log = self._tracker.log
        self._tracker.settle()
        scope, log.scope = log.scope, 0
        earlier = self._hits.take()
        yield
        self._tracker.settle()
        log.scope = scope
        # Later tests use what it has computed.
        self._fixture_hits[fixturedef.argname] = set(self._hits.total)
        self._hits.total |= earlier

    def pytest_runtest_logreport(self, report: pytest.TestReport) -> None:
        if self._is_controller:
            # xdist makes up a report with no phase for the test in which a worker died.
            if report.when not in ("setup", "call", "teardown"):
                self._write_test(report.nodeid, 1, "failed", "the process crashed", set())
        elif self._outcome == "failed":
            return
        elif report.failed:
            self._outcome, self._message = "failed", _describe(report)
        elif (report.skipped or hasattr(report, "wasxfail")) and not hasattr(report, "context"):
            self._outcome = "skipped"

    @pytest.hookimpl(trylast=True)
    def pytest_sessionfinish(self) -> None:
        self._tracker.flush()
        self._tracker.stop()
        self._write_loaded()
        for module, file in sides.foreign(self._job):
            self._lines.add("foreign", {"module": module, "file": str(file)})
        self._lines.add("finished", {})
        self._lines.flush()

    def _write_loaded(self) -> None:
        hits = self._hits.take()
        if hits:
            self._lines.add("loaded", {"hits": sorted(hits)})
        self._lines.flush()

    def _write_test(
        self, name: str, line: int, outcome: str, message: str, hits: set[int], path: str = ""
    ) -> None:
        top = self._project.top
        path = path or os.path.join(self._root_of_ids, name.partition("::")[0])
        file = path.removeprefix(top + os.sep).replace(os.sep, "/")
        if message:
            message = handover.mask(message.replace(top + os.sep, "").replace(top, "."))
            message = message.partition("\n")[0][:_LONGEST_MESSAGE]
            message = message.encode(errors="replace").decode()
        name = self._masked_ids.get(name) or handover.mask_forms(name)
        test = {"id": name, "file": file, "line": line, "outcome": outcome, "message": message}
        self._lines.add("test", test | {"hits": sorted(hits)})
        self._lines.flush()


def _describe(report: pytest.TestReport | pytest.CollectReport) -> str:
    crash = getattr(report.longrepr, "reprcrash", None)
    if crash is not None:
        return str(crash.message)
    lines = re.sub(r"\x1b\[[\d;]*m", "", str(report.longrepr)).strip().splitlines() or ["failed"]
    errors = [line[1:].strip() for line in lines if line.startswith("E  ")]
    return (errors or lines)[-1]
