"""The pytest entry point. It is loaded in every run, so it imports the rest only on demand."""

from __future__ import annotations

import os
import sys
from collections.abc import Sequence
from contextlib import suppress
from contextvars import ContextVar
from functools import partial
from importlib.machinery import ModuleSpec, PathFinder
from types import ModuleType
from typing import TYPE_CHECKING, Any

import pytest

from . import Behavior, _context
from .errors import NightwardError

if TYPE_CHECKING:
    from ._capturer import Capturer

_CONTEXT = pytest.StashKey[_context.Context]()
_ATTEMPTS = pytest.StashKey[dict[str, int]]()
_REQUEST = ContextVar[pytest.FixtureRequest]("nightward_request")
_MISSING: Any = object()


class _OwnModules:
    """Imports this package from its bytecode. pytest would compile it anew, to rewrite asserts."""

    @staticmethod
    def find_spec(
        name: str, path: Sequence[str] | None, target: ModuleType | None = None
    ) -> ModuleSpec | None:
        return PathFinder.find_spec(name, path, target) if name.startswith("nightward.") else None

    @classmethod
    def remove(cls) -> None:
        with suppress(ValueError):
            sys.meta_path.remove(cls)


def pytest_addoption(parser: pytest.Parser) -> None:
    group = parser.getgroup("nightward")
    group.addoption(
        "--nightward-record", action="store_true", help="record the captured behaviors as a run"
    )
    group.addoption("--nightward-dir", metavar="DIR", help="the store (default: .nightward)")
    group.addoption("--nightward-run-id", metavar="ID", help="accepted, and has no effect")


@pytest.hookimpl(tryfirst=True)
def pytest_load_initial_conftests(early_config: pytest.Config, args: list[str]) -> None:
    sys.meta_path.insert(0, _OwnModules)
    early_config.add_cleanup(_OwnModules.remove)
    # Before any of the project's code is imported, so that an edit from here on is noticed.
    options = early_config.known_args_namespace
    # A suite's command is the user's own, so `nightward run` asks through the environment.
    if "NIGHTWARD_SUITE" in os.environ and "NIGHTWARD_SHARD_DIR" in os.environ:
        options.nightward_record, options.nightward_dir = True, os.environ["NIGHTWARD_STORE"]
        args += ["--nightward-record", f"--nightward-dir={options.nightward_dir}"]
    context = _context_of(early_config, options.nightward_dir)
    # A pytest that a test starts in this process has the shifted clock already.
    if (seconds := os.environ.get("NIGHTWARD_CLOCK_SHIFT")) and not _context.is_nested():
        from ._clock import shift

        shift(early_config, float(seconds))
    if options.nightward_record or "PYTEST_XDIST_WORKER" in os.environ:
        from ._recording import start_early

        start_early(early_config, context)
    if (proposal := os.environ.get("NIGHTWARD_PROPOSE")) and not _context.is_nested():
        from ._record.proposing import Proposing

        root = os.environ.get("NIGHTWARD_ROOT") or context.capturer().project.root
        early_config.pluginmanager.register(Proposing(early_config, root, proposal))


def pytest_configure(config: pytest.Config) -> None:
    config.addinivalue_line(
        "markers",
        "nightward_capture(name, group, semantic, scrub): capture what the test returns",
    )
    config.stash[_ATTEMPTS] = {}
    if hasattr(config.option, "repeat_scope") or config.getoption("flake_finder_enable", False):
        from ._repeats import Repeats

        config.pluginmanager.register(Repeats())
    context = _context_of(config, config.option.nightward_dir)
    # The workers of a suite get neither the option nor the shard folder, but orders from xdist.
    if config.option.nightward_record or "nightward" in getattr(config, "workerinput", ()):
        from ._recording import start

        start(config, context)


@pytest.hookimpl(trylast=True)
def pytest_collection_modifyitems(config: pytest.Config, items: list[pytest.Item]) -> None:
    files = set()
    for item in items:
        if item.get_closest_marker("nightward_capture"):
            from ._returns import check_capturable

            check_capturable(item)
            files.add(item.path)
        elif "behavior" in getattr(item, "fixturenames", ()):
            files.add(item.path)
    # Now, before a test can fake the file system or `sys.modules`. An error comes again later.
    with suppress(NightwardError):
        for file in files:
            config.stash[_CONTEXT].capturer().labels.file(file)


@pytest.hookimpl(tryfirst=True)
def pytest_runtest_setup(item: pytest.Item) -> None:
    attempts = item.config.stash[_ATTEMPTS]
    attempts[item.nodeid] = attempts.get(item.nodeid, -1) + 1
    if _context.REPEAT in item.stash:
        item.stash[_context.REPEAT].begin(_retries(item))
    if mark := item.get_closest_marker("nightward_capture"):
        from ._returns import capture_return_value

        capture_return_value(item, mark, partial(_attempt, item), partial(_capturer, item))


def pytest_sessionfinish(session: pytest.Session) -> None:
    # nightshift asks, because an editable install can make a worktree test the original checkout.
    if report := os.environ.get("NIGHTWARD_STRAYS"):
        from ._strays import report_strays

        root = session.config.stash[_CONTEXT].capturer().project.root
        report_strays(report, root, os.environ.get("NIGHTWARD_CHECKOUT") or root)


@pytest.hookimpl(tryfirst=True)
def pytest_fixture_setup(request: pytest.FixtureRequest) -> None:
    # As an argument of `behavior`, `request` would cost each test more than the engine does.
    _REQUEST.set(request)


@pytest.fixture
def behavior() -> Behavior:
    """Capture a named value: `behavior(name, value, *, group=None, semantic=False, scrub=True)`."""
    item = _REQUEST.get().node
    attempt = _attempt(item)

    def capture(
        name: str = _MISSING,
        value: object = _MISSING,
        *extra: object,
        group: str | None = None,
        semantic: bool = False,
        scrub: bool = True,
        **unknown: object,
    ) -> None:
        __tracebackhide__ = True
        # `atexit` and a bare thread call with no frame of their own.
        if caller := sys._getframe().f_back:
            # Cached bytecode keeps the old `co_filename` after a project is moved.
            site = (caller.f_globals.get("__file__") or caller.f_code.co_filename, caller.f_lineno)
        else:
            site = (item.path, (item.location[1] or 0) + 1)
        capturer = _capturer(item)
        try:
            # Python's own check of the arguments would leave no trace of the lost capture.
            if extra or unknown or name is _MISSING or value is _MISSING:
                raise TypeError(
                    "`behavior` takes a name, a value, and the keywords group, semantic and scrub"
                )
            capturer.capture(item, attempt, site, name, value, group, semantic, scrub)
        except BaseException as error:
            capturer.refuse(capturer.test_id(item), error)
            raise

    return capture


def _capturer(item: pytest.Item) -> Capturer:
    __tracebackhide__ = True
    return item.config.stash[_CONTEXT].capturer()


def _attempt(item: pytest.Item) -> int:
    return item.stash[_context.REPEAT].attempt if _context.REPEAT in item.stash else _retries(item)


def _retries(item: pytest.Item) -> int:
    # pytest-rerunfailures also counts the attempts that crashed another xdist worker.
    executions: int = getattr(item, "execution_count", 0)
    return max(item.config.stash[_ATTEMPTS].get(item.nodeid, 0), executions - 1)


def _context_of(config: pytest.Config, store: str | None) -> _context.Context:
    if _CONTEXT not in config.stash:
        test_files = config.getini("python_files")
        # A suite may change its folder before it starts pytest.
        cwd = (store and os.environ.get("NIGHTWARD_ROOT")) or str(config.invocation_params.dir)
        config.stash[_CONTEXT] = _context.enter(cwd, store, test_files)
        config.add_cleanup(_context.leave)
    return config.stash[_CONTEXT]
