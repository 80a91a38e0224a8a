"""What a run asks its test processes to report."""

from __future__ import annotations

import json
from typing import NamedTuple

from ..errors import NightwardError


class Request(NamedTuple):
    statements: dict[str, list[list[int]]]
    data: list[str]
    needs: bool
    carried_files: frozenset[str]
    carried_tests: frozenset[str]


def load(path: str) -> Request:
    try:
        with open(path, encoding="utf-8") as file:
            given = json.load(file)
        carried = given.get("carried") or {}
        return Request(
            dict(given.get("statements") or {}),
            list(given.get("data") or ()),
            bool(given.get("needs")),
            frozenset(carried.get("files") or ()),
            frozenset(carried.get("tests") or ()),
        )
    except (ValueError, TypeError, AttributeError) as error:
        raise NightwardError(f"{path} is not a request: {error}") from None
