"""What rewritten test code calls: it turns operations into steps, and never changes them."""

from __future__ import annotations

import contextlib
import functools
import importlib.util
import itertools
import operator
import sys
import threading
import time
import weakref
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from types import (
    AsyncGeneratorType,
    BuiltinFunctionType,
    CoroutineType,
    FunctionType,
    GeneratorType,
    MethodType,
    ModuleType,
)
from typing import Any

from .. import handover
from ..job import Node
from . import callees, nodes
from .credentials import Credentials
from .hits import Hits
from .log import Lines, Log, Step
from .nodes import Inexpressible
from .paths import Paths
from .project import Project
from .rewrite import Site
from .signatures import Signatures
from .sources import Sources
from .values import CONTAINERS, SCALARS, Values, closure

_MOST_PER_SITE = 500
_MOST_PER_TEST = 5000
_DEEPEST_FOLD = 6
_MOST_ITEMS = 100
_PLAIN = SCALARS | CONTAINERS
_LAZY = (GeneratorType, AsyncGeneratorType, CoroutineType)
_SYMBOLS = {
    "add": "+", "sub": "-", "mul": "*", "matmul": "@", "truediv": "/", "floordiv": "//",
    "mod": "%", "pow": "**", "lshift": "<<", "rshift": ">>", "or": "|", "xor": "^", "and": "&",
    "eq": "==", "ne": "!=", "lt": "<", "le": "<=", "gt": ">", "ge": ">=", "in": "in",
    "not": "not", "neg": "-", "pos": "+", "invert": "~",
}  # fmt: skip
_FUNCTIONS = {name.rstrip("_"): getattr(operator, name) for name in operator.__all__}
_GETATTR, _SETATTR, _DELATTR = getattr, setattr, delattr
_PLACEHOLDER = getattr(functools, "Placeholder", object())

Thunk = Callable[[], Any]


@dataclass(slots=True)
class Running:
    """An operation that has started."""

    site: int
    step: Step
    # Gives None once the operation is over, also if it raised.
    goes_on: Thunk
    started: int
    # What becomes of the result: `track`, `read`, `ignore`, `raises` or `temporary`.
    kind: str = "track"


class Recorder:
    def __init__(self, project: Project, lines: Lines, writer: handover.Writer, hits: Hits) -> None:
        self.sites: list[Site] = []
        self.sources = Sources()
        self.credentials = Credentials(writer)
        self.log = Log(lines, project, self.credentials)
        self.paths = Paths(project, self.log)
        self._values = Values(project, self.log, self.paths, self.sources)
        self._signatures = Signatures(project, lines, self._values.express)
        self._project, self._hits = project, hits
        # Kept here, where freezegun does not look for them.
        self._clock, self._thread = time.perf_counter_ns, threading.get_ident
        self._main: int | None = self._thread()
        self._busy = False
        self._running: Running | None = None
        # The step whose generator or coroutine is likely to be what runs between steps.
        self._lazy: Step | None = None
        self._managers: list[tuple[int, Step | None]] = []
        self._counts: Counter[int] = Counter()
        self._total = 0

    def stop(self) -> None:
        self._main = None

    def flush(self) -> None:
        """End a test, or collection."""
        self.settle()
        self._running = self._lazy = None
        self._managers = [(site, s) for site, s in self._managers if s is None or not s.scope]
        self._values.end_test()
        self.paths.end_test()
        self.renew()
        self.log.flush()

    def renew(self) -> None:
        """Start counting steps again."""
        self._counts.clear()
        self._total = 0

    def settle(self) -> None:
        """Close an operation that has raised, and account for the probes that ran since."""
        running = self._running
        if running is not None:
            if running.goes_on() is not None:
                return
            self._finish(running)
        self._hits.collect(self._lazy.hits if self._lazy else None)

    def _finish(self, running: Running) -> None:
        self._running = None
        self._hits.collect(running.step.hits)
        running.step.micros += (self._clock() - running.started) // 1000

    def _is_on(self) -> bool:
        """Whether test code is running by itself, and not within a step or in another thread."""
        if self._busy or self._thread() != self._main:
            return False
        return self._running is None or self._running.goes_on() is None

    def _observe(self, site: int, action: Callable[..., None], *arguments: Any) -> None:
        if not self._is_on():
            return
        self._busy = True
        try:
            self._values.current.sweep()
            if self._counts[site] < _MOST_PER_SITE and self._total < _MOST_PER_TEST:
                self._counts[site] += 1
                self.settle()
                self._values.start()
                action(site, *arguments)
        except Exception:
            # Whatever a value does when it is looked at, the test goes on without this step.
            pass
        finally:
            self._busy = False

    def _begin(self, site: int, thunk: Thunk, node: Node, kind: str = "track") -> Step:
        step = self.log.add(node, site)
        step.raised = True
        self._total += 1
        # Python drops the thunk as soon as it has returned or raised.
        self._running = Running(site, step, weakref.ref(thunk), self._clock(), kind)
        return step

    def leave(self, site: int, value: Any) -> Any:
        running = self._running
        if running is None or running.site != site or not self._is_on():
            return value
        self._busy = True
        try:
            self._finish(running)
            self._accept(running, value)
        except Exception:
            pass
        finally:
            self._busy = False
        return value

    def _accept(self, running: Running, value: Any) -> None:
        step = running.step
        step.raised = running.kind == "raises"
        if running.kind == "temporary":
            self._accept_temporary(step, value)
        if running.kind not in ("track", "read"):
            return
        origin = step.reference()
        if running.kind == "read" and not step.hits:
            if _depth(step.node) <= _DEEPEST_FOLD:
                origin = step.node
                self.log.withdraw(step)
                self._total -= 1
            step.on_demand = True
        if type(value) is str and step.node[0] in ("attribute", "index"):
            name = step.node[1] or step.node[2][1][1]
            self._note_read(name, value, step)
        if type(value) in _LAZY:
            self._lazy = step
        self._values.track(value, origin, replace=self.sites[running.site].decorates)

    def _note_read(self, name: str, value: str, step: Step) -> None:
        if any(part[0] == "step" for part in nodes.walk(step.node)):
            self.credentials.note_issued(name, value, step.id, step.node)
        else:
            self.credentials.note(name, value)

    def _accept_temporary(self, step: Step, value: Any) -> None:
        self.log.withdraw(step)
        function, mode = step.node[1], step.node[2][0]
        path = value[1] if function == "mkstemp" else getattr(value, "name", value)
        if type(path) is not str:
            return
        self.paths.add_temporary(path, folder=function in ("mkdtemp", "TemporaryDirectory"))
        if function == "NamedTemporaryFile":
            opening = nodes.call(nodes.node("name", "open"), self.paths.string(path), mode)
            self._values.track(value, self.log.add(opening).reference())

    # Calls

    def call(self, site: int, callee: Any, /, *arguments: Any, **keywords: Any) -> Any:
        if not callable(callee):
            return callee
        if _has_placeholder(arguments, keywords):
            return lambda: callee(*arguments, **keywords)
        thunk = partial(callee, *arguments, **keywords)
        self._observe(site, self._call, thunk, callee, arguments, keywords)
        return thunk

    def _call(
        self, site: int, thunk: Thunk, callee: Any, arguments: Any, keywords: dict[str, Any]
    ) -> None:
        module, name = callees.identify(callee)
        kind = "track"
        labels = self.sites[site].labels
        for label, argument in zip(labels, arguments, strict=False):
            if label and type(argument) is str:
                self.credentials.note(label, argument)
        if callees.is_of_test_framework(module):
            if name in callees.ASSERTIONS:
                operation = callees.ASSERTIONS[name]
                operands = arguments[: 1 if operation == "not" else 2]
                self._operate(site, thunk, operation, operands, "ignore")
                return
            position = callees.CALLERS.get(name)
            if position is not None and len(arguments) > position:
                kind = "raises" if "aises" in name else "ignore"
                callee, arguments = arguments[position], arguments[position + 1 :]
                module, name = callees.identify(callee)
        if module == "tempfile" and name[0] in "mNT":
            mode = keywords.get("mode", arguments[0] if arguments else "w+b")
            self._begin(site, thunk, nodes.node("name", name, nodes.string(mode)), "temporary")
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
                self.credentials.note(parameter, argument)
        step = self._begin(site, thunk, ["call", signature, parts], kind)
        step.effect = callees.has_effect(module, name, target)

    def _callee(self, callee: Any) -> Node:
        # A helper of the tests is no step, so that what it does is recorded, with its literals.
        if self._project.is_test_function(callee) and not self._is_decorated(callee):
            raise Inexpressible
        if type(callee) in (MethodType, BuiltinFunctionType):
            owner = callee.__self__
            if owner is not None and type(owner) in _PLAIN:
                return nodes.attribute(self._values.receiver(owner), callee.__name__)
        elif self._project.is_test_function(getattr(callee, "__dict__", {}).get("__wrapped__")):
            # So is one under `contextmanager`, or another decorator that is not the project's.
            code = getattr(callee, "__code__", None)
            if code is not None and not code.co_filename.startswith(self._project.top):
                raise Inexpressible
        return self._values.express(callee)

    def _is_decorated(self, function: FunctionType) -> bool:
        """Whether it is the test's own function as a decorator of the project returned it."""
        origin = self._values.origin(function)
        step = origin and self.log.find(origin)
        return bool(step and step.node[0] == "call" and step.node[1])

    def calling(self, site: int, decorator: Any) -> Any:
        return partial(self.call, site, decorator)

    def running(self) -> Any:
        return operator.methodcaller("__call__")

    def leaving(self, site: int) -> Any:
        return partial(self.leave, site)

    # Reads, operators and changes

    def read(self, site: int, owner: Any, name: str) -> Thunk:
        thunk = partial(_GETATTR, owner, name)
        if type(type(owner)) is not type or type(owner) not in _PLAIN:
            self._observe(site, self._read, thunk, owner, name)
        return thunk

    def _read(self, site: int, thunk: Thunk, owner: Any, name: str) -> None:
        if self._is_known(owner):
            self._begin(site, thunk, nodes.attribute(self._values.receiver(owner), name), "read")

    def _is_known(self, value: Any) -> bool:
        if self._values.origin(value) is not None:
            return True
        kind = type(value)
        if issubclass(kind, ModuleType):
            return True
        return (
            self._project.owner((value if issubclass(kind, type) else kind).__module__) == "project"
        )

    def index(self, site: int, owner: Any, key: Any) -> Thunk:
        thunk = partial(operator.getitem, owner, key)
        self._observe(site, self._index, thunk, owner, key)
        return thunk

    def _index(self, site: int, thunk: Thunk, owner: Any, key: Any) -> None:
        if self._is_known(owner):
            node = nodes.index(self._values.receiver(owner), self._values.key(key))
            # The project's own `__getitem__` is worth calling with other keys.
            own = self._project.owner(type(owner).__module__) == "project"
            self._begin(site, thunk, node, "track" if own else "read")

    def operate(self, site: int, name: str, *operands: Any) -> Thunk:
        if name == "in":
            thunk = partial(operator.contains, operands[1], operands[0])
        else:
            thunk = partial(_FUNCTIONS[name], *operands)
        self._observe(site, self._operate, thunk, name, operands)
        return thunk

    def _operate(
        self, site: int, thunk: Thunk, name: str, operands: Any, kind: str = "track"
    ) -> None:
        if not any(self._holds_object(operand) for operand in operands):
            return
        parts = [self._values.express(operand) for operand in operands]
        if name in _SYMBOLS:
            self._begin(site, thunk, nodes.node("operator", _SYMBOLS[name], *parts), kind)
        else:
            self._begin(site, thunk, nodes.call(nodes.member("operator", name), *parts), kind)

    def _holds_object(self, value: Any) -> bool:
        if type(value) in (list, tuple):
            return any(type(item) not in _PLAIN and self._is_known(item) for item in value[:3])
        return type(value) not in _PLAIN and self._is_known(value)

    def assign(self, site: int, value: Any, owner: Any, key: Any, named: bool) -> Thunk:
        thunk = partial(_SETATTR if named else operator.setitem, owner, key, value)
        self._observe(site, self._change, thunk, owner, key, named, value)
        return thunk

    def delete(self, site: int, owner: Any, key: Any, named: bool) -> Thunk:
        thunk = partial(_DELATTR if named else operator.delitem, owner, key)
        self._observe(site, self._change, thunk, owner, key, named)
        return thunk

    def _change(
        self, site: int, thunk: Thunk, owner: Any, key: Any, named: bool, *new: Any
    ) -> None:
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
        self._begin(site, thunk, node, "ignore").effect = True

    def deleted(self) -> None:
        if self._is_on():
            self._values.current.sweep(now=True)

    def named(self, label: str, value: Any) -> Any:
        if type(value) is str and self._is_on():
            self.credentials.note(label, value)
        return value

    # Loops

    def repeats(self, site: int) -> bool:
        """Whether this round of a loop is recorded."""
        count = self._counts[site]
        if count >= _MOST_PER_SITE or self._total >= _MOST_PER_TEST:
            return False
        self._counts[site] = count + 1
        return True

    def iterate(self, site: int, iterable: Any) -> Any:
        steps: list[Step] = []
        self._observe(site, self._iterate, iterable, steps)
        if not steps:
            return iterable
        # These are written in C, so the caller of `__next__` is still the test.
        step = steps[0]
        items = map(partial(self._item, step, step.node, itertools.count()), iterable)
        end: Any = iter(partial(self._exhausted, step, step.node), None)
        return itertools.chain(items, end)

    def _iterate(self, site: int, iterable: Any, steps: list[Step]) -> None:
        kind = type(iterable)
        if kind in _PLAIN or kind is range or self._values.origin(iterable) is None:
            return
        if getattr(kind, "__iter__", None) is not None:
            whole = nodes.call(nodes.node("name", "list"), self._values.express(iterable))
            steps.append(self.log.add(whole, site))

    def _item(self, step: Step, whole: Node, positions: Any, item: Any) -> Any:
        position = next(positions)
        if position < _MOST_ITEMS:
            self._observe(step.site, self._take_item, step, whole, position, item)
        return item

    def _take_item(self, site: int, step: Step, whole: Node, position: int, item: Any) -> None:
        step.hits |= self._hits.latest
        # The iterator may have no end.
        islice = nodes.member("itertools", "islice")
        step.node = nodes.call(
            whole[2][0], nodes.call(islice, whole[2][1], nodes.integer(position + 1))
        )
        self._values.track(item, nodes.index(step.reference(), nodes.integer(position)))

    def _exhausted(self, step: Step, whole: Node) -> None:
        step.node = whole
        if self._is_on():
            self._hits.collect(step.hits)

    # Blocks and coroutines

    def managing(self, site: int, manager: Any) -> Any:
        if self._is_on():
            self._managers.append((site, None))
            self._observe(site, self._manage, manager)
        return manager

    def _manage(self, site: int, manager: Any) -> None:
        if self._values.origin(manager) is not None:
            step = self.log.add(nodes.node("with", "", self._values.express(manager)), site, True)
            step.raised = True
            self._managers[-1] = (site, step)

    def _open_block(self, site: int) -> int | None:
        if self._is_on():
            for position in reversed(range(len(self._managers))):
                if self._managers[position][0] == site:
                    return position
        return None

    def entered(self, site: int, value: Any) -> None:
        position = self._open_block(site)
        step = None if position is None else self._managers[position][1]
        if step is not None:
            step.raised = False
            self._hits.collect(step.hits)
            self._observe(site, lambda _: self._values.track(value, step.reference(), replace=True))

    def ended(self, site: int) -> None:
        position = self._open_block(site)
        step = None if position is None else self._managers.pop(position)[1]
        if step is None:
            return
        if step.raised:
            self._hits.collect(step.hits)
            return
        self.settle()
        # What outlives a test stays open: a later step of any test may be inside it.
        if step.scope == self.log.scope:
            self.log.add(nodes.node("end", str(step.id))).hits |= self._hits.latest

    def awaiting(self, site: int, awaitable: Any) -> Any:
        if type(awaitable) is CoroutineType:
            self._observe(site, self._await, awaitable)
        return awaitable

    def _await(self, site: int, coroutine: Any) -> None:
        origin = self._values.origin(coroutine)
        step = origin and self.log.find(origin)
        if not step or step.written or step.node[0] != "call":
            return
        step.node = nodes.call(nodes.member("asyncio", "run"), step.node)
        step.raised = True
        self._lazy = None
        watched = weakref.ref(coroutine)
        self._running = Running(
            site, step, lambda: getattr(watched(), "cr_frame", None), self._clock()
        )

    # Names

    def imported(self, module: str, *names: str) -> None:
        if not self._is_on():
            return
        with contextlib.suppress(Exception):
            package = sys._getframe(1).f_globals.get("__package__")
            module = importlib.util.resolve_name(module, package)
            members = vars(sys.modules[module])
            if names == ("*",):
                names = members.get("__all__") or tuple(n for n in members if n[0] != "_")
            for name in names:
                self._values.add_import(members.get(name), module, name)

    def defining(self, site: int, seen: FunctionType, local: bool) -> Any:
        return partial(self._defined, site, seen, local)

    def _defined(self, site: int, seen: FunctionType, local: bool, value: Any) -> Any:
        self._observe(site, self._define, seen, local, value)
        return value

    def _define(self, site: int, seen: FunctionType, local: bool, value: Any) -> None:
        place = self.sites[site]
        if local:
            source = self.sources.of_definition(place.file, place.line, value.__name__)
            self._values.define(value, source, seen.__globals__ | closure(seen))
        else:
            self._values.add_class(value, place.file, place.line, seen.__globals__)


def _has_placeholder(arguments: tuple[Any, ...], keywords: dict[str, Any]) -> bool:
    """Whether `partial` would take an argument for a gap, as it does from Python 3.14."""
    if sys.version_info < (3, 14):
        return False
    return any(each is _PLACEHOLDER for each in (*arguments, *keywords.values()))


def _depth(node: Node) -> int:
    depth = 0
    while node[0] in ("attribute", "index"):
        node, depth = node[2][0], depth + 1
    return depth
