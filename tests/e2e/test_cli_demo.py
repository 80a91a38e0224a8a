"""The demo of docs/examples/shop shows what it claims to, and fails when that stops being true."""

import os
import shutil
import sys
from pathlib import Path

import pytest

from harness import NIGHTWARD, REPOSITORY


@pytest.fixture
def shop(project):
    shutil.copytree(REPOSITORY / "docs" / "examples" / "shop", project.root, dirs_exist_ok=True)
    project.env["PATH"] = f"{Path(NIGHTWARD).parent}{os.pathsep}{os.defpath}"
    project.env["PYTEST_ADDOPTS"] = "-p nightward"
    return project


def test_the_demo_ends_at_a_gate_that_names_three_behaviors(shop):
    before = sorted(shop.root.iterdir())
    printed = shop.command(sys.executable, "demo.py").stdout
    green, gate = printed.split("$ pytest -q")[1].split("$ nightward gate --run")
    gate = gate.split("$ nightward review")[0]
    assert "3 passed" in green
    assert "breached" in gate
    assert all(f"{name}.kettle" in gate for name in ("banner", "checkout", "receipt"))
    assert sorted(shop.root.iterdir()) == before


def test_the_demo_fails_if_the_gate_stays_open(shop):
    source = shop.root / "shop.py"
    source.write_text(source.read_text().replace('"kettle": 5000', '"kettle": 6000'))
    assert "exited 0" in shop.command(sys.executable, "demo.py", expect=1).stderr
