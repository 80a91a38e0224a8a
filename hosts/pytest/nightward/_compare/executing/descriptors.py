"""Keeps the worker's own descriptors away from the code that it runs."""

from __future__ import annotations

import fcntl
import os
import resource
from contextlib import suppress

# An invented call may pass a small or round number to `open`.
_FIRST_PRIVATE = min(731, resource.getrlimit(resource.RLIMIT_NOFILE)[0] // 2)


def private_copy(descriptor: int) -> int:
    return fcntl.fcntl(descriptor, fcntl.F_DUPFD_CLOEXEC, _FIRST_PRIVATE)


def made_private(descriptor: int) -> int:
    copy = private_copy(descriptor)
    os.close(descriptor)
    return copy


def open_files() -> dict[int, str]:
    files = {}
    for name in os.listdir("/proc/self/fd"):
        with suppress(OSError):
            files[int(name)] = os.readlink(f"/proc/self/fd/{name}")
    return files


def write_all(descriptor: int, data: bytes) -> None:
    while data:
        data = data[os.write(descriptor, data) :]
