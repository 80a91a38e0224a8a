"""Follow the one operation that is running, and note what it gives."""

from __future__ import annotations

import contextlib
import threading
import time
import weakref
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass
from types import (
    AsyncGeneratorType,
    CoroutineType,
    GeneratorType,
)
from typing import Any

from .. import handover
from ..job import Node
from . import nodes
from .credentials import Credentials
from .hits import Hits
from .log import Lines, Log, Step
from .paths import Paths
from .project import Project
from .rewrite import Site
from .sources import Sources
from .values import Values

_MOST_PER_SITE = 500
_MOST_PER_TEST = 5000
_DEEPEST_FOLD = 6
_LAZY = (GeneratorType, AsyncGeneratorType, CoroutineType)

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


class Tracker:
    def __init__(self, project: Project, lines: Lines, writer: handover.Writer, hits: Hits) -> None:
        self.sites: list[Site] = []
        self.sources = Sources()
        self.credentials = Credentials(writer)
        self.log = Log(lines, project, self.credentials)
        self.paths = Paths(project, self.log)
        self.values = Values(project, self.log, self.paths, self.sources)
        self.project, self.hits = project, hits
        # Kept here, where freezegun does not look for them.
        self._clock, self._thread = time.perf_counter_ns, threading.get_ident
        self._main: int | None = self._thread()
        self._busy = False
        self._running: Running | None = None
        # The step whose generator or coroutine is likely to be what runs between steps.
        self._lazy: Step | None = None
        self._counts: Counter[int] = Counter()
        self._total = 0

    def stop(self) -> None:
        self._main = None

    def flush(self) -> None:
        """End a test, or collection."""
        self.settle()
        self._running = self._lazy = None
        self.values.end_test()
        self.paths.end_test()
        self.renew()
        # Losing the steps of one test is better than ending the run.
        with contextlib.suppress(Exception):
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
        self.hits.collect(self._lazy.hits if self._lazy else None)

    def _finish(self, running: Running) -> None:
        self._running = None
        self.hits.collect(running.step.hits)
        running.step.micros += (self._clock() - running.started) // 1000

    def is_on(self) -> bool:
        """Whether test code is running by itself, and not within a step or in another thread."""
        if self._busy or self._thread() != self._main:
            return False
        return self._running is None or self._running.goes_on() is None

    def observe(self, site: int, action: Callable[..., None], *arguments: Any) -> None:
        """Run `action` to describe an operation, unless nothing is to be recorded here."""
        if self._counts[site] >= _MOST_PER_SITE or not self.is_on():
            return
        self._busy = True
        try:
            self.values.current.sweep()
            self.values.start()
            if self._total < _MOST_PER_TEST:
                self.settle()
                action(site, *arguments)
        except Exception:
            # Whatever a value does when it is looked at, the test goes on without this step.
            pass
        finally:
            self._busy = False
            # Large arguments use up a site sooner.
            self._counts[site] += 1 + self.values.size() // 8

    def begin(self, site: int, thunk: Thunk, node: Node, kind: str = "track") -> Step:
        step = self.log.add(node, site)
        step.raised = True
        self._total += 1
        # Python drops the thunk as soon as it has returned or raised.
        self._running = Running(site, step, weakref.ref(thunk), self._clock(), kind)
        return step

    def resume(self, site: int, step: Step, goes_on: Thunk) -> None:
        """Have a step run again, as when its coroutine is awaited."""
        step.raised = True
        self._lazy = None
        self._running = Running(site, step, goes_on, self._clock())

    def leave(self, site: int, value: Any) -> Any:
        running = self._running
        if running is None or running.site != site or not self.is_on():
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
        replace = self.sites[running.site].decorates or self._is_better_name(value, origin)
        self.values.track(value, origin, replace)

    def _is_better_name(self, value: Any, origin: Node) -> bool:
        """Whether a constant that was first met inside some object now has a name of its own."""
        known = self.values.origin(value)
        if known is None or known[0] in ("step", "import"):
            return False
        return _uses_step(known) and not _uses_step(origin)

    def _note_read(self, name: str, value: str, step: Step) -> None:
        if _uses_step(step.node):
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
            self.values.track(value, self.log.add(opening).reference())

    def repeats(self, site: int) -> bool:
        """Whether this round of a loop is recorded."""
        count = self._counts[site]
        if count >= _MOST_PER_SITE or self._total >= _MOST_PER_TEST:
            return False
        self._counts[site] = count + 1
        return True


def _uses_step(node: Node) -> bool:
    return any(part[0] == "step" for part in nodes.walk(node))


def _depth(node: Node) -> int:
    depth = 0
    while node[0] in ("attribute", "index"):
        node, depth = node[2][0], depth + 1
    return depth
