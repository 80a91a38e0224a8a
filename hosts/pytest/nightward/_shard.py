"""Appends one process's records to its shard (docs/shards.md)."""

import json
import os
import platform
import sys
import threading
from collections.abc import Iterable, Sequence
from contextlib import closing
from json.encoder import encode_basestring_ascii as quote

_BUFFER_BYTES = 1 << 18
_END_PREFIX = b'{"type": "end"'


def new_path(folder: str) -> str:
    return os.path.join(folder, f"pytest-{os.urandom(8).hex()}.jsonl")


class Shard:
    def __init__(self, path: str, *, buffered: bool) -> None:
        # Python's own buffer would be flushed a second time by a child that a test forks.
        self._file = open(path, "ab", buffering=0)  # noqa: SIM115
        self._pid = os.getpid()
        self._limit = _BUFFER_BYTES if buffered else 0
        self._buffer = bytearray()
        self._lock = threading.Lock()
        self._failure: OSError | None = None
        python = f"{sys.version_info.major}.{sys.version_info.minor}"
        env = {"os": platform.system(), "python": python}
        self._write(_line(type="header", format=1, env=env))

    @property
    def is_inherited(self) -> bool:
        """Whether this process is a fork of the one that opened the shard."""
        return os.getpid() != self._pid

    def append(self, line: bytes) -> None:
        if self.is_inherited:
            # The buffer is the parent's to write, and a child may exit at any moment.
            self._write(line)
            return
        with self._lock:
            self._buffer += line
            if len(self._buffer) > self._limit:
                self._flush()

    def close(
        self, outcomes: Iterable[tuple[str, str, int]], whole: Sequence[str], narrowed: bool
    ) -> None:
        tests = "".join(
            f'{{"type": "test", "id": {quote(test)}, "outcome": "{outcome}", '
            f'"attempt": {attempt}}}\n'
            for test, outcome, attempt in outcomes
        )
        with self._lock, closing(self._file):
            self._buffer += tests.encode() + _line(type="end", whole=whole, narrowed=narrowed)
            self._flush()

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
        if self._file.closed:
            raise OSError(f"could not write {self._file.name}: {self._failure or 'it is closed'}")
        remaining = memoryview(lines)
        while remaining:
            remaining = remaining[self._file.write(remaining) :]


def close_for_dead_writer(path: str) -> None:
    """End an unbuffered shard whose writer crashed, claiming nothing about what it collected."""
    if not os.path.exists(path):
        return
    with open(path, "r+b") as file:
        last = b""
        for last in file:  # noqa: B007
            pass
        if last.endswith(b"\n") and not last.startswith(_END_PREFIX):
            file.seek(0, os.SEEK_END)
            file.write(_line(type="end"))


def _line(**record: object) -> bytes:
    return json.dumps(record).encode() + b"\n"
