"""The Action in a checkout of another user, and what it measures from the base."""

import os

from branches import check_out
from github_log import commands_in

from e2e.shop import replace_in, template
from harness import NIGHTWARD

# Git then takes every repository for another user's, as it takes the checkout in a container.
IN_A_CONTAINER = {"GIT_TEST_ASSUME_DIFFERENT_OWNER": "1"}


@template
def with_an_unreached_edit(project):
    """The branch has committed an edit to line 3 of fees.py, which no test runs."""
    project.write("fees.py", "def fee(cents):\n    if cents < 0:\n        return 1\n    return 5\n")
    project.captures("import fees; behavior('fee', fees.fee(10))")
    project.approve_all()
    project.commit("Start")
    project.git("checkout", "-b", "work")
    replace_in(project, "fees.py", "return 1", "return 2")
    project.commit()


def warned_places(result):
    warnings = [it.properties for it in commands_in(result.log) if it.name == "warning"]
    return [(it["file"], it["line"]) for it in warnings if "file" in it]


def test_lines_that_no_capture_ran_are_those_of_the_pull_request(project, job):
    with_an_unreached_edit(project)
    assert warned_places(job.action(install=False)) == []
    result = job.action(install=False, base="main")
    assert result.passed
    assert warned_places(result) == [("fees.py", "3")]
    assert "fees.py:3" in result.summary


def test_a_release_whose_run_takes_no_base_still_gives_its_verdict(project, job):
    with_an_unreached_edit(project)
    earlier = job.temp / "nightward"
    earlier.write_text(
        f"""#!/bin/sh
        case "$*" in
          "run --help") "{NIGHTWARD}" run --help | grep -v -e --base ;;
          run*--base*) exit 2 ;;
          *) exec "{NIGHTWARD}" "$@" ;;
        esac"""
    )
    earlier.chmod(0o755)
    job.env["PATH"] = os.pathsep.join([str(job.temp), job.env["PATH"]])
    assert job.action(base="main", install=False).passed


def test_in_a_container_the_base_is_fetched_with_the_users_settings(project, job):
    origin = check_out(project, "--depth=1", signed=True)
    project.git("remote", "set-url", "origin", "known-to-the-user:")
    settings = job.temp / "gitconfig"
    content = (
        f'[url "{origin.root.as_uri()}"]\ninsteadOf = known-to-the-user:\n'
        f"[safe]\ndirectory = {origin.root}/.git\n"
    )
    settings.write_text(content)
    job.env |= IN_A_CONTAINER | {"GIT_CONFIG_GLOBAL": str(settings)}
    result = job.action(install=False, base="main", require_signers=True)
    assert result.passed, result.log
    assert "signed by reviewer@example.com" in result.summary
    assert settings.read_text() == content


def test_in_a_container_compare_and_reach_work(project, job):
    with_an_unreached_edit(project)
    job.env |= IN_A_CONTAINER
    result = job.action(install=False, base="main", compare=True, compare_seconds=2)
    assert result.outputs == {"boundary": "intact", "conclusion": "differs"}, result.log
    assert warned_places(result) == [("fees.py", "3")]


def test_a_repository_outside_the_workspace_stays_refused_in_gits_words(project, job):
    with_an_unreached_edit(project)
    job.env |= IN_A_CONTAINER | {"GITHUB_WORKSPACE": str(job.temp)}
    result = job.action(install=False, base="main")
    assert not result.passed
    assert "safe.directory" in result.said("error")
    assert "fetch-depth" not in result.said("error")
