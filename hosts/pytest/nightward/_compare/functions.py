"""Digests of a file's functions and of all the rest, for `run --changed`."""

from __future__ import annotations

import ast
import warnings
from collections.abc import Iterator
from hashlib import blake2b

from .statements import Function, blocks, first_line, parse, token


def outline_functions(source: bytes, path: str = "<source>") -> dict[str, object]:
    tree = parse(source, path)
    complaints = _complaints(source, path)
    functions = []
    counts: dict[str, int] = {}
    for name, node in list(_outermost(tree)):
        # A property's setter, an overload and the other branch of an `if` repeat a name.
        counts[name] = counts.get(name, 0) + 1
        functions.append(
            {
                "name": name if counts[name] == 1 else f"{name}#{counts[name]}",
                "first": first_line(node),
                "last": node.end_lineno,
                "digest": _digest(node),
            }
        )
        visible = [ast.get_docstring(node, clean=False), _is_generator(node)]
        node.body = [ast.Expr(ast.Constant(value)) for value in visible]
    tree.body += [ast.Expr(ast.Constant(text)) for text in complaints]
    return {"top": _digest(tree), "functions": functions}


def _complaints(source: bytes, path: str) -> list[str]:
    """The compiler's warnings. These and its errors show on import, even if no function is run."""
    with warnings.catch_warnings(record=True) as heard:
        warnings.simplefilter("always")
        compile(source, path, "exec", dont_inherit=True)
    return [str(warning.message) for warning in heard]


def _outermost(tree: ast.Module) -> Iterator[tuple[str, Function]]:
    pending = [("", node) for node in reversed(tree.body)]
    while pending:
        prefix, node = pending.pop()
        if isinstance(node, Function):
            yield prefix + node.name, node
            continue
        if isinstance(node, ast.ClassDef):
            prefix += f"{node.name}."
        pending += reversed([(prefix, child) for _, block in blocks(node) for child in block])


def _is_generator(function: Function) -> bool:
    pending: list[ast.AST] = list(function.body)
    while pending:
        node = pending.pop()
        if isinstance(node, ast.Yield | ast.YieldFrom):
            return True
        if isinstance(node, Function | ast.Lambda):
            pending += [node.args, *getattr(node, "decorator_list", ())]
        else:
            pending += ast.iter_child_nodes(node)
    return False


def _digest(node: ast.AST) -> str:
    tokens = []
    # No recursion, because a long sum is as deep as it is long.
    pending: list[object] = [node]
    while pending:
        part = pending.pop()
        tokens.append(token(part))
        if isinstance(part, list):
            pending += part
        elif isinstance(part, ast.AST) and not isinstance(part, ast.Constant):
            pending += [value for _, value in ast.iter_fields(part)]
    return blake2b(ascii(tokens).encode(), digest_size=16).hexdigest()
