"""Remember where objects came from, without changing when they are freed."""

from __future__ import annotations

import sys
import weakref
from typing import Any

from ..job import Node

_MOST_HELD = 5000
_MOST_WATCHED = 100_000


class Origins:
    """For each object, a node that gives it."""

    def __init__(self) -> None:
        self._watched: dict[int, tuple[weakref.ref[Any], Node]] = {}
        # Objects that allow no weak reference are held, so that their ids are not used again.
        self._held: dict[int, tuple[object, Node]] = {}
        self._skipped_sweeps = 0
        alone = (object(), None)
        self._count_when_alone = sys.getrefcount(alone[0])

    def find(self, value: object) -> Node | None:
        key = id(value)
        watched = self._watched.get(key)
        if watched is not None and watched[0]() is value:
            return watched[1]
        held = self._held.get(key)
        return None if held is None else held[1]

    def add(self, value: object, origin: Node, hold: bool = False) -> None:
        """With `hold`, no weak reference is made, which the object would show as `__weakref__`."""
        kind = type(value)
        if kind.__weakrefoffset__ and (not hold or hasattr(kind, "__del__")):
            if len(self._watched) < _MOST_WATCHED:
                self._watched[id(value)] = (weakref.ref(value), origin)
        elif len(self._held) < _MOST_HELD and not hasattr(kind, "__del__"):
            self._held[id(value)] = (value, origin)

    def sweep(self, now: bool = False) -> None:
        """Let go of what nothing else refers to. A large table is swept less often."""
        held = self._held
        if not now and self._skipped_sweeps < len(held) // 16:
            self._skipped_sweeps += 1
            return
        self._skipped_sweeps = 0
        for key in [*held]:
            if key in held and sys.getrefcount(held[key][0]) <= self._count_when_alone:
                del held[key]

    def release(self) -> None:
        """Hold nothing any longer, since a sweep does not see that a cycle is garbage."""
        held, self._held = self._held, {}
        for value, origin in held.values():
            if type(value).__weakrefoffset__:
                self.add(value, origin)
