"""What docs/ci.md expects its reader to have: an SSH key, and pytest-split."""

import pytest

from harness import Project


def set_up(project: Project, request: pytest.FixtureRequest) -> None:
    home = project.root.parent / "home"
    key = home / ".ssh" / "id_ed25519"
    key.parent.mkdir(parents=True)
    project.command("ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-f", key)
    project.env |= {"HOME": str(home), "PYTEST_ADDOPTS": "-p pytest_split.plugin"}
