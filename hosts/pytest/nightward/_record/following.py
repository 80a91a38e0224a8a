"""Follows each call that test code makes, from its start to its result."""

from __future__ import annotations

import sys
from collections import defaultdict
from collections.abc import Callable, Sequence
from gc import get_referents
from hashlib import sha256
from inspect import CO_ASYNC_GENERATOR, CO_COROUTINE, CO_GENERATOR
from types import CodeType, FrameType
from typing import Any, NamedTuple
from weakref import ref

from . import days, events
from .callers import calling_test_file, is_task
from .describing import Describer, Given, name_of, shortened
from .effects import Effects
from .files import Files
from .identity import identity
from .lines import Lines
from .showing.view import View
from .targets import Entries, Target, Targets

# More calls of one function in one test are a loop, which costs much and adds little.
_MOST_CALLS_IN_A_TEST = 500
# Long arguments count as several calls.
_SIZE_OF_A_CALL = 5000
_MOST_YIELDS = 200
_YIELDING = CO_GENERATOR | CO_ASYNC_GENERATOR
_FRAMES = {"generator": "gi_frame", "coroutine": "cr_frame", "async_generator": "ag_frame"}
# These stop a call from outside.
_INTERRUPTIONS = ("KeyboardInterrupt", "MemoryError", "OutcomeException", "CancelledError")


class Made(NamedTuple):
    name: str
    group: str
    value: dict[str, object]
    lines: list[int] | None


class _Call:
    def __init__(
        self, target: Target, code: CodeType, given: Given, effects: Effects, files: list[str]
    ) -> None:
        self.target, self.given, self.effects, self.test_files = target, given, effects, files
        self.code = code
        """That of the frame which will give the result."""
        self.returned: Callable[[], object] | None = None
        """The generator or coroutine that it returned."""
        self.yielded: list[object] = []
        self.count = 0
        self.last_item = 0
        """The number of the last item that was not None."""
        self.further = sha256()
        """Of the items that are not kept."""
        self.lines: set[tuple[str, int]] = set()
        self.has_real_clock = False


def _contained(step: Callable[..., None]) -> Callable[..., None]:
    """An exception from here would be raised in the project's code."""

    def contained(follower: Follower, *arguments: object) -> None:
        try:
            step(follower, *arguments)
        except Exception:
            follower.left_out += 1

    return contained


class Follower:
    def __init__(self, entries: Sequence[str], files: Files, view: View, *, repeats: bool) -> None:
        """If the run `repeats` another, lines are measured."""
        self.running: FrameType | None = None
        self.left_out = 0
        self.is_paused = False
        self.test_file = self.test_name = ""
        self.describer = Describer(view)
        self._files = files
        self._call: _Call | None = None
        self._suspended: dict[int, _Call] = {}
        self._finished: list[tuple[_Call, str, dict[str, object]]] = []
        self._counts: dict[Target, int] = defaultdict(int)
        self._recursion_limit = sys.getrecursionlimit()
        self.events = events.start(self)
        self.lines = Lines(files, self.events) if repeats else None
        self.targets = Targets(Entries(entries), files, self.events.watch)
        self.targets.add_loaded_modules()

    def take(self) -> list[Made]:
        """The calls since the last time. Those that are still suspended end here."""
        self._stop()
        for call in self._suspended.values():
            self._abandon(call)
        finished, self._finished = self._finished, []
        self._suspended.clear()
        self._counts.clear()
        made = [self._made(*each) for each in finished]
        self.left_out += made.count(None)
        return [each for each in made if each is not None]

    @_contained
    def loaded(self, module: object) -> None:
        self.targets.add_module(module)

    @_contained
    def starts(self, frame: FrameType) -> None:
        if waiting := self._suspended.get(identity(frame)):
            if waiting.returned and _frame_of(waiting.returned()) is frame:
                self.resumes(frame)
                return
            self._vacate(frame)
        code = frame.f_code
        targets = self.targets.of(code)
        if not targets or self.is_paused:
            return
        file = calling_test_file(frame, targets[0], self._files)
        if file is None and not (is_task(frame) and not self._awaits()):
            return
        variables = frame.f_locals
        for target in targets:
            if target.owns(variables):
                break
        else:
            return
        self.running = frame
        self._counts[target] += 1
        if self._is_unsteady():
            self.left_out += 1
            return
        if self._counts[target] > _MOST_CALLS_IN_A_TEST:
            return
        files = [file or self.test_file, self.test_file]
        function = target.name_in(variables, self._files)
        given = self.describer.given(target, function, variables, files)
        self._counts[target] += given.size // _SIZE_OF_A_CALL
        if code.co_flags & _YIELDING:
            # A generator that is dropped lets go of its arguments, and so must this.
            given.release()
        self._run(_Call(target, code, given, Effects(self._files.places.is_source), files))

    @_contained
    def resumes(self, frame: FrameType) -> None:
        call = self._suspended.get(identity(frame))
        if call is not None and call.code is frame.f_code:
            self.running = frame
            self._run(self._suspended.pop(identity(frame)))

    @_contained
    def yields(self, value: object) -> None:
        frame, call = identity(self.running), self._stop()
        if call is None:
            return
        items: Sequence[object] = [value] if call.code.co_flags & CO_GENERATOR else []
        # An asynchronous generator wraps its items, to tell them from what it awaits.
        if type(value).__name__ == "async_generator_wrapped_value":
            items = get_referents(value)
        for item in items:
            call.count += 1
            shown = self.describer.result(item, f"{call.given.key}.{call.count}")
            if item is not None:
                call.last_item = call.count
            if call.count <= _MOST_YIELDS:
                call.yielded.append(shown)
            # Before Python 3.12, being closed looks like yielding None.
            elif item is not None:
                call.further.update(ascii((call.count, shown)).encode())
        self._suspended[frame] = call

    @_contained
    def returns(self, value: object) -> None:
        call = self._stop()
        if call is None:
            return
        self.describer.note_use(call.target, call.given, value)
        if call.code.co_flags & _YIELDING:
            self._finish(call, {"result": _yields(call)})
        elif frame := _frame_of(value):
            # Its code runs as the test reads it, and what that gives is this call's result.
            call.code = frame.f_code
            call.given.release()
            call.returned = ref(value)
            self._vacate(frame)
            self._suspended[identity(frame)] = call
            self.events.watch_code(frame.f_code)
        elif self.describer.is_response(value):
            self._finish(call, {"response": value})
        else:
            made = call.given.receiver if call.target.member == "__init__" else value
            self._finish(call, {"result": self.describer.result(made, call.given.key)})

    @_contained
    def raises(self, error: BaseException | None) -> None:
        call = self._stop()
        if call is None:
            return
        if type(error) is GeneratorExit:
            self._abandon(call)
        elif error is None or any(it.__name__ in _INTERRUPTIONS for it in type(error).__mro__):
            self.left_out += 1
        else:
            self.describer.note_use(call.target, call.given, error)
            before: dict[str, object] = {"result": _yields(call)} if call.count else {}
            self._finish(call, before | {"raises": shortened(self.describer.view.result(error))})

    def _run(self, call: _Call) -> None:
        self._call = call
        call.effects.listen()
        if self.lines:
            call.has_real_clock |= days.is_clock_real()
            self.lines.begin()

    def _stop(self) -> _Call | None:
        call, self._call, self.running = self._call, None, None
        if call is not None:
            call.effects.stop()
            if self.lines:
                call.lines |= self.lines.ran
        return call

    def _finish(self, call: _Call, outcome: dict[str, object], suffix: str = "") -> None:
        given, masks = call.given, self.describer.view.masks
        value = {"call": given.text, **outcome}
        if changes := self.describer.changes(given):
            value["changed"] = changes
        if call.effects.printed:
            value["printed"] = masks.text("".join(call.effects.printed))
        if call.effects.warnings:
            value["warnings"] = list(map(masks.text, call.effects.warnings))
        given.release()
        self._finished.append((call, name_of(given, suffix), value))

    def _vacate(self, frame: FrameType) -> None:
        """Frames are not held, so a new one may have the id of a generator's that was dropped."""
        if dropped := self._suspended.pop(identity(frame), None):
            self._abandon(dropped)

    def _abandon(self, call: _Call) -> None:
        """How far a test reads a generator is part of what it asks."""
        if call.code.co_flags & _YIELDING:
            # Before Python 3.12, being closed looks like yielding None.
            call.count = call.last_item
            del call.yielded[call.count :]
            self._finish(call, {"result": _yields(call)}, f"[:{call.count}]")
        else:
            self.left_out += 1

    def _made(self, call: _Call, name: str, value: dict[str, object]) -> Made | None:
        if "response" in value:
            try:
                value["result"] = self.describer.response(value.pop("response"))
            except Exception:
                return None
        if self.lines is None:
            return Made(name, call.given.function, value, None)
        text = str(value)
        files = [*call.test_files, *self._files.conftests]
        if call.has_real_clock and days.depends_on_the_day(text, call.lines, files, self.test_name):
            return None
        return Made(name, call.given.function, value, self.lines.numbers(call.lines))

    def _awaits(self) -> bool:
        """Whether a recorded coroutine is under way, which may be what started another."""
        return any(call.code.co_flags & CO_COROUTINE for call in self._suspended.values())

    def _is_unsteady(self) -> bool:
        # How much of a low limit is left depends on what runs the test.
        if sys.getrecursionlimit() < self._recursion_limit:
            return True
        hypothesis: Any = sys.modules.get("hypothesis.control")
        return hypothesis is not None and hypothesis.currently_in_test_context()


def _yields(call: _Call) -> dict[str, object]:
    if call.count <= _MOST_YIELDS:
        return {"yields": call.yielded}
    return {"yields": call.yielded, "count": call.count, "further": call.further.hexdigest()[:12]}


def _frame_of(value: object) -> FrameType | None:
    kind = type(value)
    name = _FRAMES.get(kind.__name__) if kind.__module__ == "builtins" else None
    return getattr(value, name) if name else None
