"""Finds the project's own modules that were loaded from some other copy of the project."""

import inspect
import os
import sys
import sysconfig
from collections.abc import Iterator
from pathlib import Path

_INSTALL_FOLDERS = {"site-packages", "dist-packages"}


def report_strays(report: str, root: str, checkout: str) -> None:
    """Append their paths to `report`, one a line. `root` is a worktree of `checkout`."""
    strays = sorted(set(_strays(Path(root).resolve(), Path(checkout).resolve())))
    if strays:
        # One write in append mode, since xdist's workers share the file.
        with open(report, "ab", buffering=0) as file:
            file.write(b"".join(os.fsencode(path) + b"\n" for path in strays))


def _strays(root: Path, checkout: Path) -> Iterator[Path]:
    environments = _environments_within(checkout)

    def is_source_in(folder: Path, path: Path) -> bool:
        return (
            path.is_relative_to(folder)
            and _INSTALL_FOLDERS.isdisjoint(path.relative_to(folder).parts)
            and not any(map(path.is_relative_to, environments))
        )

    for name, path in _loaded_files():
        if is_source_in(root, path):
            continue
        if is_source_in(checkout, path) or _has_own_copy(root, name):
            yield path


def _loaded_files() -> Iterator[tuple[str, Path]]:
    for name, module in sys.modules.copy().items():
        # Plain attribute access would set off lazy modules.
        file = inspect.getattr_static(module, "__file__", None)
        if isinstance(file, str) and os.path.isabs(file):
            yield name, Path(os.path.realpath(file))


def _environments_within(checkout: Path) -> list[Path]:
    """A checkout may hold its virtualenv, or a whole Python."""
    folders = (sys.prefix, sys.base_prefix, sysconfig.get_path("scripts"))
    resolved = (Path(folder).resolve() for folder in folders)
    return [folder for folder in resolved if checkout in folder.parents]


def _has_own_copy(root: Path, name: str) -> bool:
    """A mere folder does not count: `alembic/` and `docker/` seldom hold those packages."""
    top = name.partition(".")[0]
    if top in sys.stdlib_module_names or top.startswith("__"):
        return False
    # The whole name too, since a namespace package has no file of its own.
    return any(
        os.path.isfile(f"{folder / stem}{ending}")
        for folder in (root, root / "src")
        for stem in {top, name.replace(".", "/")}
        for ending in (".py", "/__init__.py")
    )
