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


def test_the_demo_finds_an_input_then_ends_at_a_gate_that_names_three_behaviors(shop):
    before = sorted(shop.root.iterdir())
    printed = shop.command(sys.executable, "demo.py").stdout
    _, first, second = printed.split("$ pytest -q")
    green, found = first.split("$ nightward init")[0].split("$ nightward compare")
    assert "3 passed" in green
    assert "1 edit changes behavior" in found
    assert "before  raises KeyError" in found
    green, gate = second.split("$ nightward gate --run")
    gate = gate.split("$ nightward review")[0]
    assert "3 passed" in green
    assert "breached" in gate
    assert all(f"{name}.kettle" in gate for name in ("banner", "checkout", "receipt"))
    assert sorted(shop.root.iterdir()) == before


def test_the_demo_fails_if_compare_finds_nothing(shop):
    source = shop.root / "shop.py"
    source.write_text(source.read_text().replace("PRICES[item] * count", "count * PRICES[item]"))
    failure = shop.command(sys.executable, "demo.py", expect=1).stderr
    assert "`nightward compare` exited 0" in failure


def test_the_demo_fails_if_the_gate_stays_open(shop):
    source = shop.root / "shop.py"
    source.write_text(source.read_text().replace('"kettle": 5000', '"kettle": 6000'))
    assert "--run` exited 0" in shop.command(sys.executable, "demo.py", expect=1).stderr
