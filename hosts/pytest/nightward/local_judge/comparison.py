"""Two texts are the same if their sentences pair off, in order, each implying its partner.

Given a whole paragraph, a model overlooks a changed word or a dropped sentence far more often.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple, Protocol

from . import parts
from .blind_spots import affirmed, qualifiers

# The lowest that passed no changed text on the tuning half; see docs/rules.md.
THRESHOLD = 0.97
# The most sentences that one sentence may be split into, or joined from.
_LONGEST_GROUP = 3
# Well inside the window, because a model grows careless long before that is full.
_MOST_WORDS = 60
_QUOTED_CHARACTERS = 80


class Model(Protocol):
    def fits(self, one: str, other: str) -> bool: ...
    def reads(self, word: str) -> bool: ...
    def both_ways(self, old: str, new: str) -> tuple[float, float]: ...


class Ruling(NamedTuple):
    verdict: str
    reason: str


def rule(
    model: Model, old_text: str, new_text: str, progress: Callable[[int], None] = lambda _: None
) -> Ruling:
    """`progress` is told how many sentences are left."""
    if line := parts.reindented(old_text, new_text):
        return Ruling("DIFFERENT", f"{_quote(line)} is indented or repeated differently")
    old, new = parts.sentences(old_text), parts.sentences(new_text)
    while old and new:
        progress(len(old))
        objections = []
        for from_old, from_new in _group_sizes(len(old), len(new)):
            objection = _object_to_group(model, old[:from_old], new[:from_new])
            if objection is None:
                del old[:from_old], new[:from_new]
                break
            objections.append(objection)
        else:
            return Ruling("DIFFERENT", _unpaired(old, new) or objections[0])
    if old or new:
        return Ruling("DIFFERENT", _dropped(old[0]) if old else _added(new[0]))
    return Ruling("SAME", "each sentence implies its counterpart, and is implied by it")


def _group_sizes(old: int, new: int) -> Iterator[tuple[int, int]]:
    # Never several against several, which would let steps change places.
    yield 1, 1
    for size in range(2, _LONGEST_GROUP + 1):
        if size <= old:
            yield size, 1
        if size <= new:
            yield 1, size


def _object_to_group(model: Model, old: Sequence[str], new: Sequence[str]) -> str | None:
    """Why one sentence does not say what one or more others do. None if it does."""
    if len(old) != len(new):
        (single,), several = sorted((old, new), key=len)
        # Or a short sentence could vanish behind the neighbour that it was joined with.
        for sentence in several:
            if not _implies(model, single, sentence):
                return f"{_quote(single)} does not imply {_quote(sentence)}"
    return _object(model, " ".join(old), " ".join(new))


def _implies(model: Model, premise: str, hypothesis: str) -> bool:
    return model.fits(premise, hypothesis) and model.both_ways(premise, hypothesis)[0] >= THRESHOLD


def _object(model: Model, old: str, new: str) -> str | None:
    def fits(one: str, other: str) -> bool:
        return max(one.count(" "), other.count(" ")) < _MOST_WORDS and model.fits(one, other)

    if old == new:
        return None
    change = f"{_quote(old)} became {_quote(new)}"
    if qualifiers(old) != qualifiers(new):
        return f"a limit, an obligation or a choice differs: {change}"
    pieces = parts.aligned(old, new, fits)
    if pieces is None:
        return f"too long to compare whole, with no shared wording to divide at: {change}"
    return next(filter(None, (_object_to_piece(model, *piece) for piece in pieces)), None)


def _object_to_piece(model: Model, old: str, new: str) -> str | None:
    if old == new:
        return None
    # All unknown characters are one token, so the model could not see them change or move.
    unread = [[word for word in text.split() if not model.reads(word)] for text in (old, new)]
    change = f"{_quote(old)} became {_quote(new)}"
    if unread[0] != unread[1]:
        return f"the model cannot read what differs: {change}"
    questions = [(old, new)]
    if affirmed(old) != old and affirmed(new) != new:
        questions.append((affirmed(old), affirmed(new)))
    for one, other in questions:
        scores = model.both_ways(one, other)
        if not all(score >= THRESHOLD for score in scores):  # NaN is not enough either.
            return f"{change} (entailment {min(scores):.3f}, under {THRESHOLD})"
    return None


def _unpaired(old: Sequence[str], new: Sequence[str]) -> str | None:
    """A plainer reason, where the texts go on word for word after a gap in one of them."""
    if len(old) > len(new) and old[len(old) - len(new)] == new[0]:
        return _dropped(old[0])
    if len(new) > len(old) and new[len(new) - len(old)] == old[0]:
        return _added(new[0])
    return None


def _dropped(sentence: str) -> str:
    return f"{_quote(sentence)} was dropped"


def _added(sentence: str) -> str:
    return f"{_quote(sentence)} was added"


def _quote(text: str) -> str:
    return f'"{text}"' if len(text) <= _QUOTED_CHARACTERS else f'"{text[:_QUOTED_CHARACTERS]}..."'
