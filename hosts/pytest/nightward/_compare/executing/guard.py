"""Notices what a program tries to do. The system does the confining; this tells that it had to."""

from __future__ import annotations

import errno
import os
import sys
from collections.abc import Callable
from typing import Any

_FORBIDDEN = (
    *["subprocess.Popen", "_posixsubprocess.fork_exec", "os.system", "os.exec", "os.posix_spawn"],
    *["os.spawn", "os.fork", "os.forkpty", "os.kill", "os.killpg"],
    *["socket.connect", "socket.bind", "socket.getaddrinfo", "socket.getnameinfo"],
    *["socket.gethostbyname", "socket.gethostbyaddr"],
)
_WRITING = os.O_WRONLY | os.O_RDWR | os.O_CREAT | os.O_TRUNC
_STREAMS = ("/dev/null", "/dev/stdout", "/dev/stderr")


class Guard:
    def __init__(self, folder: str) -> None:
        self._inside = folder + os.sep
        self.is_active = False
        self.has_blocked = False
        self.has_written = False
        self.has_set_variables = False

    def install(self) -> None:
        handlers: dict[str, Callable[..., None]] = {
            **dict.fromkeys(_FORBIDDEN, self.refuse),
            "socket.__new__": self._socket,
            "open": self._open,
            "os.mkdir": lambda path, mode, folder: self._create(path, folder),
            "os.symlink": lambda source, path, folder: self._create(path, folder),
            "os.link": lambda source, path, _, folder: self._create(path, folder),
            "os.remove": self._remove,
            "os.rmdir": self._remove,
            "os.rename": self._rename,
            "os.truncate": lambda path, size: self._open(path, None, os.O_WRONLY),
            "os.chdir": self._note_write,
            "os.putenv": self._note_variable,
            "os.unsetenv": self._note_variable,
        }

        def hear(event: str, details: tuple[Any, ...]) -> None:
            if event in handlers and self.is_active:
                handlers[event](*details)

        sys.addaudithook(hear)

    def is_inside(self, real_path: str) -> bool:
        return real_path.startswith(self._inside)

    def refuse(self, *details: object) -> None:
        self.has_blocked = True
        raise PermissionError(errno.EPERM, "nightward confines this call")

    def _socket(self, *details: object) -> None:
        # The ends of a `socketpair` are wrapped by their descriptors.
        if sys._getframe(2).f_locals.get("fileno") is None:
            self.refuse()

    def _open(self, path: Any, mode: object, flags: int) -> None:
        if flags & _WRITING and not isinstance(path, int) and os.fsdecode(path) not in _STREAMS:
            real = os.path.realpath(os.fsdecode(path))
            can_create = bool(flags & os.O_CREAT) and os.path.isdir(os.path.dirname(real))
            self._change(real, not os.path.isdir(real) and (can_create or os.path.exists(real)))

    def _create(self, path: Any, folder: int | None) -> None:
        entry = _entry(path, folder)
        self._change(entry, os.path.isdir(os.path.dirname(entry)) and not os.path.lexists(entry))

    def _remove(self, path: Any, folder: int | None) -> None:
        entry = _entry(path, folder)
        self._change(entry, os.path.lexists(entry))

    def _rename(self, source: Any, path: Any, source_folder: int, folder: int) -> None:
        self._remove(source, source_folder)
        self._change(_entry(path, folder), os.path.lexists(_entry(source, source_folder)))

    def _change(self, path: str, would_work: bool) -> None:
        """A change that would fail anyway is left to fail in its ordinary way."""
        if self.is_inside(path):
            self.has_written = True
        elif would_work:
            self.refuse()

    def _note_write(self, *details: object) -> None:
        self.has_written = True

    def _note_variable(self, *details: object) -> None:
        self.has_set_variables = True


def _entry(path: Any, folder: int | None) -> str:
    """The real path, except that a link at its end is not followed."""
    start = "" if folder is None or folder < 0 else f"/proc/self/fd/{folder}"
    parent, name = os.path.split(os.path.join(start, os.fsdecode(path)).rstrip(os.sep) or os.sep)
    return os.path.normpath(os.path.join(os.path.realpath(parent), name))
