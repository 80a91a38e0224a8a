"""Tells what an iterator of Python's own has left to give, without advancing it."""

from __future__ import annotations

from collections.abc import Iterator
from copy import copy
from itertools import islice
from types import FunctionType, MethodDescriptorType
from typing import Any

from .layouts import PLAIN
from .reading import Reading

_MOST_ITEMS = 200
_SEQUENCES = ([0], (0,), range(0), "", "é", b"")
_STORES = frozenset(map(type, _SEQUENCES))
_SAMPLES: list[Any] = [*_SEQUENCES, {}.keys(), {}.values(), {}.items()]
POSITIONED = frozenset(type(it) for sample in _SAMPLES for it in (iter(sample), reversed(sample)))
"""Their `__reduce__` gives a collection, and a place in it."""
WRAPPING = frozenset({enumerate, filter, map, zip})
"""Their `__reduce__` gives the arguments that they were made from."""
_MEASURING = (None, abs, chr, len, ord, round)


def items_left(iterator: Any, reading: Reading) -> list[Any] | None:
    """Read from a copy. None if there are many, or if to make them might change something."""
    cls = type(iterator)
    if cls not in POSITIONED and cls not in WRAPPING:
        return None
    _, arguments, *state = iterator.__reduce__()
    if cls in POSITIONED:
        # Copying would call the `__iter__` of a subclass.
        return _few(copy(iterator)) if type(arguments[0]) in _STORES else None
    if cls is enumerate:
        items = items_left(arguments[0], reading)
        return None if items is None else list(enumerate(items, arguments[1]))
    sources = []
    for source in arguments if cls is zip else arguments[1:]:
        if (items := items_left(source, reading)) is None:
            return None
        sources.append(items)
    if cls is not zip and not _only_reads(arguments[0], sources, reading):
        return None
    functions = () if cls is zip else arguments[:1]
    # Its only state is whether it is strict.
    options = {"strict": True} if any(state) else {}
    try:
        return list(cls(*functions, *sources, **options))
    except Exception:
        return None


def _few(iterator: Iterator[object]) -> list[object] | None:
    items = list(islice(iterator, _MOST_ITEMS + 1))
    return items if len(items) <= _MOST_ITEMS else None


def _only_reads(function: Any, sources: list[list[Any]], reading: Reading) -> bool:
    classes = reading.classes_in(sources)
    if classes is None:
        return False
    if type(function) is FunctionType:
        return reading.only_reads_now(function, classes)
    owner = function.__objclass__ if type(function) is MethodDescriptorType else function
    # With objects, these would call methods that nothing has checked.
    return not classes and any(owner is known for known in (*PLAIN, *_MEASURING))
