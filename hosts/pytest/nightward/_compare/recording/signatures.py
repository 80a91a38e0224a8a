"""Describe the parameters of the project's callees, with values worth trying for each."""

from __future__ import annotations

import ast
import contextlib
import enum
import inspect
import re
from collections.abc import Callable
from types import CodeType, FunctionType, MethodType
from typing import Any

from ..._credentials import is_credential_name
from .. import handover
from ..job import Node, scalar
from . import nodes
from .callees import own_attributes
from .log import Lines
from .project import Project

_MOST_HINTS = 16
_BOTH = [nodes.node("bool", "True"), nodes.node("bool", "False")]
_PATH = nodes.call(nodes.node("import", "pathlib:Path"), nodes.string("a"))


def _dated(name: str, *fields: int) -> Node:
    return nodes.call(nodes.member("datetime", name), *map(nodes.integer, fields))


_SAMPLES: dict[str, list[Node]] = {
    "bool": _BOTH,
    "none": [nodes.node("none")],
    "optional": [nodes.node("none")],
    "int": [nodes.integer(1)],
    "float": [nodes.node("float", "1.5")],
    "str": [nodes.string("a")],
    "bytes": [nodes.node("bytes", "a")],
    "list": [nodes.node("list")],
    "sequence": [nodes.node("list")],
    "iterable": [nodes.node("list")],
    "tuple": [nodes.node("tuple")],
    "set": [nodes.node("set")],
    "dict": [nodes.node("dict")],
    "mapping": [nodes.node("dict")],
    "path": [_PATH],
    "pathlike": [_PATH],
    "decimal": [nodes.call(nodes.node("import", "decimal:Decimal"), nodes.string("1.5"))],
    "date": [_dated("date", 2020, 1, 2)],
    "datetime": [_dated("datetime", 2020, 1, 2, 3, 4)],
    "timedelta": [_dated("timedelta", 1)],
}
_QUOTED = re.compile(r"""(?<!\w)(?:"([^"\n]{1,30})"|'([^'\n]{1,30})'|`+([^`'"\n]{1,30})`+)""")
_DOCUMENTED = re.compile(r"^\s*:(?:param|keyword|key|arg) (?:\S+ )?(\w+):", re.MULTILINE)


class Signatures:
    def __init__(self, project: Project, lines: Lines, express: Callable[[Any], Node]) -> None:
        self._project, self._lines, self._express = project, lines, express
        self._known: dict[tuple[object, ...], tuple[str, list[str]]] = {}

    def find(self, callee: Any) -> tuple[str, list[str]]:
        """The id of the callee's signature, or nothing, and its positional parameters."""
        function = callee.__func__ if type(callee) is MethodType else callee
        named = type(function) is FunctionType or issubclass(type(function), type)
        if not named and "__wrapped__" not in own_attributes(function):
            function = type(function).__call__
            callee = MethodType(function, callee)
        module = getattr(function, "__module__", None)
        if self._project.owner(module) != "project":
            return "", []
        line = getattr(getattr(function, "__code__", None), "co_firstlineno", 0)
        key = (module, getattr(function, "__qualname__", ""), line, function is callee)
        if key not in self._known:
            self._known[key] = ("", [])
            with contextlib.suppress(TypeError, ValueError, NameError):
                self._known[key] = self._describe(callee, function, len(self._known))
        return self._known[key]

    def _describe(self, callee: Any, function: Any, number: int) -> tuple[str, list[str]]:
        text = inspect.getdoc(function) or ""
        if isinstance(function, type):
            function = function.__init__  # type: ignore[misc]
            text += "\n" + (function.__doc__ or "")
        function = inspect.unwrap(function)
        names = getattr(function, "__globals__", {})
        declared = inspect.signature(callee).parameters
        described: list[dict[str, Any]] = []
        for name, parameter in declared.items():
            if parameter.kind is parameter.VAR_KEYWORD:
                for extra in dict.fromkeys(_DOCUMENTED.findall(text) + _options(function, name)):
                    if extra not in declared:
                        described.append(_parameter(extra, False, True, _quoted(text, extra)))
            elif parameter.kind is not parameter.VAR_POSITIONAL:
                hints = self._hints(parameter, names) + _quoted(text, name)
                positional = parameter.kind is not parameter.KEYWORD_ONLY
                # A dataclass takes its private fields too, and callers cannot rely on their names.
                keyword = parameter.kind is not parameter.POSITIONAL_ONLY and name[0] != "_"
                if positional or keyword:
                    described.append(_parameter(name, positional, keyword, hints))
        self._lines.add("signature", {"id": number, "parameters": described})
        return str(number), [each["name"] for each in described if each["positional"]]

    def _hints(self, parameter: inspect.Parameter, names: dict[str, Any]) -> list[Node]:
        hints = []
        if parameter.default is not parameter.empty:
            hints += self._plain(parameter.default)
            hints += self._suggested(type(parameter.default), names, members_only=True)
        if parameter.annotation is not parameter.empty:
            hints += self._suggested(parameter.annotation, names)
        return hints

    def _plain(self, value: object) -> list[Node]:
        try:
            found = self._express(value)
        except nodes.Inexpressible:
            return []
        # A signature outlives the steps of a test.
        return [] if any(part[0] == "step" for part in nodes.walk(found)) else [found]

    def _suggested(
        self, annotation: object, names: dict[str, Any], members_only: bool = False, depth: int = 0
    ) -> list[Node]:
        if isinstance(annotation, enum.EnumMeta):
            members: list[object] = [*annotation.__members__.values()]
            return [found for member in members[:_MOST_HINTS] for found in self._plain(member)]
        if annotation is bool or members_only or depth > 3:
            return _BOTH if annotation is bool else []
        if type(annotation) is type:
            return _SAMPLES.get(annotation.__name__.lower().removesuffix("type"), [])
        origin = getattr(annotation, "__origin__", None)
        arguments = getattr(annotation, "__args__", ())
        if str(origin).endswith("Literal"):
            return [found for value in arguments for found in self._plain(value)]
        if isinstance(origin, type) and origin.__name__ != "Union":
            return _SAMPLES.get(origin.__name__.lower(), [])
        if arguments:
            return [h for part in arguments for h in self._suggested(part, names, False, depth + 1)]
        text = getattr(annotation, "__forward_arg__", annotation)
        if not isinstance(text, str):
            return []
        try:
            return self._written(ast.parse(text, mode="eval").body, names, depth)
        except SyntaxError:
            return []

    def _written(self, part: ast.expr, names: dict[str, Any], depth: int) -> list[Node]:
        """The hints of an annotation in a string, which may name what is never imported."""
        inner: list[ast.expr] = []
        if isinstance(part, ast.Constant):
            return self._plain(part.value)
        if isinstance(part, ast.BinOp):
            inner = [part.left, part.right]
        elif isinstance(part, ast.Tuple):
            inner = part.elts
        elif isinstance(part, ast.Subscript):
            chooses = ast.unparse(part.value).endswith(("Union", "Optional", "Literal"))
            inner = [part.value, part.slice] if chooses else [part.value]
        elif isinstance(part, ast.Name | ast.Attribute):
            name = part.id if isinstance(part, ast.Name) else part.attr
            if name.lower() in _SAMPLES:
                return _SAMPLES[name.lower()]
            return self._suggested(names.get(name), names, False, depth + 1)
        return [hint for each in inner for hint in self._written(each, names, depth)]


def _parameter(name: str, positional: bool, keyword: bool, hints: list[Node]) -> dict[str, Any]:
    distinct: list[Node] = []
    for hint in hints:
        secret = hint[0] in ("str", "bytes") and (
            is_credential_name(name) or handover.mask(hint[1]) != hint[1]
        )
        if hint not in distinct and not secret:
            distinct.append(hint)
    hints = distinct[:_MOST_HINTS]
    return {"name": name, "positional": positional, "keyword": keyword, "hints": hints}


def _quoted(text: str, name: str) -> list[Node]:
    """The values that are quoted in a docstring's entry on one parameter."""
    start = rf"^([ \t]*)(?::\w+ (?:\S+ )?)?[*`]*{re.escape(name)}[*`]*(?: \(.*?\))? ?(?::|--)"
    entry = re.search(start + r"(.*(?:\n\1[ \t]+.*)*)", text, re.MULTILINE)
    hints = []
    for double, single, code in _QUOTED.findall(entry[2]) if entry else ():
        value: object = double or single or code
        if code and re.fullmatch(r"True|False|None|-?(0|[1-9]\d*)(\.\d+)?", code):
            value = ast.literal_eval(code)
        hints.append(scalar(value) or nodes.node("none"))
    return hints


def _options(function: object, variable: str) -> list[str]:
    """The keys that a function reads from its `**` parameter."""
    if not isinstance(getattr(function, "__code__", None), CodeType):
        return []
    try:
        source = inspect.getsource(function)  # type: ignore[arg-type]
    except OSError:
        return []
    return re.findall(rf"""\b{variable}(?:\.(?:get|pop|setdefault)\(|\[)\s*["'](\w+)["']""", source)
