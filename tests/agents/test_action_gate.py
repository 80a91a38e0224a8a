"""The Action's steps give nightward's verdict, and no other."""

import json

import pytest
from branches import check_out
from github_api import TOKEN
from github_log import commands_in, outside_code
from scenes import awkward

from e2e.shop import TOTAL, approved, set_prices
from harness import Project

SHELL_BAIT = 'it\'s "$(touch ran)" `touch ran`; touch ran & $HOME *'


def outcome(result):
    return result.passed, result.outputs["boundary"]


def test_an_intact_project_passes_with_a_summary_and_no_request(project, job, github):
    approved(project)
    result = job.action()
    assert outcome(result) == (True, "intact")
    assert "intact" in result.summary
    assert commands_in(result.log) == github.requests == []


def test_a_breach_fails_is_annotated_and_is_not_approved(project, job):
    service = approved(Project(project.root / "service"), False)
    project.commit()
    before = service.committed_files()
    set_prices(service, total=11)
    result = job.action(working_directory="service")
    assert outcome(result) == (False, "breached")
    assert "total" in result.summary
    places = [
        (it.properties.get("file"), it.properties.get("line")) for it in commands_in(result.log)
    ]
    assert ("service/test_total.py", "4") in places
    assert service.committed_files() == before
    assert "review" in service.nightward("approve", "total", expect=2).stderr


def test_a_failing_test_fails_whatever_is_waived(project, job):
    approved(project).captures("assert False")
    result = job.action(allow_not_run=True, allow_skipped=True, summary=False)
    assert outcome(result) == (False, "incomplete")
    assert result.summary == ""


def test_each_waiver_covers_its_own_kind(project, job):
    approved(project)
    assert outcome(job.action(path="test_tax.py", allow_skipped=True)) == (False, "partial")
    assert outcome(job.action(pytest_args="-k\nnot total", allow_not_run="True")) == (
        True,
        "partial",
    )
    project.captures("import pytest; pytest.skip()", path="test_total.py")
    assert outcome(job.action(allow_not_run=True)) == (False, "partial")
    assert outcome(job.action(allow_skipped=True)) == (True, "partial")


@pytest.mark.parametrize(
    "inputs",
    [
        {"path": "missing"},
        {"path": "--help"},
        {"path": "a\n::warning::escaped"},
        {"pytest_args": "--judge=persona:lenient"},
        {"pytest_args": "--nightward-dir=other"},
        {"pytest_args": "--help"},
        {"pytest_args": "--collect-only"},
        {"allow_not_run": "yes\n::warning::escaped"},
        {"comment": "maybe"},
        {"require_signers": True},
        {"base": "--upload-pack=touch ran"},
        {"base": SHELL_BAIT},
        {"version": SHELL_BAIT},
        {"working_directory": SHELL_BAIT},
        {"shards": SHELL_BAIT},
        {"shards": ".", "path": "test_tax.py"},
    ],
    ids=lambda inputs: "+".join(inputs),
)
def test_bad_input_never_passes_on_the_verdict_of_an_earlier_run(project, job, inputs):
    assert approved(project).status()["boundary"] == "intact"
    result = job.action(**inputs)
    assert not result.passed
    assert result.outputs["boundary"] in ("unknown", "incomplete")
    assert "intact" not in result.summary
    assert result.said("error")
    assert not result.said("warning")
    assert not (project.root / "ran").exists()


def test_a_missing_store_does_not_pass(project, job):
    approved(project)
    assert outcome(job.action(dir="mistyped")) == (False, "breached")


def test_inputs_reach_the_tests_word_for_word_and_the_token_does_not(project, job):
    project.write("conftest.py", RECORDING_CONFTEST)
    folder, store = f"tests {SHELL_BAIT}", f"-store {SHELL_BAIT}"
    project.captures("behavior('total', 10)", path=f"{folder}/test_app.py")
    for command in (["run"], ["review"], ["approve", "--all"]):
        project.nightward(*command, f"--dir={store}")
    arguments = f"--note\r\n  {SHELL_BAIT}\n\n--note=🦉 two words\n"
    result = job.action(path=folder, dir=store, pytest_args=arguments, comment=True)
    assert outcome(result) == (True, "intact")
    notes, environment = json.loads((project.root.parent / "seen").read_text())
    assert notes == [SHELL_BAIT, "🦉 two words"]
    assert TOKEN not in environment
    assert not (project.root / "ran").exists()


RECORDING_CONFTEST = """
    import json, os, pathlib

    def pytest_addoption(parser):
        parser.addoption("--note", action="append")

    def pytest_sessionstart(session):
        seen = [session.config.option.note, list(os.environ.values())]
        pathlib.Path("../seen").write_text(json.dumps(seen))
"""


def test_nothing_that_the_tests_print_or_capture_is_obeyed(project, job, github):
    awkward(project).write(
        "conftest.py", "import os\nos.write(2, b'\\n::warning::escaped\\nno line end')\n"
    )
    result = job.action(pytest_args="-s", comment=True)
    assert outcome(result) == (False, "breached")
    assert "\n::warning::escaped" in result.log
    assert {it.name for it in commands_in(result.log)} <= {"error", "notice"}
    for markdown in (result.summary, github.comments[0]["body"]):
        assert "escaped" in markdown
        assert "escaped" not in outside_code(markdown)


def test_pull_request_target_is_refused_before_any_test_runs(project, job):
    approved(project).write("conftest.py", "open('ran', 'w')\n")
    job.env["GITHUB_EVENT_NAME"] = "pull_request_target"
    assert outcome(job.action()) == (False, "unknown")
    assert not (project.root / "ran").exists()


@pytest.mark.parametrize("base", ["main", "origin/main", "id"])
def test_a_signed_approval_passes_from_a_shallow_checkout(project, job, base):
    origin = check_out(project, "--depth=1", signed=True)
    base = origin.git("rev-parse", "main") if base == "id" else base
    result = job.action(base=base, require_signers=True)
    assert outcome(result) == (True, "intact")
    assert "signed by reviewer@example.com" in result.summary
    assert project.git("rev-parse", "--is-shallow-repository") == "false"


def test_an_unsigned_approval_fails_though_nothing_moved(project, job):
    check_out(project, signed=False)
    # A tag with the base's name must not stand in for it.
    project.git("tag", "main")
    result = job.action(base="main")
    assert outcome(result) == (False, "intact")
    assert "failed" in result.summary.splitlines()[0]
    assert TOTAL.removeprefix(".nightward/") in result.summary
    assert "not signed" in result.summary
    assert result.said("error")


def test_required_signers_must_be_listed_at_the_base(project, job):
    approved(project)
    assert job.action(base="main").passed
    assert not job.action(base="main", require_signers=True).passed


def test_a_history_that_cannot_be_fetched_is_an_error(project, job):
    check_out(project, "--depth=1", signed=True)
    project.git("remote", "remove", "origin")
    result = job.action(base="HEAD")
    assert outcome(result) == (False, "unknown")
    assert "fetch-depth" in result.said("error")
