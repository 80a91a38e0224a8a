"""Tells from the stack on whose behalf a file, a variable or a process is used."""

from __future__ import annotations

import sys
from enum import Enum, auto
from types import FrameType
from typing import NamedTuple

from .places import Places

# What these do is never the project's doing, whoever called them.
_OWN_BUSINESS = (
    *("importlib._bootstrap", "_frozen_importlib", "zipimport", "tempfile", "coverage"),
    *("_pytest.tmpdir", "_pytest.assertion"),
    *("nightward._tracing", "nightward._copies", "nightward._labels", "nightward._compare.probes"),
)
_RUNNERS = {"_pytest", "pytest", "nightward", "xdist", "execnet", "pytest_cov"}
_SCRIPTS = {"__main__", "__channelexec__"}
# Like any installed package, these may keep what they read for a later test.
_REMEMBERING = {"gettext", "mimetypes", "zoneinfo"}


class _Role(Enum):
    PROJECT = auto()
    LIBRARY = auto()
    RUNNER = auto()
    HOOK = auto()
    OWN_BUSINESS = auto()
    STANDARD = auto()
    REMEMBERING = auto()


class Actor(NamedTuple):
    is_library: bool
    """Whether an installed package did it, and not the project's own code."""
    on_import: bool = False
    on_library_import: bool = False


class Actors:
    def __init__(self, places: Places) -> None:
        self._places = places
        self._roles: dict[str, _Role] = {}

    def of(self, frame: FrameType | None) -> Actor | None:
        """None if it is pytest's or Python's own doing."""
        first = None
        has_runner = remembers = False
        while frame is not None:
            code = frame.f_code
            role = self._roles.get(code.co_filename) or self._learn(frame)
            if role is _Role.HOOK:
                has_runner = True
                break
            if role is _Role.OWN_BUSINESS and first is None:
                return None
            if role is _Role.PROJECT or role is _Role.LIBRARY:
                first = first or (_Role.LIBRARY if remembers else role)
                if code.co_name == "<module>" and not code.co_filename.startswith("<"):
                    return Actor(first is _Role.LIBRARY, True, role is _Role.LIBRARY)
            has_runner |= role is _Role.RUNNER
            remembers |= role is _Role.REMEMBERING
            frame = frame.f_back
        # A thread of a pool may have nothing but the standard library on its stack.
        return None if first is None and has_runner else Actor(first is _Role.LIBRARY)

    def _learn(self, frame: FrameType) -> _Role:
        file = frame.f_code.co_filename
        self._roles[file] = self._role(file, str(frame.f_globals.get("__name__")))
        return self._roles[file]

    def _role(self, file: str, module: str) -> _Role:
        package = module.partition(".")[0]
        if file.startswith("<doctest ") or self._places.is_source(file):
            return _Role.PROJECT
        if file.startswith("<") and not file.startswith("<frozen "):
            return _Role.STANDARD
        if f"{module}.".startswith(tuple(f"{name}." for name in _OWN_BUSINESS)):
            return _Role.OWN_BUSINESS
        if package == "pluggy":
            return _Role.HOOK
        if package in _RUNNERS or package in _SCRIPTS:
            return _Role.RUNNER
        if package in _REMEMBERING:
            return _Role.REMEMBERING
        return _Role.STANDARD if package in sys.stdlib_module_names else _Role.LIBRARY
