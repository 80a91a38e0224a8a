"""What differs between a worker of `compare` and the process of a kept example."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import NamedTuple

PROGRAM_FILE = "<example>"


class Setting(NamedTuple):
    top: str
    root: str
    scratch: str
    imports: Sequence[str]
    enter: Callable[[], None]
    """Makes the project importable."""
    foreign: Callable[[], Sequence[tuple[str, str]]]
    """The project's modules that came from elsewhere, each with its file."""
