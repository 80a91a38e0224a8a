"""Tells the project's files from those that are installed, and spells them for a shard."""

from __future__ import annotations

import os
import sysconfig
from os import sep
from os.path import normcase, realpath
from pathlib import Path, PurePath

from .._installation import INSTALL_FOLDERS
from .._labels import valid_text


class Places:
    def __init__(self, root: str) -> None:
        self._root = realpath(root)
        folders = (Path(self._root), *Path(self._root).parents)
        self._top = str(next((it for it in folders if (it / ".git").exists()), self._root))
        own = os.path.dirname(os.path.dirname(__file__))
        installed = (sysconfig.get_path("stdlib"), sysconfig.get_path("platstdlib"), own)
        self._installed = tuple({_inside(it) for it in (*installed, *map(realpath, installed))})
        self._sources: dict[str, bool] = {}

    def is_installed(self, path: str) -> bool:
        """Whether an absolute path belongs to Python or to an installed package."""
        parts = path.removeprefix(self._root).split(sep)
        return _inside(path).startswith(self._installed) or any(
            folder in parts for folder in INSTALL_FOLDERS
        )

    def is_in_checkout(self, path: str) -> bool:
        top = _inside(self._top)
        return _inside(path).startswith(top) or _inside(realpath(path)).startswith(top)

    def is_source(self, file: str) -> bool:
        """Whether this is a Python file of the project."""
        if file not in self._sources:
            path = os.path.abspath(file)
            self._sources[file] = (
                file.endswith(".py") and not self.is_installed(path) and self.is_in_checkout(path)
            )
        return self._sources[file]

    def holds_root(self, path: str) -> bool:
        return _inside(self._root).startswith(_inside(path))

    def label(self, path: str) -> str:
        path = os.path.abspath(path)
        if path.startswith(self._root + sep):
            return valid_text(path.removeprefix(self._root + sep).replace(sep, "/"))
        for spelling in (path, realpath(path)):
            if _inside(spelling).startswith(_inside(self._top)):
                return valid_text(PurePath(os.path.relpath(spelling, self._root)).as_posix())
        return valid_text(PurePath(path).as_posix())


def _inside(folder: str) -> str:
    return normcase(folder).rstrip(sep) + sep
