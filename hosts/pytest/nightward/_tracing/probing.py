"""Has Python and pytest load some files with probes in them."""

from __future__ import annotations

import ast
import builtins
import os
import sys
import warnings
from collections.abc import Callable, Iterator
from importlib.machinery import SourceFileLoader
from pathlib import Path
from types import CodeType, ModuleType
from typing import Any

import pytest
from _pytest.assertion import rewrite

from .._compare.probes.loading import replace_code
from .._compare.probes.reports import BUILTINS

# These compile a function's bytecode, and refuse one that has a probe.
_COMPILERS = {"numba", "triton", "taichi", "warp"}

Change = Callable[[ast.Module], None]


class Probing:
    def __init__(self, config: pytest.Config) -> None:
        self._config = config
        self._sources: list[Callable[[str], Change | None]] = []
        self.probed: set[str] = set()
        self.refused: set[str] = set()
        """The files that should have had probes, and were loaded without."""

    def add(self, change_of: Callable[[str], Change | None]) -> None:
        """`change_of` gives, for a file's path, what puts probes into its tree."""
        if not self._sources:
            vars(builtins).update(BUILTINS)
            replace_code(self._code_for_python)
            self._replace_rewritten_code()
        self._sources.append(change_of)

    def _code_for_python(self, path: str, loader: SourceFileLoader | None) -> CodeType | None:
        # The loaders of typeguard and beartype compile in a way of their own.
        if loader and type(loader).source_to_code is not SourceFileLoader.source_to_code:
            self.refused.add(path)
            return None
        return self._compile(path, rewrites_asserts=False)

    def _replace_rewritten_code(self) -> None:
        # pytest writes no bytecode for a file whose bytecode it believes it has read.
        original = rewrite._read_pyc

        def read_pyc(source: Path, *rest: Any, **options: Any) -> CodeType | None:
            probed = self._compile(str(source), rewrites_asserts=True)
            return probed or original(source, *rest, **options)

        vars(rewrite)["_read_pyc"] = read_pyc

    def _compile(self, path: str, *, rewrites_asserts: bool) -> CodeType | None:
        changes = [change for change_of in self._sources if (change := change_of(path))]
        if not changes:
            return None
        try:
            # Through the loader, because a test may have replaced `open`.
            source = SourceFileLoader("", path).get_data(path)
            # A warning that the project makes an error is raised again by the usual loader.
            with warnings.catch_warnings(record=True):
                tree = ast.parse(source, path)
                if _uses_a_compiler(source, tree):
                    self.refused.add(path)
                    return None
                for change in changes:
                    change(tree)
                if rewrites_asserts:
                    rewrite.rewrite_asserts(tree, source, path, self._config)
                code = compile(tree, path, "exec", dont_inherit=True)
        except (OSError, SyntaxError, ValueError, RecursionError, Warning):
            self.refused.add(path)
            return None
        self.probed.add(path)
        return code


def _uses_a_compiler(source: bytes, tree: ast.Module) -> bool:
    if not any(name.encode() in source for name in _COMPILERS):
        return False
    for node in ast.walk(tree):
        if isinstance(node, ast.Import | ast.ImportFrom):
            names = [getattr(node, "module", None) or "", *(alias.name for alias in node.names)]
            if any(name.partition(".")[0] in _COMPILERS for name in names):
                return True
    return False


def loaded_modules() -> Iterator[tuple[str, dict[str, Any]]]:
    """The file and the globals of each module."""
    for module in list(sys.modules.values()):
        # Plain attribute access would set off lazy modules.
        if issubclass(type(module), ModuleType):
            names = object.__getattribute__(module, "__dict__")
            file = names.get("__file__")
            if isinstance(file, str) and os.path.isabs(file):
                yield file, names
