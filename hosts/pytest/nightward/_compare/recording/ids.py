"""Take credentials out of the ids of parametrized tests."""

from __future__ import annotations

import os
from collections import Counter
from collections.abc import Iterable
from typing import Any

import pytest

from ..._credentials import SHORTEST_SECRET, is_credential, is_key_variable
from .. import handover


def parameters(item: pytest.Item) -> dict[str, str]:
    """Those that are text."""
    given: dict[str, Any] = getattr(getattr(item, "callspec", None), "params", {})
    return {
        name: value.decode("latin-1") if type(value) is bytes else value
        for name, value in given.items()
        if type(value) in (str, bytes)
    }


def masked_ids(items: Iterable[pytest.Item]) -> dict[str, str]:
    """A distinct id to show for each that holds a credential.

    Tests are matched by id between runs, so it must not depend on what the recorder has learned.
    """
    of_environment = [
        value
        for name, value in os.environ.items()
        if is_key_variable(name, value)
        or (len(value) >= SHORTEST_SECRET and is_credential(name, value))
    ]
    ids: dict[str, str] = {}
    counts: Counter[str] = Counter()
    for item in items:
        given = getattr(getattr(item, "callspec", None), "id", "")
        if not given:
            continue
        own = [value for name, value in parameters(item).items() if is_credential(name, value)]
        masked = given
        for value in sorted(own + of_environment, key=len, reverse=True):
            # pytest escapes what is not ASCII.
            for spelling in (value, value.encode("unicode_escape").decode()):
                masked = masked.replace(spelling, handover.MASK)
        masked = handover.mask_forms(masked)
        if masked != given:
            name = item.nodeid.replace(f"[{given}]", f"[{masked}]")
            counts[name] += 1
            ids[item.nodeid] = name if counts[name] == 1 else f"{name} #{counts[name]}"
    return ids
