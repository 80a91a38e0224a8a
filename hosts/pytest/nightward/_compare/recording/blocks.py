"""Record what `for` and `with` statements do with the objects of earlier steps."""

from __future__ import annotations

import itertools
from functools import partial
from typing import Any

from ..job import Node
from . import nodes
from .log import Step
from .tracker import Tracker
from .values import PLAIN

_MOST_ITEMS = 100


class Blocks:
    def __init__(self, tracker: Tracker) -> None:
        self._tracker, self._values = tracker, tracker.values
        # The `with` statements that are open, with the steps of those that are recorded.
        self._managers: list[tuple[int, Step | None]] = []

    def iterate(self, site: int, iterable: Any) -> Any:
        steps: list[Step] = []
        self._tracker.observe(site, self._iterate, iterable, steps)
        if not steps:
            return iterable
        # These are written in C, so the caller of `__next__` is still the test.
        step = steps[0]
        items = map(partial(self._item, step, step.node, itertools.count()), iterable)
        end: Any = iter(partial(self._exhausted, step, step.node), None)
        return itertools.chain(items, end)

    def _iterate(self, site: int, iterable: Any, steps: list[Step]) -> None:
        kind = type(iterable)
        if kind in PLAIN or kind is range or self._values.origin(iterable) is None:
            return
        if getattr(kind, "__iter__", None) is not None:
            whole = nodes.call(nodes.node("name", "list"), self._values.express(iterable))
            steps.append(self._tracker.log.add(whole, site))

    def _item(self, step: Step, whole: Node, positions: Any, item: Any) -> Any:
        position = next(positions)
        if position < _MOST_ITEMS:
            self._tracker.observe(step.site, self._take_item, step, whole, position, item)
        return item

    def _take_item(self, site: int, step: Step, whole: Node, position: int, item: Any) -> None:
        step.hits |= self._tracker.hits.latest
        # The iterator may have no end.
        islice = nodes.member("itertools", "islice")
        step.node = nodes.call(
            whole[2][0], nodes.call(islice, whole[2][1], nodes.integer(position + 1))
        )
        self._values.track(item, nodes.index(step.reference(), nodes.integer(position)))

    def _exhausted(self, step: Step, whole: Node) -> None:
        step.node = whole
        if self._tracker.is_on():
            self._tracker.hits.collect(step.hits)

    def managing(self, site: int, manager: Any) -> Any:
        if self._tracker.is_on():
            self._managers.append((site, None))
            self._tracker.observe(site, self._manage, manager)
        return manager

    def _manage(self, site: int, manager: Any) -> None:
        if self._values.origin(manager) is not None:
            step = self._tracker.log.add(
                nodes.node("with", "", self._values.express(manager)), site, True
            )
            step.raised = True
            self._managers[-1] = (site, step)

    def _open_block(self, site: int) -> int | None:
        if self._tracker.is_on():
            for position in reversed(range(len(self._managers))):
                if self._managers[position][0] == site:
                    return position
        return None

    def entered(self, site: int, value: Any) -> None:
        position = self._open_block(site)
        step = None if position is None else self._managers[position][1]
        if step is not None:
            step.raised = False
            self._tracker.hits.collect(step.hits)
            self._tracker.observe(
                site, lambda _: self._values.track(value, step.reference(), replace=True)
            )

    def ended(self, site: int) -> None:
        position = self._open_block(site)
        step = None if position is None else self._managers.pop(position)[1]
        # What outlives a test stays open: a later step of any test may be inside it.
        if step is None or step.scope != self._tracker.log.scope:
            return
        if step.raised:
            self._tracker.hits.collect(step.hits)
            return
        self._tracker.settle()
        self._tracker.log.add(nodes.node("end", str(step.id))).hits |= self._tracker.hits.latest
