"""Tell the copy, the checkout and installed packages apart, and find the project's packages."""

from __future__ import annotations

import os
import re
import sys
from itertools import islice
from pathlib import Path

from ..job import Job

_NIGHTWARD = Path(__file__).resolve().parents[2]
_MOST_FILES = 12


class Places:
    def __init__(self, job: Job) -> None:
        self.top = Path(job.top)
        self.root = Path(job.path(job.root))
        tests = set(job.tests)
        sources = [path for path in job.changed if path.endswith(".py") and path not in tests]
        self.changed = [Path(job.path(path)) for path in sources]
        self._real_top = _real(job.top)
        self._checkout = _real(job.checkout)

    def in_copy(self, path: str) -> bool:
        if Path(os.path.abspath(path)).is_relative_to(self.top):
            return True
        return _real(path).is_relative_to(self._real_top)

    def counterpart(self, path: str) -> Path | None:
        """Where the copy has `path`, if that is a part of the project in the checkout."""
        real = _real(path)
        if not real.is_relative_to(self._checkout) or real.is_relative_to(_NIGHTWARD):
            return None
        if self.in_copy(path):
            return None
        relative = real.relative_to(self._checkout)
        folder = self._checkout
        for part in relative.parts:
            folder /= part
            if _is_environment(folder):
                return None
        copied = self.top / relative
        # The copy holds links for ignored folders, which both sides share.
        return None if _real(copied) == real else copied

    def is_installed_as(self, name: str, own: Path, other: Path) -> bool:
        """Whether `other` is a version of the module or package `own`, and no namesake."""
        if name.partition(".")[0] in sys.stdlib_module_names:
            return False
        if self._is_project_name(name.partition(".")[0]):
            return True
        files = islice(sorted(own.rglob("*.py")), _MOST_FILES) if own.is_dir() else [own]
        shared = total = 0
        for file in files:
            ours, theirs = _lines(file), _lines(other / file.relative_to(own))
            shared += len(ours & theirs)
            total += len(theirs)
        return shared * 2 > total

    def _is_project_name(self, name: str) -> bool:
        spellings = "[-_.]".join(map(re.escape, name.split("_")))
        # Only the first name in each file, because later ones are of authors or dependencies.
        for file in ("pyproject.toml", "setup.cfg", "setup.py"):
            text = _read(self.root / file).decode(errors="replace")
            found = re.search(r"""(?m)(?:^|setup\()\s*name\s*=\s*["']?([\w.-]+)""", text)
            if found and re.fullmatch(spellings, found[1], re.IGNORECASE):
                return True
        return False

    def import_root(self, file: Path) -> Path:
        """The folder that holds the top-level package of `file`."""
        folder = file.parent
        while folder != self.top and folder != folder.parent and _is_package(folder):
            folder = folder.parent
        return folder


def _is_package(folder: Path) -> bool:
    return os.path.isfile(folder / "__init__.py")


def _is_environment(folder: Path) -> bool:
    if folder.name in ("site-packages", "dist-packages", "__pypackages__", ".eggs"):
        return True
    if folder in (Path(sys.prefix), Path(sys.base_prefix)):
        return True
    return os.path.exists(folder / "pyvenv.cfg") or os.path.exists(folder / "conda-meta")


def _real(path: str | Path) -> Path:
    return Path(os.path.realpath(path))


def _read(file: Path) -> bytes:
    try:
        return file.read_bytes()
    except OSError:
        return b""


def _lines(file: Path) -> set[bytes]:
    """The lines that say something about which project this is."""
    lines = {line.strip() for line in _read(file).splitlines()}
    return {line for line in lines if line and not line.startswith((b"#", b"import ", b"from __"))}
