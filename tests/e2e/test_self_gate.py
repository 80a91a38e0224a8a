"""The programs' own output, under the gate in `tests/self`."""

import shutil

from shop import said

from harness import REPOSITORY


def test_what_the_programs_print_is_what_was_approved(project):
    # In place, the run would write to the checkout and watch every file that git tracks there.
    per_run = shutil.ignore_patterns("run", "report.json", "__pycache__", ".pytest_cache")
    shutil.copytree(REPOSITORY / "tests/self", project.root, ignore=per_run, dirs_exist_ok=True)
    gate = project.nightward("gate", "--run", expect=None)
    assert gate.returncode == 0, (
        f"{said(gate)}\n{said(project.nightward('review', expect=None))}\n"
        "tests/self/README.md says what a person does about a wanted change."
    )
