"""Lists the files of a copy beside those of the project that they stand for."""

from __future__ import annotations

import hashlib
import os
import re
import zipfile
from collections.abc import Iterator
from pathlib import Path, PurePosixPath
from typing import NamedTuple

from .._labels import valid_text
from .checkout import Checkout, files_in

Entry = dict[str, str]

_COMPILED = (".pyc", ".pyo", ".so", ".pyd", ".dll", ".dylib")
_TEST_FILE = re.compile(r"(^|/)(tests?/|test_[^/]*\.py$|[^/]*_test\.py$|conftest\.py$)")


class Build(NamedTuple):
    """A build may leave files of the project out, and add others."""

    files: frozenset[str] | None
    """Paths from the copy's folder, where other distributions may have files too."""
    made_here_at: float
    """0 unless it was built from this checkout."""


class Copy(NamedTuple):
    loaded: Path
    """A package's folder, or one file."""
    source: Path
    fix: str
    checkout: str | None = None
    """The other checkout that it lies in."""
    build: Build | None = None


def entries(copy: Copy, checkout: Checkout) -> Iterator[Entry]:
    for loaded, source in _pairs(copy, checkout):
        digest = _digest(loaded)
        # The engine takes a file that it does not watch for differing.
        is_watched = source.is_relative_to(checkout.root) and source in checkout.tracked
        if is_watched or digest != _digest(source):
            yield {
                "source": valid_text(Path(os.path.relpath(source, checkout.root)).as_posix()),
                "loaded": valid_text(str(loaded)),
                "digest": digest,
                "fix": valid_text(copy.fix),
            }


def has_differences(copy: Copy, checkout: Checkout) -> bool:
    return any(_digest(loaded) != _digest(source) for loaded, source in _pairs(copy, checkout))


def content(file: Path) -> bytes | None:
    """None if there is no such file."""
    if os.path.isfile(file):
        return file.read_bytes()
    archived = _in_archive(file)
    return archived.read_bytes() if archived and archived.is_file() else None


def _pairs(copy: Copy, checkout: Checkout) -> list[tuple[Path, Path]]:
    theirs, ours = _listing(copy.loaded), _listing(copy.source)
    if copy.build and copy.build.files is not None:
        theirs &= copy.build.files
    if not theirs and not ours:
        names = set() if copy.loaded.name.endswith(_COMPILED) else {""}
    elif copy.build:
        names = {name for name in theirs & ours if not _is_stamped(name, copy, copy.build)}
        names.update(_added_here(ours - theirs, theirs, copy, copy.build))
        names.update(_deleted_here(theirs - ours, ours, copy, copy.build, checkout))
    else:
        names = theirs | ours
    pairs = [(copy.loaded / name, copy.source / name) for name in sorted(names)]
    ignored = checkout.ignored(source for _, source in pairs)
    return [pair for pair in pairs if pair[1] not in ignored and not _is_same_file(*pair)]


def _is_stamped(name: str, copy: Copy, build: Build) -> bool:
    """Builds write the version into such a file."""
    is_version = PurePosixPath(name).name in ("_version.py", "version.py")
    return is_version and _predates(copy.source / name, build)


def _added_here(names: set[str], theirs: set[str], copy: Copy, build: Build) -> Iterator[str]:
    shipped = _suffixes(theirs)
    for name in names:
        is_shipped = PurePosixPath(name).suffix in shipped and not _TEST_FILE.search(name)
        if is_shipped and not _predates(copy.source / name, build):
            yield name


def _deleted_here(
    names: set[str], ours: set[str], copy: Copy, build: Build, checkout: Checkout
) -> Iterator[str]:
    written = _suffixes(ours)
    for name in names:
        source = copy.source / name
        folder = next(parent for parent in source.parents if parent.is_dir())
        if _predates(folder, build):
            # The build made it, or setuptools took it from a `build` folder that was left over.
            if name.endswith(".py") and checkout.ever_tracked(source):
                yield name
        elif source.suffix in written or build.made_here_at or source in checkout.tracked:
            yield name


def _suffixes(names: set[str]) -> set[str]:
    return {".py", *(PurePosixPath(name).suffix for name in names)}


def _predates(path: Path, build: Build) -> bool:
    # A rename moves only the second of these.
    status = path.stat()
    return max(status.st_mtime, status.st_ctime) < build.made_here_at


def _listing(folder: Path) -> set[str]:
    if archived := _in_archive(folder):
        members = archived.root.namelist()
        prefix = archived.at.rstrip("/") + "/"
        inside = (name.removeprefix(prefix) for name in members if name.startswith(prefix))
        names = {name for name in inside if name and not name.endswith("/")}
    else:
        names = files_in(folder)
    return {
        name
        for name in names
        if not name.endswith((*_COMPILED, "~", ".swp", ".DS_Store")) and name != ".git"
    }


def _in_archive(path: Path) -> zipfile.Path | None:
    """Python imports from zip files and eggs too."""
    holder = next((parent for parent in path.parents if os.path.exists(parent)), None)
    if holder is None or not os.path.isfile(holder) or not zipfile.is_zipfile(holder):
        return None
    return zipfile.Path(holder, path.relative_to(holder).as_posix())


def _digest(file: Path) -> str:
    data = content(file)
    return "" if data is None else hashlib.sha256(data).hexdigest()


def _is_same_file(loaded: Path, source: Path) -> bool:
    return os.path.realpath(loaded) == os.path.realpath(source)
