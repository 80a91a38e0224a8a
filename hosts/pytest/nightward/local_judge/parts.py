"""Cuts text into the parts that are compared. Only white space is ever dropped."""

from __future__ import annotations

import re
from collections.abc import Callable
from difflib import SequenceMatcher
from textwrap import dedent

_BREAK = re.compile(r"""\n|(?<=[.!?])\s|(?<=[.!?]["'”’)])\s|(?<=[。！？])""")
# A title, an initial, "e.g." or the number of a list item. A wrong guess only moves a boundary.
_NOT_AN_END = re.compile(r"(\b(Mrs?|Ms|Dr|Prof|St|vs|[^\W\d])|^\d+)\.$")


def sentences(text: str) -> list[str]:
    found: list[str] = []
    # A line that goes on in lower case was only wrapped.
    unwrapped = re.sub(r"(?<=[\w,])[ \t\r]{0,8}\n[ \t]*(?=[a-z])", " ", text)
    for piece in _BREAK.split(unwrapped):
        if not (sentence := " ".join(piece.split())):
            continue
        if found and _NOT_AN_END.search(found[-1][-8:]):
            found[-1] += " " + sentence
        else:
            found.append(sentence)
    return found


def reindented(old: str, new: str) -> str | None:
    """A line that both texts have, at different depths. In code or a list that is its meaning."""
    depths: list[dict[str, list[int]]] = [{}, {}]
    for found, text in zip(depths, (old, new), strict=True):
        for line in filter(str.strip, dedent(text).splitlines()):
            found.setdefault(line.strip(), []).append(len(line) - len(line.lstrip()))
    before, after = depths
    return next((line for line in before if after.get(line, before[line]) != before[line]), None)


def aligned(old: str, new: str, fits: Callable[[str, str], bool]) -> list[tuple[str, str]] | None:
    """Pairs of pieces that fit, cut inside wording that both sides share. None if there is none."""
    pieces, pending = [], [(old, new)]
    while pending:
        old, new = pending.pop()
        if old == new or fits(old, new):
            pieces.append((old, new))
            continue
        old_words, new_words = old.split(), new.split()
        shared = SequenceMatcher(None, old_words, new_words, autojunk=False).find_longest_match()
        if shared.size < 2:
            return None
        old_cut, new_cut = shared.a + shared.size // 2, shared.b + shared.size // 2
        pending.append((" ".join(old_words[old_cut:]), " ".join(new_words[new_cut:])))
        pending.append((" ".join(old_words[:old_cut]), " ".join(new_words[:new_cut])))
    return pieces
