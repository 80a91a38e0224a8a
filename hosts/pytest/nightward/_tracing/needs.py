"""Gathers what each test depends on, for `run --changed`."""

from __future__ import annotations

import gc
import json
import os
import sys
from collections.abc import Callable, Iterable, Set
from contextlib import AbstractContextManager
from functools import cache
from os import fsdecode
from types import CodeType, FrameType
from typing import Any

import pytest

from . import entries
from .actors import Actors
from .code import Code
from .files import FileLog, files_in
from .listening import Listening
from .places import Places
from .probing import Probing, loaded_modules
from .state.process import PROCESS
from .state.tracker import Tracker
from .state.views import View
from .trace import Function, Trace

# With one of these a value can show a line number, which a comment above it moves.
_READS_LINES = {"f_lineno", "tb_lineno", "co_firstlineno", "co_lines", "co_positions"}
_MAY_READ_LINES = {"lineno", "warns", "catch_warnings"}
_FIXTURES_WITH_LINES = {"caplog", "recwarn"}
_READS_STATUS = {"st_size", "st_mtime", "st_mtime_ns"}
_LOGS = {"debug", "info", "warning", "error", "exception", "critical", "log"}
# These reach servers and databases from C, where Python raises no event.
_NATIVE_CLIENTS = {
    *("psycopg", "psycopg2", "MySQLdb", "mariadb", "pyodbc", "pymssql", "oracledb", "cx_Oracle"),
    *("duckdb", "apsw", "lmdb", "grpc", "pycurl", "zmq", "confluent_kafka", "uvloop"),
}
_SETTINGS = (
    *("pytest.toml", ".pytest.toml", "pytest.ini", ".pytest.ini"),
    *("pyproject.toml", "tox.ini", "setup.cfg"),
)


class _OrUntraced(AbstractContextManager[None]):
    """A thread may alter what is being looked at. That must fail no test, and carry none over."""

    def __init__(self, outside: Trace) -> None:
        self._outside = outside

    def __exit__(self, kind: type[BaseException] | None, *_: object) -> bool:
        has_failed = kind is not None and issubclass(kind, Exception)
        self._outside.is_untraced |= has_failed
        return has_failed


class Needs:
    def __init__(
        self,
        config: pytest.Config,
        root: str,
        probing: Probing,
        traces: list[Trace],
        collect: Callable[[], None],
    ) -> None:
        """`traces` are the open ones, outermost first. `collect` brings them up to date."""
        self._config, self._traces, self._collect = config, traces, collect
        self._outside = traces[0]
        self._or_untraced = _OrUntraced(self._outside)
        self._places = Places(root)
        self._label = cache(self._places.label)
        self._actors = Actors(self._places)
        self._files = FileLog(config, self._places, self._actors, traces)
        self._code = Code()
        self._compiled: set[str] = set()
        self._importing: list[str] = []
        self._unscanned: list[tuple[str, dict[str, Any]]] = []
        self._module_count = 0
        self._state: Tracker | None = None
        self._texts: dict[object, str] = {}
        self._entries = entries.start(self._places, probing, self._has_loaded)
        self._listening = Listening(self)
        config.add_cleanup(self._listening.stop)
        # Collecting pytest's own objects again and again would be a tenth of a short run.
        gc.freeze()

    def collect(self) -> None:
        if entered := self._entries.take():
            if self._importing:
                self._outside.functions |= entered
                self._traces[-1].on_import |= entered
            else:
                self._traces[-1].functions |= entered

    def consulted(self, functions: Iterable[CodeType]) -> None:
        own = [code for code in functions if code.co_filename in self._code.files]
        self._traces[-1].functions |= {(code.co_filename, code.co_firstlineno) for code in own}

    def begin_test(self, item: pytest.Item) -> None:
        # An import that raised never reports its end.
        self._importing.clear()
        with self._or_untraced:
            self._state = self._state or Tracker(self._code)
            self._scan_modules()
            if self._module_count != len(sys.modules):
                self._module_count = len(sys.modules)
                self._state.add_modules(self._untraced_modules(), is_traced=False)
            self._state.begin(item)

    def end_test(self, item: pytest.Item, trace: Trace) -> None:
        with self._or_untraced:
            if self._state:
                # After an import that raised, nobody saw the first state of later modules.
                if self._unscanned:
                    trace.changes |= {PROCESS}
                self._scan_modules()
                view = self._state.end(item, trace)
                if self._shows_lines(item, view):
                    trace.files |= {space.file for space in view.spaces}
                if not view.names.isdisjoint(_READS_STATUS):
                    for reader in (trace, *trace.all_fixtures()):
                        trace.files |= files_in(reader.files)

    def end_tests(self, tests: Iterable[Trace]) -> None:
        with self._or_untraced:
            if self._state and (unexplained := self._state.unexplained_changes()):
                for trace in tests:
                    trace.changes |= {PROCESS, *unexplained}

    def hold_fixture(self, trace: Trace, value: object) -> None:
        if self._state:
            self._state.hold_fixture(trace, value)

    def release_fixture(self, trace: Trace) -> None:
        if self._state:
            self._state.release_fixture(trace, self._traces[-1])

    def finish(self) -> dict[str, object]:
        """What was needed outside tests."""
        self._listening.stop()
        outside = self._outside
        outside.files |= {file for file, _ in self._untraced_modules()}
        outside.files |= {file for file, _ in loaded_modules() if self._is_elsewhere(file)}
        outside.files |= {str(self._config.rootpath / name) for name in _SETTINGS}
        if self._config.inipath:
            outside.files |= {str(self._config.inipath)}
        top_level = [(file, 0) for file in self._code.files]
        names = {name for it in (*outside.functions, *top_level) for name in self._code.names(it)}
        if not names.isdisjoint(_READS_STATUS):
            outside.files |= files_in(outside.files)
        if not names.isdisjoint(_READS_LINES):
            outside.files |= self._code.files
        # A module with a syntax error never runs, and whoever imports it may go on without it.
        outside.files |= self._compiled - self._code.files
        outside.is_untraced |= not _NATIVE_CLIENTS.isdisjoint(sys.modules)
        outside.is_untraced |= self._files.has_lost_a_file()
        return self._described(outside) | {"modules": self._labels(self._code.files)}

    def of_test(self, test: Trace) -> str:
        """Its `needs`, as JSON."""
        trace = test
        if test.fixtures:
            trace = Trace()
            for other in (test, *test.all_fixtures()):
                trace.add(other)
        touched = (trace.functions, trace.files, trace.written, trace.variables, trace.uses)
        key = (touched, trace.is_untraced, test.changes, test.written)
        if key not in self._texts:
            uses = trace.uses.union(
                self._file_ids(trace.files | trace.written),
                (f"env:{name}" for name in trace.variables),
            )
            folders = map(os.path.dirname, test.written)
            changes = test.changes.union(self._file_ids({*test.written, *folders}))
            state = {"uses": sorted(uses), "changes": sorted(changes)}
            needs = self._described(trace) | {name: ids for name, ids in state.items() if ids}
            self._texts[key] = json.dumps(needs)
        return self._texts[key]

    def executes(self, code: CodeType) -> None:
        file = code.co_filename
        if code.co_name != "<module>" or not self._places.is_source(file):
            return
        self._collect()
        if self._entries.watch(code, self._code.add(code)):
            self._importing.append(file)
            self._traces[-1].on_import |= {(file, 0)}
        else:
            self._code.files.discard(file)
            self._outside.files |= {file}

    def compiles(self, file: str) -> None:
        if self._places.is_source(file):
            self._compiled.add(file)

    def copies_code(self, file: str) -> None:
        # As `types.coroutine` does. Unless it has probes, the copy does not report its entry.
        if file in self._code.files and isinstance(self._entries, entries.Monitored):
            self._outside.files |= {file}

    def reads(self, frame: FrameType, path: Any, *, only_looks: bool = False) -> None:
        self._files.read(frame, path, only_looks=only_looks)

    def writes(self, frame: FrameType, path: Any, *, is_new: bool = False) -> None:
        self._files.write(frame, path, is_new=is_new)

    def makes_temporary(self, path: Any) -> None:
        self._files.make_temporary(path)

    def reads_variable(self, frame: FrameType, name: Any) -> None:
        if actor := self._actors.of(frame):
            names = {fsdecode(name)}
            self._traces[-1].variables |= names
            if actor.on_import or (actor.is_library and name != "*"):
                self._outside.variables |= names

    def escapes(self, frame: FrameType) -> None:
        actor = self._actors.of(frame)
        # Many packages look at the machine while they are imported.
        if actor and not actor.on_library_import:
            self._traces[-1].is_untraced = True
            self._outside.is_untraced |= actor.on_import

    def _has_loaded(self, file: str, names: dict[str, Any]) -> None:
        self._collect()
        if file in self._importing:
            del self._importing[self._importing.index(file) :]
        self._unscanned.append((file, names))
        # At once, or what the rest of the test does to the module would pass for its first state.
        if not self._importing:
            with self._or_untraced:
                self._scan_modules()

    def _scan_modules(self) -> None:
        if self._state and self._unscanned:
            modules, self._unscanned = self._unscanned, []
            self._state.add_modules(modules)

    def _untraced_modules(self) -> list[tuple[str, dict[str, Any]]]:
        return [
            (file, names)
            for file, names in loaded_modules()
            if file not in self._code.files and self._places.is_source(file)
        ]

    def _is_elsewhere(self, file: str) -> bool:
        """Whether a module is neither installed nor the project's Python source."""
        is_script = file == getattr(sys.modules["__main__"], "__file__", None)
        return not (is_script or self._places.is_installed(file) or self._places.is_source(file))

    def _shows_lines(self, item: pytest.Item, view: View) -> bool:
        return (
            not view.names.isdisjoint(_READS_LINES)
            or not view.names.isdisjoint(_MAY_READ_LINES)
            or not _FIXTURES_WITH_LINES.isdisjoint(getattr(item, "fixturenames", ()))
            or (self._code.logs_lines and not view.names.isdisjoint(_LOGS))
        )

    def _described(self, trace: Trace) -> dict[str, object]:
        described = {
            "functions": self._by_file(trace.functions),
            "files": self._labels(trace.files),
            "variables": sorted(trace.variables),
            "untraced": trace.is_untraced,
        }
        return {key: value for key, value in described.items() if value}

    def _by_file(self, functions: Set[Function]) -> dict[str, list[int]]:
        found: dict[str, list[int]] = {}
        for file, line in sorted(functions):
            found.setdefault(self._label(file), []).append(line)
        return found

    def _labels(self, files: Iterable[str]) -> list[str]:
        return sorted(set(map(self._label, files)))

    def _file_ids(self, files: Iterable[str]) -> list[str]:
        return [f"file:{label}" for label in self._labels(files)]
