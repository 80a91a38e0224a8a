"""Says whether a module is a copy of this project's code, or only shares a name with some of it.

The evidence, strongest first: it lies in another checkout; it belongs to a distribution of this
project; or nobody else claims it, and the project has a module of that name.
"""

from __future__ import annotations

import os
import sys
import time
from functools import cache, cached_property
from pathlib import Path

from .._installation import INSTALL_FOLDERS
from .checkout import Checkout, Project, declared_name
from .contents import Build, Copy, content
from .imports import Module
from .installs import Distribution, distributions_in

_STANDARD_LIBRARY = os.path.dirname(os.__file__)
_SOURCE_FOLDERS = ("src", "", "lib", "python")
_NAMES_OF_EVERY_PROJECT = {"conftest", "setup", "noxfile", "test", "tests", "docs", "examples"}
_INSTALL_HERE = "run `pip install -e .` in this checkout, with a virtualenv of its own"
_INSTALL_AGAIN = "install the project again, or run `pip install -e .` in this checkout"


class Origins:
    def __init__(self, checkout: Checkout) -> None:
        self._checkout = checkout
        self._began = time.time()
        entries = os.environ.get("PYTHONPATH", "").split(os.pathsep)
        self._python_path = {os.path.abspath(entry) for entry in entries if entry}
        self.names_in = cache(_names_in)
        self.is_own = cache(self._is_own)
        self.is_install_folder = cache(self._is_install_folder)
        self.own_distributions = cache(self._own_distributions)
        self._distributions = cache(lambda folder: distributions_in(folder, self.names_in(folder)))

    @cached_property
    def own_modules(self) -> dict[str, Path]:
        """The top-level names in the usual places, each with the folder that holds it."""
        projects = (each.folder for each in self._checkout.projects)
        folders = [
            project / name
            for project in projects
            if not self._checkout.is_aside(project)
            for name in _SOURCE_FOLDERS
        ]
        return {
            name: folder
            for folder in reversed(folders)
            if "__init__.py" not in self.names_in(folder)
            for name in self.importable_in(folder)
        }

    def importable_in(self, folder: Path) -> set[str]:
        names = (
            name.removesuffix(".py")
            for name in self.names_in(folder)
            if name.removesuffix(".py").isidentifier()
        )
        return {name for name in names if not _is_generic(name)}

    def _is_install_folder(self, folder: Path) -> bool:
        if folder.name in INSTALL_FOLDERS:
            return True
        has_metadata = any(name.endswith(".dist-info") for name in self.names_in(folder))
        return has_metadata and folder not in (self._checkout.root, self._checkout.root / "src")

    def _is_own(self, folder: Path) -> bool:
        """Whether what is imported from `folder` is the project's source itself."""
        real = Path(os.path.realpath(folder))
        twin = self._checkout.twin_of(real)
        return (
            twin is not None
            and twin.other == self._checkout.top
            and real.is_relative_to(self._checkout.root)
            and not _is_derived(real.relative_to(self._checkout.root))
        )

    def of(self, module: Module) -> list[Copy]:
        parent, _, name = module.location.rpartition(os.sep)
        if is_standard_library(parent):
            return []
        name, folder, location = name.partition(".")[0], Path(parent), Path(module.location)
        if self.is_install_folder(folder):
            # An editable install may consist of links to a checkout.
            copies = self._of_installed(name, location)
            if copies or not (location.is_symlink() or os.path.islink(module.file)):
                return copies
        real = _followed(location, Path(module.file))
        if self.is_own(real.parent) or real == self._checkout.root:
            return []
        if copy := self._in_other_checkout(real, self._fix(folder)):
            return [copy]
        if self.is_install_folder(folder) or _is_newer(module.file, self._began):
            return []
        return self._of_unclaimed(name, real, folder)

    def of_file(self, file: str) -> Copy | None:
        real = Path(os.path.realpath(file))
        return self._in_other_checkout(real, _INSTALL_HERE) if os.path.isfile(real) else None

    def _in_other_checkout(self, real: Path, fix: str) -> Copy | None:
        twin = self._checkout.twin_of(real if os.path.isdir(real) else real.parent)
        if twin is None or twin.other == self._checkout.top:
            return None
        within = real.relative_to(twin.other)
        if _is_derived(within.parent) or within.name == ".git":
            return None
        return Copy(real, twin.own / within, fix, checkout=str(twin.other))

    def _of_installed(self, name: str, location: Path) -> list[Copy]:
        copies = []
        for distribution, project in self.own_distributions(location.parent):
            if name in distribution.modules and not distribution.is_editable:
                source = self._source_in(project.folder, name, location)
                build = self._build(distribution, location)
                copies.append(Copy(location, source, _INSTALL_AGAIN, build=build))
        if copies or name not in self.own_modules:
            return [copy for copy in copies if not name.startswith(("__editable", "_editable"))]
        source = self.own_modules[name] / location.name
        owners = [each for each in self._distributions(location.parent) if name in each.modules]
        if not _holds_code(source.with_name(name)) or _is_same(source, location):
            return []
        if owners and not (self._may_be_ours(source) and _resembles(location, source)):
            return []
        build = self._build(owners[0], location) if owners else Build(None, 0)
        return [Copy(location, source, _INSTALL_AGAIN, build=build)]

    def _may_be_ours(self, source: Path) -> bool:
        """Whether `source` may be distributed under a name that no file spells out."""
        folder = source.parent.parent if source.parent.name == "src" else source.parent
        is_packaged = source.parent.name == "src" or (folder / "setup.py").is_file()
        return is_packaged and declared_name(folder) is None

    def _own_distributions(self, folder: Path) -> list[tuple[Distribution, Project]]:
        found = []
        for distribution in self._distributions(folder):
            origin = distribution.built_from
            twin = self._checkout.twin_of(origin) if origin and origin.is_dir() else None
            if origin and twin and not _is_derived(origin.relative_to(twin.other)):
                project = Project(distribution.name, twin.own / origin.relative_to(twin.other))
                found.append((distribution, project))
                continue
            found += [
                (distribution, project)
                for project in self._checkout.projects
                if project.name == distribution.name and not self._checkout.is_aside(project.folder)
            ][:1]
        return found

    def _build(self, distribution: Distribution, location: Path) -> Build:
        origin, prefix = distribution.built_from, f"{location.name}/"
        is_made_here = origin is not None and origin.is_relative_to(self._checkout.top)
        if origin and (twin := self._checkout.twin_of(origin)):
            is_made_here = twin.other == self._checkout.top
        files = [
            file.removeprefix(prefix) for file in distribution.files if file.startswith(prefix)
        ]
        return Build(frozenset(files) or None, distribution.built_at if is_made_here else 0)

    def _source_in(self, project: Path, name: str, location: Path) -> Path:
        """Where the project keeps what it installs as `location`, or would if it still had it."""
        for folder in _SOURCE_FOLDERS:
            if _holds_code(project / folder / name):
                return project / folder / location.name
        files = [file for file in self._checkout.python_files if file.is_relative_to(project)]
        if location.suffix:
            places = {file for file in files if file.name == location.name}
        else:
            places = {file.parent for file in files if file.name == "__init__.py"}
            places.update(
                folder for file in files for folder in file.parents if folder.name == name
            )
        likely = (
            place
            for place in places
            if place.is_relative_to(project)
            and not self._checkout.is_aside(place.parent)
            and (place.name == location.name or _resembles(location, place))
        )
        absent = project / ("src" if (project / "src").is_dir() else "") / location.name
        return min(likely, key=lambda at: (at.stem != name, len(at.parts), at), default=absent)

    def _of_unclaimed(self, name: str, real: Path, folder: Path) -> list[Copy]:
        if _is_generic(name) or self._is_source(real):
            return []
        projects = {project.name for project in self._checkout.projects}
        claimant = next(filter(None, map(declared_name, [real.parent, real.parent.parent])), None)
        if claimant and claimant not in projects:
            return []
        home = self.own_modules.get(name)
        if home and home != real.parent and _holds_code(home / name):
            is_namespace = real.is_dir() and not (real / "__init__.py").exists()
            if not is_namespace or _resembles(real, home / name):
                return [Copy(real, home / real.name, self._fix(folder), build=_build_in(folder))]
        places = {
            file if file.name == real.name else parent
            for file in self._checkout.python_files
            if real.name in file.parts
            for parent in file.parents
            if real.name in (file.name, parent.name) and parent.is_relative_to(self._checkout.top)
        }
        return [
            Copy(real, place, self._fix(folder), build=_build_in(folder))
            for place in sorted(places, key=lambda place: (len(place.parts), place))
            if place != real and self._is_top_level(place) and _resembles(real, place, folder.name)
        ][:1]

    def _is_top_level(self, place: Path) -> bool:
        if place == self._checkout.top or self._checkout.is_aside(place.parent):
            return False
        return place.parent.name == "src" or not (place.parent / "__init__.py").exists()

    def _is_source(self, real: Path) -> bool:
        """A monorepo's other packages are source, wherever in it the project's root is."""
        if not real.is_relative_to(self._checkout.top):
            return False
        twin = self._checkout.twin_of(real.parent)
        return bool(twin and twin.other == self._checkout.top) and not _is_derived(
            real.parent.relative_to(self._checkout.top)
        )

    def _fix(self, folder: Path) -> str:
        if str(folder) in self._python_path:
            return f"PYTHONPATH names {folder}: point it at this checkout"
        return _INSTALL_HERE


def is_standard_library(folder: str) -> bool:
    if folder == _STANDARD_LIBRARY:
        return True
    is_below = folder.startswith(_STANDARD_LIBRARY + os.sep)
    return is_below and not any(name in folder for name in INSTALL_FOLDERS)


def _names_in(folder: Path) -> set[str]:
    try:
        return set(os.listdir(folder))
    except OSError:
        return set()


def _is_generic(name: str) -> bool:
    is_reserved = name.startswith("__") or name in sys.stdlib_module_names
    return is_reserved or name in _NAMES_OF_EVERY_PROJECT


def _is_derived(folder: Path) -> bool:
    """Whether a folder, from the top of a checkout, holds what a tool made."""
    return any(
        part.startswith(".") or part in ("build", "dist", *INSTALL_FOLDERS) for part in folder.parts
    )


def _build_in(folder: Path) -> Build | None:
    return Build(None, 0) if "build" in folder.parts[-2:] or folder.is_file() else None


def _followed(location: Path, file: Path) -> Path:
    """The real place of a package whose folder, or each of whose files, may be a link."""
    real_location, real_file = Path(os.path.realpath(location)), Path(os.path.realpath(file))
    within = file.relative_to(location).parts
    is_mirror = "__editable__" in location.parent.name or location.parent.name in INSTALL_FOLDERS
    if within and is_mirror and real_file.parts[-len(within) :] == within:
        return real_file.parents[len(within) - 1]
    return real_location


def _is_newer(file: str, moment: float) -> bool:
    """A module that a test wrote for itself is no copy, whatever its name."""
    if os.path.exists(file):
        return os.stat(file).st_ctime > moment
    return content(Path(file)) is None


def _is_same(source: Path, location: Path) -> bool:
    return os.path.realpath(source) == os.path.realpath(location)


def _holds_code(stem: Path) -> bool:
    """A mere folder does not count: `alembic/` and `docker/` seldom hold those packages."""
    if os.path.isfile(f"{stem}.py") or os.path.isfile(stem / "__init__.py"):
        return True
    return stem.parent.name == "src" and any(stem.glob("**/*.py"))


def _resembles(loaded: Path, source: Path, folder_name: str | None = None) -> bool:
    """Whether they lie in folders of one name, or share a third of the smaller one's lines."""
    if source.parent.name == folder_name:
        return True
    if loaded.suffix:
        pairs = [(loaded, source)]
    else:
        pairs = [(loaded / file.relative_to(source), file) for file in source.glob("**/*.py")]
    texts = [(content(theirs), content(ours)) for theirs, ours in pairs]
    lines = [
        (set(theirs.splitlines()) - {b""}, set(ours.splitlines()) - {b""})
        for theirs, ours in texts
        if theirs is not None and ours is not None
    ]
    shared = sum(len(theirs & ours) for theirs, ours in lines)
    return shared > 0 and 3 * shared >= sum(min(map(len, pair)) for pair in lines)
