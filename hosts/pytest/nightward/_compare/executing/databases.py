"""Gives SQLite connections a private copy of a file outside scratch, and the frozen clock."""

from __future__ import annotations

import os
import random
import shutil
import sqlite3
import time
from collections.abc import Callable
from contextlib import closing, suppress
from functools import partial
from sqlite3 import connect as real_connect
from typing import Any
from urllib.parse import quote, unquote, urlsplit

from .folder import Folder
from .guard import Guard
from .masking import digest

_NOW = {"current_timestamp": "%Y-%m-%d %H:%M:%S", "current_date": "%Y-%m-%d", "current_time": "%T"}
_DATE_FUNCTIONS = ("date", "time", "datetime", "julianday", "unixepoch", "strftime")


def redirect_databases(folder: Folder, guard: Guard, mask: Callable[[str], str]) -> None:
    def private(path: str) -> str:
        if path in ("", ":memory:"):
            return path
        folder.has_open_files = True
        real = os.path.realpath(path)
        if guard.is_inside(real) or os.path.isdir(real) or not os.path.isdir(os.path.dirname(real)):
            return path
        copy = os.path.join(folder.databases, f"{digest(mask(real))[1:]}-{os.path.basename(real)}")
        if not os.path.exists(copy):
            _copy(real, copy)
            folder.add(copy)
        return copy

    def connect(database: Any, *arguments: Any, **options: Any) -> Any:
        name = os.fsdecode(database)
        if not (name.startswith("file:") and options.get("uri")):
            name = private(name)
        elif "mode=memory" not in name:
            address = urlsplit(name)
            name = f"file:{quote(private(unquote(address.path)), safe='/:')}?{address.query}"
        connection = real_connect(name, *arguments, **options)
        with suppress(sqlite3.Error):
            _prepare(connection)
        return connection

    vars(sqlite3)["connect"] = vars(sqlite3.dbapi2)["connect"] = connect


def _copy(source: str, copy: str) -> None:
    with open(copy, "wb"):
        pass
    for ending in ("", "-wal"):
        if os.path.isfile(source + ending):
            shutil.copyfile(source + ending, copy + ending)


def _prepare(connection: sqlite3.Connection) -> None:
    # SQLite asks the system for the time and for random numbers.
    for name, layout in _NOW.items():
        connection.create_function(name, 0, partial(_now, layout))
    for name in _DATE_FUNCTIONS:
        connection.create_function(name, -1, partial(_date_function, name), deterministic=True)
    connection.create_function("random", 0, lambda: random.getrandbits(64) - 2**63)
    connection.create_function("randomblob", 1, lambda size: os.urandom(max(1, size)))
    # The file is thrown away, and waiting for the disk would take most of a program's time.
    sqlite3.Connection.execute(connection, "pragma synchronous = off").close()


def _now(layout: str) -> str:
    return time.strftime(layout, time.gmtime())


def _date_function(name: str, *arguments: Any) -> Any:
    values = list(arguments)
    position = 1 if name == "strftime" else 0
    if len(values) == position or str(values[position]).lower() == "now":
        values[position : position + 1] = [_now(_NOW["current_timestamp"])]
    with closing(real_connect(":memory:")) as plain:
        return plain.execute(f"select {name}({','.join('?' * len(values))})", values).fetchone()[0]
