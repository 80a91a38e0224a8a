"""A pytest plugin that records a run: it opens the shard, fills it and closes it.

Under `nightward run` the program owns the run and names the shard folder. Under a plain
`pytest --nightward-record` this process begins and finishes the run. An xdist worker is told by its
controller which shard to write.
"""

from __future__ import annotations

import atexit
import gc
import os
import sys
import traceback
from os import getpid
from typing import TYPE_CHECKING, Any

import pytest

from . import _context, _installation, _shard, _snapshots
from ._copies import CopyWatch
from ._extent import Extent
from ._outcomes import Outcomes
from ._running import fixtures
from ._uncollected import Uncollected
from ._values import registered_encoders
from .errors import NightwardError

if TYPE_CHECKING:
    from ._engine import Run
    from ._record.plugin import Calls
    from ._snapshots.plugin import Snapshots
    from ._tracing.carried import Carried
    from ._tracing.plugin import Tracing

_PLUGIN_NAME = "nightward-recording"
_TRACING_NAME = "nightward-tracing"
_CALLS_NAME = "nightward-calls"
_WORKER_KEY = "nightward"


def start_early(config: pytest.Config, context: _context.Context) -> None:
    worker = _starting_worker()
    if worker is None:
        if config.known_args_namespace.nightward_record:
            start(config, context)
    elif orders := worker.get("workerinput", {}).get(_WORKER_KEY):
        # The rest can wait, but a conftest is about to import the project.
        _start_tracing(config, os.path.dirname(orders["shard"]), orders["root"])
        _start_calls(config, orders["record"], orders["root"])


def start(config: pytest.Config, context: _context.Context) -> None:
    options = config.known_args_namespace
    if options.help or options.version or config.pluginmanager.has_plugin(_PLUGIN_NAME):
        return
    try:
        config.pluginmanager.register(Recording(config, context), _PLUGIN_NAME)
    except (NightwardError, OSError) as error:
        raise pytest.UsageError(f"nightward: {error}") from None
    # The verdict waits for this process, and Python would spend a sixth of a large run freeing
    # pytest's objects on its way out.
    atexit.register(gc.freeze)


def _starting_worker() -> dict[str, Any] | None:
    """The globals of xdist's script, if that is starting this pytest. It has no `workerinput` yet.

    Its environment variables cannot tell, because a pytest that a test starts inherits them.
    """
    if not _context.is_nested():
        for frame, _ in traceback.walk_stack(sys._getframe()):
            if frame.f_globals.get("__name__") == "__channelexec__":
                return frame.f_globals
    return None


def _start_tracing(config: pytest.Config, folder: str, root: str) -> Tracing | None:
    """Follow the run's request, if it made one."""
    tracing: Tracing | None = config.pluginmanager.get_plugin(_TRACING_NAME)
    path = os.path.join(folder, "request.json")
    if tracing is None and os.path.exists(path):
        from ._tracing import plugin, request

        tracing = plugin.Tracing(config, request.load(path), root)
        config.pluginmanager.register(tracing, _TRACING_NAME)
    return tracing


def _start_calls(config: pytest.Config, entries: list[str], root: str) -> Calls | None:
    """Record the calls of the functions that the configuration lists, if it lists any."""
    calls: Calls | None = config.pluginmanager.get_plugin(_CALLS_NAME)
    if calls is None and entries:
        from ._record import plugin

        calls = plugin.Calls(config, entries, root)
        config.pluginmanager.register(calls, _CALLS_NAME)
    return calls


class Recording:
    def __init__(self, config: pytest.Config, context: _context.Context) -> None:
        self._session: pytest.Session | None = None
        self._run: Run | None = None
        self._pid = getpid()
        self._crashed_shards: list[str] = []
        self._is_closed = False
        self._snapshots: Snapshots | None = None

        orders = getattr(config, "workerinput", {}).get(_WORKER_KEY)
        self._is_worker = orders is not None
        if orders is not None:
            context.cwd, context.store = orders["cwd"], orders["store"]
        self._context = context
        self._capturer = context.capturer()
        if orders is not None:
            path, self._capturer.probe = orders["shard"], orders["probe"]
        else:
            # Removed, so that a pytest started by a test does not write into this run.
            folder = os.environ.pop("NIGHTWARD_SHARD_DIR", "")
            self._capturer.probe = os.environ.pop("NIGHTWARD_PROBE", "") == "1"
            if not folder:
                self._run = self._capturer.project.begin("pytest --nightward-record")
                config.add_cleanup(self._end_run)
                folder = self._run.shard_folder
            path = _shard.new_path(os.path.abspath(folder))
        self._folder = os.path.dirname(path)

        # The controller reports a test as passed, so its captures must survive a worker's crash.
        self._shard = self._capturer.shard = _shard.Shard(path, buffered=not self._is_worker)
        self._outcomes = Outcomes(is_worker=self._is_worker)
        self._extent = Extent(config, self._capturer.project.test_path)
        self._uncollected = Uncollected(config)
        for plugin in (self._outcomes, self._extent, self._uncollected):
            config.pluginmanager.register(plugin)
        config.pluginmanager.register(fixtures.Fixtures(self._capturer), fixtures.PLUGIN_NAME)
        self._copies = CopyWatch(self._capturer.project.root)
        config.add_cleanup(self._copies.stop)
        self._tracing = _start_tracing(config, self._folder, self._capturer.project.root)
        self._record = orders["record"] if orders else self._capturer.recorded_functions()
        self._calls = _start_calls(config, self._record, self._capturer.project.root)
        if self._calls:
            self._calls.capturer = self._capturer
            self._calls.consulted = self._tracing.consulted if self._tracing else None
        self._carried: Carried | None = None
        request = self._tracing.request if self._tracing else None
        if request and (request.carried_files or request.carried_tests):
            from ._tracing import carried

            self._carried = carried.Carried(request, self._capturer, self._outcomes.forget)
            config.pluginmanager.register(self._carried)

    def pytest_sessionstart(self, session: pytest.Session) -> None:
        self._session = session
        self._snapshots = _snapshots.start(session.config, self._context)
        option = session.config.getoption
        self._capturer.labels.has_group_suffixes = bool(
            option("loadgroup", False) or option("dist", None) == "loadgroup"
        )
        if not self._is_worker and (warning := _installation.conflict_warning()):
            print(warning, file=sys.stderr)

    @pytest.hookimpl(optionalhook=True)
    def pytest_configure_node(self, node: Any) -> None:
        # The workers answer for their own imports.
        self._copies.ignore_processes()
        node.workerinput[_WORKER_KEY] = {
            "cwd": self._context.cwd,
            "store": self._context.store,
            "root": self._capturer.project.root,
            "shard": _shard.new_path(self._folder),
            "probe": self._capturer.probe,
            "record": self._record,
        }

    @pytest.hookimpl(optionalhook=True)
    def pytest_testnodedown(self, node: Any, error: object) -> None:
        if error is not None:
            self._crashed_shards.append(node.workerinput[_WORKER_KEY]["shard"])

    @pytest.hookimpl(trylast=True)
    def pytest_sessionfinish(self) -> None:
        if self._shard.is_inherited:
            return
        label = self._capturer.labels.test
        traces, traced = self._tracing.finish(self._capturer) if self._tracing else ({}, {})
        if self._snapshots:
            traces = self._snapshots.with_facts(traces)
        try:
            self._capturer.declare_rules()
            # This process has the outcome of all their tests, the one that crashed included.
            for path in self._crashed_shards:
                _shard.close_for_dead_writer(path)
            for test, name in self._outcomes.uneven_repeats():
                reason = f"behavior `{name}` is captured by only some repeats of its test"
                self._shard.refuse(label(test), reason)
            uncollected = sorted(set(map(label, self._uncollected.ids)))
            if self._carried:
                uncollected = [test for test in uncollected if not self._carried.covers(test)]
            has_left_out = bool(uncollected) or self._outcomes.has_left_out
            end = {
                "whole": list(map(label, self._extent.whole())),
                "narrowed": self._extent.narrowed(has_left_out=has_left_out),
                "copies": self._copies.copies(),
                "encoders": registered_encoders(self._capturer.labels.file),
            }
            end |= self._calls.finish() if self._calls else {}
            self._shard.close(self._outcomes.by_test(label), uncollected, end | traced, traces)
        except (NightwardError, OSError) as error:
            self._fail(error)
        else:
            self._is_closed = True

    def _end_run(self) -> None:
        """Called last of all, when no plugin can change the exit status any more."""
        if self._run is None or getpid() != self._pid:
            return
        try:
            if self._session is None or not self._is_closed:
                self._run.abandon("pytest stopped before it had recorded a run")
            else:
                self._run.finish(int(self._session.exitstatus))
                print("nightward: recorded; run `nightward report` to see what moved")
        except NightwardError as error:
            self._fail(error)

    def _fail(self, error: Exception) -> None:
        print(f"\nerror: nightward could not record this run: {error}", file=sys.stderr)
        if self._session is not None and self._session.exitstatus in (0, 1):
            self._session.exitstatus = pytest.ExitCode.INTERNAL_ERROR
