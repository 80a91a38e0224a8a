"""Point the imports of this process and its children at the copy."""

from __future__ import annotations

import os
import sys
from collections.abc import Iterable, Sequence
from importlib.machinery import ModuleSpec, PathFinder
from importlib.util import spec_from_file_location
from pathlib import Path
from types import ModuleType
from typing import Any

from ..job import Job
from .places import Places

# Many distributions install these by accident, and nothing depends on them.
_NO_DEPENDENCY = {"conftest", "docs", "examples", "scripts", "setup", "test", "tests"}


def enter(job: Job) -> None:
    places = Places(job)
    inherited = [entry for entry in os.environ.get("PYTHONPATH", "").split(os.pathsep) if entry]
    moved = [_moved(places, entry) for entry in sys.path]
    editable = [new for new, old in zip(moved, sys.path, strict=True) if new != old]
    sys.path[:] = moved

    first: list[str] = []
    last: list[str] = []
    pinned: dict[str, str] = {}
    for root in _roots(places):
        replaced, missing, hides = _survey(places, root)
        pinned = dict.fromkeys(replaced, str(root)) | pinned
        if hides:
            # Only the finder can take some names from this folder and leave the others.
            editable = [entry for entry in editable if entry != str(root)]
            sys.path += [str(root)] if missing else []
        elif replaced:
            first.append(str(root))
        elif missing:
            last.append(str(root))

    sys.path[:] = dict.fromkeys([*first, *sys.path, *last])
    sys.meta_path.insert(0, _CopyFinder(places, pinned))
    for_children = [*first, *(_moved(places, entry) for entry in inherited), *editable, *last]
    if for_children:
        os.environ["PYTHONPATH"] = os.pathsep.join(dict.fromkeys(for_children))


def _moved(places: Places, entry: str) -> str:
    copied = places.counterpart(entry) if os.path.exists(entry) else None
    return str(copied) if copied else entry


def _roots(places: Places) -> list[Path]:
    roots = [places.root / "src", places.root, *map(places.import_root, places.changed)]
    # A `src` with `__init__.py` is a package, and its modules have no top-level names.
    return [
        root
        for root in dict.fromkeys(roots)
        if root.is_dir() and (root == places.root or not (root / "__init__.py").exists())
    ]


def _survey(places: Places, root: Path) -> tuple[list[str], bool, bool]:
    """What `root` at the front of the import path would do.

    Gives the names that it would take from another version of the project, whether it has changed
    code that may not be found otherwise, and whether it would hide something unrelated.
    """
    replaced = []
    missing = hides = False
    for own in sorted(root.iterdir()):
        name = own.name.removesuffix(".py")
        if not name.isidentifier() or name.startswith("__") or (name == own.name) != own.is_dir():
            continue
        is_namespace = own.is_dir() and not (own / "__init__.py").exists()
        if name in sys.stdlib_module_names:
            hides |= not is_namespace
            continue
        others = _locations(_find(sys.meta_path, name, None, None))
        # What is found through the working directory is still missing in a child.
        if not others or Path(os.path.abspath(others[0])) == own:
            missing |= any(file.is_relative_to(own) for file in places.changed)
        elif places.in_copy(others[0]):
            continue
        elif any(_is_version(places, name, own, other) for other in others):
            replaced.append(name)
        else:
            hides |= not is_namespace and name not in _NO_DEPENDENCY
    return replaced, missing, hides


def _is_version(places: Places, name: str, own: Path, other: str) -> bool:
    copied = places.counterpart(other)
    return copied == own if copied else places.is_installed_as(name, own, Path(other))


def _locations(spec: ModuleSpec | None) -> list[str]:
    if spec is None:
        return []
    return list(spec.submodule_search_locations or [spec.origin or os.devnull])


def _find(
    finders: Iterable[Any], name: str, path: Sequence[str] | None, target: ModuleType | None
) -> ModuleSpec | None:
    for finder in finders:
        if hasattr(finder, "find_spec"):
            spec: ModuleSpec | None = finder.find_spec(name, path, target)
            if spec is not None:
                return spec
    return None


class _CopyFinder:
    """Moves what other finders find in the checkout, as those of editable installs do."""

    def __init__(self, places: Places, pinned: dict[str, str]) -> None:
        self._places = places
        self._pinned = pinned

    def find_spec(
        self, name: str, path: Sequence[str] | None = None, target: ModuleType | None = None
    ) -> ModuleSpec | None:
        if name in self._pinned:
            own = PathFinder.find_spec(name, [self._pinned[name]])
            # A namespace package has to keep its other parts.
            if own and own.has_location:
                return own
        later = sys.meta_path[sys.meta_path.index(self) + 1 :] if self in sys.meta_path else []
        spec = _find(later, name, path, target)
        if spec is None or spec.origin is None or not spec.has_location:
            return spec
        copied = self._places.counterpart(spec.origin)
        if copied is None:
            return spec
        if copied.exists():
            return spec_from_file_location(name, copied)
        if copied.suffix == ".py":
            # Only the working tree has this module.
            raise ModuleNotFoundError(f"No module named {name!r}", name=name)
        return spec
