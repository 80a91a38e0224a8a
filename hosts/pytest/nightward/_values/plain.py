"""The fast path: plain data goes through the C encoder of `json`."""

import marshal
import re
import sys
from gc import get_referents, is_tracked
from json import JSONEncoder
from typing import Any

MAX_DEPTH = 1000
TAG_PATTERN = (
    "!+(?:bytes|complex|date|datetime|decimal|duration|enum|float|fraction|map|path|set|time|type"
    "|unsupported|uuid)"
)
_TAG_KEY = re.compile(f'"{TAG_PATTERN}":')

_CONTAINERS = frozenset([dict, list, tuple])
_PLAIN_TYPES = _CONTAINERS | {str, int, float, bool, type(None)}
# Repeats are counted only where the next level would make the value huge.
_FEW_ITEMS = 32
_MANY_ITEMS = 2_000_000

# Sorting is what makes the encoder refuse keys of mixed types, which could collide as text.
_to_ascii = JSONEncoder(
    allow_nan=False, check_circular=False, sort_keys=True, separators=(",", ":")
).encode
_to_unicode = JSONEncoder(ensure_ascii=False, separators=(",", ":")).encode


def encode_plain(value: Any) -> str | None:
    """Return `value` as JSON, or None if any part of it needs the general writer."""
    if not _is_plain(value):
        return None
    try:
        text = _to_ascii(value)
        if sys.version_info >= (3, 13):
            # Here `get_referents` can miss the values of a `vars(x)`. marshal refuses subclasses.
            marshal.dumps(value)
        if "\\ud" in text:
            # Once escaped, two surrogates look like one emoji. UTF-8 tells them apart.
            _to_unicode(value).encode()
    except (TypeError, ValueError, RecursionError):
        return None
    return None if "!" in text and _TAG_KEY.search(text) else text


def _is_plain(value: object) -> bool:
    """Whether `json` can be trusted with `value`. Each level of nesting is checked at C speed.

    `json` would ignore the state of a subclass, overflow the C stack under a raised recursion
    limit, and take exponential time over parts that are shared at every level.
    """
    level: list[Any] = [value]
    items = 0
    lengths: dict[int, int] = {}
    items_met = 0
    for _ in range(MAX_DEPTH + 1):
        if not _PLAIN_TYPES.issuperset(map(type, level)):
            return False
        items += len(level)
        if (
            len(level) > _FEW_ITEMS
            and items + sum(map(len, filter(is_tracked, level))) > _MANY_ITEMS
        ):
            containers = [part for part in level if type(part) in _CONTAINERS]
            lengths.update(zip(map(id, containers), map(len, containers), strict=True))
            items_met += sum(map(len, containers))
            if items_met - sum(lengths.values()) > _MANY_ITEMS:
                return False
        level = get_referents(*level)
        if not level:
            return True
    return False
