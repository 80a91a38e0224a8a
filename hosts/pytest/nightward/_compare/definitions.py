"""The names that a statement outside functions binds or changes."""

from __future__ import annotations

import ast
from collections.abc import Iterator

from .statements import Context, Function, own_fields, walk


def defines(node: ast.stmt, context: Context) -> list[str]:
    if context.in_function:
        return []
    if isinstance(node, Function | ast.ClassDef):
        return [node.name]
    names: set[str] = set()
    for statement, inner in walk([node], context):
        if inner.in_function:
            continue
        if isinstance(statement, Function | ast.ClassDef):
            names.add(statement.name)
            continue
        own = set(_bound(statement))
        names |= own
        # Whoever uses the class can see a public attribute, as a field or an enum's member.
        if inner.in_class and not all(map(_is_private, own)):
            names.add(inner.names[-1])
    return sorted(names)


def _is_private(name: str) -> bool:
    return name.startswith("_") and not (name.startswith("__") and name.endswith("__"))


def _bound(statement: ast.stmt) -> Iterator[str]:
    if isinstance(statement, ast.Expr) and isinstance(statement.value, ast.Call):
        yield from _changed_by(statement.value)
    pending: list[object] = [statement]
    while pending:
        part = pending.pop()
        if isinstance(part, list):
            pending += part
        elif isinstance(part, ast.comprehension):
            # Its target is local to it.
            pending += [part.iter, part.ifs]
        elif isinstance(part, ast.AST) and not isinstance(part, ast.Lambda):
            yield from _bound_by(part)
            pending += [value for _, value in own_fields(part)]


def _bound_by(part: ast.AST) -> Iterator[str]:
    if isinstance(getattr(part, "ctx", None), ast.Store | ast.Del):
        yield from _names_in(part)
    elif isinstance(part, ast.alias):
        yield part.asname or part.name.partition(".")[0]
    elif isinstance(part, ast.ExceptHandler | ast.MatchAs | ast.MatchStar) and part.name:
        yield part.name
    elif isinstance(part, ast.MatchMapping) and part.rest:
        yield part.rest


def _changed_by(call: ast.Call) -> Iterator[str]:
    """A call whose result is dropped is made for its effect, most likely on its receiver."""
    if isinstance(call.func, ast.Attribute):
        yield from _names_in(call.func.value)
    elif isinstance(call.func, ast.Name) and call.func.id == "setattr" and len(call.args) == 3:
        yield from _names_in(call.args[0])
        name = call.args[1]
        if isinstance(name, ast.Constant) and isinstance(name.value, str):
            yield name.value


def _names_in(target: ast.AST) -> Iterator[str]:
    """`a` and `b`, for `a.b[key]`."""
    while isinstance(target, ast.Attribute | ast.Subscript | ast.Call):
        if isinstance(target, ast.Attribute):
            yield target.attr
        target = target.func if isinstance(target, ast.Call) else target.value
    if isinstance(target, ast.Name):
        yield target.id
