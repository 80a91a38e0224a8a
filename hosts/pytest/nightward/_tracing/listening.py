"""Hears what the process does to files and variables, and what it does that cannot be followed."""

from __future__ import annotations

import glob
import linecache
import os
import pathlib
import sys
import threading
from collections.abc import Callable
from functools import update_wrapper
from types import BuiltinFunctionType, CodeType, FrameType, ModuleType
from typing import Any, Protocol

_UNTRACED = (
    *("subprocess.Popen", "os.system", "os.exec", "os.fork", "os.forkpty", "os.posix_spawn"),
    *("os.spawn", "os.startfile", "_winapi.CreateProcess", "ctypes.dlopen", "ctypes.dlsym"),
    *("socket.bind", "socket.connect", "socket.sendto", "socket.sendmsg", "socket.getaddrinfo"),
    *("socket.gethostbyname", "socket.gethostbyaddr", "sqlite3.load_extension"),
)
# Each event's arguments that are paths, and the one that holds the folder they start from.
_WRITES = {
    "os.mkdir": ((0,), 2),
    "os.remove": ((0,), 1),
    "os.rmdir": ((0,), 1),
    "os.rename": ((0, 1), 2),
    "os.link": ((1,), 3),
    "os.symlink": ((1,), 2),
    "os.chmod": ((0,), 2),
    "os.utime": ((0,), 3),
    "os.truncate": ((0,), None),
    "shutil.rmtree": ((0,), None),
}
_SUPPORTS = ("supports_dir_fd", "supports_fd", "supports_follow_symlinks", "supports_effective_ids")


class Listener(Protocol):
    """`frame` is where it happened. A path may be anything that a caller passed as one."""

    def executes(self, code: CodeType) -> None: ...
    def compiles(self, file: str) -> None: ...
    def copies_code(self, file: str) -> None: ...
    def reads(self, frame: FrameType, path: Any, *, only_looks: bool = False) -> None: ...
    def writes(self, frame: FrameType, path: Any, *, is_new: bool = False) -> None: ...
    def makes_temporary(self, path: Any) -> None: ...
    def reads_variable(self, frame: FrameType, name: Any) -> None: ...
    def escapes(self, frame: FrameType) -> None: ...


class Listening:
    """Neither an audit hook nor a wrapper that others have copied can be removed, so this stops."""

    def __init__(self, listener: Listener) -> None:
        self._listener = listener
        self._is_stopped = False
        self._busy: set[int] = set()
        handlers: dict[str, Callable[..., None]] = {
            "exec": self._on_exec,
            "compile": lambda _, source, file: listener.compiles(os.fsdecode(file)),
            "code.__new__": lambda _, code, file, *rest: listener.copies_code(file),
            "open": self._on_open,
            "os.listdir": self._on_listing,
            "os.scandir": self._on_listing,
            "os.putenv": self._on_variable,
            "os.unsetenv": self._on_variable,
            "sqlite3.connect": self._on_database,
            "tempfile.mkdtemp": lambda _, path: listener.makes_temporary(path),
            "tempfile.mkstemp": lambda _, path: listener.makes_temporary(path),
        }
        handlers |= dict.fromkeys(_UNTRACED, self._on_escape)
        handlers |= {event: self._on_write(event) for event in _WRITES}
        tell = self._tell

        def hear(event: str, arguments: tuple[Any, ...]) -> None:
            if event in handlers:
                tell(handlers[event], arguments)

        sys.addaudithook(hear)
        self._wrap_functions_without_events()

    def stop(self) -> None:
        self._is_stopped = True

    def _tell(self, handler: Callable[..., None], arguments: tuple[Any, ...]) -> None:
        thread = _thread_id()
        # What a handler does makes events too.
        if self._is_stopped or thread in self._busy:
            return
        self._busy.add(thread)
        try:
            here = _frame(1)
            handler(here.f_back or here, *arguments)
        except (OSError, TypeError, ValueError):
            # Arguments that the call itself is about to refuse.
            pass
        finally:
            self._busy.discard(thread)

    def _wrap_functions_without_events(self) -> None:
        for name in ("stat", "lstat", "access", "readlink"):
            original = getattr(os, name)
            wrapper = self._wrap(os, name, self._on_look)
            for supporting in _SUPPORTS:
                if original in getattr(os, supporting):
                    getattr(os, supporting).add(wrapper)
        # Windows has these in C.
        for name in ("exists", "lexists", "isfile", "isdir", "islink"):
            if isinstance(getattr(os.path, name), BuiltinFunctionType):
                self._wrap(os.path, name, self._on_look)
        # pathlib keeps references of its own, in Python 3.10 and 3.13.
        if accessor := getattr(pathlib, "_NormalAccessor", None):
            accessor.stat = os.stat
        if hasattr(globber := getattr(glob, "_StringGlobber", None), "lstat"):
            globber.lstat = os.lstat  # type: ignore[union-attr]
        self._wrap(linecache, "getlines", self._on_source)
        # multiprocessing starts its processes with this.
        if starter := sys.modules.get("_posixsubprocess"):
            self._wrap(starter, "fork_exec", self._on_escape)
        self._wrap_environment()

    def _wrap(self, module: ModuleType, name: str, handler: Callable[..., None]) -> _Wrapper:
        wrapper = _Wrapper(getattr(module, name), self._tell, handler)
        # Where pickle looks for it.
        wrapper.__module__ = module.__name__
        setattr(module, name, wrapper)
        return wrapper

    def _wrap_environment(self) -> None:
        environment: Any = os._Environ
        get, iterate, tell = environment.__getitem__, environment.__iter__, self._tell

        def get_variable(variables: object, name: object) -> object:
            __tracebackhide__ = True
            tell(self._on_variable, (name,))
            return get(variables, name)

        def iterate_variables(variables: object) -> object:
            tell(self._on_variable, ("*",))
            return iterate(variables)

        environment.__getitem__, environment.__iter__ = get_variable, iterate_variables

    def _on_exec(self, _: FrameType, code: object) -> None:
        if type(code) is CodeType:
            self._listener.executes(code)

    def _on_open(self, frame: FrameType, path: Any, _: object, flags: int) -> None:
        is_writing = flags & (os.O_WRONLY | os.O_RDWR)
        if not is_writing or not flags & (os.O_TRUNC | os.O_EXCL | os.O_WRONLY):
            self._listener.reads(frame, path)
        if is_writing:
            self._listener.writes(frame, path)

    def _on_listing(self, frame: FrameType, path: Any) -> None:
        self._listener.reads(frame, "." if path is None else path)

    def _on_look(self, frame: FrameType, path: Any, *_: object) -> None:
        self._listener.reads(frame, path, only_looks=True)

    def _on_source(self, frame: FrameType, path: str, *_: object) -> None:
        if not path.startswith("<"):
            self._listener.reads(frame, path)

    def _on_write(self, event: str) -> Callable[..., None]:
        paths, start = _WRITES[event]

        def on_write(frame: FrameType, *arguments: Any) -> None:
            if start is None or arguments[start] in (None, -1):
                for index in paths:
                    self._listener.writes(frame, arguments[index], is_new=event == "os.mkdir")

        return on_write

    def _on_variable(self, frame: FrameType, name: Any, *_: object) -> None:
        if name not in ("PYTEST_CURRENT_TEST", b"PYTEST_CURRENT_TEST"):
            self._listener.reads_variable(frame, name)

    def _on_database(self, frame: FrameType, database: Any) -> None:
        if database not in (":memory:", b":memory:", ""):
            self._listener.escapes(frame)

    def _on_escape(self, frame: FrameType, *_: object) -> None:
        self._listener.escapes(frame)


class _Wrapper:
    """Not a function, which would become a method where a class has it as an attribute."""

    def __init__(
        self, original: Any, tell: Callable[..., None], handler: Callable[..., None]
    ) -> None:
        update_wrapper(self, original)
        self._original, self._tell, self._handler = original, tell, handler

    def __call__(self, *arguments: Any, **keywords: Any) -> Any:
        __tracebackhide__ = True
        if keywords.get("dir_fd") is None:
            self._tell(self._handler, arguments or (keywords.get("path"),))
        return self._original(*arguments, **keywords)

    def __reduce__(self) -> str:
        return str(self._original.__name__)


# Bound here, where a test that fakes `sys` or `threading` does not reach them.
_frame, _thread_id = sys._getframe, threading.get_ident
