"""Give Python the probed code of a file when it loads that file."""

from __future__ import annotations

import builtins
import os
import runpy
import sys
from importlib.machinery import SourceFileLoader
from types import CodeType
from typing import Any, Generic, TypeVar

from ..job import Job
from ..statements import parse
from .injection import Probe, inject
from .reports import BUILTINS, hits

_Value = TypeVar("_Value")


class _Files(Generic[_Value]):
    """A value for each of some files, by whatever path they are reached."""

    def __init__(self, job: Job, values: dict[str, _Value]) -> None:
        self._values = {_real(job.path(path)): value for path, value in values.items()}
        given = map(os.path.normcase, values)
        self._names = {os.path.basename(path) for path in [*self._values, *given]}

    def get(self, path: str) -> _Value | None:
        # The name rules out nearly every file without a system call.
        if os.path.normcase(os.path.basename(path)) not in self._names:
            return None
        return self._values.get(_real(path))


def install(job: Job) -> None:
    """Probe the job's files from now on. Modules that are loaded already stay as they are."""
    vars(builtins).update(BUILTINS)
    if job.probes:
        sources = _Files(job, job.probes)
        _probe_imports(sources)
        _probe_scripts(sources)
    if job.data:
        _watch(_Files(job, job.data))


def _probe_imports(sources: _Files[list[Probe]]) -> None:
    original = SourceFileLoader.get_code

    def get_code(self: SourceFileLoader, fullname: str) -> CodeType | None:
        path = os.fspath(self.path)
        probes = sources.get(path)
        return _compile(path, probes) if probes else original(self, fullname)

    SourceFileLoader.get_code = get_code  # type: ignore[assignment, method-assign]


def _probe_scripts(sources: _Files[list[Probe]]) -> None:
    # `runpy.run_path` reads its file without a loader.
    original = vars(runpy)["_get_code_from_file"]

    def get_code_from_file(*arguments: object) -> object:
        found = original(*arguments)
        # Older versions give the file's name too.
        code = found[0] if isinstance(found, tuple) else found
        probes = sources.get(code.co_filename)
        if not probes:
            return found
        code = _compile(code.co_filename, probes)
        return (code, *found[1:]) if isinstance(found, tuple) else code

    vars(runpy)["_get_code_from_file"] = get_code_from_file


def _compile(path: str, probes: list[Probe]) -> CodeType:
    # Through the loader, because a test may have replaced `open`.
    tree = parse(SourceFileLoader("", path).get_data(path), path)
    inject(tree, probes)
    return compile(tree, path, "exec", dont_inherit=True)


def _watch(data: _Files[int]) -> None:
    def on_event(event: str, arguments: tuple[Any, ...]) -> None:
        if event not in ("open", "sqlite3.connect"):
            return
        try:
            number = data.get(os.fsdecode(arguments[0]))
        except (OSError, TypeError, ValueError):
            # A descriptor, or a path that the call itself is about to refuse.
            return
        if number is not None:
            hits.add(number)

    sys.addaudithook(on_event)


def _real(path: str) -> str:
    return os.path.normcase(os.path.realpath(path))
