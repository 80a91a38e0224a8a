"""What docs/review.md needs: the built dashboard, and its domain map, which cannot name itself."""

import re

import pytest

from harness import REPOSITORY, Project

MARKS = [pytest.mark.packages]


def set_up(project: Project, request: pytest.FixtureRequest) -> None:
    page = (REPOSITORY / "docs" / "review.md").read_text(encoding="utf-8")
    ((path, text),) = re.findall(r"`(\S+\.md)`:\n\n```markdown\n(.*?)```", page, re.DOTALL)
    project.write(path, text)
