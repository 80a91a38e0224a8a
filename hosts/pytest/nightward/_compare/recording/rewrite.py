"""Rewrite test code so that the recorder sees what it does.

`f(x)` becomes `leave(site, call(site, f, x)())`. `call` returns a `functools.partial`, which has
no frame, so `f` is still called from the test's own frame.
"""

from __future__ import annotations

import ast
import copy
from dataclasses import dataclass
from typing import Any, TypeVar

from ..._credentials import is_credential_name
from .sources import Definition

# The builtin that rewritten code finds the recorder under. Classes do not mangle such a name.
RECORDER = "__nightward_recorder__"

_OPERATORS: dict[type, str] = {
    ast.Add: "add",
    ast.Sub: "sub",
    ast.Mult: "mul",
    ast.MatMult: "matmul",
    ast.Div: "truediv",
    ast.FloorDiv: "floordiv",
    ast.Mod: "mod",
    ast.Pow: "pow",
    ast.LShift: "lshift",
    ast.RShift: "rshift",
    ast.BitOr: "or",
    ast.BitXor: "xor",
    ast.BitAnd: "and",
    ast.Eq: "eq",
    ast.NotEq: "ne",
    ast.Lt: "lt",
    ast.LtE: "le",
    ast.Gt: "gt",
    ast.GtE: "ge",
    ast.In: "in",
    ast.NotIn: "in",
    ast.Not: "not",
    ast.USub: "neg",
    ast.UAdd: "pos",
    ast.Invert: "invert",
}
_READS_ITS_FRAME = {"super", "locals", "globals", "vars", "dir", "eval", "exec", "breakpoint"}
_NOT_EVALUATED = {"annotation", "returns", "pattern", "type_params", "ctx", "op", "ops"}
_Part = TypeVar("_Part", bound=ast.AST)


@dataclass(slots=True)
class Site:
    file: str
    line: int
    # The names of the variables that are passed as positional arguments.
    labels: tuple[str, ...] = ()
    decorates: bool = False


class Rewriter(ast.NodeTransformer):
    def __init__(self, file: str, sites: list[Site]) -> None:
        self._file, self._sites = file, sites
        self._inside = "module"

    def generic_visit(self, part: ast.AST) -> ast.AST:
        for name in part._fields:
            value = getattr(part, name, None)
            if name in _NOT_EVALUATED:
                continue
            if type(value) is list:
                setattr(part, name, self._visit_all(value))
            elif isinstance(value, ast.AST):
                setattr(part, name, self.visit(value))
        return part

    def _visit_all(self, parts: list[_Part]) -> list[_Part]:
        result: list[_Part] = []
        for part in parts:
            new = self.visit(part) if isinstance(part, ast.AST) else part
            result += new if type(new) is list else [new]
        return result

    def visit(self, part: ast.AST) -> Any:
        kind = type(part).__name__
        if kind in ("Constant", "Name", "TypeAlias"):
            return part
        if isinstance(part, Definition):
            return self._definition(part)
        return getattr(self, "visit_" + kind, self.generic_visit)(part)

    def _site(self, at: ast.expr | ast.stmt) -> ast.Constant:
        self._sites.append(Site(self._file, at.lineno))
        return _at(at, ast.Constant(len(self._sites) - 1))

    def _observed(self, at: ast.expr | ast.stmt, name: str, *arguments: ast.expr) -> ast.Call:
        site = self._site(at)
        prepared = _hook(at, name, site, *arguments)
        return _hook(at, "leave", site, _at(at, ast.Call(prepared, [], [])))

    def visit_Call(self, call: ast.Call) -> ast.expr:
        if isinstance(call.func, ast.Name) and call.func.id in _READS_ITS_FRAME:
            self.generic_visit(call)
            return call
        labels = tuple(_label(argument) for argument in call.args)
        self.generic_visit(call)
        site = self._site(call)
        if any(labels):
            self._sites[-1].labels = labels
        prepared = _hook(call, "call", site, call.func, *call.args)
        prepared.keywords = call.keywords
        # Python reports a method call at the line of the method's name.
        made = _at(call, ast.Call(prepared, [], []))
        if call.func.end_lineno != call.lineno and _is_read(call.func):
            made.lineno, made.col_offset = call.func.end_lineno or call.lineno, 0
        return _hook(call, "leave", site, made)

    def visit_Attribute(self, part: ast.Attribute) -> ast.expr:
        self.generic_visit(part)
        if not isinstance(part.ctx, ast.Load) or _is_mangled(part):
            return part
        return self._observed(part, "read", part.value, _at(part, ast.Constant(part.attr)))

    def visit_Subscript(self, part: ast.Subscript) -> ast.expr:
        self.generic_visit(part)
        if not isinstance(part.ctx, ast.Load):
            return part
        return self._observed(part, "index", part.value, part.slice)

    def _operator(self, at: ast.expr | ast.stmt, name: str, *operands: ast.expr) -> ast.expr:
        return self._observed(at, "operate", _at(at, ast.Constant(name)), *operands)

    def visit_BinOp(self, part: ast.BinOp) -> ast.expr:
        if _is_constant(part):
            return part
        self.generic_visit(part)
        return self._operator(part, _OPERATORS[type(part.op)], part.left, part.right)

    def visit_UnaryOp(self, part: ast.UnaryOp) -> ast.expr:
        if _is_constant(part):
            return part
        # As a value, `a and b` would have its truth tested twice.
        of_condition = isinstance(part.operand, ast.BoolOp | ast.Compare | ast.IfExp)
        self.generic_visit(part)
        if of_condition:
            return part
        return self._operator(part, _OPERATORS[type(part.op)], part.operand)

    def visit_Compare(self, part: ast.Compare) -> ast.expr:
        self.generic_visit(part)
        kind = type(part.ops[0])
        if len(part.ops) > 1 or kind not in _OPERATORS:
            return part
        result = self._operator(part, _OPERATORS[kind], part.left, part.comparators[0])
        return _at(part, ast.UnaryOp(ast.Not(), result)) if kind is ast.NotIn else result

    def visit_Await(self, part: ast.Await) -> ast.expr:
        self.generic_visit(part)
        site = self._site(part)
        part.value = _hook(part, "awaiting", site, part.value)
        return _hook(part, "leave", site, part)

    def visit_Starred(self, part: ast.Starred) -> ast.expr:
        self.generic_visit(part)
        if isinstance(part.ctx, ast.Load):
            part.value = self._iterated(part.value)
        return part

    def visit_comprehension(self, part: ast.comprehension) -> ast.AST:
        self.generic_visit(part)
        if not part.is_async:
            part.iter = self._iterated(part.iter)
        return part

    def _iterated(self, part: ast.expr) -> ast.expr:
        if isinstance(part, ast.Tuple | ast.List | ast.Constant):
            return part
        return _hook(part, "iterate", self._site(part), part)

    def visit_Assign(self, part: ast.Assign) -> ast.stmt:
        label = _label(part.targets[0])
        self.generic_visit(part)
        if label:
            part.value = _hook(part, "named", _at(part, ast.Constant(label)), part.value)
        if len(part.targets) > 1:
            return part
        target = part.targets[0]
        if isinstance(target, ast.Tuple | ast.List):
            part.value = self._iterated(part.value)
        place = _place(target)
        if place is None:
            return part
        return _at(part, ast.Expr(self._observed(part, "assign", part.value, *place)))

    def visit_AugAssign(self, part: ast.AugAssign) -> ast.stmt:
        self.generic_visit(part)
        if not isinstance(part.target, ast.Name):
            return part
        old = _at(part, ast.Name(part.target.id, ast.Load()))
        new = self._operator(part, "i" + _OPERATORS[type(part.op)], old, part.value)
        return _at(part, ast.Assign([part.target], new))

    def visit_Delete(self, part: ast.Delete) -> list[ast.stmt]:
        self.generic_visit(part)
        statements: list[ast.stmt] = []
        for target in part.targets:
            place = _place(target)
            if place is None:
                statements.append(_at(part, ast.Delete([target])))
            else:
                statements.append(_at(part, ast.Expr(self._observed(part, "delete", *place))))
        return [*statements, _at(part, ast.Expr(_hook(part, "deleted")))]

    def visit_For(self, part: ast.For) -> ast.stmt:
        self._loop(part)
        part.iter = self._iterated(part.iter)
        return part

    def visit_While(self, part: ast.While) -> ast.stmt:
        self._loop(part)
        return part

    def _loop(self, part: ast.For | ast.While) -> None:
        # A long loop goes on with its body as it was written, at full speed.
        declares = any(isinstance(inner, ast.Global | ast.Nonlocal) for inner in ast.walk(part))
        original = None if declares else copy.deepcopy(part.body)
        self.generic_visit(part)
        if original:
            first = original[0]
            test = _hook(first, "repeats", self._site(part))
            part.body = [_at(first, ast.If(test, part.body, original))]

    def visit_ListComp(self, part: ast.ListComp | ast.GeneratorExp) -> ast.expr:
        original = copy.deepcopy(part.elt)
        self.generic_visit(part)
        test = _hook(original, "repeats", self._site(part))
        part.elt = _at(original, ast.IfExp(test, part.elt, original))
        return part

    def visit_GeneratorExp(self, part: ast.GeneratorExp) -> ast.expr:
        return self.visit_ListComp(part)

    def visit_With(self, part: ast.With) -> ast.stmt:
        self.generic_visit(part)
        body = part.body
        for item in reversed(part.items):
            site = self._site(part)
            item.context_expr = _hook(item.context_expr, "managing", site, item.context_expr)
            given: ast.expr = ast.Constant(None)
            if isinstance(item.optional_vars, ast.Name):
                given = ast.Name(item.optional_vars.id, ast.Load())
            entered = _at(part, ast.Expr(_hook(part, "entered", site, _at(part, given))))
            ended = _at(part, ast.Expr(_hook(part, "ended", site)))
            inner = _at(part, ast.With([item], [entered, *body]))
            body = [_at(part, ast.Try([inner], [], [], [ended]))]
        return body[0]

    def visit_ImportFrom(self, part: ast.ImportFrom) -> list[ast.stmt]:
        if part.module == "__future__":
            return [part]
        module = _at(part, ast.Constant("." * part.level + (part.module or "")))
        names = [_at(part, ast.Constant(alias.name)) for alias in part.names]
        return [part, _at(part, ast.Expr(_hook(part, "imported", module, *names)))]

    def _definition(self, part: Definition) -> ast.stmt:
        if any("jit" in ast.unparse(each).partition("(")[0] for each in part.decorator_list):
            # A compiler reads this function's bytecode.
            return part
        outside = self._inside
        names: set[str] = set()
        if outside == "function":
            names = {inner.id for inner in ast.walk(part) if isinstance(inner, ast.Name)}
        self._inside = "class" if isinstance(part, ast.ClassDef) else "function"
        self.generic_visit(part)
        self._inside = outside
        is_class = isinstance(part, ast.ClassDef)
        if (outside == "class" and not is_class) or _holds_tests(part):
            return part
        if is_class or not part.name.startswith("test"):
            part.decorator_list = [new for old in part.decorator_list for new in self._applied(old)]
        if outside == "function" or is_class:
            part.decorator_list.append(self._defining(part, names, outside == "function"))
        return part

    def _applied(self, decorator: ast.expr) -> list[ast.expr]:
        """Three decorators, which do what `leave(site, call(site, decorator, f)())` does."""
        site = self._site(decorator)
        self._sites[-1].decorates = True
        return [
            _hook(decorator, "leaving", site),
            _hook(decorator, "running"),
            _hook(decorator, "calling", site, decorator),
        ]

    def _defining(self, part: Definition, names: set[str], local: bool) -> ast.expr:
        # The lambda is never called. Its closure and its globals have what the definition sees.
        read = [ast.Name(name, ast.Load()) for name in sorted(names - {"super", "__class__"})]
        seen = ast.Lambda(
            ast.arguments([], [], None, [], [], None, []), ast.Tuple([*read], ast.Load())
        )
        for inner in ast.walk(seen):
            ast.copy_location(inner, part)
        return _hook(part, "defining", self._site(part), seen, _at(part, ast.Constant(local)))


def _at(at: ast.expr | ast.stmt, new: _Part) -> _Part:
    vars(new).update(
        lineno=at.lineno,
        col_offset=at.col_offset,
        end_lineno=at.end_lineno,
        end_col_offset=at.end_col_offset,
    )
    return new


def _hook(at: ast.expr | ast.stmt, name: str, *arguments: ast.expr) -> ast.Call:
    method = _at(at, ast.Attribute(_at(at, ast.Name(RECORDER, ast.Load())), name, ast.Load()))
    # Python would report the call at the line where the method's name ends.
    method.end_lineno, method.end_col_offset = at.lineno, at.col_offset + len(name)
    return _at(at, ast.Call(method, [*arguments], []))


def _holds_tests(part: Definition) -> bool:
    """Whether it is a class of tests, which would make a poor part of a replay."""
    names = [getattr(member, "name", "") for member in part.body]
    return isinstance(part, ast.ClassDef) and any(n.startswith(("test", "setUp")) for n in names)


def _is_read(part: ast.expr) -> bool:
    """Whether `part` was an attribute before it was rewritten."""
    if not isinstance(part, ast.Call) or len(part.args) != 2:
        return isinstance(part, ast.Attribute)
    prepared = getattr(part.args[1], "func", None)
    return getattr(getattr(prepared, "func", None), "attr", "") == "read"


def _is_mangled(part: ast.Attribute) -> bool:
    return part.attr.startswith("__") and not part.attr.endswith("__")


def _is_constant(part: ast.expr) -> bool:
    if isinstance(part, ast.BinOp):
        return _is_constant(part.left) and _is_constant(part.right)
    if isinstance(part, ast.UnaryOp):
        return _is_constant(part.operand)
    return isinstance(part, ast.Constant)


def _label(part: ast.expr) -> str:
    """The name of a variable or an attribute, if it is like that of a credential."""
    name = part.id if isinstance(part, ast.Name) else getattr(part, "attr", "")
    return name if name and is_credential_name(name) else ""


def _place(target: ast.expr) -> tuple[ast.expr, ast.expr, ast.expr] | None:
    """The object and the key of a target, and whether the key names an attribute."""
    if isinstance(target, ast.Subscript):
        return target.value, target.slice, _at(target, ast.Constant(False))
    if isinstance(target, ast.Attribute) and not _is_mangled(target):
        return target.value, _at(target, ast.Constant(target.attr)), _at(target, ast.Constant(True))
    return None
