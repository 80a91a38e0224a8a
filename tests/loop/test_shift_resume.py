"""`run --resume` goes on after `kill -9`, and repeats no finished task."""

import shutil

import pytest
from shifts import (
    Features,
    Pipeline,
    by_task,
    creation,
    hold,
    is_gone,
    kill_when_held,
    printed,
    says,
    stage,
    task,
    verdict,
)

HONEST = Features.HONEST


@pytest.mark.parametrize("at", ["plan", "write", "test", "look"])
@pytest.mark.parametrize("where", [[], ["--worktree"]], ids=["in place", "worktree"])
def test_a_pipeline_goes_on_from_any_stage(tmp_path, at, where):
    steps = {
        "plan": "echo A plan",
        "write": says(creation("NAME.txt")) + ' | sed "s/NAME/$NIGHTSHIFT_TASK_ID/"',
        "test": 'test -e "$NIGHTSHIFT_TASK_ID.txt"',
        "look": verdict("pass"),
    }
    steps[at] = by_task({"T-2": hold(tmp_path)}, "") + "\n" + steps[at]
    shift = Pipeline(tmp_path, tasks=task("T-1") + task("T-2") + task("T-3"))
    stages = [
        stage("plan"),
        stage("write", "code_writer"),
        stage("land", "patch_apply", mode="apply"),
        stage("test", "command", commands=[shift.script("test", steps.pop("test"))]),
        stage("look", "agent_review"),
    ]
    shift.configure(stages, steps)
    shift.commit()
    orphan = kill_when_held(shift, "run", "--all", *where)
    assert "--resume" in shift.nightshift("status").stdout
    run = shift.run_folder
    shift.go("--resume")
    assert shift.run_folder == run
    assert shift.outcomes() == dict.fromkeys(["T-1", "T-2", "T-3"], "complete")
    assert shift.calls("plan").count("T-1") == 1
    assert (shift.on_branch if where else shift.read)("tasks.md").count("[x]") == 3
    assert is_gone(orphan)


@pytest.mark.parametrize("loop", ["features", "pipeline"])
def test_tampering_just_before_the_kill_is_not_believed(tmp_path, loop):
    ticks = "sed -i 's/false/true/; s/\\[ \\]/[x]/' feature_list.json tasks.md"
    steps = [f"{ticks}; rm test_a.py; git commit -qam 'feat(#1): Done'; {hold(tmp_path)}", "exit 1"]
    if loop == "features":
        shift, arguments = Features(tmp_path, build=steps), Features.RUN
    else:
        shift, arguments = Pipeline(tmp_path, agents={"work": steps}), ["run"]
    shift.write("test_a.py", "mine\n")
    shift.commit()
    kill_when_held(shift, *arguments)
    shift.nightshift("run", "--resume", expect=1)
    assert shift.task()["state"] == "failed"
    assert shift.task()["tampering"]
    if loop == "features":
        assert (shift.passing(), shift.on_branch("test_a.py")) == ([], "mine\n")
    else:
        assert (shift.ticked(), shift.read("test_a.py")) == ([], "mine\n")


def test_what_the_user_edits_between_the_kill_and_the_resume_is_not_lost(tmp_path):
    shift = Pipeline(tmp_path, agents={"work": [hold(tmp_path), "echo ok"]})
    shift.write("test_a.py", "old\n")
    shift.commit()
    kill_when_held(shift, "run")
    shift.write("test_a.py", "typed this morning\n")
    shift.go("--resume", expect=None)
    assert "typed this morning" in shift.read("test_a.py") + shift.all_artifacts()


def test_flags_are_remembered_and_a_lost_worktree_is_made_again(tmp_path):
    shift = Features(tmp_path, 3, build="exit 1")
    builder = shift.script("flagged", by_task({2: hold(tmp_path)}, "") + f"\n{HONEST}")
    kill_when_held(shift, *Features.RUN, "--builder", builder)
    shutil.rmtree(shift.cache / "nightshift")
    shift.nightshift("run", "--resume", "--project-dir", "project", cwd="..")
    assert shift.passing() == [1, 2, 3]
    assert shift.calls("flagged") == ["1", "2", "2", "3"]


def test_the_same_flags_may_come_with_resume_and_others_are_refused(tmp_path):
    shift = Features(tmp_path, build=[hold(tmp_path), HONEST])
    kill_when_held(shift, *Features.RUN)
    assert "flags" in shift.go("--resume", "--check", "false", expect=1).stderr
    shift.go("--resume")
    assert shift.passing() == [1]


def killing_git(shift, call):
    """A `git` that kills the runner just after the writing command number `call`."""
    program = shift.outside / "git"
    count = shift.outside / "git-calls"
    program.write_text(
        f'#!/bin/sh\n{shutil.which("git")} "$@"; status=$?\n'
        'case " $* " in *" rev-parse "*|*" ls-files "*|*" diff-tree "*|*" status "*|*" config "*'
        '|*" add --all "*|*" write-tree "*|*" diff-files "*) exit $status; esac\n'
        f"echo >> {count}\n"
        f'[ "$(wc -l < {count})" = {call} ] && kill -9 $PPID\nexit $status\n'
    )
    program.chmod(0o755)
    return {"PATH": f"{shift.outside}:{shift.env['PATH']}"}


def test_a_kill_after_any_write_of_git_loses_nothing_and_commits_nothing_twice(tmp_path):
    for call in range(1, 500):
        shift = Features(
            tmp_path / str(call),
            2,
            build=by_task({2: f"{HONEST}; exit 1"}, HONEST),
            feature_loop={"max_attempts": 1},
        )
        if shift.go(env=killing_git(shift, call), expect=None).returncode != -9:
            break
        if not list(shift.root.glob(".nightshift/runs/*/state.json")):
            shift.go(expect=1)
        elif shift.state["state"] != "finished":
            shift.nightshift("run", "--resume", expect=1)
        assert shift.outcomes() == {"1": "complete", "2": "failed"}, call
        assert [subject[:8] for subject in shift.subjects()] == ["feat(#1)", "skip(#2)"], call
        assert shift.on_branch("feature-1.txt") == "attempt 1\n", call
        assert "feature-2.txt" not in shift.branch_files(), call
        assert "+attempt 1" in shift.artifact("diff.patch", 2), call
        assert [it["tampering"] for it in shift.state["tasks"]] == [[], []], call
    assert call > 5


def test_with_nothing_to_resume_nothing_runs(tmp_path):
    shift = Pipeline(tmp_path, tasks=task("T-1") + task("T-2"))
    assert "resume" in printed(shift.go("--resume", expect=1))
    shift.go()
    shift.go("--resume", expect=None)
    assert shift.calls("work") == ["T-1"]
