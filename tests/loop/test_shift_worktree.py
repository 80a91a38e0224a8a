"""The night happens on a branch of its own, away from the user's work."""

import json
from pathlib import Path

import pytest
from shifts import Features, Pipeline, Shift, by_task, feature, printed, stage, task, wait_for

HONEST = Features.HONEST


def users_work(shift):
    files = {
        file: file.read_bytes()
        for file in shift.root.rglob("*")
        if file.is_file() and not {".git", ".nightshift"} & set(file.parts)
    }
    asked = ["status --short", "diff --cached", "stash list", "rev-parse HEAD", "symbolic-ref HEAD"]
    return files, [shift.git(*question.split()) for question in asked]


def test_uncommitted_work_is_neither_touched_nor_committed(tmp_path):
    build = by_task({2: "echo theirs > app.txt; git clean -fdq; exit 1"}, f"pwd > at; {HONEST}")
    shift = Features(tmp_path, 3, build=build)
    shift.write("app.txt", "staged\n")
    shift.git("add", "app.txt")
    shift.write("app.txt", "unstaged\n")
    shift.write("untracked.txt", "mine\n")
    before = users_work(shift)
    shift.go(expect=1)
    assert users_work(shift) == before
    assert shift.state["branch"] == f"nightshift/{shift.run_folder.name}"
    assert shift.state["branch"] in shift.report
    assert shift.on_branch("app.txt") == "one\n"
    assert "untracked.txt" not in shift.branch_files()
    worktree = Path(shift.on_branch("at").strip())
    assert worktree.is_relative_to(shift.cache / "nightshift")
    assert not worktree.exists()
    assert len(shift.git("worktree", "list").splitlines()) == 1


def test_what_the_user_does_during_the_night_is_left_alone(tmp_path):
    user = f"cd {tmp_path}/project; echo later > app.txt; git commit -qam Later; echo x > test_x.py"
    shift = Features(tmp_path, build=f"{HONEST}; {user}")
    shift.go()
    assert (shift.git("log", "-1", "--format=%s"), shift.read("test_x.py")) == ("Later", "x\n")


def test_a_queue_and_a_prompt_that_are_not_committed_are_the_ones_used(tmp_path):
    shift = Features(tmp_path, build=f"cp feature_list.json seen.json; {HONEST}")
    shift.write("feature_list.json", json.dumps([feature(5)]))
    shift.write("PROMPT_build.md", "Tonight's words.\n")
    before = users_work(shift)
    shift.go()
    assert shift.passing() == [5]
    assert "Feature number 5" in shift.on_branch("seen.json")
    assert shift.prompts("build")[0].startswith("Tonight's words.\n")
    assert users_work(shift) == before


@pytest.mark.parametrize("has_git", [False, True])
def test_the_feature_loop_needs_a_commit_to_start_from(tmp_path, has_git):
    shift = Shift(tmp_path)
    shift.nightshift("init", "--template", "features")
    if has_git:
        shift.git("init")
    assert "git" in shift.nightshift(*Features.RUN, expect=1).stderr


def test_the_project_may_be_a_folder_of_a_repository(tmp_path):
    shift = Features(tmp_path, build=[f"{HONEST}; rm test_a.py", HONEST], files={"test_a.py": "a"})
    (shift.root / "app").mkdir()
    shift.git("mv", *shift.git("ls-files").split(), "app")
    shift.commit()
    shift.go("--project-dir", "app")
    shift.root /= "app"
    assert shift.on_branch("app/feature-1.txt") == "attempt 1\nattempt 2\n"
    assert shift.on_branch("app/test_a.py") == "a"


def test_dependencies_are_linked_or_set_up_and_never_committed(tmp_path):
    setup = f"echo >> {tmp_path}/setups; mkdir made; echo c > made/c"
    build = by_task({1: "exit 1"}, "cat .venv/a node_modules/b made/c > seen.txt")
    shift = Features(
        tmp_path,
        2,
        build=build,
        files={".gitignore": ".venv/\nnode_modules/\nmade/\n", ".venv/a": "a\n"}
        | {"node_modules/b": "b\n"},
        worktree={"setup": [setup]},
    )
    shift.go(expect=1)
    assert shift.on_branch("seen.txt") == "a\nb\nc\n"
    assert not {".venv", "node_modules", "made/c"} & set(shift.branch_files())
    assert (tmp_path / "setups").read_text() == "\n"
    assert shift.read(".venv/a") == "a\n"


def test_a_failed_setup_stops_the_night_before_any_agent_runs(tmp_path):
    shift = Features(tmp_path, worktree={"setup": ["echo no wheel $((2 + 2)); false"]})
    assert "no wheel 4" in printed(shift.go(expect=1))
    assert shift.calls() == []


def test_a_workspace_package_that_links_back_to_the_checkout_passes_nothing_broken(tmp_path):
    files = {".gitignore": "node_modules/\n", "packages/core/value": "good\n"}
    shift = Features(tmp_path, build="echo broken > packages/core/value", files=files)
    (shift.root / "node_modules/@shop").mkdir(parents=True)
    (shift.root / "node_modules/@shop/core").symlink_to("../../packages/core")
    shift.go("--check", "grep good node_modules/@shop/core/value", expect=1)
    assert "feat(" not in shift.git("log", "--all", "--format=%s")


def test_nothing_is_pushed_unless_configured_and_then_only_the_nights_branch(tmp_path):
    shift = Features(tmp_path, 3)
    remote = shift.outside / "remote.git"
    shift.git("init", "--bare", remote)
    shift.git("remote", "add", "origin", remote)
    shift.go()
    assert shift.git("ls-remote", "origin") == ""
    shift.set(worktree={"push": "origin"})
    shift.go()
    branch = shift.state["branch"]
    pushed = shift.git("ls-remote", "origin").split()
    assert pushed == [shift.git("rev-parse", branch), f"refs/heads/{branch}"]


def test_a_commit_needs_no_identity_and_no_hook_alters_what_was_checked(tmp_path):
    shift = Features(tmp_path)
    hook = shift.write(".git/hooks/pre-commit", "#!/bin/sh\necho hook > app.txt; git add app.txt\n")
    hook.chmod(0o755)
    shift.git("config", "--remove-section", "user")
    shift.git("config", "user.useConfigOnly", "true")
    shift.go()
    assert (shift.passing(), shift.on_branch("app.txt")) == ([1], "one\n")


def test_a_pipeline_in_a_worktree_commits_each_task_and_drops_a_failed_one(tmp_path):
    work = 'echo x > "$NIGHTSHIFT_TASK_ID.txt"; echo ok; test "$NIGHTSHIFT_TASK_ID" != T-2'
    shift = Pipeline(
        tmp_path,
        [stage("work")],
        {"work": work},
        tasks=task("T-1") + task("T-2") + task("T-3", "T-1"),
        pipeline={"continue_on_task_failure": True},
    )
    shift.commit()
    before = users_work(shift)
    shift.go("--all", "--worktree", expect=1)
    assert users_work(shift) == before
    assert shift.subjects() == ["T-1: Title of T-1", "T-3: Title of T-3"]
    assert [path for path in shift.branch_files() if ".txt" in path] == ["T-1.txt", "T-3.txt"]
    assert shift.on_branch("tasks.md").count("[x]") == 2
    assert "T-2.txt" in shift.artifact("diff.patch", "T-2")


def test_a_second_runner_is_refused_while_the_first_is_alive(tmp_path):
    hold = tmp_path / "hold"
    build = f"touch {hold}; while [ -e {hold} ]; do sleep 0.02; done; {HONEST}"
    shift = Features(tmp_path, build=[build, HONEST])
    with shift.started(*Features.RUN) as first:
        wait_for(hold.exists)
        try:
            shift.go(expect=1)
            shift.nightshift("run", "--resume", expect=1)
        finally:
            hold.unlink()
        assert first.wait(120) == 0
    assert shift.calls("build") == ["1"]


def test_a_package_named_src_shadows_no_standard_module(tmp_path):
    files = {"src/__init__.py": "", "src/logging.py": "LEVEL = 1\n"}
    shift = Features(tmp_path, files=files)
    shift.go("--check", "python -c 'import logging, src.logging; logging.getLogger()'")
    assert shift.passing() == [1]


def test_a_second_night_warns_that_the_first_is_not_merged(tmp_path):
    shift = Features(tmp_path)
    shift.go()
    first = shift.state["branch"]
    assert first in shift.go().stderr
    shift.git("merge", shift.state["branch"])
    shift.go()
    assert shift.calls("build") == ["1", "1"]


def test_a_lock_that_a_builder_left_in_git_does_not_end_the_night(tmp_path):
    shift = Features(tmp_path, 2, build=f'{HONEST}; touch "$(git rev-parse --git-dir)/index.lock"')
    shift.go()
    assert shift.passing() == [1, 2]
