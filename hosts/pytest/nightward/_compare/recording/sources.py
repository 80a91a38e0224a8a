"""Find the source of the functions, lambdas and classes that tests define."""

from __future__ import annotations

import ast
import copy
import symtable
from dataclasses import dataclass
from types import CodeType

from .nodes import Inexpressible

Definition = ast.FunctionDef | ast.AsyncFunctionDef | ast.ClassDef
_LONGEST = 8000


@dataclass(frozen=True)
class Source:
    # Empty for a lambda.
    name: str
    text: str
    free: tuple[str, ...]
    # For a free name that is the default of a parameter, that parameter.
    defaults: dict[str, str]


class Sources:
    def __init__(self) -> None:
        self._texts: dict[str, str | bytes] = {}
        self._parsed: dict[str, list[Definition | ast.Lambda]] = {}
        self._found: dict[object, Source | None] = {}

    def add(self, file: str, text: str | bytes) -> None:
        self._texts[file] = text
        self._parsed.pop(file, None)

    def of_code(self, code: CodeType) -> Source:
        if code.co_name != "<lambda>":
            return self.of_definition(code.co_filename, code.co_firstlineno, code.co_name)
        key = (code.co_filename, code)
        if key not in self._found:
            self._found[key] = _source(self._find_lambda(code))
        return self._known(key)

    def of_definition(self, file: str, line: int, name: str) -> Source:
        key = (file, line, name)
        if key not in self._found:
            self._found[key] = None
            for part in self._parts(file):
                if not isinstance(part, ast.Lambda) and part.name == name:
                    first = min(start.lineno for start in [part, *part.decorator_list])
                    if first <= line <= part.lineno:
                        self._found[key] = _source(part)
        return self._known(key)

    def _known(self, key: object) -> Source:
        source = self._found[key]
        if source is None:
            raise Inexpressible
        return source

    def _parts(self, file: str) -> list[Definition | ast.Lambda]:
        if file not in self._parsed:
            parts = ast.walk(ast.parse(self._texts.get(file, "")))
            self._parsed[file] = [p for p in parts if isinstance(p, Definition | ast.Lambda)]
        return self._parsed[file]

    def _find_lambda(self, code: CodeType) -> ast.Lambda | None:
        on_line = [
            part
            for part in self._parts(code.co_filename)
            if isinstance(part, ast.Lambda) and part.lineno == code.co_firstlineno
        ]
        if len(on_line) == 1:
            return on_line[0]
        # Only columns tell the lambdas of one line apart, and Python 3.10 has none.
        spans = set(getattr(code, "co_positions", tuple)())
        for part in on_line:
            body = part.body
            if (body.lineno, body.end_lineno, body.col_offset, body.end_col_offset) in spans:
                return part
        return None


def _source(part: Definition | ast.Lambda | None) -> Source | None:
    if part is None:
        return None
    name = ""
    if not isinstance(part, ast.Lambda):
        # Applying a decorator is a step of its own.
        part = copy.copy(part)
        part.decorator_list = []
        name = part.name
    text = ast.unparse(part)
    if len(text) > _LONGEST:
        return None
    try:
        free = _free_names(symtable.symtable(text, "<source>", "exec"))
    except SyntaxError:
        # It assigns to a variable of the function around it.
        return None
    defaults = {}
    if not isinstance(part, ast.ClassDef):
        positional = part.args.posonlyargs + part.args.args
        for parameter, default in zip(positional[::-1], part.args.defaults[::-1], strict=False):
            if isinstance(default, ast.Name):
                defaults[default.id] = parameter.arg
    return Source(name, text, tuple(sorted(free - {name})), defaults)


def _free_names(table: symtable.SymbolTable) -> set[str]:
    outermost = table.get_type() == "module"
    names = {
        symbol.get_name()
        for symbol in table.get_symbols()
        if symbol.is_referenced() and (outermost or symbol.is_global())
    }
    for child in table.get_children():
        names |= _free_names(child)
    return {name for name in names if not name.startswith("__")}
