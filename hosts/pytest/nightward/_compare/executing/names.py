"""The names by which a caller knows classes, and which of them are the project's."""

from __future__ import annotations

import os
import sys
from typing import Any

from .setting import PROGRAM_FILE

PROGRAM_MODULE = "__example__"


def public_name(cls: type) -> str:
    """That of its nearest public class, without the module, so that either can be changed."""
    for base in cls.__mro__:
        if not base.__name__.startswith("_") and base.__module__ not in ("abc", "typing"):
            return base.__name__
    return "object"


class Ownership:
    def __init__(self, top: str) -> None:
        self._top = os.path.join(top, "")
        self._modules = {PROGRAM_MODULE: True}

    def has_class(self, cls: type) -> bool:
        name = str(cls.__module__)
        if name not in self._modules:
            self._modules[name] = self._has_file(getattr(sys.modules.get(name), "__file__", None))
        return self._modules[name]

    def has_function(self, function: Any) -> bool:
        """False for the methods that `dataclass` and its like generate."""
        code = getattr(getattr(function, "__wrapped__", function), "__code__", None)
        return code is not None and self._has_file(code.co_filename)

    def _has_file(self, file: object) -> bool:
        if not isinstance(file, str):
            return False
        # A virtual environment may be inside the project.
        inside = file.startswith(self._top) and "site-packages" not in file[len(self._top) :]
        return inside or file == PROGRAM_FILE
