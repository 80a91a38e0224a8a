"""Put probes into the tree of a file."""

from __future__ import annotations

import ast
from collections.abc import Iterable
from typing import Any

from ..statements import Function, blocks, first_line
from .conditions import PATHS_OF_A_PROBE, Conditions, report
from .reports import BUILTINS, HIT, PATH

Probe = tuple[int, int, int, bool]
_LOCATED = (ast.expr, ast.stmt, ast.ExceptHandler)
_Wanted = dict[tuple[int, int], list[tuple[int, bool]]]


def inject(tree: ast.Module, probes: Iterable[Probe]) -> None:
    """Each probe is a statement's line and column, its number, and whether it guides."""
    wanted: _Wanted = {}
    for line, column, number, guides in probes:
        wanted.setdefault((line, column), []).append((number, guides))
    pending: list[tuple[ast.AST, list[ast.stmt]]] = [(tree, tree.body)]
    while pending:
        owner, block = pending.pop()
        pending += [(node, inner) for node in block for _, inner in blocks(node)]
        _inject_block(owner, block, wanted)
    _locate(tree)


def report_entries(tree: ast.Module, path: str, entered: str, loaded: str) -> None:
    """Each function calls `entered` with its file and first line. The module calls `loaded`."""
    pending = list(tree.body)
    while pending:
        node = pending.pop()
        pending += [child for _, block in blocks(node) for child in block]
        if isinstance(node, Function):
            function: Any = (path, first_line(node))
            call = ast.Call(ast.Name(entered, ast.Load()), [ast.Constant(function)], [])
            start = _preamble(node, node.body)
            first = node.body[min(start, len(node.body) - 1)]
            node.body.insert(start, ast.fix_missing_locations(_at(_where_defined(call), first)))
    last = ast.Expr(ast.Call(ast.Name(loaded, ast.Load()), [], []))
    tree.body.append(ast.fix_missing_locations(_at(last, tree.body[-1]) if tree.body else last))


def _inject_block(owner: ast.AST, block: list[ast.stmt], wanted: _Wanted) -> None:
    start = _preamble(owner, block)
    first = block[min(start, len(block) - 1)] if block else owner
    added: list[ast.stmt] = []
    if isinstance(owner, ast.ClassDef):
        # Otherwise the names are first looked up in the namespace that a metaclass prepared.
        added.append(_at(ast.Global(list(BUILTINS)), first))
    elif isinstance(owner, Function):
        added += [_at(call, first) for call in _reports(owner, wanted)]
    for index, node in enumerate(block):
        if not isinstance(node, Function):
            added += [_at(call, node) for call in _reports(node, wanted)]
            _guide(node, wanted)
        if index >= start:
            added.append(node)
    block[start:] = added


def _preamble(owner: ast.AST, block: list[ast.stmt]) -> int:
    """How many statements have to stay first: the docstring and `from __future__`."""
    if not isinstance(owner, ast.Module | ast.ClassDef | Function):
        return 0
    count = 0 if ast.get_docstring(owner, clean=False) is None else 1
    for node in block[count:]:
        if not isinstance(node, ast.ImportFrom) or node.module != "__future__":
            break
        count += 1
    return count


def _reports(node: ast.stmt, wanted: _Wanted) -> list[ast.stmt]:
    probes = wanted.get((node.lineno, node.col_offset), [])
    calls = [report(HIT, number) for number, _ in probes]
    guiding = [number for number, guides in probes if guides]
    if guiding:
        calls.append(report(PATH, min(guiding) * PATHS_OF_A_PROBE))
    return [_where_defined(call) for call in calls]


def _where_defined(call: ast.expr) -> ast.stmt:
    """cloudpickle can send a function to a process that has no probes."""
    ignore = ast.ExceptHandler(ast.Name("NameError", ast.Load()), None, [ast.Pass()])
    return ast.Try([ast.Expr(call)], [ignore], [], [])


def _guide(node: ast.stmt, wanted: _Wanted) -> None:
    guiding = [
        number for number, guides in wanted.get((node.lineno, node.col_offset), []) if guides
    ]
    if not guiding:
        return
    conditions = Conditions(min(guiding))
    if isinstance(node, ast.Return):
        conditions.returned(node)
    else:
        conditions.rewrite(node)


def _at(added: ast.stmt, node: ast.AST) -> ast.stmt:
    """Put `added` on the line where `node` starts to run, so that tracers see no new line."""
    start = getattr(node, "decorator_list", None) or [node]
    added.lineno = added.end_lineno = start[0].lineno
    added.col_offset = added.end_col_offset = 0
    return added


def _locate(tree: ast.Module) -> None:
    # As `ast.fix_missing_locations`, which runs out of stack on a long chain of `elif`.
    for parent in ast.walk(tree):
        for child in ast.iter_child_nodes(parent):
            if isinstance(child, _LOCATED) and not hasattr(child, "lineno"):
                ast.copy_location(child, parent)
