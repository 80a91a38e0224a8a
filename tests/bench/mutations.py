"""Draws an edit of a given kind to a library and its suite."""

import ast
import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path
from random import Random

from seeded_suites import Library

#: Bodies come up most, as they do in real edits.
KINDS = (
    *("body", "constant", "body", "default", "cached value", "decorator", "body", "data file"),
    *("class attribute", "fixture", "body", "import", "cached value", "conftest", "body"),
    *("new file", "shared state", "deleted file", "comment"),
)
_OPERATORS = {" == ": " != ", " != ": " == ", " > ": " >= ", " < ": " <= ", " in ": " not in "}
_CACHING_SUPPORT = ("cached", "known", "first", "summary", "note")
_STATE_STATEMENTS = (
    "_KNOWN.clear()",
    "cached.cache_clear()",
    "globals()['_first'] = 'replaced'",
    "text += ' ' * len(_KNOWN)",
    "text += str(_first)[:1]",
)

#: A node, and the text that takes its place.
_Change = tuple[ast.expr | ast.stmt, str]
_Find = Callable[[ast.Module], Iterator[_Change]]


@dataclass(frozen=True)
class Edit:
    path: str
    #: None deletes the file.
    text: str | None
    line: int = 0


def draw(kind: str, library: Library, root: Path, random: Random) -> Edit:
    package, tests = root / library.package, root / "tests"
    sources = sorted({file for pattern in library.sources for file in package.glob(pattern)})
    cases = sorted(tests.glob("cases/*.txt"))

    def in_code(finders: dict[Path, _Find]) -> Edit:
        return _edit_code(root, finders, random)

    match kind:
        case "data file":
            own = [package / name for name in library.data]
            return _edit_data(root, random.choice([*own, *cases, tests / "samples.json"]), random)
        case "new file":
            name = f"new{random.randrange(10**6)}"
            test = f"def test_it(behavior):\n    behavior({name!r}, 1)\n"
            case = Edit(f"tests/cases/{name}.txt", random.choice(library.samples))
            module = Edit(f"{library.package}/{name}.py", "VALUE = 1\n")
            return random.choice([case, module, Edit(f"tests/test_{name}.py", test)])
        case "deleted file":
            files = random.choice([cases, sorted(tests.glob("test_*.py")), sources])
            return Edit(random.choice(files).relative_to(root).as_posix(), None)
        case "cached value":
            named = {package / file: names for file, names in library.caching.items()}
            named[tests / "support.py"] = _CACHING_SUPPORT
            return in_code({file: _in_functions(names) for file, names in named.items()})
        case "shared state":
            return in_code({tests / "support.py": _touches_state})
        case "fixture":
            fixtures = ("case", "samples", "journal", "shared_file")
            return in_code({tests / "conftest.py": _in_functions(fixtures)})
        case "conftest":
            hook = _in_functions(("pytest_generate_tests",))
            return in_code({tests / "conftest.py": random.choice([_constants, hook])})
    return in_code(dict.fromkeys(sources, _IN_SOURCES[kind]))


def _edit_code(root: Path, finders: dict[Path, _Find], random: Random) -> Edit:
    for file in random.sample(sorted(finders), len(finders)):
        source = file.read_text(encoding="utf-8")
        changes = list(finders[file](ast.parse(source)))
        for node, text in random.sample(changes, len(changes)):
            lines = source.encode().splitlines(keepends=True)
            start = sum(map(len, lines[: node.lineno - 1])) + node.col_offset
            end = sum(map(len, lines[: (node.end_lineno or 1) - 1])) + (node.end_col_offset or 0)
            edited = (source.encode()[:start] + text.encode() + source.encode()[end:]).decode()
            try:
                compile(edited, file, "exec")
            except SyntaxError:
                continue
            return Edit(file.relative_to(root).as_posix(), edited, node.lineno)
    raise LookupError("nothing of this kind to edit")


def _edit_data(root: Path, file: Path, random: Random) -> Edit:
    """Every occurrence of one digit or letter, so that the edit is likely to show."""
    text = file.read_text(encoding="utf-8")
    old = random.choice(re.findall(r"[0-8ac-dg-k]", text))
    return Edit(file.relative_to(root).as_posix(), text.replace(old, chr(ord(old) + 1)))


def _functions(tree: ast.AST) -> Iterator[ast.FunctionDef]:
    return (node for node in ast.walk(tree) if isinstance(node, ast.FunctionDef))


def _changes_in(nodes: list[ast.stmt] | list[ast.expr]) -> Iterator[_Change]:
    for outer in nodes:
        if isinstance(outer, ast.Expr) and isinstance(outer.value, ast.Constant):
            continue
        for node in ast.walk(outer):
            if isinstance(node, ast.Constant) and isinstance(node.value, bool | None):
                yield node, repr(not node.value)
            elif isinstance(node, ast.Constant) and isinstance(node.value, int):
                yield from ((node, repr(node.value + step)) for step in (1, -1))
            elif isinstance(node, ast.Constant) and isinstance(node.value, str):
                yield node, repr(node.value + "x")
            elif isinstance(node, ast.Compare):
                text = ast.unparse(node)
                yield from ((node, text.replace(*it)) for it in _OPERATORS.items() if it[0] in text)
            elif isinstance(node, ast.Expr) and isinstance(node.value, ast.Call):
                yield node, "pass"


def _in_functions(names: tuple[str, ...] | None) -> _Find:
    def find(tree: ast.Module) -> Iterator[_Change]:
        for function in _functions(tree):
            if names is None or function.name in names:
                yield from _changes_in(function.body)

    return find


def _assignments(block: list[ast.stmt]) -> Iterator[_Change]:
    values = [it.value for it in block if isinstance(it, ast.Assign | ast.AnnAssign) and it.value]
    return _changes_in(values)


def _constants(tree: ast.Module) -> Iterator[_Change]:
    return _assignments(tree.body)


def _class_attributes(tree: ast.Module) -> Iterator[_Change]:
    for node in tree.body:
        if isinstance(node, ast.ClassDef):
            yield from _assignments(node.body)
            yield node.body[-1], f"{ast.unparse(node.body[-1])}; added = 1"


def _defaults(tree: ast.Module) -> Iterator[_Change]:
    for function in _functions(tree):
        yield from _changes_in(function.args.defaults)


def _decorators(tree: ast.Module) -> Iterator[_Change]:
    for function in _functions(tree):
        yield from ((decorator, "(lambda it: it)") for decorator in function.decorator_list)
        if function.col_offset == 0 and not function.decorator_list:
            yield function, f"@__import__('functools').cache\n{ast.unparse(function)}"


def _imports(tree: ast.Module) -> Iterator[_Change]:
    for node in ast.walk(tree):
        if isinstance(node, ast.Import | ast.ImportFrom):
            yield node, f"{ast.unparse(node)}; import decimal"
            yield node, "pass"
        if isinstance(node, ast.ImportFrom) and len(node.names) > 1:
            one, other = (alias.name for alias in node.names[:2])
            swap = f"{one}, {other} = {other}, {one}"
            yield node, f"{ast.unparse(node)}; {swap}"


def _comments(tree: ast.Module) -> Iterator[_Change]:
    for function in _functions(tree):
        for node in function.body:
            if isinstance(node, ast.Return):
                yield node, f"# A comment.\n{' ' * node.col_offset}{ast.unparse(node)}"


def _touches_state(tree: ast.Module) -> Iterator[_Change]:
    """A function starts to change, or to read, what other tests leave behind."""
    for function in _functions(tree):
        last = function.body[-1]
        yield from ((last, f"{added}; {ast.unparse(last)}") for added in _STATE_STATEMENTS)


_IN_SOURCES: dict[str, _Find] = {
    "body": _in_functions(None),
    "constant": _constants,
    "default": _defaults,
    "decorator": _decorators,
    "class attribute": _class_attributes,
    "import": _imports,
    "comment": _comments,
}
