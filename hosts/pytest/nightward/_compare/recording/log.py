"""Keep the steps of a test, and write those that are worth replaying."""

from __future__ import annotations

import json
import os
from collections import Counter
from dataclasses import dataclass, field
from typing import Any

from ..job import Node
from . import nodes
from .credentials import Credentials
from .project import Project

_MOST_PER_SITE = 40
_MOST_PER_SITE_WITH_HITS = 200


@dataclass(slots=True)
class Step:
    id: int
    node: Node
    scope: int
    site: int = -1
    hits: set[int] = field(default_factory=set)
    raised: bool = False
    micros: int = 0
    # Whether it may change something that later steps see, such as a file.
    effect: bool = False
    # Whether it is written only when a later step names it.
    on_demand: bool = False
    of_project: bool = False
    written: bool = False

    def reference(self) -> Node:
        return ["step", str(self.id), []]


class Lines:
    """The recording's file. Each write is of whole lines, so a killed process leaves no part."""

    def __init__(self, path: str) -> None:
        self._file = os.open(path, os.O_WRONLY | os.O_CREAT | os.O_APPEND, 0o600)
        # Tests may replace these.
        self._write, self._encode = os.write, json.JSONEncoder(separators=(",", ":")).encode
        self._waiting: list[str] = []

    def add(self, kind: str, content: dict[str, Any]) -> None:
        self._waiting.append(self._encode({kind: content}) + "\n")

    def flush(self) -> None:
        data = "".join(self._waiting).encode()
        self._waiting.clear()
        while data:
            data = data[self._write(self._file, data) :]


class Log:
    def __init__(self, lines: Lines, project: Project, credentials: Credentials) -> None:
        self.scope = 0
        self._lines = lines
        self._project = project
        self._credentials = credentials
        self._last_id = 0
        self._steps: dict[int, Step] = {}
        self._new: list[Step] = []

    def add(self, node: Node, site: int = -1, effect: bool = False) -> Step:
        self._last_id += 1
        step = Step(self._last_id, node, self.scope, site, effect=effect)
        self._steps[step.id] = step
        self._new.append(step)
        return step

    def find(self, reference: Node) -> Step | None:
        return self._steps.get(int(reference[1])) if reference[0] == "step" else None

    def withdraw(self, step: Step) -> None:
        """Forget the latest step, whose node is folded into those that use it."""
        if self._new and self._new[-1] is step:
            self._new.pop()
            del self._steps[step.id]

    def flush(self) -> None:
        """Write the steps so far, and forget those of the test that has ended."""
        steps, self._new = self._new, []
        for step in steps:
            self._credentials.note_node(step.node)
            step.of_project = bool(step.hits) or self._touches_project(step.node)
        scopes = {0} | {step.scope for step in steps if step.of_project}
        counts: Counter[object] = Counter()
        chosen: dict[int, tuple[Step, Node]] = {}
        for step in steps:
            if step.scope in scopes and self._is_wanted(step, counts):
                self._choose(step, chosen)
        for step in steps:
            if step.node[0] == "end" and self._steps[int(step.node[1])].written:
                self._choose(step, chosen)
        for number in sorted(chosen):
            self._write(*chosen[number])
        for step in steps:
            if step.scope:
                del self._steps[step.id]

    def _touches_project(self, root: Node) -> bool:
        for part in nodes.walk(root):
            if part[0] == "import":
                if self._project.owner(part[1].partition(":")[0]) == "project":
                    return True
            elif (earlier := self.find(part)) and earlier.of_project:
                return True
        return False

    def _is_wanted(self, step: Step, counts: Counter[object]) -> bool:
        if not step.hits and (step.on_demand or not (step.of_project or step.effect)):
            return False
        if step.site < 0:
            return True
        key = (step.site, frozenset(step.hits))
        counts[key] += 1
        return counts[key] <= (_MOST_PER_SITE_WITH_HITS if step.hits else _MOST_PER_SITE)

    def _choose(self, first: Step, chosen: dict[int, tuple[Step, Node]]) -> None:
        """Choose a step with all that it names, or nothing if one of those is forgotten."""
        found: dict[int, tuple[Step, Node]] = {}
        waiting = [first]
        while waiting:
            step = waiting.pop()
            if step.written or step.id in found:
                continue
            hidden = self._credentials.hide(step.node, step.id)
            found[step.id] = (step, hidden)
            for part in nodes.walk(hidden):
                if part[0] == "step":
                    earlier = self.find(part)
                    if earlier is None or (earlier.scope and earlier.scope != step.scope):
                        return
                    waiting.append(earlier)
        for step, _ in found.values():
            step.written = True
        chosen.update(found)

    def _write(self, step: Step, node: Node) -> None:
        content = {"id": step.id, "node": node, "scope": step.scope, "hits": sorted(step.hits)}
        self._lines.add("step", content | {"raised": step.raised, "micros": step.micros})
