"""The nodes of single values. Apart from `job`, so that the outline need not load dataclasses."""

from __future__ import annotations

from typing import Any

Node = list[Any]


def scalar(value: object) -> Node | None:
    """The node of `value`, or None if it is no scalar or cannot be written down."""
    if value is None:
        return ["none", "", []]
    if type(value) is bytes:
        return ["bytes", value.decode("latin-1"), []]
    try:
        if type(value) is str:
            value.encode()
            return ["str", value, []]
        if type(value) is bool or type(value) is int or type(value) is float:
            return [type(value).__name__, repr(value), []]
    except ValueError:
        # A lone surrogate, or more digits than `repr` allows.
        return None
    return None
