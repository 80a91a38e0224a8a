"""The Action keeps one comment, and nothing that befalls it changes the verdict."""

import pytest
from github_api import BOT
from github_runner import HEAD_SHA

from e2e.shop import approved, set_prices

VISITOR = {"login": "visitor", "type": "User"}


def test_one_comment_follows_the_verdict_behind_pages_of_others(project, job, github):
    set_prices(approved(project), total=11)
    for number in range(200):
        github.add(f"Comment {number}", [VISITOR, BOT, None][number % 3])
    assert not job.action(comment=True).passed
    ours = github.comments[-1]
    assert all(part in ours["body"] for part in ("breached", "total", HEAD_SHA, "/runs/42"))

    copy = ours["body"]
    github.comments[0]["body"], github.comments[1]["body"] = copy, f"> {copy}"
    set_prices(project, total=10)
    assert job.action(comment=True).passed
    assert "intact" in ours["body"]
    assert [it["body"] for it in github.comments[:2]] == [copy, f"> {copy}"]

    assert not job.action(comment=True, path="missing").passed
    assert "unknown" in ours["body"]
    assert len(github.comments) == 201


def test_a_persons_token_updates_only_that_persons_comment(project, job, github):
    approved(project)
    job.action(comment=True)
    github.user = VISITOR
    for _ in range(2):
        job.action(comment=True)
    assert [comment["user"] for comment in github.comments] == [BOT, VISITOR]


def test_each_job_has_a_comment_of_its_own(project, job, github):
    approved(project)
    for job.env["GITHUB_JOB"] in ("api", "web"):
        job.action(comment=True)
    assert len(github.comments) == 2


@pytest.mark.parametrize(("total", "boundary"), [(10, "intact"), (11, "breached")])
def test_a_read_only_token_does_not_change_the_verdict(project, job, github, total, boundary):
    set_prices(approved(project), total=total)
    github.failures = {"POST": 403, "PATCH": 403}
    result = job.action(comment=True)
    assert (result.passed, result.outputs["boundary"]) == (boundary == "intact", boundary)
    assert "pull-requests: write" in result.said("notice")
    assert boundary in result.summary


@pytest.mark.parametrize("failure", [{"GET": 500}, {"POST": 422}, {"POST": 0}], ids=str)
def test_trouble_at_github_is_only_a_warning(project, job, github, failure):
    approved(project)
    github.failures = failure
    result = job.action(comment=True)
    assert result.passed
    assert "not written" in result.said("warning")
    assert github.comments == []


def test_a_report_that_is_refused_gives_way_to_the_verdict_alone(project, job, github):
    approved(project)
    job.action(comment=True)
    set_prices(project, total=11)
    github.longest_body = 300
    job.action(comment=True)
    (comment,) = github.comments
    assert "breached" in comment["body"]
    assert "total" not in comment["body"]


def test_a_comment_that_was_just_deleted_is_written_anew(project, job, github):
    approved(project)
    job.action(comment=True)
    github.failures = {"PATCH": 404}
    job.action(comment=True)
    assert [method for method, _ in github.requests[-2:]] == ["PATCH", "POST"]


def test_a_push_gets_no_comment(project, job, github):
    approved(project)
    job.event = {"ref": "refs/heads/main"}
    assert job.action(comment=True).passed
    assert github.requests == []
