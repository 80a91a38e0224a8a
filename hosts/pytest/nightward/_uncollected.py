"""A pytest plugin that finds the tests which exist, and which something kept from being collected.

A plugin or a conftest can do that through several hooks, and need tell nobody. So this compares
what was collected with what the project's settings alone would have given.
"""

from __future__ import annotations

import ast
import inspect
import os
import sys
from collections.abc import Generator, Iterator, Sequence
from fnmatch import fnmatch
from pathlib import Path
from typing import Any

import pytest

from ._labels import matches_pattern

_ENVIRONMENT_MARKERS = {"pyvenv.cfg", "conda-meta"}


class Uncollected:
    def __init__(self, config: pytest.Config) -> None:
        self._config = config
        self._files: set[str] = set()
        self._unsearched: list[Path] = []
        self._offered = _Offered()
        self.ids: list[str] = []
        config.pluginmanager.register(self._offered)

    @pytest.hookimpl(hookwrapper=True, tryfirst=True)
    def pytest_make_collect_report(self, collector: pytest.Collector) -> Generator[None, Any, None]:
        outcome = yield
        offered = self._offered.nodes.pop(id(collector), [])
        if outcome.excinfo is not None:
            return
        report: pytest.CollectReport = outcome.get_result()
        if isinstance(collector, pytest.File):
            self._files.add(str(collector.path))
        elif not report.passed and not isinstance(collector, pytest.Class):
            # A skipped folder has an outcome of its own, which needs another waiver.
            self._unsearched.append(collector.path)
        if report.passed and isinstance(collector, pytest.File | pytest.Class):
            kept = set(map(id, report.result))
            self.ids += [node.nodeid for node in offered if id(node) not in kept]
            self.ids += _missing_members(collector, [*offered, *report.result])

    @pytest.hookimpl(tryfirst=True)
    def pytest_collection_modifyitems(self, session: pytest.Session) -> None:
        # After an error, whole folders may be missing, and the run is incomplete as it is.
        if session.testsfailed:
            return
        config = self._config
        search = _Search(config)
        for argument in config.args:
            folder = Path(os.path.abspath(config.invocation_params.dir / argument))
            if not folder.is_relative_to(config.rootpath) or not os.path.isdir(folder):
                continue
            self.ids += [
                Path(file).relative_to(config.rootpath).as_posix()
                for file in search.test_files(folder)
                if file not in self._files
                and not any(map(Path(file).is_relative_to, self._unsearched))
            ]


class _Offered:
    """Sees what a collector found, before other plugins filter it."""

    def __init__(self) -> None:
        self.nodes: dict[int, list[pytest.Item | pytest.Collector]] = {}

    @pytest.hookimpl(hookwrapper=True, trylast=True)
    def pytest_make_collect_report(self, collector: pytest.Collector) -> Generator[None, Any, None]:
        outcome = yield
        if outcome.excinfo is None:
            self.nodes[id(collector)] = list(outcome.get_result().result)


def _missing_members(
    collector: pytest.Collector, nodes: Sequence[pytest.Item | pytest.Collector]
) -> Iterator[str]:
    """The test functions and classes of a module or class for which there is no node."""
    # Collectors of doctests and of unittest cases are subclasses, with rules of their own.
    is_module = type(collector) is pytest.Module
    if not (is_module or type(collector) is pytest.Class):
        return
    assert isinstance(collector, pytest.Module | pytest.Class)
    # Unset if a plugin answered for the collector. `obj` would import the module.
    owner = getattr(collector, "_obj", None)
    if owner is None:
        yield collector.nodeid
        return
    if not getattr(owner, "__test__", True) or (not is_module and _has_constructor(owner)):
        return
    found = {getattr(node, "originalname", node.name) for node in nodes}
    for holder in [owner] if is_module else owner.__mro__:
        for name, member in list(vars(holder).items()):
            if name in found:
                continue
            found.add(name)
            if _is_test(collector, name, member) and not (
                is_module and _is_left_to_its_own_module(collector, member)
            ):
                yield f"{collector.nodeid}::{name}"


def _is_test(collector: pytest.Module | pytest.Class, name: str, member: Any) -> bool:
    # By its type, since `isinstance` would wake a lazy object.
    kind = type(member)
    if issubclass(kind, type):
        unittest = sys.modules.get("unittest")
        is_case = unittest is not None and issubclass(member, unittest.TestCase)
        is_test = collector.istestclass(member, name) or (
            is_case and not inspect.isabstract(member)
        )
    elif kind in (type(_is_test), staticmethod, classmethod):
        is_test = collector.istestfunction(member, name)
    else:
        return False
    return is_test and bool(getattr(member, "__test__", True))


def _has_constructor(cls: Any) -> bool:
    return bool(cls.__init__ is not object.__init__ or cls.__new__ is not object.__new__)


def _is_left_to_its_own_module(collector: pytest.Module | pytest.Class, member: Any) -> bool:
    try:
        collects_imported = collector.config.getini("collect_imported_tests")
    except ValueError:  # Before pytest 8.4.
        return False
    return not collects_imported and member.__module__ != collector.obj.__name__


class _Search:
    """Finds test files as pytest would with no plugin, and with conftests that only hold lists."""

    def __init__(self, config: pytest.Config) -> None:
        self._root = config.rootpath
        self._patterns = list(config.getini("python_files"))
        self._patterns += config.getoption("doctestglob", None) or ()
        self._skipped_folders = [*config.getini("norecursedirs"), "__pycache__"]
        self._enters_environments = config.getoption("collect_in_virtualenv", False)
        self._ignored = set(map(os.path.abspath, config.getoption("ignore", None) or ()))
        self._globs = list(map(os.path.abspath, config.getoption("ignore_glob", None) or ()))
        self._seen: set[str] = set()

    def test_files(self, start: Path) -> Iterator[str]:
        for parent in start.parents:
            if parent.is_relative_to(self._root):
                self._read_conftest(str(parent))
        for folder, folders, files in os.walk(start, followlinks=True):
            real = os.path.realpath(folder)
            is_environment = not _ENVIRONMENT_MARKERS.isdisjoint(files + folders)
            is_skipped = is_environment and not self._enters_environments and folder != str(start)
            if real in self._seen or is_skipped:
                folders.clear()
                continue
            self._seen.add(real)
            if "conftest.py" in files:
                self._read_conftest(folder)
            folders[:] = [name for name in folders if self._enters(os.path.join(folder, name))]
            for name in files:
                file = os.path.join(folder, name)
                if self._is_test_file(file):
                    yield file

    def _enters(self, folder: str) -> bool:
        is_skipped = any(matches_pattern(folder, pattern) for pattern in self._skipped_folders)
        return not is_skipped and not self._is_ignored(folder)

    def _is_test_file(self, file: str) -> bool:
        return (
            file.endswith((".py", ".txt", ".rst", ".md"))
            and any(matches_pattern(file, pattern) for pattern in self._patterns)
            and not self._is_ignored(file)
            and os.path.isfile(file)
        )

    def _is_ignored(self, path: str) -> bool:
        return path in self._ignored or any(fnmatch(path, glob) for glob in self._globs)

    def _read_conftest(self, folder: str) -> None:
        try:
            source = Path(folder, "conftest.py").read_bytes()
            statements = ast.parse(source).body if b"collect_ignore" in source else []
        except (OSError, SyntaxError, ValueError):
            return
        for statement in statements:
            match statement:
                case (
                    ast.Assign(targets=[ast.Name(id=name)], value=ast.List(elts=items))
                    | ast.AnnAssign(target=ast.Name(id=name), value=ast.List(elts=items))
                ):
                    paths = [
                        os.path.abspath(os.path.join(folder, item.value))
                        for item in items
                        if isinstance(item, ast.Constant) and isinstance(item.value, str)
                    ]
                    if name == "collect_ignore":
                        self._ignored.update(paths)
                    elif name == "collect_ignore_glob":
                        self._globs += paths
