"""What the engine asks of a recorder or a worker, and the nodes in which they answer."""

from __future__ import annotations

import json
import os
from dataclasses import dataclass, field, fields

from .scalars import Node, scalar

__all__ = ["VARIABLE", "Job", "Node", "load", "scalar"]

VARIABLE = "NIGHTWARD_COMPARE_JOB"


@dataclass(frozen=True)
class Job:
    """`root`, `changed`, `tests` and the keys of `probes` and `data` are paths from `top`."""

    checkout: str
    top: str
    root: str = ""
    changed: list[str] = field(default_factory=list)
    tests: list[str] = field(default_factory=list)
    probes: dict[str, list[tuple[int, int, int, bool]]] = field(default_factory=dict)
    data: dict[str, int] = field(default_factory=dict)
    logs: str = ""
    record: bool = True
    test_seconds: float = 60.0
    scratch: str = ""
    imports: list[str] = field(default_factory=list)

    def path(self, relative: str) -> str:
        """The absolute path of a file in this side's copy."""
        return os.path.normpath(os.path.join(self.top, relative))


def load() -> Job:
    with open(os.environ[VARIABLE], encoding="utf-8") as file:
        given = json.load(file)
    known = [key.name for key in fields(Job)]
    return Job(**{key: given[key] for key in known if given.get(key) is not None})
