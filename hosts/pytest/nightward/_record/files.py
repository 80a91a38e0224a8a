"""Tells test code from the project's own code, and both from what is installed."""

from __future__ import annotations

from collections.abc import Sequence
from os.path import abspath

import pytest

from .._labels import matches_pattern
from .._tracing.places import Places

_TEST_FOLDERS = frozenset({"test", "tests"})
# Inside a package these may be part of what it offers.
_TOP_TEST_FOLDERS = ("testing", "testsuite", "test_utils")
_TEST_FILES = ("conftest.py", "tests.py")


class Files:
    def __init__(self, root: str, test_files: Sequence[str]) -> None:
        self.places = Places(root)
        self._patterns = (*test_files, *_TEST_FILES)
        self._is_test: dict[str, bool] = {}
        self.conftests: list[str] = []

    def add_collector(self, collector: pytest.Collector) -> None:
        # Under `--doctest-modules` the project's own files are collected too.
        if isinstance(collector, pytest.Module) and type(collector).__name__ != "DoctestModule":
            self._is_test[str(collector.path)] = True

    def is_test(self, file: str) -> bool:
        if file not in self._is_test:
            self._is_test[file] = file.startswith("<doctest ") or self._looks_like_a_test(file)
        return self._is_test[file]

    def is_project(self, file: str) -> bool:
        return self.places.is_source(file) and not self.is_test(file)

    def _looks_like_a_test(self, file: str) -> bool:
        if not self.places.is_source(file):
            return False
        path = abspath(file)
        if any(matches_pattern(path, pattern) for pattern in self._patterns):
            return True
        *folders, _ = self.places.label(path).split("/")
        is_in_top = bool(folders) and folders[0] in _TOP_TEST_FOLDERS
        return is_in_top or not _TEST_FOLDERS.isdisjoint(folders)
