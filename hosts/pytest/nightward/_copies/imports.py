"""Notes where modules were imported from, also those that a test then drops from `sys.modules`."""

from __future__ import annotations

import os
import sys
from collections.abc import Iterator, Sequence
from contextlib import suppress
from importlib.machinery import ModuleSpec
from types import ModuleType
from typing import NamedTuple


class Module(NamedTuple):
    location: str
    """A top-level package's folder, or a single module's file."""
    file: str
    """One of its files."""


class ImportLog:
    """A finder that asks the finders after it, and notes their answer."""

    def __init__(self) -> None:
        self._files: list[tuple[str, str]] = []

    def start(self) -> None:
        self._files += _loaded_files()
        sys.meta_path.insert(0, self)

    def stop(self) -> None:
        with suppress(ValueError):
            sys.meta_path.remove(self)

    def find_spec(
        self, name: str, path: Sequence[str] | None = None, target: ModuleType | None = None
    ) -> ModuleSpec | None:
        __tracebackhide__ = True
        finders = list(sys.meta_path)
        if self not in finders:
            return None
        for finder in finders[finders.index(self) + 1 :]:
            if not hasattr(finder, "find_spec"):
                # Python itself knows how to ask a finder of the old kind.
                return None
            if (spec := finder.find_spec(name, path, target)) is not None:
                if isinstance(spec.origin, str):
                    self._files.append((name, spec.origin))
                return spec
        return None

    def modules(self) -> Iterator[Module]:
        seen = set()
        for name, file in dict.fromkeys([*self._files, *_loaded_files()]):
            if os.path.isabs(file) and (location := locate(name, file)) not in seen:
                seen.add(location)
                yield Module(location, file)


def locate(name: str, file: str) -> str:
    """The outermost package that holds the module `name`."""
    parts, folders = name.split("."), file.split(os.sep)
    if folders[-1].startswith("__init__."):
        folders.pop()
    # An editable install may map a package to a folder of another name.
    while len(parts) > 1 and len(folders) > 2:
        parts.pop()
        parent = folders[:-1]
        if parent[-1] != parts[-1] and not os.path.isfile(os.sep.join([*parent, "__init__.py"])):
            break
        folders = parent
    return os.sep.join(folders)


def _loaded_files() -> Iterator[tuple[str, str]]:
    for name, module in sys.modules.copy().items():
        # Plain attribute access would set off lazy modules.
        if issubclass(type(module), ModuleType):
            file = object.__getattribute__(module, "__dict__").get("__file__")
            if isinstance(name, str) and isinstance(file, str):
                yield name, file
