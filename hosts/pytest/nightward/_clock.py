"""The clock that a test sees: reads it for the masks of times, and moves it for `doctor`."""

from __future__ import annotations

# freezegun replaces this name in every module, and time-machine alters the class itself.
# A mock of `time.time` or of `datetime.datetime` gets no call from here.
from datetime import datetime, timezone
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    import pytest

_QUARTER_HOUR = 900


def now() -> tuple[float, int]:
    """The seconds since 1970, and how many seconds local time is ahead of UTC."""
    utc = datetime.now(timezone.utc)
    ahead = (datetime.now() - utc.replace(tzinfo=None)).total_seconds()
    return utc.timestamp(), round(ahead / _QUARTER_HOUR) * _QUARTER_HOUR


def shift(config: pytest.Config, seconds: float) -> None:
    """Until pytest ends. The clock goes on ticking, and a test may still set its own."""
    import time_machine

    travel = time_machine.travel(now()[0] + seconds, tick=True)
    travel.start()
    config.add_cleanup(travel.stop)
