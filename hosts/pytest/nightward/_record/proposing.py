"""A pytest plugin that proposes the `record` list, from what the tests call."""

from __future__ import annotations

import json
from collections import Counter
from collections.abc import Iterable
from pathlib import Path
from types import FrameType
from typing import Any

import pytest

from . import events
from .callers import calling_test_file, is_task
from .files import Files
from .showing.layouts import CLIENT_CLASSES
from .targets import Targets

_WORKER_KEY = "nightward_called"
_MOST_ENTRIES = 8
# The tests of an application reach its code through one of these.
_CLIENT_MODULES = frozenset(
    [
        *["werkzeug.test", "flask.testing", "quart.testing", "django.test.client", "webtest.app"],
        *["rest_framework.test", "starlette.testclient", "falcon.testing.client"],
        *["aiohttp.test_utils", "click.testing", "typer.testing"],
    ]
)


class _Candidates:
    """Everything public in the project, and the public methods of test clients."""

    def __init__(self, files: Files) -> None:
        self._files = files

    def may_be_in(self, module: str, file: str) -> bool:
        return module in _CLIENT_MODULES or self._files.is_project(file)

    def has(self, name: str, file: str) -> bool:
        return self.spells_out(name) or self._files.is_project(file)

    def spells_out(self, name: str) -> bool:
        """A test client may inherit its requests from another library."""
        module, cls, member = ["", "", *name.rsplit(".", 2)][-3:]
        return module in _CLIENT_MODULES and cls.endswith(CLIENT_CLASSES) and member[:1] != "_"


class Proposing:
    def __init__(self, config: pytest.Config, root: str, path: str) -> None:
        self.running: FrameType | None = None
        self._config, self._path = config, Path(path).absolute()
        self._files = Files(root, config.getini("python_files"))
        self._called: dict[str, bool] = {}
        """Each function's name, and whether it is the project's."""
        self._events = events.start(self)
        config.add_cleanup(self._events.stop)
        self._targets = Targets(_Candidates(self._files), self._files, self._events.watch)
        self._targets.add_loaded_modules()

    def loaded(self, module: object) -> None:
        self._targets.add_module(module)

    def starts(self, frame: FrameType) -> None:
        targets = self._targets.of(frame.f_code)
        if targets and (calling_test_file(frame, targets[0], self._files) or is_task(frame)):
            self.running, variables = frame, frame.f_locals
            for target in targets:
                if target.owns(variables):
                    name = target.name_in(variables, self._files)
                    self._called[name] = self._files.is_project(target.file)

    def resumes(self, frame: FrameType) -> None:
        """Its start has named it."""

    def returns(self, value: object) -> None:
        self.running = None

    def yields(self, value: object) -> None:
        self.running = None

    def raises(self, error: BaseException | None) -> None:
        self.running = None

    def pytest_collectstart(self, collector: pytest.Collector) -> None:
        self._files.add_collector(collector)

    def pytest_runtest_setup(self) -> None:
        self.running = None
        self._events.check()

    @pytest.hookimpl(optionalhook=True)
    def pytest_testnodedown(self, node: Any) -> None:
        self._called |= getattr(node, "workeroutput", {}).get(_WORKER_KEY, {})

    def pytest_sessionfinish(self) -> None:
        if hasattr(self._config, "workeroutput"):
            self._config.workeroutput[_WORKER_KEY] = self._called
            return
        own = [name for name, is_own in self._called.items() if is_own]
        clients = [name for name, is_own in self._called.items() if not is_own]
        # Of a library, no more than the classes of its clients.
        if len(clients) > _MOST_ENTRIES // 2:
            clients = [name.rpartition(".")[0] for name in clients]
        self._path.write_text(json.dumps([*summarized(own), *sorted(set(clients))]))


def summarized(names: Iterable[str]) -> list[str]:
    """The names while they are few. Then the class, module or package that stands for most."""
    entries = set(names)
    while len(entries) > _MOST_ENTRIES:
        holders = Counter(
            ".".join(entry.split(".")[:length])
            for entry in entries
            for length in range(1, entry.count(".") + 1)
        )
        choices = [holder for holder, count in holders.items() if count > 1]
        if not choices:
            break
        # The narrowest that is enough, or else the one that does most.
        excess = len(entries) - _MOST_ENTRIES
        holder = max(choices, key=lambda it: (min(holders[it] - 1, excess), it.count("."), it))
        entries = {it for it in entries if not it.startswith(f"{holder}.")} | {holder}
    return sorted(entries)
