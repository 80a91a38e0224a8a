"""The project's code that was loaded, and the names that each of its functions mentions."""

from __future__ import annotations

import dis
import re
from collections.abc import Iterator
from inspect import CO_OPTIMIZED
from itertools import pairwise
from types import CodeType

from .trace import Function

IMPORTS = "<import>"
"""Among the names of a function that has an `import` statement."""

_LOGS_LINES = re.compile(r"%\(lineno\)|\{lineno\b")
_LONGEST_NAME = 200
_TAKES_AN_ATTRIBUTE = {"LOAD_ATTR", "LOAD_METHOD", "STORE_ATTR", "IMPORT_FROM"}


class Code:
    def __init__(self) -> None:
        self.files: set[str] = set()
        self.logs_lines = False
        """Whether some format for logging has a line number in it."""
        self.counts_cache_hits = False
        self._objects: dict[Function, list[CodeType]] = {}
        self._names: dict[Function, frozenset[str]] = {}
        self._passed: dict[Function, frozenset[str]] = {}

    def add(self, module: CodeType) -> list[CodeType]:
        """Returns the code of its `def` statements."""
        file = module.co_filename
        self.files.add(file)
        functions = []
        pending = [module]
        while pending:
            code = pending.pop()
            if _is_def(code):
                functions.append(code)
            if code is module or _is_def(code) or code.co_name == "<lambda>":
                function = (file, 0 if code is module else code.co_firstlineno)
                self._objects.setdefault(function, []).append(code)
                self._names.pop(function, None)
                self._passed.pop(function, None)
            self.counts_cache_hits |= "cache_info" in code.co_names
            for constant in code.co_consts:
                if type(constant) is CodeType:
                    pending.append(constant)
                elif type(constant) is str and "lineno" in constant:
                    self.logs_lines |= _LOGS_LINES.search(constant) is not None
        return functions

    def names(self, function: Function) -> frozenset[str]:
        if function not in self._names:
            objects = self._objects.get(function, ())
            self._names[function] = frozenset(name for it in objects for name in _names_in(it))
        return self._names[function]

    def passed_on(self, function: Function) -> frozenset[str]:
        """The names that it uses for more than to take an attribute. This is slow."""
        if function not in self._passed:
            objects = self._objects.get(function, ())
            self._passed[function] = frozenset(name for it in objects for name in _passed_in(it))
        return self._passed[function]


def _is_def(code: CodeType) -> bool:
    is_generated = code.co_name.startswith("<") or code.co_name == "__annotate__"
    return bool(code.co_flags & CO_OPTIMIZED) and not is_generated


def _names_in(code: CodeType) -> Iterator[str]:
    """With those of its lambdas and comprehensions, and the text that it may use as a name."""
    if dis.opmap["IMPORT_NAME"] in code.co_code[::2]:
        yield IMPORTS
    pending = [*code.co_names, *code.co_consts]
    while pending:
        part = pending.pop()
        if type(part) is str and len(part) <= _LONGEST_NAME:
            yield from part.replace(":", ".").split(".")
        elif type(part) in (tuple, frozenset):
            pending += part
        elif type(part) is CodeType and not _is_def(part):
            yield from _names_in(part)


def _passed_in(code: CodeType) -> Iterator[str]:
    for this, following in pairwise(dis.get_instructions(code)):
        is_owner = following.opname in _TAKES_AN_ATTRIBUTE and following.argval != "__dict__"
        if type(this.argval) is str and not is_owner:
            yield from this.argval.split(".")
        elif type(this.argval) is CodeType and not _is_def(this.argval):
            yield from _passed_in(this.argval)
