"""`gate` remembers one digest for a baseline that nothing has touched. That hides no change."""

import hashlib
import os
import shutil
import time

import pytest
from shop import (
    TAX,
    TOTAL,
    approved,
    edit_unnoticeably,
    rerun,
    set_prices,
    stale_because,
    stat_cache,
    verdict,
)

INTACT = ("intact", {})


def digest_of(file):
    return hashlib.sha256(file.read_bytes())


def is_remembered(project):
    files = sorted((project.store / "baseline").glob("*.approved.json"))
    lines = "".join(f"{digest_of(file).hexdigest()} baseline/{file.name}\n" for file in files)
    return hashlib.sha256(lines.encode()).digest() in stat_cache(project).read_bytes()


@pytest.fixture
def settled(project):
    assert rerun(approved(project)) == INTACT
    # The cache takes in a file only once it is two seconds old.
    time.sleep(2.1)
    assert verdict(project) == INTACT
    assert is_remembered(project)
    return project


def edit_in_place(project):
    edit_unnoticeably(project, TOTAL, "10", "99")
    return TOTAL


def delete(project):
    (project.root / TAX).unlink()
    return TAX


def add(project):
    path = ".nightward/baseline/other.approved.json"
    project.write(path, '{"name": "other", "payload": 1}')
    return path


@pytest.mark.parametrize("change", [edit_in_place, delete, add])
def test_a_change_to_the_baseline_is_stale(settled, change):
    path = change(settled)
    assert stale_because(settled) == [path]
    assert verdict(settled, "--no-cache")[0] == "stale"


def test_a_link_in_the_place_of_a_baseline_is_refused(settled, tmp_path):
    shutil.move(settled.root / TAX, tmp_path / "elsewhere")
    (settled.root / TAX).symlink_to(tmp_path / "elsewhere")
    assert "is a link" in settled.nightward("gate", expect=2).stderr


def test_a_baseline_that_was_just_written_is_not_remembered(settled):
    set_prices(settled, total=99)
    settled.nightward("run")
    settled.nightward("review")
    settled.nightward("approve", "--all")
    # No slow machine can make this file look old.
    os.utime(settled.root / TOTAL, (time.time() + 3600,) * 2)
    assert verdict(settled) == INTACT
    assert not is_remembered(settled)
    assert digest_of(settled.root / TAX).digest() in stat_cache(settled).read_bytes()
