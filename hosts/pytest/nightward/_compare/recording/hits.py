"""Share out the probes that ran among steps, fixtures and tests."""

from __future__ import annotations

from .. import probes


class Hits:
    def __init__(self) -> None:
        # Those of the current test, or of what runs outside tests.
        self.total: set[int] = set()
        # Those that the last `collect` found.
        self.latest: set[int] = set()

    def collect(self, into: set[int] | None = None) -> None:
        """Move the probes that ran since the last time to the total, and to `into`."""
        self.latest = probes.hits.copy()
        if self.latest:
            probes.hits.clear()
            self.total |= self.latest
            if into is not None:
                into |= self.latest

    def take(self) -> set[int]:
        self.collect()
        total, self.total = self.total, set()
        return total
