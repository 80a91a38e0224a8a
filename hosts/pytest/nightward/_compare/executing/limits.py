"""Bounds on the time and memory of a program."""

from __future__ import annotations

import os
import resource
from signal import ITIMER_PROF, ITIMER_REAL, SIGALRM, SIGPROF, setitimer, signal
from types import FrameType

_MEMORY = 2**30
# Threads reserve far more addresses than they use.
_ADDRESSES = 8 * 2**30
_FILE_SIZE = 2**28
_REPEAT_SECONDS = 0.02


class OutOfTime(BaseException):
    """Not an `Exception`, so that ordinary handlers let it pass."""


class Timer:
    def __init__(self) -> None:
        self.is_running = False
        self.has_expired = False

    def install(self) -> None:
        signal(SIGPROF, self._interrupt)
        signal(SIGALRM, self._interrupt)

    def start(self, seconds: float, wall: float | None = None) -> None:
        self.is_running, self.has_expired = True, False
        # They repeat, because code may catch the first interruption.
        setitimer(ITIMER_PROF, seconds, _REPEAT_SECONDS)
        setitimer(ITIMER_REAL, wall or wall_seconds(seconds), _REPEAT_SECONDS)

    def stop(self) -> None:
        self.is_running = False
        setitimer(ITIMER_PROF, 0)
        setitimer(ITIMER_REAL, 0)

    def _interrupt(self, number: int, frame: FrameType | None) -> None:
        if self.is_running:
            self.has_expired = True
            raise OutOfTime


def wall_seconds(processor_seconds: float) -> float:
    """Longer, because other processes may have the processor for most of the time."""
    return 4 * processor_seconds + 0.2


def processor_seconds_of(process: int) -> float:
    with open(f"/proc/{process}/stat", "rb") as file:
        fields = file.read().rpartition(b")")[2].split()
    return (int(fields[11]) + int(fields[12])) / os.sysconf("SC_CLK_TCK")


def limit_resources() -> None:
    with open("/proc/self/statm", "rb") as file:
        sizes = [int(pages) * resource.getpagesize() for pages in file.read().split()]
    _lower(resource.RLIMIT_AS, sizes[0] + _ADDRESSES)
    _lower(resource.RLIMIT_DATA, sizes[5] + _MEMORY)
    _lower(resource.RLIMIT_FSIZE, _FILE_SIZE)
    _lower(resource.RLIMIT_CORE, 0)


def _lower(kind: int, limit: int) -> None:
    present = [each for each in resource.getrlimit(kind) if each != resource.RLIM_INFINITY]
    limit = min([limit, *present])
    resource.setrlimit(kind, (limit, limit))
