"""Tell the project's code from test code and from everything else."""

from __future__ import annotations

import os
import sys
from types import FunctionType

from ..job import Job


class Project:
    def __init__(self, job: Job) -> None:
        self.top = os.path.realpath(job.top)
        self.root = os.path.realpath(os.path.join(self.top, job.root))
        self._tests = {os.path.normpath(os.path.join(self.top, path)) for path in job.tests}
        self._modules: dict[str, str] = {}

    def is_test_file(self, file: str) -> bool:
        return file in self._tests or file.startswith("<doctest ")

    def add_test_file(self, file: str) -> bool:
        """Whether `file`, however it is spelled, is test code. If so, that spelling is known."""
        if os.path.realpath(file) not in self._tests:
            return False
        self._tests.add(file)
        return True

    def is_test_function(self, value: object) -> bool:
        return type(value) is FunctionType and self.is_test_file(value.__code__.co_filename)

    def owner(self, module: object) -> str:
        """Whose the module of this name is: `project`, `tests` or `other`."""
        if type(module) is not str:
            return "other"
        if module not in self._modules:
            if module not in sys.modules:
                return "other"
            self._modules[module] = self._find_owner(sys.modules[module])
        return self._modules[module]

    def _find_owner(self, module: object) -> str:
        names = getattr(module, "__dict__", {})
        # A namespace package has no file.
        file = str(names.get("__file__") or next(iter(names.get("__path__", ())), ""))
        if self.is_test_file(file):
            return "tests"
        inside = file.startswith(self.top + os.sep) and "site-packages" not in file
        return "project" if inside else "other"
