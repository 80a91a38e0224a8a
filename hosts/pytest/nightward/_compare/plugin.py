"""The pytest plugin that records a test run for `compare`."""

from __future__ import annotations

import os

import pytest

from . import job, probes, sides
from .recording.session import STARTED, Session


def _start() -> list[Session]:
    # This runs on import, since conftest.py and other plugins may import the project.
    loaded = job.load()
    if os.environ.get(STARTED) == str(loaded.logs):
        return []
    sides.enter(loaded)
    probes.install(loaded)
    return [Session(loaded)]


_unregistered = _start()


def pytest_configure(config: pytest.Config) -> None:
    # A session that a test runs in this process finds none left.
    if _unregistered:
        config.pluginmanager.register(_unregistered.pop(), "nightward-compare-session")
