"""Find project code that was loaded from outside the copy."""

from __future__ import annotations

import os
import sys
from pathlib import Path

from ..job import Job
from .places import Places


class _Check:
    def __init__(self, job: Job) -> None:
        self.job = job
        self._places = Places(job)
        self._changed = _module_names(self._places)
        self._seen: dict[str, object] = {}
        self._found: dict[str, str] = {}

    def run(self) -> list[tuple[str, str]]:
        for name, module in sys.modules.copy().items():
            if self._seen.get(name) is module:
                continue
            self._seen[name] = module
            file = _file(module)
            if file and self._is_foreign(name, file):
                self._found[name] = file
        return sorted(self._found.items())

    def _is_foreign(self, name: str, file: str) -> bool:
        if self._places.counterpart(file):
            return True
        own = self._changed.get(name)
        if own is None or self._places.in_copy(file):
            return False
        if not self._places.is_installed_as(name, own, Path(file)):
            return False
        loaded = filter(None, map(_file, sys.modules.copy().values()))
        return os.path.realpath(own) not in map(os.path.realpath, loaded)


_check: _Check | None = None


def foreign(job: Job) -> list[tuple[str, str]]:
    """The name and file of each such module so far. Each module is looked at once."""
    global _check
    if _check is None or _check.job != job:
        _check = _Check(job)
    return _check.run()


def _module_names(places: Places) -> dict[str, Path]:
    """The changed files, by each name under which they could be imported."""
    names = {}
    for file in places.changed:
        module = file.parent if file.name == "__init__.py" else file.with_suffix("")
        for root in (places.root, places.root / "src", places.import_root(file)):
            if module.is_relative_to(root):
                names[".".join(module.relative_to(root).parts)] = file
    return names


def _file(module: object) -> str | None:
    try:
        # `getattr` would make a lazy module load.
        file = object.__getattribute__(module, "__dict__").get("__file__")
    except AttributeError:
        return None
    # A name such as `<stdin>` is no path.
    return file if isinstance(file, str) and os.path.isabs(file) else None
