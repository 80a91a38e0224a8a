"""Spells test ids, names and files so that nothing of this machine is in them."""

import os
import re
from fnmatch import fnmatch
from pathlib import PurePath

from .errors import NightwardError

ROOT_PLACEHOLDER = "<root>"
# Read now, since a test may pretend to be on another system.
_SEPARATOR = os.sep
# pytest doubles the backslashes of a parameter, and writes its other escapes with one.
_WINDOWS_PATH = re.compile(rf"{ROOT_PLACEHOLDER}(\\\\?)[\w.\\-]*")


class Labels:
    def __init__(self, root: str, cwd: str) -> None:
        self._real_root = os.path.realpath(root)
        self._files: dict[str, str] = {}
        self.has_group_suffixes = False
        """Under `--dist loadgroup`, xdist may end an id with `@group`."""

        # The root may have been reached through a symbolic link.
        as_reached = os.path.join(cwd, os.path.relpath(self._real_root, os.path.realpath(cwd)))
        self._roots = [
            path
            for path in dict.fromkeys([root, self._real_root, os.path.abspath(as_reached)])
            if os.path.realpath(path) == self._real_root
        ]
        spellings = {
            spelling
            for path in self._roots
            if PurePath(path).name
            # The last is how pytest writes a parameter into an id.
            for spelling in (
                path,
                PurePath(path).as_posix(),
                path.encode("unicode_escape").decode(),
            )
        }
        choices = "|".join(map(re.escape, sorted(spellings, key=len, reverse=True))) or "(?!)"
        self._root_pattern = re.compile(rf"(?<![\w.])(?:{choices})(?![\w.])")

    def name(self, text: str) -> str:
        if "/" in text or "\\" in text:
            text = self._root_pattern.sub(ROOT_PLACEHOLDER, text)
            return with_slashes(text) if _SEPARATOR == "\\" else text
        return text

    def test(self, node_id: str) -> str:
        if self.has_group_suffixes and node_id.rfind("@") > max(map(node_id.rfind, "]:/")):
            node_id = node_id.rpartition("@")[0]
        path, bracket, parameters = node_id.partition("[")
        return valid_text(path + bracket + self.name(parameters))

    def file(self, path: str | PurePath) -> str:
        """The path from the project root, with `/`."""
        path = str(path)
        if path not in self._files:
            label = self._within_root(path) or self._from_root(PurePath(os.path.abspath(path)))
            self._files[path] = valid_text(label)
        return self._files[path]

    def site(self, path: str | PurePath) -> str:
        """As `file`, but by its spelling alone, so that a faked `os.path` has no say."""
        path = str(path)
        if path in self._files or self._within_root(path):
            return self.file(path)
        root, parts = self._real_root.split(_SEPARATOR), path.split(_SEPARATOR)
        while root and parts and root[0] == parts[0]:
            del root[0], parts[0]
        is_elsewhere = len(root) > self._real_root.count(_SEPARATOR)
        return valid_text("/".join(parts[-1:] if is_elsewhere else [".."] * len(root) + parts))

    def _within_root(self, path: str) -> str | None:
        # A linked test file belongs to the folder that holds the link, as it does for pytest.
        for root in self._roots:
            prefix = root.rstrip(_SEPARATOR) + _SEPARATOR
            parts = path.removeprefix(prefix).split(_SEPARATOR)
            if path.startswith(prefix) and {"", ".", ".."}.isdisjoint(parts):
                return "/".join(parts)
        return None

    def _from_root(self, path: PurePath) -> str:
        for root in self._roots:
            if path.is_relative_to(root):
                return path.relative_to(root).as_posix()
        real = os.path.join(os.path.realpath(path.parent), path.name)
        try:
            return PurePath(os.path.relpath(real, self._real_root)).as_posix()
        except ValueError:  # On another drive.
            return f"../{path.name}"


def matches_pattern(path: str, pattern: str) -> bool:
    """Match an absolute path as pytest matches `python_files` and `norecursedirs`."""
    if "/" in pattern or _SEPARATOR in pattern:
        return fnmatch(path, os.path.join("*", pattern))
    return fnmatch(path.rpartition(_SEPARATOR)[2], pattern)


def with_slashes(text: str) -> str:
    """Spell the Windows paths that start at the placeholder as other systems do."""
    return _WINDOWS_PATH.sub(lambda path: path[0].replace(path[1], "/"), text)


def valid_text(text: str) -> str:
    """Escape the surrogates that stand for the undecodable bytes of a file name."""
    return text if text.isascii() else text.encode("utf-8", "backslashreplace").decode()


def check_text(what: str, text: object) -> None:
    __tracebackhide__ = True
    if not isinstance(text, str):
        raise NightwardError(f"{what} must be a str, not {type(text).__name__}")
    if not text.isascii() and valid_text(text) != str.__str__(text):
        raise NightwardError(f"{what} must be valid Unicode, but {text!a} holds a surrogate")
