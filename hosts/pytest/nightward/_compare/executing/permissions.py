"""Stands in for `chmod`, `chown` and `utime`, which confinement forbids even in scratch."""

from __future__ import annotations

import os
import pathlib
from collections.abc import Callable
from typing import Any

from .guard import Guard


def replace_permission_calls(guard: Guard, modes: dict[int, int]) -> None:
    """`modes` gets the mode that was asked for each inode."""
    for name in ("chmod", "fchmod", "chown", "fchown", "lchown", "utime"):
        real = getattr(os, name)
        replacement = _replacement(guard, modes if name.endswith("chmod") else None)
        setattr(os, name, replacement)
        for supported in (os.supports_fd, os.supports_dir_fd, os.supports_follow_symlinks):
            if real in supported:
                supported.add(replacement)
    # Python 3.10 keeps its own reference.
    if accessor := getattr(pathlib, "_NormalAccessor", None):
        accessor.chmod = staticmethod(os.chmod)


def _replacement(guard: Guard, modes: dict[int, int] | None) -> Callable[..., None]:
    def change(path: Any, *values: Any, dir_fd: int | None = None, **options: Any) -> None:
        follows = options.get("follow_symlinks", True)
        inode = os.stat(path, dir_fd=dir_fd, follow_symlinks=follows).st_ino
        if isinstance(path, int):
            place = f"/proc/self/fd/{path}"
        else:
            start = "" if dir_fd is None else f"/proc/self/fd/{dir_fd}"
            place = os.path.join(start, os.fsdecode(path))
        if not guard.is_inside(os.path.realpath(place if follows else os.path.dirname(place))):
            guard.refuse()
        if modes is not None:
            modes[inode] = (values[0] if values else options["mode"]) & 0o7777
            guard.has_written = True

    return change
