"""A pytest plugin that works out how much of the project a run collected.

Invariant: a prefix is `whole` only if every test within it was collected. The engine takes a test
that is missing from such a prefix for deleted.
"""

import os
from pathlib import Path

import pytest

_SETTINGS_THAT_CHOOSE_FILES = ("python_files", "norecursedirs", "testpaths")
_SETTINGS_THAT_CHOOSE_TESTS = ("python_classes", "python_functions", "addopts")
_SETTINGS_FILES = ("pytest.toml", "pytest.ini", "pyproject.toml", "tox.ini", "setup.cfg")


class Extent:
    def __init__(self, config: pytest.Config, test_path: str) -> None:
        self._config = config
        self._test_path = Path(os.path.realpath(test_path))
        self._is_suite = "NIGHTWARD_SUITE" in os.environ
        self._has_added_options = bool(os.environ.get("PYTEST_ADDOPTS"))
        self._files: dict[Path, str] = {}
        self._is_collected = False
        self._has_deselected = False
        self._root_failed = False
        self._only_last_failed = False

    def pytest_sessionstart(self) -> None:
        cache = getattr(self._config, "cache", None)
        if cache and self._config.getoption("lf", False):
            self._only_last_failed = bool(cache.get("cache/lastfailed", None))

    def pytest_collectstart(self, collector: pytest.Collector) -> None:
        if isinstance(collector, pytest.File):
            self._files[collector.path] = collector.nodeid

    def pytest_collectreport(self, report: pytest.CollectReport) -> None:
        if not report.passed and report.nodeid in ("", "."):
            self._root_failed = True

    def pytest_collection_modifyitems(self) -> None:
        # Unlike `pytest_collection_finish`, this is not called when collection is cut short.
        self._is_collected = True

    def pytest_deselected(self, items: list[pytest.Item]) -> None:
        self._has_deselected |= bool(items)

    def narrowed(self, *, has_left_out: bool) -> bool:
        """`has_left_out` says that a hook dropped tests without reporting them."""
        option = self._config.option
        names_a_test = any("::" in argument for argument in self._config.args)
        if self._has_deselected or option.keyword or option.markexpr or names_a_test:
            return True
        if self._only_last_failed:
            return True
        # A suite's command is what defines it, so its paths and options leave nothing out.
        if self._is_suite:
            return False
        return (
            not any(map(self._covers_project, self._arguments()))
            or self._skips_files()
            or self._skips_tests()
            or (has_left_out and self._has_user_options())
        )

    def whole(self) -> list[str]:
        if not self._is_collected or self._root_failed or self._only_last_failed:
            return []
        if self._skips_tests():
            return []
        skips_files = self._skips_files()
        prefixes = {
            prefix for text in self._arguments() for prefix in self._prefixes(text, skips_files)
        }
        return [""] if "" in prefixes else sorted(prefixes)

    def _arguments(self) -> list[str]:
        # With no argument, pytest runs what it finds from the folder that it was started in.
        return self._config.getoption("file_or_dir") or ["."]

    def _covers_project(self, argument: str) -> bool:
        path = os.path.realpath(self._config.invocation_params.dir / argument)
        return self._test_path.is_relative_to(path)

    def _skips_files(self) -> bool:
        return (
            self._user_overrides(_SETTINGS_THAT_CHOOSE_FILES)
            or bool(self._added_by_user("ignore"))
            or bool(self._added_by_user("ignore_glob"))
        )

    def _skips_tests(self) -> bool:
        return self._user_overrides(_SETTINGS_THAT_CHOOSE_TESTS) or (
            not self._is_suite and self._reads_other_settings()
        )

    def _reads_other_settings(self) -> bool:
        """Whether `-c` names a file that pytest would not have found by itself."""
        path = self._config.inipath
        if path is None or not self._config.getoption("inifilename", None):
            return False
        folder = os.path.realpath(path.parent)
        return path.name not in _SETTINGS_FILES or not self._test_path.is_relative_to(folder)

    def _has_user_options(self) -> bool:
        """Any plugin or conftest may add an option that selects, so all but ours count."""
        words = map(str, self._config.invocation_params.args)
        return self._has_added_options or any(
            word.startswith("-") and word not in ("-q", "-p") and not word.startswith("--nightward")
            for word in words
        )

    def _prefixes(self, argument: str, skips_files: bool) -> list[str]:
        location, separator, test = argument.partition("::")
        path = Path(os.path.abspath(self._config.invocation_params.dir / location))
        if separator:
            return [f"{self._files[path]}::{test}"] if self._files.get(path) else []
        root = self._config.rootpath
        if not skips_files and path.exists():
            if self._covers_project(location):
                return [""]
            if root in path.parents:
                return [path.relative_to(root).as_posix()]
        return [id_ for file, id_ in self._files.items() if id_ and file.is_relative_to(path)]

    def _user_overrides(self, settings: tuple[str, ...]) -> bool:
        return any(
            text.partition("=")[0] in settings for text in self._added_by_user("override_ini")
        )

    def _added_by_user(self, option: str) -> list[str]:
        """The values of a repeatable option, less those of the project's `addopts`."""
        usual = self._config.getini("addopts")
        return [
            value
            for value in self._config.getoption(option, None) or ()
            if not any(word == value or word.endswith(f"={value}") for word in usual)
        ]
