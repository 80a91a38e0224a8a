"""The commands that the manual shows work, and print what it shows."""

import os
import shutil
from pathlib import Path

import pytest
from transcripts import play, readme_steps

from harness import NIGHTWARD, REPOSITORY

DOCS = REPOSITORY / "docs"


@pytest.fixture
def reader(project):
    project.env["PATH"] = f"{Path(NIGHTWARD).parent}{os.pathsep}{os.defpath}"
    return project


def test_the_readme_from_compare_to_an_agents_gate(reader):
    play(reader, readme_steps(1, 3))


def test_the_readmes_night(reader):
    shutil.copytree(DOCS / "examples" / "nightshift", reader.root, dirs_exist_ok=True)
    reader.nightward("init")
    reader.approve_all()
    play(reader, readme_steps(4, 4))


@pytest.mark.parametrize("page", ["concepts.md", "edits.md"])
def test_a_page_prints_what_it_shows(reader, page):
    play(reader, (DOCS / page).read_text(encoding="utf-8"))


@pytest.mark.parametrize("page", ["recording.md", "rules.md"])
def test_a_pages_opening_example_prints_what_it_shows(reader, page):
    play(reader, (DOCS / page).read_text(encoding="utf-8").split("\n\n## ")[0])


@pytest.mark.parametrize("transcript", ["$ echo a\nb", "$ echo a; echo b\nb\na", "$ false"])
def test_a_wrong_transcript_is_noticed(reader, transcript):
    with pytest.raises(AssertionError):
        play(reader, f"```console\n{transcript}\n```")
