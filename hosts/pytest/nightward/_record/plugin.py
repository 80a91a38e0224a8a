"""A pytest plugin that hands each test's recorded calls to the shard."""

from __future__ import annotations

import os
from collections.abc import Callable, Generator, Iterable, Sequence
from json import dumps
from types import CodeType, ModuleType
from typing import TYPE_CHECKING, Any

import pytest

from ..errors import NightwardError
from ..pytest_plugin import _attempt
from .files import Files
from .following import Follower, Made
from .showing.masks import Masks
from .showing.view import View

if TYPE_CHECKING:
    from .._capturer import Capturer


class Calls:
    def __init__(self, config: pytest.Config, entries: Sequence[str], root: str) -> None:
        self.capturer: Capturer | None = None
        """An xdist worker has none yet while it imports the first conftests."""
        self.consulted: Callable[[Iterable[CodeType]], None] | None = None
        """Is told of the functions that a test did not run, and that its values depend on."""
        self._files = Files(root, config.getini("python_files"))
        self._view = View(root, Masks(root, config.known_args_namespace.basetemp))
        repeats = os.environ.get("NIGHTWARD_REPEAT") == "1"
        self._follower = Follower(entries, self._files, self._view, repeats=repeats)
        self._lineage = self._follower.describer.lineage
        # By the file whose import made them, or "" for none.
        self._waiting: dict[str, list[Made]] = {}
        config.add_cleanup(self._stop)

    def pytest_plugin_registered(self, plugin: object) -> None:
        file = vars(plugin).get("__file__") if type(plugin) is ModuleType else None
        if file and self._files.is_test(file):
            self._files.conftests.append(file)

    @pytest.hookimpl(hookwrapper=True, tryfirst=True)
    def pytest_make_collect_report(self, collector: pytest.Collector) -> Generator[None]:
        if not isinstance(collector, pytest.Module):
            yield
            return
        file = str(collector.path)
        self._files.add_collector(collector)
        self._begin(file, "")
        yield
        self._waiting.setdefault(file, []).extend(self._end())

    @pytest.hookimpl(hookwrapper=True, tryfirst=True)
    def pytest_runtest_setup(self, item: pytest.Item) -> Generator[None]:
        self._begin(str(item.path), getattr(item, "originalname", ""))
        yield

    @pytest.hookimpl(hookwrapper=True, tryfirst=True)
    def pytest_runtest_teardown(self, item: pytest.Item) -> Generator[None]:
        yield
        made = self._waiting.pop("", []) + self._waiting.pop(str(item.path), []) + self._end()
        captured = set()
        for name, group, value, lines in made:
            text = dumps(value)
            if self.capturer is None or (name, text) in captured:
                continue
            captured.add((name, text))
            try:
                self.capturer.capture_call(item, _attempt(item), name, group, text, lines)
            # If it was approved, its absence closes the gate. A shard that failed is never ended.
            except (NightwardError, OSError):
                self._follower.left_out += 1

    @pytest.hookimpl(hookwrapper=True, tryfirst=True)
    def pytest_fixture_setup(
        self, fixturedef: pytest.FixtureDef[Any], request: pytest.FixtureRequest
    ) -> Generator[None]:
        if request.scope == "function":
            yield
            return
        # What its teardown finds depends on which tests came before. Finalizers run last first.
        fixturedef.addfinalizer(lambda: setattr(self._follower, "is_paused", False))
        self._lineage.enter_scope()
        yield
        self._lineage.leave_scope()
        fixturedef.addfinalizer(lambda: setattr(self._follower, "is_paused", True))

    def finish(self) -> dict[str, object]:
        """The added keys of the `end` record."""
        end: dict[str, object] = {"calls_left_out": self._follower.left_out}
        if lines := self._follower.lines:
            end["code_lines"] = lines.total(self._follower.targets.modules)
        return end

    def _begin(self, file: str, test: str) -> None:
        self._waiting.setdefault("", []).extend(self._end())
        self._follower.test_file, self._follower.test_name = file, test
        self._follower.events.check()

    def _end(self) -> list[Made]:
        made = self._follower.take()
        self._lineage.leave_scope()
        self._lineage.enter_scope()
        consulted = self._view.end_test()
        if self.consulted and consulted:
            self.consulted(consulted)
        return made

    def _stop(self) -> None:
        self._follower.events.stop()
        if self._follower.lines:
            self._follower.lines.stop()
