"""Puts calls of hooks into the bytecode of Python 3.11, which has no `sys.monitoring`.

The formats are those of `Objects/locations.md` and `Objects/exception_handling_notes.txt` in that
release. The function keeps its variables, its lines and its frame.
"""

from __future__ import annotations

import dis
import opcode
from collections.abc import Iterator
from dataclasses import dataclass
from inspect import CO_ASYNC_GENERATOR, CO_COROUTINE, CO_GENERATOR
from itertools import accumulate
from opcode import hasjrel, opmap, opname
from types import CodeType
from typing import Any

SUSPENDS = CO_GENERATOR | CO_COROUTINE | CO_ASYNC_GENERATOR

_Position = tuple[int | None, int | None, int | None, int | None]
_NOWHERE: _Position = (None, None, None, None)
_JUMPS = frozenset(hasjrel)
_LONG_LOCATION, _NO_LOCATION, _MOST_UNITS = 14, 15, 8

_originals: dict[int, tuple[CodeType, CodeType]] = {}


@dataclass(slots=True)
class _Step:
    operation: int
    argument: int
    position: _Position
    origin: int
    """Where it was, or where the step was that it is put before. Places count 2-byte units."""
    target: int | None = None

    @property
    def size(self) -> int:
        caches: int = vars(opcode)["_inline_cache_entries"][self.operation]
        return max(1, (self.argument.bit_length() + 7) // 8) + caches


def original_of(code: CodeType) -> CodeType:
    return _originals[id(code)][1] if _originals and id(code) in _originals else code


def with_hooks(code: CodeType, starts: str, returns: str, raises: str) -> CodeType:
    """The hooks are names of builtins. The last two are given the result and the exception.

    A generator or a coroutine only gets the first.
    """
    first = len(code.co_names)
    steps: list[_Step] = []
    body = 0
    for step in _read(code):
        name = opname[step.operation]
        if name == "RETURN_VALUE" and not code.co_flags & SUSPENDS:
            steps += _call(first + 1, 1, step.position, step.origin)
        steps.append(step)
        if name == "RESUME" and not body:
            steps += _call(first, 0, _NOWHERE, step.origin)
            body = step.origin + 1
    end = len(code.co_code) // 2
    handlers = [
        (each.start // 2, each.end // 2, each.target // 2, each.depth << 1 | each.lasti)
        for each in vars(dis)["_parse_exception_table"](code)
    ]
    # With the place of the exception, which raising it again restores.
    steps += [*_call(first + 2, 1, _NOWHERE, end), _Step(opmap["RERAISE"], 1, _NOWHERE, end)]
    if not code.co_flags & SUSPENDS:
        ends, starts_after = [body, *(it[1] for it in handlers)], [*(it[0] for it in handlers), end]
        gaps = zip(ends, starts_after, strict=True)
        handlers += [(start, stop, end, 1) for start, stop in gaps if start < stop]
    places = _lay_out(steps)
    changes: dict[str, Any] = {
        "co_code": b"".join(map(_written, steps)),
        "co_names": (*code.co_names, starts, returns, raises),
        "co_stacksize": code.co_stacksize + 5,
        "co_linetable": bytes(_locations(steps, code.co_firstlineno)),
        "co_exceptiontable": bytes(_handlers(sorted(handlers), places)),
    }
    hooked = code.replace(**changes)
    _originals[id(hooked)] = (hooked, code)
    return hooked


def _read(code: CodeType) -> Iterator[_Step]:
    units, positions = code.co_code, list(vars(CodeType)["co_positions"](code))
    start = place = argument = 0
    while place < len(positions):
        operation, argument = units[2 * place], argument << 8 | units[2 * place + 1]
        place += 1
        if operation == opcode.EXTENDED_ARG:
            continue
        step = _Step(operation, argument, positions[place - 1], start)
        if operation in _JUMPS:
            step.target = place + (-argument if "BACKWARD" in opname[operation] else argument)
        yield step
        start = place = place + vars(opcode)["_inline_cache_entries"][operation]
        argument = 0


def _call(name: int, arguments: int, position: _Position, origin: int) -> list[_Step]:
    """With the top of the stack as the argument, if there is one. The stack stays as it was."""
    steps = [("LOAD_GLOBAL", name << 1 | 1), *[("COPY", 3)] * arguments]
    steps += [("PRECALL", arguments), ("CALL", arguments), ("POP_TOP", 0)]
    return [_Step(opmap[operation], argument, position, origin) for operation, argument in steps]


def _lay_out(steps: list[_Step]) -> dict[int, int]:
    """Aims the jumps, and returns the new place for each old one."""
    jumps = [(number, step) for number, step in enumerate(steps) if step.target is not None]
    sizes = [step.size for step in steps]
    while True:
        starts = [0, *accumulate(sizes)]
        places = {steps[number].origin: starts[number] for number in reversed(range(len(steps)))}
        for number, step in jumps:
            step.argument = abs(places[step.target or 0] - starts[number + 1])
        # A longer jump may need another unit, which moves what follows.
        grown = [(number, step.size) for number, step in jumps if step.size != sizes[number]]
        if not grown:
            return places
        for number, size in grown:
            sizes[number] = size


def _written(step: _Step) -> bytes:
    *more, last = step.argument.to_bytes(max(1, (step.argument.bit_length() + 7) // 8), "big")
    units = [byte for each in more for byte in (opcode.EXTENDED_ARG, each)]
    return bytes([*units, step.operation, last]).ljust(2 * step.size, b"\0")


def _locations(steps: list[_Step], previous: int) -> Iterator[int]:
    for step in steps:
        line, end_line, column, end_column = step.position
        for start in range(0, step.size, _MOST_UNITS):
            units = min(_MOST_UNITS, step.size - start)
            yield 0x80 | (_NO_LOCATION if line is None else _LONG_LOCATION) << 3 | units - 1
            if line is None:
                continue
            change, previous = line - previous, line
            columns = [0 if each is None else each + 1 for each in (column, end_column)]
            for number in (abs(change) << 1 | (change < 0), (end_line or line) - line, *columns):
                *more, last = _digits(number)
                yield from [*(0x40 | digit for digit in more), last]


def _handlers(handlers: list[tuple[int, int, int, int]], places: dict[int, int]) -> Iterator[int]:
    for start, end, target, depth in handlers:
        numbers = (places[start], places[end] - places[start], places[target], depth)
        entry: list[int] = []
        for number in numbers:
            *more, last = reversed(_digits(number))
            entry += [*(0x40 | digit for digit in more), last]
        yield from [0x80 | entry[0], *entry[1:]]


def _digits(number: int) -> list[int]:
    """In base 64, the lowest first."""
    return [number >> shift & 0x3F for shift in range(0, number.bit_length() or 1, 6)]
