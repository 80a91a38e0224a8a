"""The first thing that a worker does. This module loads on every system."""

from __future__ import annotations

import os

from ... import _engine


def confine_to(scratch: str) -> bool:
    """False where the system cannot confine a process."""
    if not _engine.confine([scratch]):
        return False
    # Confinement does not apply to descriptors that are already open.
    for name in os.listdir("/proc/self/fd"):
        if int(name) > 2:
            os.closerange(int(name), int(name) + 1)
    return True
