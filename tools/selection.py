"""Finds the tests whose file or function has one of some names in it, with no build."""

import re
from collections.abc import Iterable, Sequence
from pathlib import Path

from .steps import ROOT

_RUST_TEST = re.compile(r"#\[test\]\s*(?:#\[.*\]\s*)*fn (\w+)")
_PYTHON_TEST = re.compile(r"^(?:async )?def (test\w*)", re.MULTILINE)
_ENGINE_FOLDERS = ("core", "tests/engine")
_HOST_FOLDERS = ("bindings", "hosts/cli", "hosts/lib", "hosts/nightshift")
PYTHON_FOLDERS = ("hosts/pytest/tests", "tests")


def engine_tests(names: Sequence[str]) -> list[str]:
    return _rust_tests(_ENGINE_FOLDERS, names)


def host_tests(names: Sequence[str]) -> list[str]:
    return _rust_tests(_HOST_FOLDERS, names)


def python_tests(names: Sequence[str]) -> list[str]:
    """As node ids."""
    found = _matching(_files(PYTHON_FOLDERS, "test_*.py"), _PYTHON_TEST, names)
    return [f"{path}::{function}" for path, function in found]


def need_packages(node_ids: Sequence[str]) -> bool:
    """Whether a file of these tests has any with the marker `packages`."""
    files = {ROOT / node_id.partition("::")[0] for node_id in node_ids}
    return any("mark.packages" in file.read_text(encoding="utf-8") for file in files)


def _rust_tests(folders: Sequence[str], names: Sequence[str]) -> list[str]:
    return [function for _, function in _matching(_files(folders, "*.rs"), _RUST_TEST, names)]


def _files(folders: Sequence[str], pattern: str) -> list[Path]:
    # The projects among the fixtures have tests of their own.
    files = (file for folder in folders for file in (ROOT / folder).rglob(pattern))
    return sorted(file for file in files if not {"fixtures", "node_modules"} & set(file.parts))


def _matching(
    files: Iterable[Path], test: re.Pattern[str], names: Sequence[str]
) -> list[tuple[str, str]]:
    found = []
    for file in files:
        path = file.relative_to(ROOT).as_posix()
        for function in test.findall(file.read_text(encoding="utf-8")):
            if any(name in f"{path}::{function}" for name in names):
                found.append((path, function))
    return found
