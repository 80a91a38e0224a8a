"""This checkout: its files, the Python projects in it, and which folders are other checkouts."""

from __future__ import annotations

import os
import re
import shutil
import subprocess
from collections.abc import Iterable
from functools import cache, cached_property
from pathlib import Path
from typing import NamedTuple

BUILD_FILES = ("pyproject.toml", "setup.cfg", "setup.py")
# What lies in these is often named after somebody else's package.
_SIDE_FOLDERS = re.compile(
    r"_?(vendor(ed)?|third_?party|third-party|3rdparty|extern(al)?|deps|examples?|samples?|demos?"
    r"|docs?|tests?|testing|testdata|fixtures?|stubs|typings|mocks?|scripts?|benchmarks?|templates?)"
)
_NAME_IN_TABLE = re.compile(
    r"^\[(?:project|tool\.poetry|metadata)\].*\n(?:(?!\[).*\n)*?\s*name\s*[=:]\s*[\"']?([\w.-]+)",
    re.MULTILINE,
)
_NAME_IN_CALL = re.compile(r"\bsetup\(\s*(?:[^()]*?\b)?name\s*=\s*[\"']([\w.-]+)[\"']")
_REMOTE = re.compile(r"^\s*url\s*=\s*(.+?)(?:\.git)?/?\s*$", re.MULTILINE)


class Project(NamedTuple):
    name: str | None
    folder: Path


class Twin(NamedTuple):
    """A folder elsewhere, and the one that it stands for in this checkout."""

    other: Path
    own: Path


class Checkout:
    def __init__(self, root: str) -> None:
        self.root = Path(os.path.realpath(root))
        tops = (folder for folder in (self.root, *self.root.parents) if _has(folder, ".git"))
        top = next(tops, None)
        self.top = top or self.root
        self._git_program = shutil.which("git") if top else None
        # A hook's variables would point git at another checkout, and a test may change the rest.
        self._environment = {
            key: value
            for key, value in os.environ.items()
            if key not in ("GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_LITERAL_PATHSPECS")
        }
        self.twin_of = cache(self._twin_of)

    @cached_property
    def projects(self) -> list[Project]:
        """The nearest first."""
        tracked = self._git("ls-files", "-z", "--", *(f"*{name}" for name in BUILD_FILES))
        if tracked is None:
            files = [*self.top.glob("*/pyproject.toml"), *self.top.glob("*/*/pyproject.toml")]
        else:
            files = [self.top / file for file in tracked]
        above = [folder for folder in self.root.parents if folder.is_relative_to(self.top)]
        folders = dict.fromkeys([self.root, *above, *(file.parent for file in files)])
        return [Project(declared_name(folder), folder) for folder in folders]

    @cached_property
    def tracked(self) -> set[Path]:
        return {self.top / file for file in self._git("ls-files", "-z") or ()}

    @cached_property
    def python_files(self) -> list[Path]:
        listed = self._git("ls-files", "-z", "-co", "--exclude-standard", "--", "*.py")
        if listed is None:
            return [self.top / file for file in files_in(self.top) if file.endswith(".py")]
        return [self.top / file for file in listed]

    def ignored(self, files: Iterable[Path]) -> set[Path]:
        # git refuses the whole list for one path that leads through a link.
        asked = [
            file.relative_to(self.top).as_posix()
            for file in files
            if file not in self.tracked and os.path.realpath(file.parent) == str(file.parent)
        ]
        if not asked:
            return set()
        found = self._git("check-ignore", "-z", "--no-index", "--stdin", lines=asked)
        return {self.top / file for file in found or ()}

    def ever_tracked(self, file: Path) -> bool:
        return file in self.tracked or bool(self._git("rev-list", "-1", "HEAD", "--", str(file)))

    def is_aside(self, folder: Path) -> bool:
        """Whether it lies among examples, tests or vendored code."""
        shared = os.path.commonpath([folder, self.root])
        return any(_SIDE_FOLDERS.fullmatch(part) for part in folder.relative_to(shared).parts)

    def _twin_of(self, folder: Path) -> Twin | None:
        """The checkout that `folder` lies in, which may be this one."""
        if folder == self.top or (_has(folder, ".git") and self._is_same_repository(folder)):
            return Twin(folder, self.top)
        if _has(folder, "pyvenv.cfg") or _has(folder, "conda-meta") or folder == folder.parent:
            return None
        outer = self.twin_of(folder.parent)
        is_ours = outer is not None and outer.other == self.top and not _has(folder, ".git")
        if is_ours or (outer is not None and outer.other != self.top):
            return outer
        name = declared_name(folder)
        for project in self.projects if name else ():
            if project.name == name and not self.is_aside(project.folder):
                return Twin(folder, project.folder)
        return outer

    def _is_same_repository(self, other: Path) -> bool:
        return not _identities(other).isdisjoint(_identities(self.top))

    def _git(self, *arguments: str, lines: Iterable[str] = ()) -> list[str] | None:
        if self._git_program is None:
            return None
        result = subprocess.run(
            [self._git_program, *arguments],
            cwd=self.top,
            env=self._environment,
            input=b"".join(os.fsencode(line) + b"\0" for line in lines),
            capture_output=True,
            check=False,
        )
        if result.returncode != 0:
            return None
        return [os.fsdecode(line) for line in result.stdout.split(b"\0") if line]


def declared_name(folder: Path) -> str | None:
    for file in BUILD_FILES:
        pattern = _NAME_IN_CALL if file == "setup.py" else _NAME_IN_TABLE
        if match := pattern.search(read_text(folder / file)):
            return normalized(match[1])
    return None


def normalized(name: str) -> str:
    return re.sub(r"[-_.]+", "_", name).lower()


def read_text(file: Path) -> str:
    """Empty if there is no such file."""
    try:
        return file.read_text(encoding="utf-8", errors="surrogateescape")
    except OSError:
        return ""


def files_in(folder: Path) -> set[str]:
    """Paths from `folder`, less caches, environments and other checkouts."""
    found: set[str] = set()
    seen = set()
    for parent, folders, files in os.walk(folder, followlinks=True):
        real = os.path.realpath(parent)
        if real in seen or (parent != str(folder) and "pyvenv.cfg" in files):
            folders.clear()
            continue
        seen.add(real)
        folders[:] = [name for name in folders if not _is_cache(name)]
        found.update(Path(parent, name).relative_to(folder).as_posix() for name in files)
    return found


def _is_cache(name: str) -> bool:
    is_metadata = name.endswith((".egg-info", ".dist-info"))
    return is_metadata or name.startswith(".") or name in ("__pycache__", "node_modules")


def _has(folder: Path, name: str) -> bool:
    return os.path.exists(os.path.join(folder, name))


def _identities(top: Path) -> set[str]:
    """Worktrees share a git folder. Clones share a remote, or one is the other's."""
    git = top / ".git"
    if pointer := read_text(git).removeprefix("gitdir:").strip():
        git = top / pointer
    git = Path(os.path.realpath(git / read_text(git / "commondir").strip()))
    origin = read_text(git / "config").partition('[remote "origin"]')[2].partition("\n[")[0]
    return {str(git).removesuffix(".git").rstrip(os.sep), *_REMOTE.findall(origin)}
