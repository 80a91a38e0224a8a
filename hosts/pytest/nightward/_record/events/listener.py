"""What each way of hearing calls reports, and to whom."""

from __future__ import annotations

import importlib
from types import FrameType, FunctionType
from typing import Protocol

LOADERS: tuple[FunctionType, ...] = tuple(
    vars(importlib._bootstrap)[name] for name in ("_load_unlocked", "_exec")
)
"""Each returns the module whose code it has run."""


class Listener(Protocol):
    running: FrameType | None
    """The frame of the recorded call that is under way. Until it stops, no other is reported."""

    def starts(self, frame: FrameType) -> None: ...
    def resumes(self, frame: FrameType) -> None: ...
    def yields(self, value: object) -> None: ...
    def returns(self, value: object) -> None: ...
    def raises(self, error: BaseException | None) -> None:
        """With None, the exception could not be seen."""

    def loaded(self, module: object) -> None: ...
