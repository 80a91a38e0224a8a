"""The Action reports what `compare` found, with a store or without one."""

import pytest
from github_api import TOKEN
from github_log import commands_in, outside_code
from github_runner import HEAD_SHA

from e2e.shop import approved, replace_in, set_prices, template

MARKER = "<!-- nightward compare -->"
ALONE = {"compare": True, "gate": False, "base": "main"}


@template
def on_a_branch(project):
    """No store, and no test at the threshold."""
    project.write("fees.py", "def fee(cents):\n    return 0 if cents >= 5000 else 495\n")
    project.write("unused.py", "def rate():\n    return 7\n")
    project.write("test_fees.py", "from fees import fee\n\ndef test_fee():\n    assert fee(10)\n")
    project.commit("Start")
    project.git("checkout", "-b", "work")


def commit_edit(project, old, new, path="fees.py"):
    replace_in(project, path, old, new)
    project.commit()


def outcome(result):
    return result.passed, result.outputs["conclusion"]


def test_one_comment_follows_the_comparison_with_no_store(project, job, github):
    commit_edit(on_a_branch(project), ">=", ">")
    job.event["pull_request"]["base"] = {"sha": project.git("rev-parse", "main")}
    result = job.action(compare=True, gate=False, comment=True)
    assert outcome(result) == (True, "differs")
    assert result.outputs["boundary"] == "unknown"
    assert "fee(5000)" in result.summary
    assert "behavior has changed" in result.said("warning")
    (comment,) = github.comments
    assert comment["body"].startswith(MARKER)
    assert all(part in comment["body"] for part in ("fee(5000)", HEAD_SHA))
    assert project.git("status", "--porcelain", "--ignored") == ""

    commit_edit(project, ">", ">=")
    result = job.action(**ALONE, comment=True, require_no_difference=True)
    assert outcome(result) == (True, "none-found")
    assert "no difference found" in comment["body"]

    assert outcome(job.action(**ALONE, comment=True, path="missing")) == (False, "unknown")
    assert "unknown" in comment["body"]
    assert len(github.comments) == 1


@pytest.mark.parametrize(
    ("edit", "conclusion"), [((">=", ">"), "differs"), (("7", "8", "unused.py"), "could-not-tell")]
)
def test_a_required_comparison_passes_only_with_none_found(project, job, edit, conclusion):
    commit_edit(on_a_branch(project), *edit)
    result = job.action(**ALONE, require_no_difference=True)
    assert outcome(result) == (False, conclusion)
    assert result.said("error")


def test_the_gate_keeps_its_verdict_and_its_own_comment(project, job, github):
    approved(project).git("checkout", "-b", "work")
    set_prices(project, total=11)
    project.commit()
    result = job.action(compare=True, base="main", comment=True, compare_seconds=1)
    assert (*outcome(result), result.outputs["boundary"]) == (False, "differs", "breached")
    assert sorted(it["body"].startswith(MARKER) for it in github.comments) == [False, True]

    result = job.action(compare=True, base="main", comment=True, compare_seconds="soon")
    assert (*outcome(result), result.outputs["boundary"]) == (False, "unknown", "breached")
    assert len(github.comments) == 2


def test_a_push_with_no_base_is_left_to_the_gate(project, job):
    approved(project)
    job.event = {"ref": "refs/heads/main"}
    result = job.action(compare=True)
    assert outcome(result) == (True, "unknown")
    assert "nothing was compared" in result.said("notice")
    assert not job.action(compare=True, gate=False).passed
    assert not job.action(compare=True, require_no_difference=True).passed


@pytest.mark.parametrize(
    "inputs",
    [
        {"compare": False},
        {"compare": "maybe"},
        {"compare": False, "gate": True, "require_no_difference": True},
        {"require_signers": True, "base": "HEAD"},
        {"base": "missing"},
        {"path": "--help"},
        {"compare_seconds": "1\n::warning::escaped"},
    ],
    ids=lambda inputs: "+".join(inputs),
)
def test_bad_input_never_passes(project, job, inputs):
    approved(project)
    result = job.action(**ALONE | inputs)
    assert not result.passed
    assert result.said("error")
    assert not result.said("warning")


def test_pull_request_target_is_refused(project, job):
    commit_edit(on_a_branch(project), ">=", ">")
    job.env["GITHUB_EVENT_NAME"] = "pull_request_target"
    assert outcome(job.action(**ALONE)) == (False, "unknown")


def test_the_tests_get_no_token_and_nothing_that_they_say_is_obeyed(project, job, github):
    seen = project.root.parent / "seen"
    conftest = f"import os\nopen({str(seen)!r}, 'w').write(str(os.environ))\n"
    on_a_branch(project).write("conftest.py", conftest)
    commit_edit(project, "495", r"'\n::error::escaped @everyone'")
    result = job.action(**ALONE, comment=True)
    assert outcome(result) == (True, "differs")
    assert TOKEN not in seen.read_text()
    assert [it.name for it in commands_in(result.log)] == ["warning"]
    for markdown in (result.summary, github.comments[0]["body"]):
        assert "escaped" in markdown
        assert "escaped" not in outside_code(markdown)
