"""upgrading.md starts from the project that release 0.4.0 approved, with its last run."""

import shutil

from harness import REPOSITORY

FIXTURES = REPOSITORY / "tests" / "fixtures" / "0.4.0"


def set_up(project, request):
    shutil.copytree(FIXTURES / "shop", project.root, dirs_exist_ok=True)
    shutil.copytree(FIXTURES / "runs" / "intact", project.store / "run")
