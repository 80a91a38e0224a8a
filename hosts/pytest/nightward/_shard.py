"""Appends one process's records to its shard (docs/formats.md#shards).

A test may have faked `os`, `json` or `open` by the time that it captures, so the functions that
this module needs are bound when it is imported.
"""

import os
import platform
import sys
import threading
from collections.abc import Iterable, Mapping
from contextlib import closing
from io import SEEK_END, BufferedRandom, FileIO
from json import dumps
from json.encoder import encode_basestring_ascii as quote
from os import getpid

from ._installation import interpreter

_BUFFER_BYTES = 1 << 18
_END_PREFIX = b'{"type": "end"'


def new_path(folder: str) -> str:
    return os.path.join(folder, f"pytest-{os.urandom(8).hex()}.jsonl")


class Shard:
    def __init__(self, path: str, *, buffered: bool) -> None:
        # Python's own buffer would be flushed a second time by a child that a test forks.
        self._file = FileIO(path, "a")
        self._pid = getpid()
        self._limit = _BUFFER_BYTES if buffered else 0
        self._buffer = bytearray()
        self._lock = threading.Lock()
        self._failure: OSError | None = None
        self._has_ended = False
        self._late_path: str | None = new_path(os.path.dirname(path))
        python = f"{sys.version_info.major}.{sys.version_info.minor}"
        env = {"os": platform.system(), "python": python}
        self._header = _line(type="header", format=1, env=env, interpreter=interpreter())
        self._write(self._header)

    @property
    def is_inherited(self) -> bool:
        """Whether this process is a fork of the one that opened the shard."""
        return getpid() != self._pid

    def append(self, line: bytes, *, at_once: bool = False) -> None:
        if self.is_inherited:
            # The buffer is the parent's to write, and a child may exit at any moment.
            self._write(line)
            return
        with self._lock:
            self._buffer += line
            if at_once or self._file.closed or len(self._buffer) > self._limit:
                self._flush()

    def add_test(self, test: str, outcome: str) -> None:
        """For what stands as a test, but is none that pytest collects."""
        uncollected = {"uncollected": True} if outcome == "deselected" else {}
        self.append(_line(type="test", id=test, outcome=outcome, **uncollected))

    def refuse(self, test: str, reason: str) -> None:
        """Record that evidence is missing, in a way that outlasts this process."""
        line = _line(type="test", id=test, outcome="error", refused=reason)
        try:
            self.append(line, at_once=True)
        except OSError:
            # A shard that could not be ended keeps the gate closed as it is.
            if self._has_ended and self._late_path:
                path, self._late_path = self._late_path, None
                with FileIO(path, "a") as late:
                    late.write(self._header + line + _line(type="end"))

    def close(
        self,
        outcomes: Iterable[tuple[str, str, int]],
        uncollected: Iterable[str],
        end: Mapping[str, object],
        traces: Mapping[str, str],
    ) -> None:
        """`traces` has more keys for some tests' records, as JSON text that starts with a comma."""
        tests = "".join(
            f'{{"type": "test", "id": {quote(test)}, "outcome": "{outcome}", '
            f'"attempt": {attempt}{traces.get(test, "")}}}\n'
            for test, outcome, attempt in outcomes
        )
        with self._lock, closing(self._file):
            self._buffer += tests.encode()
            for test in uncollected:
                self._buffer += _line(type="test", id=test, outcome="deselected", uncollected=True)
            self._buffer += _line(type="end", **end)
            self._flush()
            self._has_ended = True

    def _flush(self) -> None:
        lines, self._buffer = self._buffer, bytearray()
        try:
            self._write(lines)
        except OSError as error:
            # Captures were lost, so this shard must never get its closing record.
            self._failure = self._failure or error
            self._file.close()
            raise

    def _write(self, lines: bytes | bytearray) -> None:
        if self._has_ended:
            raise OSError("pytest had already finished: wait for the capture within its test")
        if self._file.closed:
            raise OSError(f"could not write {self._file.name}: {self._failure or 'it is closed'}")
        remaining = memoryview(lines)
        while remaining:
            remaining = remaining[self._file.write(remaining) :]


def with_newly_kept(capture: bytes, notes: Iterable[str]) -> bytes:
    return f'{{"newly_kept":[{",".join(map(quote, notes))}],'.encode() + capture[1:]


def close_for_dead_writer(path: str) -> None:
    """End an unbuffered shard whose writer crashed, claiming nothing about what it collected."""
    try:
        file = FileIO(path, "r+")
    except FileNotFoundError:
        return
    with BufferedRandom(file) as lines:
        last = b""
        for last in lines:  # noqa: B007
            pass
        if last.endswith(b"\n") and not last.startswith(_END_PREFIX):
            lines.seek(0, SEEK_END)
            lines.write(_line(type="end"))


def _line(**record: object) -> bytes:
    return dumps(record).encode() + b"\n"
