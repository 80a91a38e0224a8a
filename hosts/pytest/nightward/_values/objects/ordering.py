"""Puts the items of sets in an order that follows from the value, and not from its addresses.

The engine sorts sets anyway. But which reference to a shared object comes first, and so its number,
is settled before that. Parts are ranked by their own text, then by their neighbors' ranks until
nothing moves, which is known as color refinement.
"""

from collections import Counter
from typing import Any

from ...errors import NightwardError
from .parts import Part

_MOST_STEPS = 1_000_000


def order_sets(top: Part) -> None:
    parts = _reachable(top)
    sets = [part for part in parts if part.is_unordered and len(part.children) > 1]
    if not any(child.uses > 1 for part in _reachable(*sets) for _, child in part.inner()):
        return
    ranks = _Ranking(parts).ranks()
    for part in sets:
        part.children.sort(key=lambda child: ranks[child] if isinstance(child, Part) else -1)


def _reachable(*starts: Part) -> list[Part]:
    found = list(starts)
    seen = set(starts)
    for part in found:
        for _, child in part.inner():
            if child not in seen:
                seen.add(child)
                found.append(child)
    return found


class _Ranking:
    def __init__(self, parts: list[Part]) -> None:
        self._parts = parts
        self._steps = 0
        self._edges: dict[Part, list[tuple[int, int, Part]]] = {part: [] for part in parts}
        for part in parts:
            for position, child in part.inner():
                label = -1 if part.is_unordered else position
                self._edges[part].append((0, label, child))
                self._edges[child].append((1, label, part))

    def ranks(self) -> dict[Part, int]:
        ranks = self._refined(_ranked({part: _own_text(part) for part in self._parts}))
        while True:
            counts = Counter(ranks.values())
            tied = {part for part in self._parts if counts[ranks[part]] > 1}
            shared = [part for part in tied if part.uses > 1]
            if not shared:
                return ranks
            lowest = min(ranks[part] for part in shared)
            alike = [part for part in shared if ranks[part] == lowest]
            # Any of these may be the first, except that ranks cannot tell one ring from two.
            candidates = alike if self._has_ring(tied) else alike[:1]
            ranks = min((self._with_first(part, ranks) for part in candidates), key=self._outline)

    def _with_first(self, first: Part, ranks: dict[Part, int]) -> dict[Part, int]:
        return self._refined(_ranked({part: (ranks[part], part is not first) for part in ranks}))

    def _has_ring(self, parts: set[Part]) -> bool:
        """Whether any are left, once those with fewer than two neighbors are taken away in turn."""
        degrees = {part: sum(to in parts for *_, to in self._edges[part]) for part in parts}
        taken = [part for part in parts if degrees[part] < 2]
        for part in taken:
            for *_, to in self._edges[part]:
                if to in parts:
                    degrees[to] -= 1
                    taken += [to] if degrees[to] == 1 else []
        return len(taken) < len(parts)

    def _traits(self, ranks: dict[Part, int]) -> dict[Part, Any]:
        return {
            part: (ranks[part], sorted((way, label, ranks[to]) for way, label, to in edges))
            for part, edges in self._edges.items()
        }

    def _outline(self, ranks: dict[Part, int]) -> list[Any]:
        return sorted(self._traits(ranks).values())

    def _refined(self, ranks: dict[Part, int]) -> dict[Part, int]:
        while True:
            self._steps += len(ranks)
            if self._steps > _MOST_STEPS:
                raise NightwardError(
                    "a set holds too many objects that are shared and alike: capture them in a list"
                )
            finer = _ranked(self._traits(ranks))
            if max(finer.values()) == max(ranks.values()):
                return finer
            ranks = finer


def _own_text(part: Part) -> tuple[object, ...]:
    texts = [child if isinstance(child, str) else "" for child in part.children]
    return (part.type_name, part.keys or [], sorted(texts) if part.is_unordered else texts)


def _ranked(traits: dict[Part, Any]) -> dict[Part, int]:
    ranks = {}
    rank, last = -1, None
    for part in sorted(traits, key=traits.__getitem__):
        if traits[part] != last:
            rank, last = rank + 1, traits[part]
        ranks[part] = rank
    return ranks
