"""Each way in which nightward 0.3.4 said "intact" wrongly now fails closed, and says why."""

import json
import shutil

import pytest
from processes import HOLDING_CONFTEST, held_run
from shop import (
    HIDING_RULE,
    TAX,
    TOTAL,
    approved,
    closed_gate,
    configure,
    replace_in,
    rerun,
    said,
    set_prices,
    stale_because,
    verdict,
)

from harness import NIGHTWARD

BREACHED = ("breached", {"total": "CHANGED"})


def test_code_edited_after_the_run_is_named(project):
    set_prices(approved(project), total=99)
    assert "changed since the run began: pricing.py" in closed_gate(project)


def test_a_branch_checked_out_after_the_run_is_named(project):
    approved(project).git("checkout", "-b", "regression")
    set_prices(project, total=99)
    project.commit()
    project.git("checkout", "main")
    assert verdict(project) == ("intact", {})

    project.git("checkout", "regression")
    assert "changed since the run began: pricing.py" in closed_gate(project)


def test_a_run_that_is_still_going_or_was_killed_gives_no_verdict_to_rely_on(project):
    approved(project).write("conftest.py", HOLDING_CONFTEST)
    assert rerun(project) == ("intact", {})
    with held_run(project) as (run, _):
        assert "it was killed, or it is still going" in closed_gate(project)
        run.kill()

    assert "it was killed, or it is still going" in closed_gate(project, "--allow-not-run")
    assert "no finished run" in project.nightward("report", expect=2).stderr
    assert "did not finish" in project.nightward("approve", "--all", expect=2).stderr
    assert verdict(project) == ("stale", {})


def test_a_scrub_rule_that_rewrites_the_regression_away_is_a_change(project):
    set_prices(approved(project), total=99)
    project.write("conftest.py", HIDING_RULE)

    assert rerun(project) == ("breached", {":policy": "POLICY"})
    assert "register(r'99') in conftest.py, replacing with 10" in project.nightward("review").stdout


def test_a_test_deleted_with_its_baseline_is_named_against_the_base(project):
    approved(project).git("checkout", "-b", "work")
    project.git("rm", "test_tax.py", TAX)
    project.commit()

    assert project.nightward("gate", "--run", "--base", "main").stdout.splitlines()[-3:] == [
        "Against main: the branch edits 1 store file",
        "  deleted baseline/tax.approved.json",
        "signatures are not required: main has no allowed_signers in the store",
    ]


def test_an_edited_report_is_never_read(project):
    report = approved(project).store / "report.json"
    green = report.read_bytes()
    assert json.loads(green)["boundary"] == "intact"
    set_prices(project, total=99)
    project.nightward("run")

    for content in [green, b"not JSON"]:
        report.write_bytes(content)
        assert verdict(project) == BREACHED
    report.unlink()
    assert verdict(project) == BREACHED


def test_an_edited_or_missing_capture_is_no_verdict(project):
    set_prices(approved(project), total=99)
    project.nightward("run")
    (shard,) = (project.store / "run/shards").rglob("*.jsonl")

    replace_in(project, shard, '"payload":99', '"payload":10')
    assert "the capture is not as the last run left it" in closed_gate(project)
    assert "altered" in project.nightward("report", expect=2).stderr
    shard.unlink()
    assert "the capture is not as the last run left it" in closed_gate(project)
    shutil.rmtree(project.store / "run")
    assert "no run yet" in closed_gate(project, expect=2)


def test_capturing_nothing_is_incomplete(project):
    project.captures("pass")
    assert rerun(project, expect=1) == ("incomplete", {})
    assert "nothing was captured" in closed_gate(project, "--allow-not-run", "--allow-skipped")
    assert "nothing was captured" in project.nightward("approve", "--all", expect=2).stderr


@pytest.mark.parametrize(
    ("ending", "cause"),
    [
        ("assert False", "1 test failed: test_total.py::test_app"),
        ("os._exit(0)", "ended before it finished writing its captures"),
        ("pytest.exit('enough', returncode=0)", "1 test never ran: test_total.py::test_app"),
    ],
)
def test_a_test_that_captures_the_approved_value_and_does_not_pass_is_incomplete(
    project, ending, cause
):
    approved(project).captures(
        "behavior('total', 10)", ending, imports="import os, pytest", path="test_total.py"
    )
    assert rerun(project, expect=1) == ("incomplete", {})
    assert cause in closed_gate(project, "--allow-not-run", "--allow-skipped")


def test_the_capture_of_a_failing_test_cannot_be_approved_or_removed(project):
    before = approved(project).committed_files()
    project.captures("behavior('total', 99)", "assert False", path="test_total.py")
    project.captures("assert False", path="test_tax.py")
    assert rerun(project, expect=1) == ("incomplete", {})
    project.nightward("review")

    for decision in [["total"], ["tax"], ["--remove", "tax"]]:
        assert "no usable capture" in project.nightward("approve", *decision, expect=2).stderr
    project.nightward("approve", "--all")
    assert project.committed_files() == before


def test_only_the_waiver_of_skips_lets_a_skipped_test_through(project):
    approved(project).captures("pytest.skip()", imports="import pytest", path="test_tax.py")
    assert rerun(project) == ("partial", {})
    assert "not run (skipped): tax" in closed_gate(project, "--allow-not-run")
    assert "waived" in project.nightward("gate", "--allow-skipped").stdout


@pytest.mark.parametrize(
    "selection", ["test_total.py", "test_total.py::test_app", "-k total", "--ignore test_tax.py"]
)
def test_what_a_selection_leaves_out_is_not_run_rather_than_removed(project, selection):
    assert rerun(approved(project), *selection.split()) == ("partial", {})
    assert "not run (deselected): tax" in closed_gate(project, "--allow-skipped")
    project.nightward("gate", "--allow-not-run")


def test_collecting_without_running_is_incomplete(project):
    assert rerun(approved(project), "--collect-only", expect=1) == ("incomplete", {})
    assert "2 tests never ran" in closed_gate(project, "--allow-not-run")


def test_report_does_not_revive_the_capture_from_before_an_import_error(project):
    approved(project).write("pricing.py", "import no_such_module\n")
    project.nightward("run", expect=2)
    set_prices(project)

    project.nightward("report", expect=2)
    assert "could not import the tests" in closed_gate(project, expect=2)


def test_failures_count_without_the_terminal_reporter(project):
    approved(project).captures("assert False")
    project.pytest("--nightward-record", "-p", "no:terminal", expect=1)
    project.nightward("report", expect=1)
    assert "1 test failed: test_app.py::test_app" in closed_gate(project)


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ('"payload": 10', '"payload": 99'),
        ('"payload": 10', '"payload": 10.0'),
        ('"payload"', '"semantic": true, "payload"'),
        ('"group": null', '"group": "other"'),
    ],
)
def test_an_edited_baseline_is_stale_and_then_a_change(project, old, new):
    replace_in(approved(project), TOTAL, old, new)
    assert stale_because(project) == [TOTAL]
    project.nightward("report")
    assert verdict(project) == BREACHED


def test_a_second_baseline_of_one_name_shadows_nothing(project):
    shutil.copy(approved(project).root / TOTAL, project.store / "baseline/zz.approved.json")
    refusal = closed_gate(project, expect=2)
    assert "baseline/total.approved.json and baseline/zz.approved.json" in refusal


@pytest.mark.parametrize(
    ("mistake", "kind"), [("pass", "REMOVED"), ("behavior('tax', 20, semantic=True)", "CHANGED")]
)
def test_fixing_the_code_after_a_rejection_is_intact(project, mistake, kind):
    approved(project).captures(mistake, path="test_tax.py")
    assert rerun(project) == ("breached", {"tax": kind})
    project.nightward("review")
    project.nightward("reject", "tax")

    project.git("checkout", "test_tax.py")
    assert rerun(project) == ("intact", {})


def test_a_rejected_value_written_into_the_baseline_stays_rejected(project):
    set_prices(approved(project), total=99)
    project.nightward("run")
    project.nightward("review")
    project.nightward("reject", "total", "--reason", "overcharges")
    replace_in(project, TOTAL, '"payload": 10', '"payload": 99')

    assert rerun(project) == BREACHED
    assert "overcharges" in closed_gate(project)
    project.nightward("run", "test_tax.py")
    assert "overcharges" in closed_gate(project, "--allow-not-run")


def test_the_configured_judge_rules_on_a_plain_recording_but_never_on_a_group(project):
    configure(project, 'judge = "persona:editor"')
    project.captures(*(f"behavior({name!r}, 'Hello there.', semantic=True)" for name in "ab"))
    project.approve_all()
    project.captures(
        "behavior('a', 'hello  there', semantic=True)",
        "behavior('b', 'hello  there', semantic=True, group='moved')",
    )
    project.pytest("--nightward-record")
    project.nightward("report")

    assert verdict(project) == ("breached", {"b": "CHANGED"})
    assert [item["name"] for item in project.status()["judged_same"]] == ["a"]


def test_only_the_value_that_was_shown_can_be_decided_on(project):
    before = approved(project).committed_files()
    set_prices(project, total=11, tax=21)
    project.nightward("run")
    assert "not been reviewed" in said(project.nightward("approve", "total", expect=2))
    project.nightward("review", "total")
    assert "`tax` has not been reviewed" in said(project.nightward("approve", "--all", expect=2))

    set_prices(project, total=99)
    project.nightward("run")
    for decision in ["approve total", "approve --all", "reject total"]:
        assert "changed after the review" in said(project.nightward(*decision.split(), expect=2))
    assert project.committed_files() == before


def test_a_review_that_could_not_be_written_marks_nothing(project):
    set_prices(approved(project), total=99)
    project.nightward("run")
    project.command("sh", "-c", '"$0" review >/dev/full', NIGHTWARD, expect=None)
    assert "not been reviewed" in project.nightward("approve", "total", expect=2).stderr
