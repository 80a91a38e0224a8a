"""Have Python compile test files and doctests in their rewritten form."""

from __future__ import annotations

import ast
import gc
import sys
import warnings
from importlib.machinery import SourceFileLoader
from types import CodeType
from typing import Any

from .project import Project
from .rewrite import Rewriter, Site
from .sources import Sources


class Loader:
    def __init__(self, project: Project, sources: Sources, sites: list[Site]) -> None:
        self._project, self._sources, self._sites = project, sources, sites

    def install(self) -> None:
        previous = SourceFileLoader.get_code

        def get_code(loader: SourceFileLoader, fullname: str) -> CodeType | None:
            code = previous(loader, fullname)
            if code is None or not self._project.add_test_file(loader.path):
                return code
            return self._rewritten(loader.get_data(loader.path), loader.path, "exec", 0) or code

        SourceFileLoader.get_code = get_code  # type: ignore[method-assign,assignment]

    def install_for_doctests(self) -> None:
        """Shadow `compile` in the `doctest` module, if anything has imported it."""
        doctest = sys.modules.get("doctest")
        if doctest is not None:
            vars(doctest).setdefault("compile", self._compile_example)

    def _compile_example(self, source: str, file: str, mode: str, flags: int, *rest: Any) -> Any:
        code = compile(source, file, mode, flags, *rest)
        return self._rewritten(source, file, mode, flags) or code

    def _rewritten(self, source: str | bytes, file: str, mode: str, flags: int) -> CodeType | None:
        # A tree has no cycles, and is large enough to set off many full collections.
        collecting = gc.isenabled()
        gc.disable()
        try:
            # Compiling the original has given any warnings already.
            with warnings.catch_warnings():
                warnings.simplefilter("ignore")
                tree = compile(source, file, mode, flags | ast.PyCF_ONLY_AST, True)
                tree = Rewriter(file, self._sites).visit(tree)
                code: CodeType = compile(tree, file, mode, flags, True)
        except (SyntaxError, ValueError, RecursionError):
            # Rewriting nests more deeply. The file runs as it is, and records nothing.
            return None
        finally:
            if collecting:
                gc.enable()
        self._sources.add(file, source)
        return code
