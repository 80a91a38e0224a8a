"""`compare` looks at each task's edit, and a task that must keep behavior is held to its answer."""

import json
import sys
import sysconfig
import venv

import pytest
from shifts import Features, Pipeline, by_task, feature, printed, stage, task

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="only Linux varies calls")

FEES = "def fee(cents):\n    if cents >= 5000:\n        return 0\n    return 495\n"
TEST = """
    from fees import fee

    def test_fee():
        assert (fee(1999), fee(8000)) == (495, 0)
"""
CAPTURE = (
    "from fees import fee\n\ndef test_fee(behavior):\n    behavior('fee', [fee(1), fee(8000)])\n"
)
FILES = {"fees.py": FEES, "test_fees.py": TEST, ".gitignore": "__pycache__/\n.venv/\n"}
KEEPS = "Keeps Behavior: yes\n"
# A search that finds nothing takes all of its time. One that finds an input ends there.
BRIEF, PATIENT = {"seconds": 2}, {"seconds": 120}
UNCHECKED = "Unchecked, since compare could not tell"


def refactors(operator, path="fees.py"):
    """`>=` keeps the behavior. `>` passes the tests too, and moves the fee of 5000."""
    return f"printf 'def fee(cents):\\n    return 0 if cents {operator} 5000 else 495\\n' > {path}"


def pipeline(folder, work, tasks, files=FILES, **sections):
    stages = [stage("work"), stage("test", "command", commands=["true"], on_fail="work")]
    agents = {"work": [f"{step}; echo Done" for step in work]}
    shift = Pipeline(folder, stages, agents, tasks=tasks, **sections)
    for path, text in files.items():
        shift.write(path, text)
    shift.commit()
    return shift


def assert_told_the_input(prompt):
    assert all(part in prompt for part in ("fee(5000)", "before: 0", "now:    495"))


@pytest.mark.parametrize("has_store", [False, True], ids=["no store", "store"])
def test_a_refactoring_that_moves_an_edge_case_is_caught_told_and_repaired(tmp_path, has_store):
    note = "echo Refactored >> claude-progress.txt"
    shift = Features(
        tmp_path,
        [feature(1, keeps_behavior=True)],
        build=[f"{refactors('>')}; {note}", refactors(">=")],
        files=FILES | ({"test_captures.py": CAPTURE} if has_store else {}),
        feature_loop={"check": ["python -m pytest -q test_fees.py"]},
        compare=BRIEF,
    )
    if has_store:
        shift.approve_all()
        shift.commit()
    shift.go()
    tested = ["build pass", "check pass", *["gate pass"] * has_store]
    assert shift.results() == [*tested, "compare fail", *tested, "compare pass", "evaluate pass"]
    first, second = shift.prompts("build")
    assert "must not change behavior" in first
    assert_told_the_input(second)
    assert ">= 5000 else" in shift.on_branch("fees.py")
    assert shift.task()["comparison"]["conclusion"] == "none-found"
    assert "fee(5000)" not in shift.report
    assert shift.section("Changed lines that nothing ran") == []


@pytest.mark.parametrize("where", [[], ["--worktree"]], ids=["in place", "worktree"])
def test_a_task_is_compared_with_what_the_task_before_it_left(tmp_path, where):
    creates = f"printf '{FEES}' > fees.py; cp test_fees.txt test_fees.py"
    shift = pipeline(
        tmp_path,
        [creates, refactors(">"), refactors(">=")],
        task("T-1") + task("T-2", more=KEEPS),
        {"test_fees.txt": TEST},
        retries=1,
        compare=BRIEF,
    )
    shift.go("--all", *where)
    compared = [result for result in shift.results("T-2") if result.startswith("compare")]
    assert compared == ["compare fail", "compare pass"]
    assert_told_the_input(shift.prompts("work")[2])
    assert shift.task("T-1")["comparison"] is None
    assert shift.git("rev-list", "--count", "main") == "1"
    assert shift.git("diff", "--cached") == ""


@pytest.mark.parametrize("where", [[], ["--worktree"]], ids=["in place", "worktree"])
def test_an_editable_install_of_src_is_compared_as_the_task_left_it(tmp_path, where):
    files = {"src/fees.py": FEES, "tests/test_fees.py": TEST, ".gitignore": FILES[".gitignore"]}
    work = [refactors(">", "src/fees.py")]
    shift = pipeline(tmp_path, work, task("T-1", more=KEEPS), files, compare=PATIENT)
    venv.create(shift.root / ".venv", symlinks=True)
    site = f".venv/lib/python3.{sys.version_info.minor}/site-packages"
    shift.write(f"{site}/fees.pth", f"{shift.root / 'src'}\n{sysconfig.get_path('purelib')}\n")
    shift.go(*where, expect=1, env={"NIGHTWARD_PYTHON": str(shift.root / ".venv/bin/python")})
    assert shift.outcomes() == {"T-1": "failed"}
    assert "fee(5000)" in shift.section("Failed")[0]
    assert shift.task()["comparison"]["differences"][0]["file"] == "src/fees.py"


def test_for_other_tasks_the_report_lists_the_inputs_and_the_lines_that_nothing_ran(tmp_path):
    unused = "printf 'def refund(cents):\\n    return -cents\\n' > refunds.py"
    shift = Features(
        tmp_path,
        build=f"{refactors('>')}; {unused}",
        files=FILES | {"refunds.py": "def refund(cents):\n    return cents\n"},
        compare=BRIEF | {"enabled": None},
    )
    shift.go()
    assert shift.results() == ["build pass", "check pass", "evaluate pass"]
    assert shift.section("Inputs that give another result now") == [
        "1: `fee(5000)`: before `0`, now `495` (`fees.py:2`)"
    ]
    assert shift.section("Changed lines that nothing ran") == ["1: `refunds.py:2`"]
    assert shift.section(UNCHECKED) == []
    assert json.loads(shift.artifact("compare.json"))["conclusion"] == "differs"


def test_an_edit_that_no_test_runs_is_unchecked_and_passes_only_if_it_may_change_behavior(tmp_path):
    shift = Features(
        tmp_path,
        [feature(1, keeps_behavior=True), feature(2)],
        build=refactors(">"),
        files={"fees.py": FEES, "test_other.py": "def test_other():\n    assert int('1') == 1\n"},
        compare={"enabled": True},
    )
    shift.go(expect=1)
    assert shift.outcomes() == {"1": "parked", "2": "complete"}
    assert (shift.calls("build"), shift.calls("evaluate")) == (["1", "2"], ["2"])
    assert [shift.task(it)["comparison"]["doubt"]["code"] for it in (1, 2)] == ["nothing-ran"] * 2
    (line,) = shift.section(UNCHECKED)
    assert line.startswith("1, 2: ")


def test_a_project_with_no_python_tests_is_unchecked(tmp_path):
    shift = Features(tmp_path, 2, compare={"enabled": True})
    shift.go()
    assert shift.section(UNCHECKED) == ["1, 2: `the project has no Python tests and no store`"]


def test_outside_git_a_task_that_must_keep_behavior_does_not_pass(tmp_path):
    shift = Pipeline(tmp_path, tasks=task("T-1", more=KEEPS))
    shift.go(expect=1)
    assert (shift.outcomes(), shift.ticked()) == ({"T-1": "parked"}, [])
    assert "git" in shift.section(UNCHECKED)[0]


def test_a_refactoring_that_breaks_the_tests_gets_another_attempt(tmp_path):
    work = ["echo 'def fee(' > fees.py", "git checkout fees.py; echo Fees > README.md"]
    shift = pipeline(tmp_path, work, task("T-1", more=KEEPS), retries=1, compare=BRIEF)
    shift.go()
    assert shift.results()[2::3] == ["compare fail", "compare pass"]


LABELS = {
    "Keeps Behavior: yes": True,
    "**Keeps behaviour:** True": True,
    "- keeps behavior: yes.": True,
    "## Keeps Behavior": True,
    "Keeps Behavior: no": False,
}


def test_the_label_is_read_as_people_type_it(tmp_path):
    tasks = "".join(task(f"T-{n}", more=f"{label}\n") for n, label in enumerate(LABELS))
    shift = pipeline(tmp_path, [by_task({}, "")], tasks)
    shift.go("--all")
    kept = ["compare pass" in shift.results(name) for name in shift.outcomes()]
    assert kept == list(LABELS.values())


@pytest.mark.parametrize(
    ("more", "said"),
    [("Keeps Behavior: mostly\n", "yes or no"), (f"{KEEPS}Changes behaviors:\n- fee\n", "T-1")],
)
def test_an_unclear_promise_is_refused(tmp_path, more, said):
    shift = Pipeline(tmp_path, tasks=task("T-1", more=more))
    assert said in printed(shift.go(expect=1))
    assert shift.calls() == []
