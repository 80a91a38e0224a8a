"""Give Python the probed code of a file when it loads that file."""

from __future__ import annotations

import builtins
import os
import runpy
import sys
from collections.abc import Callable
from importlib.machinery import SourceFileLoader
from types import CodeType
from typing import TYPE_CHECKING, Any, Generic, TypeVar

from ..statements import parse
from .injection import Probe, inject
from .reports import BUILTINS, hits

if TYPE_CHECKING:
    from ..job import Job

_Value = TypeVar("_Value")
_CodeOf = Callable[[str, SourceFileLoader | None], CodeType | None]


class Files(Generic[_Value]):
    """A value for each of some files, by whatever path they are reached."""

    def __init__(self, folder: str, values: dict[str, _Value]) -> None:
        self._values = {_real(os.path.join(folder, path)): value for path, value in values.items()}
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
        sources = Files(job.top, job.probes)

        def probed(path: str, _: object) -> CodeType | None:
            probes = sources.get(path)
            return _compile(path, probes) if probes else None

        replace_code(probed)
    if job.data:
        watch(Files(job.top, job.data))


def replace_code(code_of: _CodeOf) -> None:
    """Ask `code_of` first, with a file's path and its loader if any. No bytecode is written."""
    _probe_imports(code_of)
    _probe_scripts(code_of)


def _probe_imports(code_of: _CodeOf) -> None:
    original = SourceFileLoader.get_code

    def get_code(self: SourceFileLoader, fullname: str) -> CodeType | None:
        return code_of(os.fspath(self.path), self) or original(self, fullname)

    SourceFileLoader.get_code = get_code  # type: ignore[assignment, method-assign]


def _probe_scripts(code_of: _CodeOf) -> None:
    # `runpy.run_path` reads its file without a loader.
    original = vars(runpy)["_get_code_from_file"]

    def get_code_from_file(*arguments: object) -> object:
        found = original(*arguments)
        # Older versions give the file's name too.
        code = found[0] if isinstance(found, tuple) else found
        code = code_of(code.co_filename, None) or code
        return (code, *found[1:]) if isinstance(found, tuple) else code

    vars(runpy)["_get_code_from_file"] = get_code_from_file


def _compile(path: str, probes: list[Probe]) -> CodeType:
    # Through the loader, because a test may have replaced `open`.
    tree = parse(SourceFileLoader("", path).get_data(path), path)
    inject(tree, probes)
    return compile(tree, path, "exec", dont_inherit=True)


def watch(data: Files[int]) -> None:
    """Report each file's number as a hit when it is opened."""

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
