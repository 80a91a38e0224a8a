"""The recipes in docs/examples/ci, with their own commands."""

import shutil
from xml.etree import ElementTree

import pytest
import yaml
from branches import check_out
from github_runner import Job

from e2e.shop import approved, set_prices
from harness import REPOSITORY, Project

RECIPES = REPOSITORY / "docs" / "examples" / "ci"


def recipe(name):
    return yaml.safe_load((RECIPES / name).read_text())


def test_the_pull_request_recipe_comments_on_what_was_approved(project, job, github):
    origin = check_out(project, signed=True)
    context = {"github.event.pull_request.base.sha": origin.git("rev-parse", "main")}
    assert job.steps(recipe("github-pull-request.yml")["jobs"]["gate"]["steps"], context).passed
    (comment,) = github.comments
    assert "signed by reviewer@example.com" in comment["body"]


@pytest.mark.parametrize("signed", [True, False])
def test_the_signatures_recipe_passes_only_a_signed_approval(project, job, signed):
    origin = check_out(project, signed=signed)
    context = {"github.event.pull_request.base.sha": origin.git("rev-parse", "main")}
    _install, *steps = recipe("github-signatures.yml")["jobs"]["verify"]["steps"]
    result = job.steps(steps, context)
    assert result.passed == signed
    assert ("signed by reviewer@example.com" if signed else "not signed") in result.log


def test_the_sharded_recipe_passes_only_with_every_job(project, github, tmp_path):
    def run(name, folder, context):
        clone = Project(tmp_path / folder)
        project.git("clone", ".", clone.root)
        clone.env["PYTEST_ADDOPTS"] = "-p pytest_split.plugin"
        return Job(clone, github).steps(jobs[name]["steps"], context)

    approved(project)
    jobs = recipe("github-sharded.yml")["jobs"]
    shards = jobs["test"]["strategy"]["matrix"]["shard"]
    assert not run("gate", "none", {}).passed
    for shard in shards:
        context = {"matrix.shard": shard, "strategy.job-total": len(shards)}
        assert run("test", f"job-{shard}", context).passed
    assert run("gate", "all", {}).passed
    shutil.rmtree(tmp_path / "artifacts" / f"nightward-shard-{shards[-1]}")
    short = run("gate", "short", {})
    assert not short.passed
    assert "incomplete" in short.summary


@pytest.mark.packages
def test_the_dashboard_recipe_uploads_a_page_for_a_breach(project, job):
    steps = recipe("github-dashboard.yml")["jobs"]["gate"]["steps"]
    approved(project)
    assert job.steps(steps, {}).passed
    assert not job.artifacts.exists()
    set_prices(project, total=11)
    assert not job.steps(steps, {}).passed
    (page,) = job.artifacts.glob("nightward-dashboard/*")
    assert page.read_text().lower().startswith("<!doctype html>")


@pytest.mark.parametrize(
    ("signed", "total", "code"), [(True, 11, 0), (False, 11, 1), (True, 12, 1)]
)
def test_the_gitlab_recipe_keeps_the_exit_code_and_writes_its_report(
    project, job, signed, total, code
):
    check_out(project, "--single-branch", signed=signed)
    set_prices(project, total=total)
    settings = recipe("gitlab-ci.yml")["nightward"]
    env = {"PATH": job.env["PATH"], "CI_MERGE_REQUEST_TARGET_BRANCH_NAME": "main"}
    project.command("sh", "-ec", "\n".join(settings["script"]), env=env, expect=code)
    report = ElementTree.parse(project.root / settings["artifacts"]["reports"]["junit"])
    assert bool(report.findall(".//failure")) == (total == 12)
    assert project.status()["boundary"] != "stale"


def test_the_pre_commit_recipe_stops_the_push_of_a_breach(project, job, tmp_path):
    approved(project).env |= {"PATH": job.env["PATH"], "PRE_COMMIT_HOME": str(tmp_path / "cache")}
    shutil.copy(RECIPES / "pre-commit-config.yaml", project.root / ".pre-commit-config.yaml")
    project.commit()
    project.command("pre-commit", "install")
    project.git("init", "--bare", tmp_path / "remote")
    project.git("push", tmp_path / "remote", "main")
    set_prices(project, total=11)
    project.commit()
    assert "breached" in project.git("push", tmp_path / "remote", "main", expect=1)
