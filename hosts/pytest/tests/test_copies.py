"""However a project is laid out and installed, just the files that differ in a copy are found."""

import json
import sys
from pathlib import Path

from harness import Project

SEEDS = 60


def test_an_edit_that_the_tests_did_not_run_is_found_and_nothing_else_is(tmp_path):
    program = Path(__file__).with_name("copy_layouts.py")
    printed = Project(tmp_path).command(sys.executable, "-B", program, tmp_path, SEEDS).stdout
    cases = [json.loads(line) for line in printed.splitlines()]
    assert len(cases) == SEEDS
    assert [case for case in cases if case["found"] != case["expected"]] == []
