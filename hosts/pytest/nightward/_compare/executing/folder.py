"""The folder in which programs run. It tells what one changed there, and undoes that."""

from __future__ import annotations

import os
import shutil
import stat
import tempfile
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field

from .descriptors import open_files
from .masking import digest
from .rows import SIDE_FILES, as_next_version, is_database, tables_of

_LARGEST_COPY = 2**17
_LONGEST_TEXT = 1000
_MOST_FILES = 50
_USUAL_MODE = 0o644


@dataclass
class _Entry:
    kind: int
    mode: int
    content: bytes
    """For a link, its target."""
    tables: dict[str, str] = field(default_factory=dict)
    spare: str | None = None
    """Another name for a file that is held open, so that the same file can be put back."""


class Folder:
    def __init__(self, scratch: str) -> None:
        self._scratch = scratch
        self.path = os.path.join(scratch, "run")
        self.working = os.path.join(self.path, "project")
        self.temporary = os.path.join(self.path, "tmp")
        self.databases = os.path.join(self.path, "databases")
        self.modes: dict[int, int] = {}
        self.has_open_files = False
        """If so, a program can write without opening anything."""
        self._saved: dict[str, _Entry] = {}
        self._offsets: dict[int, int] = {}
        self._stamp = 0

    def create(self, root: str) -> None:
        os.umask(0o022)
        # An earlier worker may have had this scratch folder.
        shutil.rmtree(self.path, ignore_errors=True)
        for folder in (self.working, self.temporary, self.databases):
            os.makedirs(folder)
        for entry in os.scandir(root):
            path = os.path.join(self.working, entry.name)
            with suppress(OSError):
                if entry.is_file() and entry.stat().st_size <= _LARGEST_COPY:
                    shutil.copyfile(entry.path, path)
                else:
                    os.symlink(entry.path, path)

    def enter(self) -> None:
        os.chdir(self.working)
        os.environ.update(TMPDIR=self.temporary, PWD=self.working)
        tempfile.tempdir = self.temporary

    def save(self) -> None:
        """Take the present state as the one in which each program starts."""
        self._saved = {path: _entry_at(path) for path in self._scan()}
        for descriptor, path in open_files().items():
            if os.path.isfile(path):
                self._offsets[descriptor] = os.lseek(descriptor, 0, os.SEEK_CUR)
                if path in self._saved:
                    self.has_open_files = True
                    self._keep_spare(path, descriptor)
        self.modes.clear()
        self._stamp = self._present_stamp()

    def add(self, path: str) -> None:
        """Take this file, as it is now, to have been there from the start."""
        self._saved[path] = _entry_at(path)

    def seems_changed(self) -> bool:
        """A quick look, for files that C code made without an audit event."""
        return self.has_open_files or self._present_stamp() != self._stamp

    def changed(self) -> list[str]:
        """Parents come before what they hold."""
        found = self._scan()
        paths = found.keys() | self._saved.keys()
        return sorted(path for path in paths if not self._is_as_saved(path, found.get(path)))

    def describe(self, changed: list[str], mask: Callable[[str], str]) -> list[str]:
        lines = []
        for path in dict.fromkeys(SIDE_FILES.sub("", path) for path in changed):
            if text := self._describe(path, mask):
                lines.append(mask(f"{self._name(path)}: ") + text)
        if len(lines) > _MOST_FILES:
            lines[_MOST_FILES:] = [f"more files: {digest(repr(lines[_MOST_FILES:]))}"]
        return lines

    def keep_open_databases(self, changed: list[str]) -> bool:
        """Have them restored in a way that a pooled connection survives.

        False if a connection has state that restoring files would corrupt.
        """
        if any(SIDE_FILES.search(path) for path in changed):
            return False
        databases = set(filter(is_database, changed))
        for path in databases.intersection(open_files().values()) if databases else ():
            if os.path.dirname(path) not in self._saved:
                return False
            saved = self._saved.setdefault(path, _Entry(stat.S_IFREG, _USUAL_MODE, b""))
            saved.content = as_next_version(saved.content, path)
        return True

    def restore(self, changed: list[str]) -> None:
        for path in changed:
            saved = self._saved.get(path)
            if saved is None or not self._can_stay(path, saved):
                _remove(path)
            if saved:
                _put_back(path, saved)
        for descriptor, offset in self._offsets.items():
            with suppress(OSError):
                os.lseek(descriptor, offset, os.SEEK_SET)
        self.modes.clear()
        os.chdir(self.working)
        self._stamp = self._present_stamp()

    def _present_stamp(self) -> int:
        try:
            return os.stat(self.working).st_mtime_ns + os.stat(self.temporary).st_mtime_ns
        except OSError:
            return 0

    def _keep_spare(self, path: str, descriptor: int) -> None:
        spare = os.path.join(self._scratch, f"open-{descriptor}")
        _remove(spare)
        # Older kernels refuse a confined process links between folders.
        with suppress(OSError):
            os.link(path, spare)
            self._saved[path].spare = spare

    def _scan(self) -> dict[str, os.stat_result]:
        found = {}
        waiting = [self.path]
        while waiting:
            path = waiting.pop()
            with suppress(OSError):
                found[path] = os.lstat(path)
                if stat.S_ISDIR(found[path].st_mode):
                    waiting.extend(f"{path}/{name}" for name in os.listdir(path))
        return found

    def _is_as_saved(self, path: str, status: os.stat_result | None) -> bool:
        saved = self._saved.get(path)
        if saved is None or status is None or stat.S_IFMT(status.st_mode) != saved.kind:
            return False
        if saved.kind == stat.S_IFREG and status.st_size != len(saved.content):
            return False
        if self.modes.get(status.st_ino, saved.mode) != saved.mode:
            return False
        # Times are too coarse to tell one program's write from the restoring just before it.
        return _content(path, saved.kind) == saved.content and self._can_stay(path, saved, status)

    def _can_stay(self, path: str, saved: _Entry, status: os.stat_result | None = None) -> bool:
        try:
            status = status or os.lstat(path)
            if saved.spare and not os.path.samestat(status, os.stat(saved.spare)):
                return False
        except OSError:
            return False
        return stat.S_IFMT(status.st_mode) == saved.kind

    def _name(self, path: str) -> str:
        if path.startswith(self.databases + os.sep):
            return os.path.basename(path).partition("-")[2]
        return path.removeprefix(self.working + os.sep)

    def _describe(self, path: str, mask: Callable[[str], str]) -> str:
        saved = self._saved.get(path)
        if not os.path.lexists(path):
            return "removed" if saved else ""
        now = _entry_at(path)
        if now.kind == stat.S_IFLNK:
            return mask(f"link to {os.fsdecode(now.content)}")
        if now.kind != stat.S_IFREG:
            return "folder" if now.kind == stat.S_IFDIR else "special file"
        if is_database(path):
            before = saved.tables if saved else {}
            names = sorted(now.tables.keys() | before.keys())
            names = [name for name in names if now.tables.get(name) != before.get(name)]
            return mask(", ".join(f"{name} {now.tables.get(name, '[]')}" for name in names))
        mode = self.modes.get(os.lstat(path).st_ino, now.mode)
        return _shown(now.content, mask) + ("" if mode == _USUAL_MODE else f" (mode {mode:o})")


def _shown(content: bytes, mask: Callable[[str], str]) -> str:
    try:
        text = content.decode()
    except UnicodeDecodeError:
        return f"{len(content)} bytes {digest(content.decode('latin-1'))}"
    text = mask(repr(text))
    return text if len(text) <= _LONGEST_TEXT else f"{text[:_LONGEST_TEXT]}... {digest(text)}"


def _entry_at(path: str) -> _Entry:
    mode = os.lstat(path).st_mode
    kind = stat.S_IFMT(mode)
    tables = tables_of(path) if is_database(path) else {}
    return _Entry(kind, stat.S_IMODE(mode), _content(path, kind), tables)


def _content(path: str, kind: int) -> bytes:
    if kind == stat.S_IFLNK:
        return os.fsencode(os.readlink(path))
    if kind == stat.S_IFREG:
        with suppress(PermissionError), open(path, "rb", buffering=0) as file:
            return file.read()
    return b""


def _remove(path: str) -> None:
    if os.path.isdir(path) and not os.path.islink(path):
        shutil.rmtree(path, ignore_errors=True)
    else:
        with suppress(FileNotFoundError, NotADirectoryError):
            os.remove(path)


def _put_back(path: str, saved: _Entry) -> None:
    if saved.kind == stat.S_IFDIR:
        os.makedirs(path, exist_ok=True)
    elif saved.kind == stat.S_IFLNK:
        _remove(path)
        os.symlink(saved.content, path)
    elif saved.kind == stat.S_IFREG:
        if saved.spare and not os.path.exists(path):
            with suppress(OSError):
                os.link(saved.spare, path)
        # In place, so that open descriptors and mappings see it.
        with open(os.open(path, os.O_WRONLY | os.O_CREAT, saved.mode), "wb") as file:
            file.write(saved.content)
            file.truncate()
