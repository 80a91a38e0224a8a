"""Express the paths of temporary files and of the copy so that they hold in a worker's folder."""

from __future__ import annotations

import os
import re
from collections.abc import Callable

from ..job import Node
from . import nodes
from .log import Log
from .project import Project

_REST = r"(?![\w.-])((?:[/\\][^/\\\s'\"?:,;]+)*)"


class Paths:
    def __init__(self, project: Project, log: Log) -> None:
        # Gives pytest's base folder, once that exists.
        self.base: Callable[[], object] = lambda: None
        self._log = log
        self._root, self._top = project.root, project.top
        self._top_from_root = os.path.relpath(project.top, project.root)
        # For each path that `tempfile` gave to a test, whether it is a folder.
        self._temporary: dict[str, bool] = {}
        self._made: dict[str, tuple[int, Node]] = {}

    def add_temporary(self, path: str, folder: bool) -> None:
        self._temporary[path] = folder

    def end_test(self) -> None:
        for path, (scope, _) in list(self._made.items()):
            if scope:
                del self._made[path]
        # Each string is searched for each of these. The first ones are those of imports.
        for path in list(self._temporary)[20:-20]:
            if path not in self._made:
                del self._temporary[path]

    def string(self, text: str) -> Node:
        if os.sep not in text:
            return nodes.string(text)
        found = self._find_temporary(text)
        if found is None:
            return nodes.string(self._from_root(text))
        before, path, after = found
        as_text = nodes.call(nodes.node("name", "str"), path)
        return nodes.joined([self.string(before), as_text, self.string(after)])

    def path(self, text: str, kind: str) -> Node:
        found = self._find_temporary(text)
        if found is not None and not found[0] and not found[2] and kind == "Path":
            return found[1]
        return nodes.call(nodes.node("import", f"pathlib:{kind}"), self.string(text))

    def flattened(self, text: str) -> str:
        """`text` with the worker's own folder in the place of temporary ones, for a variable."""
        for path, folder in self._temporary.items():
            text = text.replace(path, "." if folder else "temporary" + os.path.splitext(path)[1])
        return text

    def _from_root(self, text: str) -> str:
        if self._top not in text:
            return text
        text = text.replace(self._root + os.sep, "").replace(self._root, ".")
        return text.replace(self._top, self._top_from_root)

    def _find_temporary(self, text: str) -> tuple[str, Node, str] | None:
        base = self.base()
        if base is not None and str(base) in text:
            match = re.search(f"({re.escape(str(base))}(?:[/\\\\][\\w.-]+)?){_REST}", text)
            if match:
                return self._split(match, folder=True)
        for path, folder in self._temporary.items():
            if path in text and (match := re.search(f"({re.escape(path)}){_REST}", text)):
                return self._split(match, folder)
        return None

    def _split(self, match: re.Match[str], folder: bool) -> tuple[str, Node, str]:
        path = self._make(match[1], folder)
        if match[2]:
            path = nodes.node("operator", "/", path, nodes.string(match[2][1:]))
        return match.string[: match.start()], path, match.string[match.end() :]

    def _make(self, path: str, folder: bool) -> Node:
        # All paths in a folder derive from one step, so that what writes a file there and what
        # reads it touch the same object.
        if path not in self._made:
            name = f"temporary{len(self._made) or ''}"
            name += "" if folder else "_file" + os.path.splitext(path)[1]
            step = self._log.add(
                nodes.call(nodes.node("import", "pathlib:Path"), nodes.string(name))
            )
            make = nodes.attribute(step.reference(), "mkdir" if folder else "touch")
            self._log.add(nodes.call(make, exist_ok=nodes.node("bool", "True")), effect=True)
            self._made[path] = (step.scope, step.reference())
        return self._made[path][1]
