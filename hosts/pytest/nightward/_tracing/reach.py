"""Probes the statements and data files that a run asks about."""

from __future__ import annotations

from collections.abc import Iterable
from functools import partial

from .._compare.probes.injection import Probe, inject
from .._compare.probes.loading import Files, watch
from .probing import Change, Probing, loaded_modules
from .request import Request

Positions = dict[str, list[object]]


class Reach:
    def __init__(self, request: Request, root: str, probing: Probing) -> None:
        self._probing = probing
        self._asked = [*request.statements, *request.data]
        self._places: list[tuple[str, object]] = []
        self._probes: dict[str, list[Probe]] = {}
        for file, positions in request.statements.items():
            self._probes[file] = [
                (line, column, self._number(file, [line, column]), False)
                for line, column in positions
            ]
        self._sources = Files(root, {file: file for file in self._probes if self._probes[file]})
        self._loaded_before = [file for file, _ in loaded_modules()]
        if any(self._probes.values()):
            probing.add(self._change_of)
        if request.data:
            watch(Files(root, {file: self._number(file, 1) for file in request.data}))

    def positions(self, hits: Iterable[int]) -> Positions:
        found: Positions = {}
        for number in sorted(hits):
            file, position = self._places[number]
            found.setdefault(file, []).append(position)
        return found

    def traced(self) -> list[str]:
        """The files that cannot have run unnoticed."""
        unprobed = {file for file, _ in loaded_modules()} - self._probing.probed
        missed = set(
            map(self._sources.get, [*unprobed, *self._loaded_before, *self._probing.refused])
        )
        return [
            file
            for file in self._asked
            if file not in missed and (file.endswith(".py") or file not in self._probes)
        ]

    def _number(self, file: str, position: object) -> int:
        self._places.append((file, position))
        return len(self._places) - 1

    def _change_of(self, path: str) -> Change | None:
        file = self._sources.get(path)
        return None if file is None else partial(inject, probes=self._probes[file])
