"""A forked process that runs programs, and its parent's watch over it."""

from __future__ import annotations

import json
import os
import select
import signal
from collections.abc import Callable, Sequence
from typing import NamedTuple, NoReturn

from ... import _engine
from .clock import real_sleep, real_time
from .descriptors import made_private, write_all
from .limits import limit_resources, processor_seconds_of, wall_seconds
from .randomness import move_addresses
from .running import Runner

# Each line of a child starts with one of these, so a program's stray write is not taken for one.
_OUTCOME, _LAST_OUTCOME = b"\x1eoutcome ", b"\x1elast    "
_POLL_MILLIS = 50
_GRACE_SECONDS = 0.5


class Batch(NamedTuple):
    programs: Sequence[str]
    seconds: float
    salt: int


def run_in_child(
    runner: Runner, batch: Batch, private: Sequence[int], answer: Callable[[bytes], None]
) -> int:
    """Answer for the first programs, at least one, and say how many. The child closes `private`."""
    reading, writing = map(made_private, os.pipe())
    child = os.fork()
    if child == 0:
        _be_child(runner, batch, [*private, reading], writing)
    os.close(writing)
    try:
        return _relay(child, reading, batch, answer)
    finally:
        os.kill(child, signal.SIGKILL)
        os.waitpid(child, 0)
        os.close(reading)
        runner.clean_up()


def _be_child(runner: Runner, batch: Batch, private: Sequence[int], writing: int) -> NoReturn:
    encode, leave = json.JSONEncoder(separators=(",", ":")).encode, os._exit
    try:
        for descriptor in private:
            os.close(descriptor)
        limit_resources()
        _engine.forbid_processes()
        _kept = move_addresses(batch.salt)
        for program in batch.programs:
            outcome = encode(runner.run(program, batch.seconds)).encode()
            write_all(writing, (_OUTCOME if runner.can_go_on else _LAST_OUTCOME) + outcome + b"\n")
            if not runner.can_go_on:
                break
    finally:
        leave(0)


def _relay(child: int, reading: int, batch: Batch, answer: Callable[[bytes], None]) -> int:
    answered, unfinished = 0, b""
    while answered < len(batch.programs):
        started = real_time()
        is_in_time = _wait(child, reading, batch.seconds)
        data = os.read(reading, 2**20) if is_in_time else b""
        *lines, unfinished = (unfinished + data).split(b"\n")
        outcomes = []
        for line in lines:
            if not line.startswith((_OUTCOME, _LAST_OUTCOME)):
                break
            outcomes.append(line[len(_OUTCOME) :] + b"\n")
        is_broken = not data or len(outcomes) < len(lines)
        if is_broken:
            state = "crashed" if is_in_time else "timeout"
            micros = round((real_time() - started) * 1e6)
            outcomes.append(json.dumps({"state": state, "micros": micros}).encode() + b"\n")
        del outcomes[len(batch.programs) - answered :]
        answer(b"".join(outcomes))
        answered += len(outcomes)
        if is_broken or (lines and lines[-1].startswith(_LAST_OUTCOME)):
            break
        if len(batch.programs) - answered > 16 and len(data) < 2**14:
            # Waking for each outcome would cost as much as a small program does.
            real_sleep(0.001)
    return answered


def _wait(child: int, reading: int, seconds: float) -> bool:
    """False if the child is so far past its time that its own timer must have failed."""
    waiting = select.poll()
    waiting.register(reading, select.POLLIN)
    deadline = real_time() + wall_seconds(seconds) + 4 * _GRACE_SECONDS
    used_before = None
    while not waiting.poll(_POLL_MILLIS):
        used = processor_seconds_of(child)
        used_before = used if used_before is None else used_before
        if used - used_before > seconds + _GRACE_SECONDS or real_time() > deadline:
            return False
    return True
