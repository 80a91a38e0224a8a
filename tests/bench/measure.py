"""Runs a command, checks that it gave the expected answer, and takes its time and memory."""

import os
import resource
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

# A command that takes less than so many seconds is run so many times.
_REPEATS = ((0.5, 31), (3.0, 7), (15.0, 3))
_QUICK_REPEATS = ((0.5, 11), (3.0, 3))
# For a target that is finer than the difference between two runs of one command.
_CLOSE_REPEATS = ((15.0, 11),)
_RSS_BYTES = 1 if sys.platform == "darwin" else 1024


class BenchError(Exception):
    """Something did not answer as expected, so its time means nothing."""


@dataclass(frozen=True)
class Cost:
    seconds: float
    #: The peak of the largest process. 0 where the time is that of a part of one.
    megabytes: float

    @property
    def memory(self) -> str:
        """The kernel starts a child's count at the size of this process, so less cannot be seen."""
        if not self.megabytes:
            return ""
        own = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * _RSS_BYTES / 1e6
        return f"{'≤ ' if self.megabytes <= own else ''}{self.megabytes:.0f}"


@dataclass(frozen=True)
class Command:
    arguments: Sequence[str | Path]
    folder: Path
    env: Mapping[str, str]
    exits: int = 0
    says: str = ""
    #: Puts back what the command changes. It runs first, untimed.
    prepare: Callable[[], object] | None = None

    def __str__(self) -> str:
        program, *rest = self.arguments
        return f"{self.folder.name}: {' '.join([Path(program).name, *map(str, rest)])}"

    def run(self) -> Cost:
        if self.prepare:
            self.prepare()
        with tempfile.TemporaryFile() as output:
            start = time.perf_counter()
            process = subprocess.Popen(
                self.arguments,
                cwd=self.folder,
                env=self.env,
                stdin=subprocess.DEVNULL,
                stdout=output,
                stderr=output,
            )
            _, status, usage = os.wait4(process.pid, 0)
            seconds = time.perf_counter() - start
            process.returncode = os.waitstatus_to_exitcode(status)
            output.seek(0)
            has_said = not self.says or any(self.says.encode() in line for line in output)
            if process.returncode != self.exits or not has_said:
                output.seek(max(0, output.seek(0, os.SEEK_END) - 2000))
                raise BenchError(
                    f"{self} should exit {self.exits} and say {self.says!r}. It exited "
                    f"{process.returncode}, ending with:\n{output.read().decode(errors='replace')}"
                )
        return Cost(seconds, usage.ru_maxrss * _RSS_BYTES / 1e6)


def progress(text: object) -> None:
    print(text, file=sys.stderr, flush=True)


def side_by_side(*commands: Command, is_quick: bool = False, is_close: bool = False) -> list[Cost]:
    """The median cost of each. They take turns, so that a slow minute falls on all alike."""
    limits = _CLOSE_REPEATS if is_close else _QUICK_REPEATS if is_quick else _REPEATS
    samples: list[list[Cost]] = []
    repeats = []
    for command in commands:
        progress(f"  {command}")
        first = command.run()
        repeats.append(next((count for under, count in limits if first.seconds < under), 1))
        if command.prepare:
            repeats[-1] = min(repeats[-1], 3)
        samples.append([first])
    for turn in range(1, max(repeats)):
        for command, costs, count in zip(commands, samples, repeats, strict=True):
            if turn < count:
                costs.append(command.run())
    return [
        Cost(
            statistics.median(cost.seconds for cost in costs),
            statistics.median(cost.megabytes for cost in costs),
        )
        for costs in samples
    ]


def settle() -> None:
    """Wait until files are flushed, and old enough for a stat cache to trust."""
    os.sync()
    time.sleep(2.1)
