"""What probed code calls. Nothing here runs code of the project or keeps its objects alive."""

from __future__ import annotations

import sys
from typing import Any

from ..scalars import Node, scalar

hits: set[int] = set()
paths: set[int] = set()
compared: list[tuple[object, object]] = []

_MOST_PAIRS = 24
_MOST_PAIRS_OF_A_SITE = 3
_MOST_ITEMS = 32
_MOST_CHARACTERS = 1000

# By id, because a metaclass can define how its classes hash and compare.
_NUMBERS = {id(kind) for kind in (type(None), bool, int, float)}
_TEXTS = {id(str), id(bytes)}
_CONTAINERS = {id(kind) for kind in (list, tuple, set, frozenset, dict)}

_UNUSABLE = object()
_left: dict[int, object] = {}
_pairs_of: dict[int, int] = {}


def outcome(path: int, value: object) -> object:
    """Note a condition whose value is passed on. Only a bool is looked at."""
    if value is True:
        paths.add(path)
    elif value is False:
        paths.add(path + 1)
    return value


def left(site: int, value: object) -> object:
    """Note the first operand of a comparison."""
    if not compared:
        # The caller may have cleared the list.
        _pairs_of.clear()
    if len(compared) < _MOST_PAIRS and _pairs_of.get(site, 0) < _MOST_PAIRS_OF_A_SITE:
        _left[site] = _snapshot(value)
    return value


def right(site: int, value: object) -> object:
    """Note the last operand of a comparison."""
    first = _left.pop(site, _UNUSABLE)
    if first is _UNUSABLE:
        return value
    second = _snapshot(value)
    if second is not _UNUSABLE and (_is_scalar(first) or _is_scalar(second)):
        compared.append((first, second))
        _pairs_of[site] = _pairs_of.get(site, 0) + 1
    return value


def compared_nodes() -> list[list[Node]]:
    pairs: list[list[Node]] = []
    for first, second in compared[:_MOST_PAIRS]:
        one, other = _node(first), _node(second)
        if one and other and [one, other] not in pairs:
            pairs.append([one, other])
    return pairs


def _is_scalar(value: Any) -> bool:
    kind = id(type(value))
    return kind in _NUMBERS or (kind in _TEXTS and len(value) <= _MOST_CHARACTERS)


def _snapshot(value: Any) -> object:
    if _is_scalar(value):
        return value
    # If nothing has imported the module, there are no decimals.
    if type(value) is getattr(sys.modules.get("decimal"), "Decimal", None):
        return float(value) if value.is_finite() else _UNUSABLE
    if id(type(value)) not in _CONTAINERS or len(value) > _MOST_ITEMS:
        return _UNUSABLE
    items = list(value)
    if not all(map(_is_scalar, items)):
        return _UNUSABLE
    if type(value) is list:
        return items
    # A scalar is only ever compared with the keys of a dict.
    return value if type(value) is tuple else set(items)


def _node(value: object) -> Node | None:
    if not isinstance(value, list | tuple | set):
        return scalar(value)
    items = [node for node in map(scalar, value) if node]
    return [type(value).__name__, "", sorted(items) if isinstance(value, set) else items]


# Names with two underscores at each end are not mangled in a class.
HIT = "__nightward_hit__"
PATH = "__nightward_path__"
OUTCOME = "__nightward_outcome__"
LEFT = "__nightward_left__"
RIGHT = "__nightward_right__"
BUILTINS = {HIT: hits.add, PATH: paths.add, OUTCOME: outcome, LEFT: left, RIGHT: right}
