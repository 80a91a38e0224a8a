"""The commands that the manual shows work, and print what it shows.

Every page that has a console block is played whole, in an empty project. A page that needs more
has a module named after it: `manual_existing_tests.py` for `existing-tests.md`, and
`manual_nightshift.py` for `nightshift/README.md`. The module may define `MARKS`, a list of pytest
marks, and `set_up(project, request)`, which runs first. `request` is pytest's, for fixtures and
finalizers.
"""

import importlib
import os
import re
import shutil
from pathlib import Path

import pytest
from transcripts import play, readme_steps

from harness import NIGHTWARD, REPOSITORY

DOCS = REPOSITORY / "docs"
# Their commands build the project or measure it.
NOT_PLAYED = {"contributing.md", "performance.md"}


def module_of(page):
    name = re.sub(r"\W", "_", page.removesuffix(".md").removesuffix("/README"))
    exists = Path(__file__).with_name(f"manual_{name}.py").exists()
    return importlib.import_module(f"manual_{name}") if exists else None


def pages():
    for file in sorted([*DOCS.glob("*.md"), *DOCS.glob("nightshift/*.md")]):
        page = file.relative_to(DOCS).as_posix()
        if page not in NOT_PLAYED and "```console" in file.read_text(encoding="utf-8"):
            yield pytest.param(page, marks=getattr(module_of(page), "MARKS", ()))


@pytest.fixture
def reader(project):
    project.env["PATH"] = f"{Path(NIGHTWARD).parent}{os.pathsep}{os.defpath}"
    return project


@pytest.mark.parametrize("page", list(pages()))
def test_a_page_prints_what_it_shows(reader, request, page):
    if set_up := getattr(module_of(page), "set_up", None):
        set_up(reader, request)
    play(reader, (DOCS / page).read_text(encoding="utf-8"))


def test_the_readme_from_compare_to_an_agents_gate(reader):
    play(reader, readme_steps(1, 3))


def test_the_readmes_night(reader):
    shutil.copytree(DOCS / "examples" / "nightshift", reader.root, dirs_exist_ok=True)
    reader.nightward("init")
    reader.approve_all()
    play(reader, readme_steps(4, 4))


@pytest.mark.parametrize(
    "transcript",
    ["$ echo a\nb", "$ echo a; echo b\nb\na", "$ echo abc\na...b", "$ false", "$ false  # exits 2"],
)
def test_a_wrong_transcript_is_noticed(reader, transcript):
    with pytest.raises(AssertionError):
        play(reader, f"```console\n{transcript}\n```")
