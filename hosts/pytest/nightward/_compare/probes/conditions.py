"""Rewrite the expressions of a statement that guides, so that they report their outcomes.

Truth tests and comparisons stay in the project's own frame. So they run as often as before,
and tracebacks and the `stacklevel` of warnings are the same.
"""

from __future__ import annotations

import ast

from ..statements import own_fields
from .reports import LEFT, OUTCOME, PATH, RIGHT

# Each probe has this many numbers for its paths. The first is for the statement itself.
PATHS_OF_A_PROBE = 128


def report(name: str, number: int, *values: ast.expr) -> ast.expr:
    return ast.Call(ast.Name(name, ast.Load()), [ast.Constant(number), *values], [])


class Conditions:
    def __init__(self, probe: int) -> None:
        self._first = probe * PATHS_OF_A_PROBE
        self._used = 0

    def rewrite(self, node: ast.AST) -> None:
        """Rewrite the expressions in `node`, but not those of nested statements."""
        for name, value in own_fields(node):
            is_test = name in ("test", "ifs", "guard")
            if isinstance(value, list):
                value[:] = [self._part(item, is_test) for item in value]
            else:
                setattr(node, name, self._part(value, is_test))

    def _part(self, part: object, is_test: bool) -> object:
        if isinstance(part, ast.expr):
            return self._test(part) if is_test else self._value(part)
        if isinstance(part, ast.AST):
            self.rewrite(part)
        return part

    def _number(self) -> int:
        """A number that is free, as is the one after it."""
        self._used = self._used % (PATHS_OF_A_PROBE - 2) + 2
        return self._first + self._used

    def _test(self, node: ast.expr) -> ast.expr:
        """Rewrite an expression of which only the truth is used."""
        if isinstance(node, ast.Constant):
            return node
        if isinstance(node, ast.BoolOp):
            node.values = [self._test(value) for value in node.values]
            return node
        if isinstance(node, ast.UnaryOp) and isinstance(node.op, ast.Not):
            node.operand = self._test(node.operand)
            return node
        if isinstance(node, ast.IfExp):
            node.test, node.body, node.orelse = map(self._test, (node.test, node.body, node.orelse))
            return node
        self._leaf(node)
        path = self._number()
        return ast.copy_location(ast.IfExp(node, _true(path), report(PATH, path + 1)), node)

    def _value(self, node: ast.expr) -> ast.expr:
        """Rewrite an expression whose value is used."""
        if isinstance(node, ast.BoolOp):
            # Between two operands, report that the first did not decide.
            values = [self._value(node.values[0])]
            for value in node.values[1:]:
                path = self._number()
                values.append(_true(path) if isinstance(node.op, ast.And) else report(PATH, path))
                values.append(self._value(value))
            if isinstance(values[-1], ast.Call):
                values[-1] = self._outcome(values[-1])
            node.values = values
            return node
        self._leaf(node)
        is_negation = isinstance(node, ast.UnaryOp) and isinstance(node.op, ast.Not)
        if is_negation or isinstance(node, ast.Compare) or _tests_an_end(node):
            return self._outcome(node)
        return node

    def returned(self, node: ast.Return) -> None:
        self.rewrite(node)
        if isinstance(node.value, ast.Call):
            node.value = self._outcome(node.value)

    def _outcome(self, node: ast.expr) -> ast.expr:
        if isinstance(node, ast.Call) and getattr(node.func, "id", None) == OUTCOME:
            return node
        return _around(OUTCOME, self._number(), node)

    def _leaf(self, node: ast.expr) -> None:
        self.rewrite(node)
        if isinstance(node, ast.Compare):
            operands = [node.left, *node.comparators]
            for index, operator in enumerate(node.ops):
                if not isinstance(operator, ast.Is | ast.IsNot):
                    site = self._number()
                    operands[index] = _around(LEFT, site, operands[index])
                    operands[index + 1] = _around(RIGHT, site, operands[index + 1])
            node.left, *node.comparators = operands
        elif _tests_an_end(node):
            assert isinstance(node, ast.Call) and isinstance(node.func, ast.Attribute)
            site = self._number()
            node.func.value = _around(LEFT, site, node.func.value)
            node.args[0] = _around(RIGHT, site, node.args[0])


def _true(path: int) -> ast.expr:
    return ast.UnaryOp(ast.Not(), report(PATH, path))


def _around(name: str, number: int, node: ast.expr) -> ast.expr:
    return ast.copy_location(report(name, number, node), node)


def _tests_an_end(node: ast.expr) -> bool:
    return (
        isinstance(node, ast.Call)
        and isinstance(node.func, ast.Attribute)
        and node.func.attr in ("startswith", "endswith")
        and bool(node.args)
        and not isinstance(node.args[0], ast.Starred)
    )
