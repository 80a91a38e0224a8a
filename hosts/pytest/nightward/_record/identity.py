"""Tells objects apart quickly."""

from __future__ import annotations

from collections.abc import Callable

identity: Callable[[object], int] = object.__hash__
"""As `id`, which raises an audit event and so calls the hooks of a run each time."""
