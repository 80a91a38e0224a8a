"""Reports when recorded functions start and end, and when a module is loaded.

No way adds a frame between a test and the function that it calls.
"""

from __future__ import annotations

import sys

from .hooked import Hooked
from .listener import Listener
from .monitored import Monitored
from .profiled import Profiled

Events = Monitored | Profiled


def start(listener: Listener) -> Events:
    if hasattr(sys, "monitoring"):
        return Monitored(listener)
    has_known_bytecode = sys.implementation.name == "cpython" and sys.version_info[:2] == (3, 11)
    return Hooked(listener) if has_known_bytecode else Profiled(listener)
