"""Reads SQLite files, by their rows since their bytes depend on the order of the writes."""

from __future__ import annotations

import os
import re
import struct
from contextlib import closing

try:
    from sqlite3 import Error, connect
except ImportError:  # Python can be built without it.
    HAS_SQLITE = False
else:
    HAS_SQLITE = True

SIDE_FILES = re.compile(r"-(journal|wal|shm)$")
_HEADER = b"SQLite format 3\0"
_TABLES = "select name from sqlite_master where type = 'table' and name not like 'sqlite_%'"
_MOST_ROWS = 2000

# Places in the header of SQLite's file format.
_CHANGES, _SCHEMA, _VALID_FOR = slice(24, 28), slice(40, 44), slice(92, 96)
# One page of 4096 bytes, with an empty table of tables.
_EMPTY = (
    _HEADER
    + struct.pack(">H6B4xI12xI8xI40x", 4096, 1, 1, 0, 64, 32, 32, 1, 4, 1)
    + struct.pack(">B4xH", 13, 4096)
).ljust(4096, b"\0")


def is_database(path: str) -> bool:
    if not HAS_SQLITE or os.path.islink(path) or not os.path.isfile(path):
        return False
    try:
        with open(path, "rb", buffering=0) as file:
            return file.read(len(_HEADER)) == _HEADER
    except OSError:
        return False


def tables_of(path: str) -> dict[str, str]:
    """The rows of each table that has any, as text. What cannot be read is left out."""
    tables = {}
    try:
        with closing(connect(path, timeout=0)) as connection:
            for (name,) in connection.execute(_TABLES).fetchall():
                quoted = name.replace('"', '""')
                cursor = connection.execute(f'select * from "{quoted}" limit {_MOST_ROWS}')
                columns = [column[0] for column in cursor.description]
                if rows := [dict(zip(columns, row, strict=True)) for row in cursor]:
                    tables[name] = repr(rows)
    except Error:
        pass
    return tables


def as_next_version(content: bytes, path: str) -> bytes:
    """`content` with counters past those in `path`, so that connections drop what they cached."""
    with open(path, "rb", buffering=0) as file:
        present = file.read(100)
    renewed = bytearray(content or _EMPTY)
    if not renewed.startswith(_HEADER):
        return content
    renewed[_CHANGES] = renewed[_VALID_FOR] = _plus_one(present[_CHANGES])
    if renewed[_SCHEMA] != present[_SCHEMA]:
        renewed[_SCHEMA] = _plus_one(present[_SCHEMA])
    return bytes(renewed)


def _plus_one(counter: bytes) -> bytes:
    return ((int.from_bytes(counter, "big") + 1) % 2**32).to_bytes(4, "big")
