"""`@example`: turns a function into a test that runs it as a worker would."""

from __future__ import annotations

import ast
import functools
import inspect
import json
import os
import re
import subprocess
import sys
import tempfile
from collections.abc import Callable, Iterator
from typing import Any, NoReturn

import pytest

_SECONDS = 5
# Only for a process that hangs outside the example, as in an import.
_PROCESS_SECONDS = 180
_CAPTURED = ("result", "watched", "printed", "warnings", "files")


def as_test(function: Callable[..., object]) -> Callable[..., Any]:
    if not inspect.isfunction(function) or len(inspect.signature(function).parameters) > 1:
        raise TypeError("`@example` takes a function with no parameter, or with `watch` alone")

    @functools.wraps(function)
    def test(pytestconfig: pytest.Config) -> dict[str, Any]:
        __tracebackhide__ = True
        definition = _definition(function)
        _check_variables(definition)
        outcome = _run(definition, str(pytestconfig.rootpath))
        _check_names(outcome, function)
        return _captured(outcome)

    # pytest would take `watch` for a fixture.
    vars(test)["__signature__"] = inspect.signature(test, follow_wrapped=False)
    return test


def _definition(function: Callable[..., object]) -> ast.FunctionDef | ast.AsyncFunctionDef:
    source = inspect.getsource(function)
    # Removing an indent would change the strings that span lines.
    tree = ast.parse(f"if True:\n{source}" if source[0].isspace() else source)
    kinds = (ast.FunctionDef, ast.AsyncFunctionDef)
    definition = next(node for node in ast.walk(tree) if isinstance(node, kinds))
    definition.name, definition.decorator_list, definition.returns = "example", [], None
    parameter = next(iter(inspect.signature(function).parameters), "watch")
    definition.args = ast.arguments([], [ast.arg(parameter)], None, [], [], None, [])
    return definition


def _check_variables(definition: ast.AST) -> None:
    __tracebackhide__ = True
    uses = [
        (str(node.slice.value), isinstance(node.ctx, ast.Store))
        for node in ast.walk(definition)
        if isinstance(node, ast.Subscript)
        and isinstance(node.slice, ast.Constant)
        and ast.unparse(node.value) in ("os.environ", "environ")
    ]
    for name, _ in uses:
        if name not in os.environ and (name, True) not in uses:
            _fail(f"this example reads the variable {name}, which is not set: set it and run again")


def _imports(definition: ast.AST) -> Iterator[str]:
    for node in ast.walk(definition):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom) and node.module and not node.level:
            yield node.module
            yield from (f"{node.module}.{alias.name}" for alias in node.names)


def _run(definition: ast.AST, root: str) -> dict[str, Any]:
    __tracebackhide__ = True
    request = {"programs": [ast.unparse(definition)], "millis": _SECONDS * 1000}
    # By this variable, the check of which copy of the code ran sees what the child can import.
    path = os.pathsep.join(map(os.path.abspath, sys.path))
    variables = {**os.environ, "PYTHONPATH": path, "PYTHONHASHSEED": "0"}
    with tempfile.TemporaryDirectory(prefix="nightward-", ignore_cleanup_errors=True) as scratch:
        module = f"{__package__}.kept_process"
        try:
            process = subprocess.run(
                [sys.executable, "-B", "-m", module, root, scratch, *_imports(definition)],
                input=json.dumps(request).encode() + b"\n",
                capture_output=True,
                cwd=scratch,
                env=variables,
                timeout=_PROCESS_SECONDS,
            )
        except subprocess.TimeoutExpired:
            _fail("this example's imports never ended: try them in a plain test")
    answers: list[dict[str, Any]] = list(map(json.loads, process.stdout.splitlines()))
    if answers and not answers[0]["ready"]["confined"]:
        pytest.skip("`@example` needs to confine a process: run it on Linux with Landlock")
    if len(answers) < 2:
        errors = process.stderr.decode(errors="replace")
        _fail(f"this example's process ended before it ran: try its imports in a test\n{errors}")
    return answers[1]


def _check_names(outcome: dict[str, Any], function: Callable[..., object]) -> None:
    """These errors would be the same whatever the project does."""
    __tracebackhide__ = True
    error = outcome.get("raised", {"type": "", "message": ""})
    name = re.match(r"(?:name|No module named) '(\w+)'", error["message"])
    if name and error["type"] == "NameError" and name[1] in function.__globals__:
        _fail(f"an example cannot see `{name[1]}` in its file: import or define it in the function")
    if name and error["type"] == "ModuleNotFoundError":
        _fail(f"this example cannot import {name[1]}: install it, or add it to `pythonpath`")


def _captured(outcome: dict[str, Any]) -> dict[str, Any]:
    __tracebackhide__ = True
    state = outcome["state"]
    if state == "timeout":
        return {"timeout": f"did not return within {_SECONDS} s"}
    if state == "blocked":
        _fail(
            "this example tried to start a process, use the network or write outside its folder: "
            "if it should, make it a plain test with `@capture`"
        )
    if state != "done":
        _fail("this example crashed or ran out of memory: call the code in a plain test to see why")
    captured = {key: outcome[key] for key in _CAPTURED if key in outcome}
    if error := outcome.get("raised"):
        captured["raised"] = {key: error[key] for key in ("type", "message") if error[key]}
    return captured


def _fail(message: str) -> NoReturn:
    __tracebackhide__ = True
    pytest.fail(message, pytrace=False)
