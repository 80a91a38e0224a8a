"""What docs/capturing.md takes for granted: Node, Vitest and the npm package are installed."""

import os

import pytest
from javascript import Installation

from harness import Project

MARKS = [pytest.mark.packages]


def set_up(project: Project, request: pytest.FixtureRequest) -> None:
    installation = Installation(request.getfixturevalue("tmp_path_factory").mktemp("installation"))
    installation.add_to(project)
    project.write(".gitignore", "node_modules/\n")
    # The harness turns off the plugins that pytest would load by itself.
    project.env["PYTEST_ADDOPTS"] = "-p nightward"
    project.env["PATH"] += f"{os.pathsep}{installation.tools}"
