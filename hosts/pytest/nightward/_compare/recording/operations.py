"""Describe each operation of test code as a step, before it runs."""

from __future__ import annotations

import builtins
import sys
import weakref
from types import (
    BuiltinFunctionType,
    FunctionType,
    MethodType,
    ModuleType,
)
from typing import Any

from ..job import Node
from . import callees, nodes
from .nodes import Inexpressible
from .signatures import Signatures
from .tracker import Thunk, Tracker
from .values import PLAIN, closure

_SYMBOLS = {
    "add": "+", "sub": "-", "mul": "*", "matmul": "@", "truediv": "/", "floordiv": "//",
    "mod": "%", "pow": "**", "lshift": "<<", "rshift": ">>", "or": "|", "xor": "^", "and": "&",
    "eq": "==", "ne": "!=", "lt": "<", "le": "<=", "gt": ">", "ge": ">=", "in": "in",
    "not": "not", "neg": "-", "pos": "+", "invert": "~",
}  # fmt: skip


class Operations:
    def __init__(self, tracker: Tracker, signatures: Signatures) -> None:
        self._tracker, self._signatures = tracker, signatures
        self._values, self._project = tracker.values, tracker.project

    def call(
        self, site: int, thunk: Thunk, callee: Any, arguments: Any, keywords: dict[str, Any]
    ) -> None:
        module, name = callees.identify(callee)
        kind = "track"
        labels = self._tracker.sites[site].labels
        for label, argument in zip(labels, arguments, strict=False):
            if label and type(argument) is str:
                self._tracker.credentials.note(label, argument)
        if callees.is_of_test_framework(module):
            if name in callees.ASSERTIONS:
                operation = callees.ASSERTIONS[name]
                operands = arguments[: 1 if operation == "not" else 2]
                self.operate(site, thunk, operation, operands, "ignore")
                return
            position = callees.CALLERS.get(name)
            if position is not None and len(arguments) > position:
                kind = "raises" if "aises" in name else "ignore"
                callee, arguments = arguments[position], arguments[position + 1 :]
                module, name = callees.identify(callee)
        if module == "tempfile" and name[0] in "mNT":
            mode = keywords.get("mode", arguments[0] if arguments else "w+b")
            self._tracker.begin(
                site, thunk, nodes.node("name", name, nodes.string(mode)), "temporary"
            )
            return
        if callee is builtins.getattr and len(arguments) == 2 and arguments[1].isidentifier():
            self.read(site, thunk, *arguments)
            return
        if module == "gc":
            self._values.current.release()
        if self._project.owner(module) != "project" and callees.is_ignored(module, name):
            return
        target = self._callee(callee)
        parts = [target, *[self._values.express(argument) for argument in arguments]]
        parts += [nodes.node("keyword", k, self._values.express(v)) for k, v in keywords.items()]
        signature, parameters = self._signatures.find(callee)
        for parameter, argument in zip(parameters, arguments, strict=False):
            if type(argument) is str:
                self._tracker.credentials.note(parameter, argument)
        step = self._tracker.begin(site, thunk, ["call", signature, parts], kind)
        step.effect = callees.has_effect(module, name, target)

    def _callee(self, callee: Any) -> Node:
        # A helper of the tests is no step, so that what it does is recorded, with its literals.
        if self._project.is_test_function(callee) and not self._is_decorated(callee):
            raise Inexpressible
        if type(callee) in (MethodType, BuiltinFunctionType):
            owner = callee.__self__
            if owner is not None and type(owner) in PLAIN:
                return nodes.attribute(self._values.receiver(owner), callee.__name__)
        elif self._project.is_test_function(callees.own_attributes(callee).get("__wrapped__")):
            # So is one under `contextmanager`, or another decorator that is not the project's.
            code = getattr(callee, "__code__", None)
            if code is not None and not code.co_filename.startswith(self._project.top):
                raise Inexpressible
        return self._values.express(callee)

    def _is_decorated(self, function: FunctionType) -> bool:
        """Whether it is the test's own function as a decorator of the project returned it."""
        origin = self._values.origin(function)
        step = origin and self._tracker.log.find(origin)
        return bool(step and step.node[0] == "call" and step.node[1])

    def read(self, site: int, thunk: Thunk, owner: Any, name: str) -> None:
        if self._is_known(owner):
            self._tracker.begin(
                site, thunk, nodes.attribute(self._values.receiver(owner), name), "read"
            )

    def _is_known(self, value: Any) -> bool:
        if self._values.origin(value) is not None:
            return True
        kind = type(value)
        if issubclass(kind, ModuleType):
            return True
        return (
            self._project.owner((value if issubclass(kind, type) else kind).__module__) == "project"
        )

    def index(self, site: int, thunk: Thunk, owner: Any, key: Any) -> None:
        if self._is_known(owner):
            node = nodes.index(self._values.receiver(owner), self._values.key(key))
            # The project's own `__getitem__` is worth calling with other keys.
            own = self._project.owner(type(owner).__module__) == "project"
            self._tracker.begin(site, thunk, node, "track" if own else "read")

    def operate(
        self, site: int, thunk: Thunk, name: str, operands: Any, kind: str = "track"
    ) -> None:
        if not any(self._holds_object(operand) for operand in operands):
            return
        parts = [self._values.express(operand) for operand in operands]
        if name in _SYMBOLS:
            self._tracker.begin(site, thunk, nodes.node("operator", _SYMBOLS[name], *parts), kind)
        else:
            self._tracker.begin(
                site, thunk, nodes.call(nodes.member("operator", name), *parts), kind
            )

    def _holds_object(self, value: Any) -> bool:
        if type(value) in (list, tuple):
            return any(type(item) not in PLAIN and self._is_known(item) for item in value[:3])
        return type(value) not in PLAIN and self._is_known(value)

    def change(self, site: int, thunk: Thunk, owner: Any, key: Any, named: bool, *new: Any) -> None:
        if owner is sys or owner is sys.modules:
            return
        changed = self._values.receiver(owner)
        if named:
            target = nodes.attribute(changed, key)
        else:
            target = nodes.index(changed, self._values.key(key))
        node = nodes.node(
            "assign" if new else "delete", "", target, *map(self._values.express, new)
        )
        self._tracker.begin(site, thunk, node, "ignore").effect = True

    def awaiting(self, site: int, coroutine: Any) -> None:
        origin = self._values.origin(coroutine)
        step = origin and self._tracker.log.find(origin)
        if not step or step.written or step.node[0] != "call":
            return
        step.node = nodes.call(nodes.member("asyncio", "run"), step.node)
        watched = weakref.ref(coroutine)
        self._tracker.resume(site, step, lambda: getattr(watched(), "cr_frame", None))

    def define(self, site: int, seen: FunctionType, local: bool, value: Any) -> None:
        place = self._tracker.sites[site]
        if local:
            source = self._tracker.sources.of_definition(place.file, place.line, value.__name__)
            self._values.define(value, source, seen.__globals__ | closure(seen))
        else:
            self._values.add_class(value, place.file, place.line, seen.__globals__)
