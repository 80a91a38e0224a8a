"""What one pytest run shares with `nightward.scrub`, whose functions are given no `config`."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING

import pytest

if TYPE_CHECKING:
    from ._capturer import Capturer
    from ._engine import Recorder
    from ._repeats import Repeat

    Declare = Callable[[Recorder, str, int], bytes]
    Rule = tuple[str, int, Declare]
    """The registering file and line, and the call that declares the rule to a recorder."""

REPEAT: pytest.StashKey[Repeat] = pytest.StashKey()


class Context:
    def __init__(
        self, cwd: str, store: str | None, test_files: Sequence[str], rules: list[Rule]
    ) -> None:
        self.cwd = cwd
        self.store = store
        self.test_files = test_files
        self.rules = rules
        self._capturer: Capturer | None = None

    def capturer(self) -> Capturer:
        __tracebackhide__ = True
        if self._capturer is None:
            from ._capturer import Capturer

            self._capturer = Capturer(self.cwd, self.store, self.rules)
        return self._capturer

    def refuse(self, file: str, error: BaseException) -> None:
        """Record that a rule of `file` was refused, if this run is being recorded."""
        if self._capturer is not None:
            self._capturer.refuse(self._capturer.labels.site(file), error)


# The first stands for no pytest at all. A test may start pytest in process, hence the stack.
_stack = [Context(".", None, ["test_*.py", "*_test.py"], [])]


def current() -> Context:
    return _stack[-1]


def is_in_pytest() -> bool:
    return len(_stack) > 1


def is_nested() -> bool:
    return len(_stack) > 2


def enter(cwd: str, store: str | None, test_files: Sequence[str]) -> Context:
    # Runs that follow each other share their rules, since a conftest is imported only once.
    rules = _stack[0].rules if len(_stack) == 1 else []
    _stack.append(Context(cwd, store, test_files, rules))
    return current()


def leave() -> None:
    _stack.pop()
