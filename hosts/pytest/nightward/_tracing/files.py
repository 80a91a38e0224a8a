"""Works out what a file that is read or written means to the tests that touch it."""

from __future__ import annotations

import os
from collections.abc import Iterable
from contextlib import suppress
from os import fsdecode, getcwd, sep
from os.path import dirname, exists, isabs, isdir, join, normpath
from types import FrameType
from typing import Any

import pytest

from .actors import Actors
from .places import Places
from .trace import Trace

_SHARED = "temporary files"


class FileLog:
    def __init__(
        self, config: pytest.Config, places: Places, actors: Actors, traces: list[Trace]
    ) -> None:
        """`traces` are those that are open: outside tests, then a test's, then its fixtures'."""
        self._config, self._places, self._actors, self._traces = config, places, actors, traces
        self._written: set[str] = set()
        self._found: set[str] = set()
        self._temporary: dict[str, Trace] = {}

    def read(self, frame: FrameType, given: Any, *, only_looks: bool) -> None:
        actor = self._actors.of(frame)
        if actor is None:
            return
        path = self._path(given, is_writing=False)
        # `resolve` looks at every folder on its way.
        if path is None or (only_looks and self._places.holds_root(path)):
            return
        outside, trace = self._traces[0], self._traces[-1]
        if path not in trace.written:
            trace.files |= {path}
            if path not in self._found and exists(path):
                self._found.add(path)
        # A package may keep what it read, and its state is not watched.
        # Source is the exception: FastAPI and others read it only to point at a line.
        is_data = path not in self._written and not self._places.is_source(path)
        if actor.on_import or (actor.is_library and is_data):
            outside.files |= {path}

    def write(self, frame: FrameType, given: Any, *, is_new: bool) -> None:
        path = self._path(given, is_writing=True)
        if path is None or self._actors.of(frame) is None:
            return
        trace = self._traces[-1]
        paths = {path}
        if isdir(path):
            if is_new:
                return
            for parent, folders, files in os.walk(path):
                paths.update(join(parent, name) for name in folders + files)
        # The next run would find something else than this one did.
        if path in trace.files and not is_new:
            trace.is_untraced = True
        trace.written |= paths
        self._written |= paths

    def has_lost_a_file(self) -> bool:
        """Whether another process deleted what a test read. It would pass for never there."""
        return not all(map(exists, self._found - self._written))

    def make_temporary(self, given: Any) -> None:
        self._temporary[_absolute(given)] = self._traces[-1]

    def _path(self, given: Any, *, is_writing: bool) -> str | None:
        """None for what is no dependency, or is accounted for here."""
        if isinstance(given, int):
            return None
        path = _absolute(given)
        if "__pycache__" in path or path.startswith("/dev/") or self._places.is_installed(path):
            return None
        entry = self._temporary_entry(path)
        if entry is None:
            return path
        # Beside each folder, pytest keeps a link to the latest one of that name.
        if entry and not entry.endswith("current"):
            self._touch_temporary(entry, is_writing=is_writing)
        return None

    def _temporary_entry(self, path: str) -> str | None:
        """The temporary file or folder that holds `path`. Empty for the folders above pytest's."""
        base = getattr(getattr(self._config, "_tmp_path_factory", None), "_basetemp", None)
        if base is not None:
            inside = f"{base}{sep}"
            if path.startswith(inside):
                return inside + path.removeprefix(inside).partition(sep)[0]
            if inside.startswith(path + sep) and not self._places.holds_root(path):
                return ""
        while self._temporary and path != dirname(path):
            if path in self._temporary:
                return path
            path = dirname(path)
        return None

    def _touch_temporary(self, entry: str, *, is_writing: bool) -> None:
        """Such a path is another in each run, so it matters only if tests share it."""
        outside, trace = self._traces[0], self._traces[-1]
        owner = self._temporary.setdefault(entry, trace)
        if trace is owner or trace is outside or (owner.fixture and owner.fixture == trace.fixture):
            return
        state = {owner.fixture or _SHARED}
        if not owner.fixture:
            owner.uses |= state
            owner.changes |= state
        trace.uses |= state
        if is_writing:
            self._traces[1].changes |= state


def files_in(paths: Iterable[str]) -> set[str]:
    """Of those that are folders. An entry of `scandir` tells its size and time with no event."""
    found: set[str] = set()
    for path in paths:
        with suppress(OSError), os.scandir(path) as entries:
            found.update(entry.path for entry in entries if entry.is_file())
    return found


def _absolute(given: Any) -> str:
    path = fsdecode(given)
    return normpath(path if isabs(path) else join(getcwd(), path))
