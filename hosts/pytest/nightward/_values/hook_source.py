"""Finds a function's source, and spells it alike on every machine and Python version."""

import ast
import tokenize
import warnings
from collections.abc import Iterator, Mapping
from dis import get_instructions
from functools import lru_cache
from importlib.machinery import SourceFileLoader
from importlib.util import decode_source
from io import StringIO
from os.path import basename
from types import CodeType, FunctionType
from typing import Any, NamedTuple

_LINES_APART = 1_000_000
# Python 3.10 has an instruction for each operator, where later ones give its symbol.
_OPERATORS = {
    **{"ADD": "+", "SUBTRACT": "-", "MULTIPLY": "*", "TRUE_DIVIDE": "/", "FLOOR_DIVIDE": "//"},
    **{"MODULO": "%", "POWER": "**", "AND": "&", "OR": "|", "XOR": "^", "MATRIX_MULTIPLY": "@"},
    **{"LSHIFT": "<<", "RSHIFT": ">>"},
}


class Source(NamedTuple):
    text: str
    tree: ast.Module


def module_source(module: Mapping[str, Any]) -> Source | None:
    return _parse(str(module.get("__file__")))


def function_text(function: FunctionType) -> str:
    return function_source(function) or _outline(function.__code__)


def function_source(function: FunctionType) -> str | None:
    code = function.__code__
    # Cached bytecode keeps the old `co_filename` after a project is moved.
    file = str(function.__globals__.get("__file__"))
    source = _parse(file if basename(file) == basename(code.co_filename) else code.co_filename)
    nodes = [] if source is None else _definitions(source.tree, code)
    if source is None or not nodes:
        return None
    if len(nodes) > 1:
        nodes = _compiling_to(code, source.text) or nodes
    return "\n".join(node_text(source, node) for node in nodes)


def node_text(source: Source, node: ast.AST) -> str:
    """One statement to a line, without comments and docstrings, and indented afresh."""
    text = ast.get_source_segment(source.text, node) or ""
    if isinstance(node, ast.Lambda):
        # It may span lines only because of the brackets around it.
        return _tidy(f"({text})")[1:-1]
    return _tidy(text if not isinstance(node, ast.stmt) else " " * node.col_offset + text)


def codes_in(code: CodeType) -> Iterator[CodeType]:
    yield code
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from codes_in(constant)


@lru_cache(maxsize=64)
def _parse(file: str) -> Source | None:
    try:
        # The import system reads the real disk, whatever a test has done to `open`.
        text = decode_source(SourceFileLoader("", file).get_data(file))
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            return Source(text, ast.parse(text))
    except (OSError, SyntaxError, ValueError):
        return None


def _definitions(tree: ast.Module, code: CodeType) -> list[ast.AST]:
    found: list[ast.AST] = []
    for node in ast.walk(tree):
        if isinstance(node, ast.Lambda):
            name, line = "<lambda>", node.lineno
        elif isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef):
            name, line = node.name, min(part.lineno for part in [node, *node.decorator_list])
        else:
            continue
        if (name, line) == (code.co_name, code.co_firstlineno):
            found.append(node)
    return found


def _compiling_to(code: CodeType, text: str) -> list[ast.AST]:
    """Which of a line's lambdas `code` is. Each is moved to a line of its own, and compiled."""
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        tree = ast.parse(text)
        moved: list[Any] = _definitions(tree, code)
        for number, node in enumerate(moved, start=1):
            ast.increment_lineno(node, code.co_firstlineno + number * _LINES_APART - node.lineno)
        compiled = compile(tree, "", "exec", dont_inherit=True)
        unmoved = _definitions(ast.parse(text), code)
    lines = {other.co_firstlineno for other in codes_in(compiled) if _key(other) == _key(code)}
    return [node for node, twin in zip(unmoved, moved, strict=True) if twin.lineno in lines][:1]


def _key(code: CodeType) -> list[object]:
    return [
        (part.co_code, part.co_names, part.co_varnames, part.co_freevars, _constants(part))
        for part in codes_in(code)
    ]


def _constants(code: CodeType) -> list[str]:
    pending = list(code.co_consts)
    found = []
    while pending:
        constant = pending.pop()
        if isinstance(constant, tuple):
            pending += constant
        elif isinstance(constant, frozenset):
            pending += sorted(constant, key=repr)
        elif not isinstance(constant, CodeType):
            found.append(repr(constant))
    return found


def _outline(code: CodeType) -> str:
    """For a function with no source: what its bytecode holds on every Python version."""
    words = set()
    for part in codes_in(code):
        words |= {*part.co_names, *_constants(part)}
        for step in get_instructions(part):
            family, _, operation = step.opname.partition("_")
            if step.opname == "BINARY_OP" and step.argrepr != "[]":
                words.add(step.argrepr.removesuffix("="))
            elif family in ("BINARY", "INPLACE") and operation in _OPERATORS:
                words.add(_OPERATORS[operation])
            elif step.opname in ("COMPARE_OP", "LOAD_SMALL_INT"):
                words.add(str(step.argval))
            elif step.opname == "CONTAINS_OP":
                words.add("not in" if step.arg else "in")
    # The compiler adds `None` and the names of inner functions in some versions only.
    kept = sorted(word for word in words if word != "None" and "<locals>" not in word)
    return f"{code.co_name}, which has no source, and uses: {' '.join(kept)}"


def _tidy(text: str) -> str:
    lines = []
    indents: list[int] = []
    for column, words in _statements(text):
        while indents and indents[-1] >= column:
            indents.pop()
        # A statement that is only a string is a docstring.
        if len(words) > 1 or not words[0].lstrip("ru").startswith(("'", '"')):
            lines.append("    " * len(indents) + "".join(words))
        indents.append(column)
    return "\n".join(lines)


def _statements(text: str) -> Iterator[tuple[int, list[str]]]:
    """The column and the words of each logical line. A word has a space before it if it had any."""
    words: list[str] = []
    column, last_end = 0, (0, 0)
    for token in _tokens(text + "\n"):
        if token.type == tokenize.NEWLINE and words:
            yield column, words
            words = []
        elif token.string.strip() and token.type != tokenize.COMMENT:
            closes = token.string in (")", "]", "}")
            if not words:
                column = token.start[1]
            elif closes and words[-1].strip() == "," and token.start[0] != last_end[0]:
                # A formatter adds this comma when it breaks a line.
                words.pop()
            opened = not words or words[-1].strip() in ("(", "[", "{")
            is_apart = token.start != last_end and not closes and not opened
            words.append(f" {token.string}" if is_apart else token.string)
            last_end = token.end


def _tokens(text: str) -> Iterator[tokenize.TokenInfo]:
    """With each f-string as one token, as before Python 3.12."""
    lines = text.split("\n")
    open_strings = []
    for token in tokenize.generate_tokens(StringIO(text).readline):
        kind = tokenize.tok_name[token.type]
        if kind.endswith("STRING_START"):
            open_strings.append(token.start)
        elif kind.endswith("STRING_END"):
            start = open_strings.pop()
            if not open_strings:
                spanned = [
                    *lines[start[0] - 1 : token.end[0] - 1],
                    lines[token.end[0] - 1][: token.end[1]],
                ]
                whole = "\n".join(spanned)[start[1] :]
                yield token._replace(type=tokenize.STRING, string=whole, start=start)
        elif not open_strings:
            yield token
