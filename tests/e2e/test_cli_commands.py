"""The flags and exit codes that scripts written for 0.3.4 rely on."""

import json
import shutil

import pytest

from harness import changes

NO_REPORT = (
    '{"boundary": "unknown", "unapproved": 0, "changes": [], "judged_same": [], "not_run": [], '
    '"narrowed": false, "stale": false, "incomplete": null, "generated_at": null, "judge": null, '
    '"scrub_rules": [], "env_mismatch": null'
)


@pytest.fixture
def approved(project):
    project.captures("behavior('a', 1)", path="tests/test_a.py")
    project.captures("behavior('b', 1)", path="tests/deep/test_b.py")
    project.approve_all()
    return project


def exits(project, *commands):
    return {line: project.nightward(*line.split(), expect=None).returncode for line in commands}


def assert_exits(project, expected):
    assert exits(project, *expected) == expected


def not_run(status):
    return [behavior["name"] for behavior in status["not_run"]]


def test_usage_errors_exit_2_and_help_exits_0(approved):
    commands = ["init", "run", "report", "review", "approve", "reject", "doctor", "gate", "status"]
    assert_exits(approved, {f"{command} --help": 0 for command in commands})
    wrong = ["", "unknown", "gate --unknown", "gate --path tests", "review --depth deep"]
    assert_exits(approved, dict.fromkeys(wrong, 2) | {"gate": 0})


def test_with_no_store_only_status_answers_and_nothing_is_created(project):
    refused = ["report", "review", "approve --all", "reject a", "doctor", "gate", "gate --run"]
    assert_exits(project, dict.fromkeys(refused, 2) | {"status": 0})
    printed = project.nightward("status", "--json").stdout
    assert printed.startswith(NO_REPORT)
    assert printed.count("\n") == 1
    assert list(project.root.iterdir()) == []


def test_init_ignores_per_run_files_once_and_stops_ignoring_rejections(project):
    ignore = project.write(".gitignore", b"mine\n.nightward/rejected/\nlast")
    project.nightward("init")
    once = ignore.read_text()
    project.nightward("init")
    assert ignore.read_text() == once
    assert once.startswith("mine\nlast\n")
    assert_exits(project, {"gate": 2, "report": 2, "review": 2, "approve --all": 2, "status": 0})

    project.captures("behavior('a', 1)")
    project.approve_all()
    project.commit()
    assert project.git("ls-files", ".nightward").split() == [
        ".nightward/baseline/a.approved.json",
        ".nightward/policy.json",
        ".nightward/project-id",
    ]


def test_only_the_gate_fails_on_a_breach(approved):
    approved.captures("behavior('a', 2)", path="tests/test_a.py")
    fine = ["run", "report", "status", "doctor", "doctor a", "review", "review --group unknown"]
    fine += ["review a --summary", "review --max-lines -1", "review --depth exhaustive"]
    assert_exits(approved, dict.fromkeys(fine, 0))
    assert_exits(approved, {"gate": 1, "gate --allow-not-run": 1, "gate --run": 1})
    assert_exits(approved, {"review b": 2, "review unknown": 2, "doctor unknown": 2})


def test_a_failing_test_fails_the_run_but_not_the_approval_of_others(approved):
    approved.captures("behavior('a', 2)", path="tests/test_a.py")
    approved.captures("assert False", path="tests/deep/test_b.py")
    assert_exits(approved, {"run": 1, "report": 1, "review": 0, "approve a": 0, "gate": 1})
    status = approved.status()
    assert (status["boundary"], status["incomplete"]) == ("incomplete", {"failed": 1, "errors": 0})


def test_a_store_that_moved_is_stale_until_it_is_compared_again(approved):
    (approved.store / "baseline" / "a.approved.json").unlink()
    assert_exits(approved, {"gate": 1, "review": 1, "approve --all": 2, "status": 0})
    assert approved.status()["stale"] is True
    approved.nightward("report")
    assert changes(approved.status()) == {"a": "NEW"}


@pytest.mark.parametrize(
    "arguments",
    ["missing", "missing.py::test", "-- --nightward-dir x", "--judge wise", "--unknown", "-k none"],
)
def test_an_aborted_run_takes_the_last_verdict_away(approved, arguments):
    assert "error:" in approved.nightward("run", *arguments.split(), expect=2).stderr
    assert not (approved.store / "report.json").exists()
    assert_exits(approved, {"report": 2, "gate": 2})


@pytest.mark.parametrize(
    "arguments",
    ["tests/deep", "tests/deep/test_b.py::test_app", "-k test_b", "tests -- -k test_b"],
)
def test_a_selection_reaches_pytest_and_leaves_the_rest_not_run(approved, arguments):
    status = approved.run(*arguments.split())
    assert (status["boundary"], not_run(status)) == ("partial", ["a"])
    assert_exits(approved, {"gate": 1, "gate --allow-not-run": 0})


def test_the_gate_can_run_a_path_first(approved):
    approved.captures("behavior('a', 2)", path="tests/test_a.py")
    assert_exits(approved, {"gate --run --path tests/deep --allow-not-run": 0, "gate --run": 1})


def test_dir_chooses_the_store_for_every_command(project):
    project.captures("behavior('a', 1)")
    commands = ["init", "run", "report", "review", "approve --all", "gate"]
    assert_exits(project, {f"{command} --dir stores/one": 0 for command in commands})
    assert (project.root / "stores/one/baseline/a.approved.json").exists()
    assert not project.store.exists()


def test_commands_find_the_store_from_a_folder_below_it(approved):
    below = {"cwd": "tests/deep"}
    approved.captures("behavior('a', 2)", path="tests/test_a.py")
    approved.nightward("run", **below)
    assert changes(approved.status(**below)) == {"a": "CHANGED"}
    for command in (["review"], ["approve", "a"], ["gate"]):
        approved.nightward(*command, **below)
    record = json.loads((approved.store / "baseline" / "a.approved.json").read_bytes())
    assert record["source"] == "tests/test_a.py::test_app"

    approved.nightward("run", "test_b.py", **below)
    assert not_run(approved.status()) == ["a"]
    assert list(approved.root.rglob(".nightward")) == [approved.store]


def test_a_clone_has_no_verdict_until_it_has_run(approved):
    shutil.rmtree(approved.store / "run")
    assert_exits(approved, {"gate": 2, "gate --run": 0})
