"""Works out which copies a Python process would import, given its path."""

from __future__ import annotations

import os
import sys
from collections.abc import Iterator, Sequence
from contextlib import suppress
from importlib.machinery import PathFinder
from pathlib import Path

from .checkout import Checkout
from .contents import Copy
from .imports import Module, locate
from .origins import Origins, is_standard_library

_BUILT_IN_FINDERS = ("_frozen_importlib", "_pytest", "nightward", "_distutils_hack")


class Reach:
    def __init__(self, origins: Origins, checkout: Checkout, path: Sequence[str]) -> None:
        self._origins = origins
        self._checkout = checkout
        folders = list(dict.fromkeys(map(os.path.abspath, path)))
        standard = next((n for n, each in enumerate(folders) if is_standard_library(each)), 0)
        self.installed_path = folders[standard:]
        """What every process of this Python has, unlike the folders that pytest puts first."""
        self._folders = [Path(each) for each in folders if not is_standard_library(each)]
        self._names = set(self._names_with_copies())

    def copies(self) -> Iterator[Copy]:
        others = [folder for folder in self._folders if not self._origins.is_own(folder)]
        for name in self._names:
            modules = [self._module_in(folder, name) for folder in others]
            for module in filter(None, [*modules, *(found for found, _ in self._hooked(name))]):
                yield from self._origins.of(module)

    def copies_on(self, path: Sequence[str]) -> Iterator[Copy]:
        folders = [Path(folder) for folder in path if not is_standard_library(folder)]
        for name in self._names:
            hooked = list(self._hooked(name))
            found = [module for folder in folders if (module := self._module_in(folder, name))]
            # In the order in which Python tries them.
            modules = [
                *(module for module, is_first in hooked if is_first),
                *(module for module in found if not _is_namespace(module)),
                *(module for module, _ in hooked),
                *found,
            ]
            if modules:
                yield from self._origins.of(modules[0])

    def _names_with_copies(self) -> Iterator[str]:
        yield from self._origins.own_modules
        for folder in self._folders:
            if self._origins.is_install_folder(folder):
                for distribution, _ in self._origins.own_distributions(folder):
                    yield from distribution.modules
            elif not self._origins.is_own(folder):
                names = self._origins.importable_in(folder)
                root = self._checkout.root
                yield from (name for name in names if not self._checkout.is_aside(root / name))

    def _module_in(self, folder: Path, name: str) -> Module | None:
        names = self._origins.names_in(folder)
        if name not in names and f"{name}.py" not in names:
            return None
        package = folder / name
        if name in names and os.path.isfile(package / "__init__.py"):
            return Module(str(package), str(package / "__init__.py"))
        if f"{name}.py" in names:
            return Module(f"{package}.py", f"{package}.py")
        file = next(package.glob("*.py"), None) or next(package.glob("*/*.py"), None)
        return Module(str(package), str(file)) if file else None

    def _hooked(self, name: str) -> Iterator[tuple[Module, bool]]:
        """What the finders of editable installs give, and whether they come before the path."""
        is_first = True
        for finder in list(sys.meta_path):
            is_first = is_first and finder is not PathFinder
            if getattr(finder, "__module__", "").startswith(_BUILT_IN_FINDERS):
                continue
            spec = None
            # A finder that fails here would fail the import too, and so supplies nothing.
            with suppress(Exception):
                spec = finder.find_spec(name, None)
            if spec and isinstance(spec.origin, str) and os.path.isabs(spec.origin):
                yield Module(locate(name, spec.origin), spec.origin), is_first


def _is_namespace(module: Module) -> bool:
    return module.file not in (module.location, os.path.join(module.location, "__init__.py"))
