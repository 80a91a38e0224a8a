"""Fail a test that takes too long."""

from __future__ import annotations

import signal
import threading
from collections.abc import Iterator
from contextlib import contextmanager

import pytest


@contextmanager
def limit(seconds: float) -> Iterator[None]:
    in_main_thread = threading.current_thread() is threading.main_thread()
    if not seconds or not in_main_thread or not hasattr(signal, "setitimer"):
        yield
        return
    # The test may replace these.
    set_timer, set_handler = signal.setitimer, signal.signal
    if signal.getitimer(signal.ITIMER_REAL)[0]:
        # Another plugin times this test.
        yield
        return

    def ring(number: int, frame: object) -> None:
        pytest.fail(f"took more than {seconds:g} s", pytrace=False)

    previous = set_handler(signal.SIGALRM, ring)
    # It repeats, since the code under test may catch everything.
    set_timer(signal.ITIMER_REAL, seconds, 1)
    try:
        yield
    finally:
        set_timer(signal.ITIMER_REAL, 0)
        if signal.getsignal(signal.SIGALRM) is ring:
            set_handler(signal.SIGALRM, signal.SIG_DFL if previous is None else previous)
