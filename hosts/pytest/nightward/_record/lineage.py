"""Remembers which call made an object, and which calls may have changed it.

Two objects may show the same and differ inside, as two parsers of different texts do, or a client
before and after a login. Their private state could tell them apart, but then renaming a private
attribute would rename behaviors.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable
from weakref import ref

from .identity import identity

_Entry = tuple[Callable[[], object], str]


class Lineage:
    def __init__(self) -> None:
        self._constructed: dict[int, _Entry] = {}
        # An object that tests share must not carry one's calls into the next.
        self._scopes: list[dict[int, _Entry]] = [{}]
        self._counts: list[dict[bytes, int]] = [defaultdict(int)]

    def enter_scope(self) -> None:
        self._scopes.append({})
        self._counts.append(defaultdict(int))

    def leave_scope(self) -> None:
        self._scopes.pop()
        self._counts.pop()

    def occurrence(self, call: bytes) -> int:
        """How often this call was made before, in this test."""
        self._counts[-1][call] += 1
        return self._counts[-1][call] - 1

    def of(self, value: object) -> str:
        for entries in (self._scopes[-1], self._constructed):
            entry = entries.get(identity(value))
            # It may be that of a dead object, whose place in memory this one has taken.
            if entry and entry[0]() is value:
                return entry[1]
        return ""

    def constructed(self, value: object, call: str) -> None:
        key = identity(value)
        try:
            self._constructed[key] = (ref(value, lambda _: self._constructed.pop(key, None)), call)
        except TypeError:
            self.took_part(value, call)

    def returned(self, value: object, call: str) -> None:
        if not self.of(value):
            self.took_part(value, call)

    def took_part(self, value: object, call: str) -> None:
        try:
            self._scopes[-1][identity(value)] = (ref(value), call)
        except TypeError:
            # Held, so that no other object takes its id. A finalizer would notice that.
            if not hasattr(type(value), "__del__"):
                self._scopes[-1][identity(value)] = (lambda: value, call)
