"""What docs/existing-tests.md takes for granted: syrupy is installed."""

import pytest

from harness import Project


def set_up(project: Project, request: pytest.FixtureRequest) -> None:
    # The harness turns off the plugins that pytest would load by itself.
    project.env["PYTEST_PLUGINS"] = "syrupy"
