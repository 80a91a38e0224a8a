"""Hands values and scrub rules to the engine's recorder, and its lines to the shard."""

from __future__ import annotations

import os
import threading
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from . import _clock
from ._context import REPEAT
from ._engine import Project
from ._labels import Labels, check_text, valid_text
from ._shard import Shard, with_newly_kept
from ._values import encode, encode_with_notes
from .errors import NightwardError

if TYPE_CHECKING:
    import pytest

    from ._context import Rule
    from ._engine import Recorder

# A refusal is about the test's value, so pytest should point at the test.
__tracebackhide__ = True

_LONGEST_REASON = 2000


class Capturer:
    def __init__(self, cwd: str, store: str | None, rules: list[Rule]) -> None:
        cwd = os.path.abspath(cwd)
        self.project = Project(cwd, store)
        self.labels = Labels(self.project.root, cwd)
        self.shard: Shard | None = None
        """Where lines go. With none, values are only checked."""
        self.probe = False
        self._root = Path(self.project.root)
        self._rules = rules
        self._declared = 0
        self._recorder: Recorder | None = None
        self._lock = threading.Lock()

    def capture(
        self,
        item: pytest.Item,
        attempt: int,
        site: tuple[str | Path, int],
        name: str,
        value: object,
        group: str | None,
        semantic: bool,
        scrub: bool,
        alternatives: Sequence[str] = (),
    ) -> None:
        """The caller hands whatever this raises to `refuse`."""
        check_text("a behavior's name", name)
        if group is not None:
            check_text("a behavior's group", group)
        try:
            encoded, newly_kept = encode_with_notes(value, self._root)
        except NightwardError as error:
            raise NightwardError(f"cannot capture {name!r}: {error}") from None
        node_id = item.nodeid
        if REPEAT in item.stash:
            repeat = item.stash[REPEAT]
            # A test may name its behavior after `request.node`.
            node_id, name = repeat.usual_id, name.replace(item.name, repeat.usual_name)
            repeat.captured.append(self.labels.name(name))
        with self._lock:
            line = self._recorder_for_capture().capture(
                self.labels.name(name),
                [self.labels.name(alternative) for alternative in alternatives],
                group,
                bool(semantic),
                bool(scrub),
                encoded,
                self.labels.test(node_id),
                self.labels.file(item.path),
                attempt,
                (self.labels.site(site[0]), site[1]),
            )
            self._append(with_newly_kept(line, newly_kept) if newly_kept else line)

    def capture_call(
        self,
        item: pytest.Item,
        attempt: int,
        name: str,
        group: str,
        encoded: str,
        lines: list[int] | None,
    ) -> None:
        test, file = self.test_id(item), self.labels.file(item.path)
        with self._lock:
            line = self._recorder_for_capture().capture_call(
                name, [], group, False, True, encoded, test, file, attempt, None, lines
            )
            self._append(line)

    def recorded_functions(self) -> list[str]:
        with self._lock:
            self._recorder = self._recorder or self.project.recorder(self.probe)
            return self._recorder.recorded_functions()

    def test_id(self, item: pytest.Item) -> str:
        repeat = item.stash.get(REPEAT, None)
        return self.labels.test(item.nodeid if repeat is None else repeat.usual_id)

    def refuse(self, test: str, error: BaseException) -> None:
        """Close the gate, whatever becomes of `error`: a thread pool or a retry may swallow it."""
        if self.shard is not None:
            reason = self.labels.name(_described(error))[:_LONGEST_REASON]
            self.shard.refuse(test, valid_text(reason))

    def normalize(self, value: object, path: str | Path | None) -> str:
        encoded = encode(value, self._root)
        file = None if path is None else self.labels.file(path)
        with self._lock:
            return self._current_recorder().normalize(encoded, True, file)[0]

    def declare_rules(self) -> None:
        """Declare the rules that no capture followed, which are part of the policy all the same."""
        if self._declared < len(self._rules):
            with self._lock:
                self._current_recorder()

    def _recorder_for_capture(self) -> Recorder:
        recorder = self._current_recorder()
        if recorder.needs_clock():
            recorder.set_clock(*_clock.now())
        return recorder

    def _current_recorder(self) -> Recorder:
        if self._recorder is None:
            self._recorder = self.project.recorder(self.probe)
        # A refused rule stays next in line, so that nothing is ever captured without it.
        for path, line, declare in self._rules[self._declared :]:
            file = self.labels.file(path)
            try:
                self._append(declare(self._recorder, file, line))
            except NightwardError as error:
                raise NightwardError(f"{file}:{line}: {error}") from None
            self._declared += 1
        return self._recorder

    def _append(self, line: bytes) -> None:
        if self.shard is not None:
            self.shard.append(line)


def _described(error: BaseException) -> str:
    if isinstance(error, NightwardError):
        return str(error)
    try:
        return f"{type(error).__name__}: {error}"
    except Exception:  # The exception may be the user's, with a `__str__` that fails.
        return type(error).__name__
