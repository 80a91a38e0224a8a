"""Describe each statement of some files, so that the engine can tell what an edit changed.

Run as a module, it reads a JSON list of paths and prints one line for each. With `--functions`
that line describes whole functions.
"""

from __future__ import annotations

import ast
import json
import sys
from collections.abc import Iterator
from hashlib import blake2b

from .definitions import defines
from .functions import outline_functions
from .scalars import Node, scalar
from .statements import Context, Function, own_fields, parse, token, walk

_MOST_CONSTANTS = 10_000
_MOST_CHARACTERS = 300

# Any other decorator may act on annotations, as those of FastAPI and typer do.
_PLAIN_DECORATORS = {
    *("property", "getter", "setter", "deleter", "staticmethod", "classmethod"),
    *("cache", "cached_property", "lru_cache", "wraps", "singledispatch", "singledispatchmethod"),
    *("overload", "override", "final", "no_type_check", "deprecated"),
    *("abstractmethod", "abstractproperty", "abstractclassmethod", "abstractstaticmethod"),
    *("contextmanager", "asynccontextmanager"),
}


def outline(source: bytes, path: str = "<source>") -> list[dict[str, object]]:
    return [_describe(node, context) for node, context in walk(parse(source, path).body, Context())]


def _describe(node: ast.stmt, context: Context) -> dict[str, object]:
    names = context.names
    place = "body" if context.in_function else "top"
    if isinstance(node, Function):
        place = "header"
        if not context.in_function:
            names = (*names, node.name)
    parts = list(_parts(node, context))
    digest = blake2b(ascii((context.blocks, [*map(token, parts)])).encode(), digest_size=8)
    return {
        "unit": ".".join(names),
        "place": place,
        "line": node.lineno,
        "column": node.col_offset,
        "fingerprint": digest.hexdigest(),
        "defines": defines(node, context),
        "reads": _reads(parts),
        "constants": _constants(parts),
        "parameters": _parameters(node),
    }


def _parameters(node: ast.stmt) -> list[str]:
    if not isinstance(node, Function):
        return []
    return [parameter.arg for parameter in (*node.args.args, *node.args.kwonlyargs)]


def _parts(statement: ast.stmt, context: Context) -> Iterator[object]:
    """The statement's own nodes, lists and values, each before what it holds."""
    has_annotations = _annotations_are_read(statement, context)
    if isinstance(statement, ast.AnnAssign) and statement.value and not has_annotations:
        statement = ast.Assign([statement.target], statement.value)
    # No recursion, because a long sum is as deep as it is long.
    pending: list[object] = [statement]
    while pending:
        part = pending.pop()
        yield part
        if isinstance(part, list):
            pending.extend(reversed(part))
        elif isinstance(part, ast.AST) and not isinstance(part, ast.Constant):
            children = [value for _, value in own_fields(part)]
            if has_annotations:
                children += [getattr(part, name, None) for name in ("annotation", "returns")]
            pending.extend(reversed(children))


def _annotations_are_read(node: ast.stmt, context: Context) -> bool:
    if isinstance(node, Function):
        return not all(map(_is_plain, node.decorator_list))
    return isinstance(node, ast.AnnAssign) and context.in_class


def _is_plain(decorator: ast.expr) -> bool:
    if isinstance(decorator, ast.Call):
        decorator = decorator.func
    if isinstance(decorator, ast.Attribute):
        module = getattr(decorator.value, "id", None)
        return module == "functools" or decorator.attr in _PLAIN_DECORATORS
    return isinstance(decorator, ast.Name) and decorator.id in _PLAIN_DECORATORS


def _reads(parts: list[object]) -> list[str]:
    names = set()
    for part in parts:
        if isinstance(part, ast.AugAssign):
            names.add(getattr(part.target, "id", None) or getattr(part.target, "attr", ""))
        elif isinstance(part, ast.Name) and isinstance(part.ctx, ast.Load):
            names.add(part.id)
        elif isinstance(part, ast.Attribute) and isinstance(part.ctx, ast.Load):
            names.add(part.attr)
        elif isinstance(part, ast.ImportFrom):
            # Otherwise nothing leads from a changed name to the code that uses its alias.
            names.update(alias.name for alias in part.names if alias.asname)
        elif isinstance(part, ast.MatchClass):
            names.update(part.kwd_attrs)
    return sorted(names - {""})


def _constants(parts: list[object]) -> list[Node]:
    """In source order and with repeats, so that a changed value of a table stands by its key."""
    found: list[tuple[int, int, Node]] = []
    negated = None
    for part in parts:
        if isinstance(part, ast.UnaryOp) and isinstance(part.op, ast.USub):
            negated = part.operand
        if not isinstance(part, ast.Constant | ast.MatchSingleton):
            continue
        value = part.value
        node = scalar(-value if part is negated and isinstance(value, int | float) else value)
        if node and len(node[1]) <= _MOST_CHARACTERS:
            found.append((part.lineno, part.col_offset, node))
    found.sort(key=lambda place: place[:2])
    return [node for _, _, node in found[:_MOST_CONSTANTS]]


def _answer(path: str, *, by_function: bool) -> dict[str, object]:
    try:
        with open(path, "rb") as file:
            source = file.read()
        if by_function:
            return outline_functions(source, path)
        return {"statements": outline(source, path)}
    except SyntaxError as error:
        return {"error": f"line {error.lineno}: {error.msg}" if error.lineno else error.msg}
    except OSError as error:
        return {"error": error.strerror}
    except ValueError as error:
        return {"error": str(error)}
    except (MemoryError, RecursionError):
        return {"error": "too deeply nested to parse"}


def main() -> None:
    by_function = "--functions" in sys.argv[1:]
    for path in json.loads(sys.stdin.buffer.read()):
        print(json.dumps(_answer(path, by_function=by_function), separators=(",", ":")))


if __name__ == "__main__":
    main()
