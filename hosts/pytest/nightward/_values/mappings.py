"""Mappings: a JSON object where the keys allow one, else a `!map` of pairs."""

import sys
from collections.abc import Mapping
from operator import itemgetter
from typing import Any

from .nodes import Members, key_text


def convert_dict(value: Any) -> Members:
    # Flask's and Django's query strings are dicts that show one value of a repeated key.
    if hasattr(type(value), "getlist") and hasattr(type(value), "lists"):
        lists = list(value.lists())
        if any(len(values) > 1 for _, values in lists):
            return _with_repeated_keys([(key, item) for key, values in lists for item in values])
    return _from_pairs(list(value.items()) if value else [])


def convert_mapping(value: Mapping[Any, object]) -> Members:
    # The query strings and headers of web frameworks show a repeated key only in `multi_items`.
    pairs = list(value.multi_items() if hasattr(value, "multi_items") else value.items())
    if all(isinstance(key, str) for key, _ in pairs) and len(dict(pairs)) < len(pairs):
        return _with_repeated_keys(pairs)
    return _from_pairs(pairs)


def _from_pairs(pairs: list[tuple[Any, object]]) -> Members:
    members = Members()
    try:
        if any(type(key) is not str for key, _ in pairs):
            pairs = [(_without_numpy(key), value) for key, value in pairs]
            if all(key_text(key) is not None for key, _ in pairs):
                # Keys that cannot be ordered together, such as 1 and "2", keep their types.
                pairs = sorted(pairs, key=itemgetter(0))
    except TypeError:
        return Members({"!map": pairs})
    for key, value in pairs:
        text = key_text(key)
        if text is None or text in members:
            return Members({"!map": pairs})
        members[text] = value
    return members


def _with_repeated_keys(pairs: list[tuple[str, object]]) -> Members:
    """Gather each key's values, because their order matters and the engine sorts a `!map`."""
    values: dict[str, list[object]] = {}
    for key, value in pairs:
        values.setdefault(key, []).append(value)
    return Members({"!type": "MultiDict", "items": values})


def _without_numpy(key: Any) -> object:
    numpy = sys.modules.get("numpy")
    if numpy and isinstance(key, numpy.generic) and key.dtype.kind in "biuf":
        return key.item()
    return key
