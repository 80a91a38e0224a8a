"""Keeps the worktrees of docs/nightshift/README.md out of the developer's cache."""

import pytest

from harness import Project


def set_up(project: Project, request: pytest.FixtureRequest) -> None:
    project.env["XDG_CACHE_HOME"] = str(project.root.parent / "cache")
