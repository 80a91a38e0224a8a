"""The gate stage reruns only what an attempt can reach, and all tests before the night ends."""

import re
import sys

from shifts import Features, by_task


def two_parts(folder, count, build, tax="tax.rate()"):
    files = {
        "tax.py": "def rate():\n    return 7\n",
        "fee.py": "def amount():\n    return 500\n",
        "tests/test_tax.py": f"import os, tax\ndef test_tax(behavior): behavior('tax', {tax})\n",
        "tests/test_fee.py": "import fee\ndef test_fee(behavior): behavior('fee', fee.amount())\n",
    }
    shift = Features(folder, count, build=build, files=files, feature_loop={"max_attempts": 1})
    shift.approve_all()
    shift.commit()
    return shift


def logging_python(folder):
    """Keeps pytest's output. A test that noted its own run would depend on the file of notes."""
    program = folder / "python"
    program.write_text(
        f'#!/bin/sh\ncase "$*" in *"-m pytest"*) exec >> {folder}/ran; set -- "$@" -rp;; esac\n'
        f'exec {sys.executable} "$@"\n'
    )
    program.chmod(0o755)
    return {"NIGHTWARD_PYTHON": str(program)}


def test_each_task_reruns_the_tests_that_it_reaches_and_the_night_ends_with_all(tmp_path):
    builds = {
        1: "sed -i 's/7/3 + 4/' tax.py",
        2: "sed -i 's/500/501/' fee.py",
        3: "sed -i 's/500/5 * 100/' fee.py",
    }
    shift = two_parts(tmp_path, 3, by_task(builds, ""))
    shift.go(expect=1, env=logging_python(tmp_path))
    assert shift.passing() == [1, 3]
    assert "fee" in shift.task(2)["reason"]
    ran = re.findall(r"^PASSED \S+::test_(\w+)", (tmp_path / "ran").read_text(), re.M)
    before, by_tasks, after = ["fee", "tax"], ["tax", "fee", "fee"], ["fee", "tax"]
    assert ran == before + by_tasks + after
    assert (shift.state["unallowed"], shift.state["last_gate_problem"]) == ([], None)
    assert (shift.run_folder / "gate-after.txt").exists()


# Stands for whatever the tasks' own runs could not see. The last run belongs to no task.
IS_LAST = 'os.environ.get("NIGHTSHIFT_TASK_ID") == ""'
HARMLESS = "sed -i 's/500/5 * 100/' fee.py"


def test_a_change_that_only_the_last_full_run_finds_is_reported_and_fails_the_night(tmp_path):
    shift = two_parts(tmp_path, 1, HARMLESS, tax=f"8 if {IS_LAST} else 7")
    shift.go(expect=1)
    assert shift.passing() == [1]
    assert shift.section("Behavior changes that no task was allowed to make") == [
        "CHANGED `tax`, found by the last full run of the gate"
    ]


def test_a_test_that_fails_only_in_the_last_full_run_is_reported_and_fails_the_night(tmp_path):
    shift = two_parts(tmp_path, 1, HARMLESS, tax=f"1 / 0 if {IS_LAST} else 7")
    shift.go(expect=1)
    assert shift.passing() == [1]
    assert shift.section("The last full run of the gate is incomplete")
