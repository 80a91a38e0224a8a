"""Makes syrupy's assertions capture behaviors (docs/existing-tests.md).

Invariant: what is stored determines the text that syrupy would have compared. So a change that
would have failed a snapshot always changes its behavior.
"""

from __future__ import annotations

import sys
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    import pytest

    from .._context import Context
    from .plugin import Snapshots


def start(config: pytest.Config, context: Context) -> Snapshots | None:
    """Call it once every plugin is loaded, and before any test is."""
    if "syrupy" not in sys.modules or not context.capturer().project.recorder().takes_snapshots():
        return None
    from .plugin import Snapshots

    plugin = Snapshots(config, context)
    config.pluginmanager.register(plugin)
    return plugin
