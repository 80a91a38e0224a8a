"""Walk the statements of a file, so that the outline and the probes mean the same ones."""

from __future__ import annotations

import ast
import warnings
from collections.abc import Iterator
from typing import NamedTuple

Function = ast.FunctionDef | ast.AsyncFunctionDef

# The fields that hold nested statements, and those that the compiler does not run.
_BLOCKS = ("body", "orelse", "finalbody")
_NOT_RUN = ("annotation", "returns", "type_comment", "type_params")


class Context(NamedTuple):
    """What a statement is inside."""

    # The classes around the outermost function, then that function.
    names: tuple[str, ...] = ()
    blocks: tuple[str, ...] = ()
    in_function: bool = False
    # Whether the nearest scope is a class, also one inside a function.
    in_class: bool = False


def parse(source: bytes, path: str) -> ast.Module:
    # A project's `-W error` must not turn an invalid escape into a failure of the host.
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        return ast.parse(source, path)


def walk(block: list[ast.stmt], context: Context) -> Iterator[tuple[ast.stmt, Context]]:
    """Each statement that does something, in source order."""
    # No recursion, because each `elif` of a long chain is one level deeper.
    pending = [(node, context) for node in reversed(block)]
    while pending:
        node, context = pending.pop()
        if isinstance(node, ast.If) and _is_type_checking(node.test):
            pending.extend((child, context) for child in reversed(node.orelse))
        elif not _does_nothing(node, context):
            yield node, context
            for kind, children in reversed(blocks(node)):
                inner = _inside(node, kind, context)
                pending.extend((child, inner) for child in reversed(children))


def blocks(node: ast.stmt) -> list[tuple[str, list[ast.stmt]]]:
    """The lists of statements directly in `node`, each with its kind."""
    found = [("body", getattr(node, "body", []))]
    found += [("except", handler.body) for handler in getattr(node, "handlers", [])]
    found += [("case", case.body) for case in getattr(node, "cases", [])]
    found += [("else", getattr(node, "orelse", [])), ("finally", getattr(node, "finalbody", []))]
    return [(kind, block) for kind, block in found if block]


def own_fields(node: ast.AST) -> Iterator[tuple[str, object]]:
    """The fields of `node`, without nested statements and annotations."""
    holds_statements = not isinstance(node, ast.expr)
    for name, value in ast.iter_fields(node):
        if name not in _NOT_RUN and not (holds_statements and name in _BLOCKS):
            yield name, value


def first_line(node: ast.stmt) -> int:
    """That of its first decorator, if it has one."""
    decorators = getattr(node, "decorator_list", None)
    return int(decorators[0].lineno) if decorators else node.lineno


def token(part: object) -> object:
    """What stands for a node, a list or a value in a digest, without what it holds."""
    if isinstance(part, ast.Constant):
        # `repr` refuses a very long int.
        return (hex(part.value), "int") if type(part.value) is int else (part.value,)
    if isinstance(part, ast.AST):
        return [type(part).__name__]
    return [len(part)] if isinstance(part, list) else part


def _inside(node: ast.stmt, kind: str, context: Context) -> Context:
    if isinstance(node, Function | ast.ClassDef):
        is_class = isinstance(node, ast.ClassDef)
        if context.in_function:
            nested = (*context.blocks, "class" if is_class else "def")
            return Context(context.names, nested, True, is_class)
        return Context((*context.names, node.name), (), not is_class, is_class)
    outer = context.blocks
    if isinstance(node, ast.If):
        # The branches of a chain are all at one depth, so a new `elif` moves no later one.
        if outer[-1:] == ("elif",):
            outer = outer[:-1]
        if kind == "else" and len(node.orelse) == 1 and isinstance(node.orelse[0], ast.If):
            return context._replace(blocks=(*outer, "elif"))
    return context._replace(blocks=(*outer, f"{type(node).__name__} {kind}"))


def _is_type_checking(test: ast.expr) -> bool:
    if isinstance(test, ast.Attribute):
        return test.attr == "TYPE_CHECKING"
    return isinstance(test, ast.Name) and test.id == "TYPE_CHECKING"


def _does_nothing(node: ast.stmt, context: Context) -> bool:
    if isinstance(node, ast.Expr):
        return isinstance(node.value, ast.Constant)
    if isinstance(node, ast.AnnAssign):
        return node.value is None and not context.in_class
    return isinstance(node, ast.Pass)
