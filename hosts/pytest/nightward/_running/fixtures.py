"""A pytest plugin that reports on the fixtures of wider scope that capture.

Which test sets such a fixture up depends on the selection and on xdist. So each of its behaviors
stands as a test of its own, `conftest.py::FIXTURE[BEHAVIOR]`, which ends as the fixture does.
"""

from __future__ import annotations

import re
from collections.abc import Iterator
from inspect import unwrap
from pathlib import Path
from types import ModuleType, SimpleNamespace
from typing import TYPE_CHECKING, Any, NamedTuple, cast

import pytest

if TYPE_CHECKING:
    from _pytest.fixtures import FixtureDef

    from .._capturer import Capturer

PLUGIN_NAME = "nightward-fixtures"
# pytest makes fixtures of these, under names that differ between its versions.
_find_set_up = re.compile(r"_(?:unittest|xunit)_set_?up_?(class|module)_fixture", re.I).match
_MARK_KEYS = ("_fixture_function_marker", "_pytestfixturefunction")
_SET_UPS = {
    "class": ("setUpClass", "tearDownClass", "setup_class", "teardown_class"),
    "module": ("setUpModule", "tearDownModule", "setup_module", "teardown_module"),
}


def id_of(definition: FixtureDef[Any]) -> str:
    place = definition.baseid
    if found := _find_set_up(definition.argname):
        return f"{place}::{_SET_UPS[found[1].lower()][0]}"
    if not place.partition("::")[0].endswith(".py"):
        place = "conftest.py" if place in ("", ".") else f"{place}/conftest.py"
    return f"{place}::{definition.argname}"


class Running(NamedTuple):
    definition: FixtureDef[Any]
    request: pytest.FixtureRequest

    def stand_in(self, name: str) -> tuple[pytest.Item, int]:
        """As much of a test as the capturer needs, and its attempt."""
        config = self.request.config
        own_id = id_of(self.definition)
        node_id = f"{own_id}[{name}]"
        plugin: Fixtures | None = config.pluginmanager.get_plugin(PLUGIN_NAME)
        attempt = 0 if plugin is None else plugin.note(node_id, self)
        path = config.rootpath / own_id.partition("::")[0]
        return cast(pytest.Item, SimpleNamespace(nodeid=node_id, path=path, stash={})), attempt


class Fixtures:
    def __init__(self, capturer: Capturer) -> None:
        self._capturer = capturer
        self._requests: dict[str, list[object]] = {}
        """For each behavior's id, the set-ups that captured it."""
        self._live: dict[str, FixtureDef[Any]] = {}
        self._outcomes: dict[str, str] = {}
        self._collected: list[pytest.Item] = []
        self._ended: dict[str, str] = {}
        self._skipped_files: list[str] = []

    def note(self, node_id: str, running: Running) -> int:
        """A fixture that is set up again must capture the same, as a retried test must."""
        requests = self._requests.setdefault(node_id, [])
        if not requests or requests[-1] is not running.request:
            requests.append(running.request)
        self._live[node_id] = running.definition
        self._outcomes[node_id] = "passed"
        return len(requests) - 1

    def pytest_itemcollected(self, item: pytest.Item) -> None:
        self._collected.append(item)

    def pytest_collectreport(self, report: pytest.CollectReport) -> None:
        if report.skipped:
            self._skipped_files.append(report.nodeid)

    @pytest.hookimpl(tryfirst=True)
    def pytest_runtest_makereport(self, call: pytest.CallInfo[None]) -> None:
        for node_id, definition in list(self._live.items()) if self._live else ():
            result = definition.cached_result
            if result is not None and result[2] is None:
                continue
            # Its set-up has failed, or it was torn down in this phase.
            del self._live[node_id]
            if call.excinfo is not None:
                is_skip = call.excinfo.errisinstance(pytest.skip.Exception)
                self._outcomes[node_id] = "skipped" if is_skip else "error"

    def pytest_runtest_logreport(self, report: pytest.TestReport) -> None:
        if report.skipped or report.when == "call":
            self._ended[report.nodeid] = report.outcome

    @pytest.hookimpl(tryfirst=True)
    def pytest_sessionfinish(self, session: pytest.Session) -> None:
        shard, label = self._capturer.shard, self._capturer.labels.test
        if shard is None or shard.is_inherited:
            return
        for node_id, outcome in self._outcomes.items():
            # One that is still set up was cut short, and its tear-down has no report.
            shard.add_test(label(node_id), "unreached" if node_id in self._live else outcome)
        for node_id, outcome in sorted(set(self._not_set_up(session))):
            shard.add_test(label(node_id), outcome)

    def _not_set_up(self, session: pytest.Session) -> Iterator[tuple[str, str]]:
        """The fixtures whose missing behaviors were not run, as against removed."""
        # Under pytest 7, xdist's controller has no items.
        selected = set(map(id, getattr(session, "items", ())))
        missed = [
            (use, "skipped" if id(item) in selected else "deselected")
            for item in self._collected
            if id(item) not in selected or self._ended.get(item.nodeid) == "skipped"
            for use in _uses(item)
        ]
        if missed:
            passed = (item for item in session.items if self._ended.get(item.nodeid) == "passed")
            served = {use for item in passed for use in _uses(item)}
            yield from ((use[0], outcome) for use, outcome in missed if use not in served)
        # Nobody knows which fixtures the tests of a skipped file use.
        for file in self._skipped_files:
            for folder, own_id in _of_plugins(session.config):
                has_run = any(node_id.startswith(f"{own_id}[") for node_id in self._outcomes)
                if file.startswith(folder) and not has_run:
                    yield own_id, "skipped"


def _of_plugins(config: pytest.Config) -> Iterator[tuple[str, str]]:
    """The folder and the id of each capturing fixture of a conftest or another plugin."""
    for plugin in config.pluginmanager.get_plugins():
        if not isinstance(plugin, ModuleType):
            continue
        path = Path(vars(plugin).get("__file__") or "")
        folder = ""
        if path.name == "conftest.py" and config.rootpath in path.parent.parents:
            folder = f"{path.parent.relative_to(config.rootpath).as_posix()}/"
        for name, found in list(vars(plugin).items()):
            # Since pytest 8.4 a fixture is an object, and before that it was a marked function.
            if type(found).__name__ in ("FixtureFunctionDefinition", "function"):
                marks = (vars(found).get(key) for key in _MARK_KEYS)
                mark = next(filter(None, marks), None)
                if mark and mark.scope != "function" and _names_behavior(found):
                    yield folder, f"{folder}conftest.py::{mark.name or name}"


def _uses(item: pytest.Item) -> Iterator[tuple[str, object]]:
    """The id of each capturing fixture of `item`, with what makes it be set up anew."""
    if not isinstance(item, pytest.Function):
        return
    used = {name: each[-1] for name, each in item._fixtureinfo.name2fixturedefs.items() if each}
    indices = item.callspec.indices if hasattr(item, "callspec") else {}
    parameters = tuple(
        (name, index)
        for name, index in indices.items()
        if name in used and used[name].scope != "function"
    )
    nodes = {"class": item.getparent(pytest.Class), "module": item.getparent(pytest.Module)}
    for definitions in item._fixtureinfo.name2fixturedefs.values():
        for definition in filter(_captures, definitions):
            yield id_of(definition), (nodes.get(definition.scope), parameters)
    for scope, node in nodes.items():
        if node and any(_names_behavior(getattr(node.obj, name, None)) for name in _SET_UPS[scope]):
            yield f"{node.nodeid}::{_SET_UPS[scope][0]}", parameters


def _captures(definition: FixtureDef[Any]) -> bool:
    return definition.scope != "function" and _names_behavior(definition.func)


def _names_behavior(function: Any) -> bool:
    """A guess. Where it misses, the behaviors of a skipped fixture are taken for removed."""
    code = getattr(unwrap(function), "__code__", None)
    return code is not None and "behavior" in code.co_names
