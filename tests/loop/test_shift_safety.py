"""Command stages, the clean tree, timeouts and secrets."""

import signal

import pytest
from shifts import (
    Features,
    Pipeline,
    creation,
    is_gone,
    printed,
    says,
    stage,
    task,
    verdict,
    wait_for,
)


def commanding(folder, *commands, safety=None, tasks=None, **options):
    test = stage("test", "command", commands=list(commands), **options)
    return Pipeline(folder, [test], tasks=tasks, safety=safety or {})


@pytest.mark.parametrize(
    ("command", "safety"),
    [
        ("touch ran", {"allowed_commands": []}),
        ("touch ran", {"allowed_commands": ["touch"]}),
        ("true; touch ran", {"allowed_commands": ["true"]}),
        ("true\ntouch ran", {"allowed_commands": ["true touch ran"]}),
        ("touch   ran", {"forbidden_commands": ["TOUCH RAN"]}),
        ("touch ran {task_id_slug}", {"forbidden_commands": ["t_1"]}),
    ],
)
def test_a_command_that_is_not_allowed_never_runs(tmp_path, command, safety):
    shift = commanding(tmp_path, command, safety=safety)
    shift.go(expect=1)
    assert not (shift.root / "ran").exists()


def test_validate_checks_the_allowlist_whatever_the_spacing(tmp_path):
    shift = commanding(tmp_path, " echo   a ", safety={"allowed_commands": ["echo  a"]})
    shift.nightshift("validate")
    shift.set(safety={"allowed_commands": ["echo b"]})
    assert "echo" in shift.nightshift("validate", expect=1).stderr


def test_placeholders_take_the_tasks_id(tmp_path):
    line = "echo {task_id} {task_id_lower} {task_id_slug} {task_id_compact} {other} > out"
    shift = commanding(tmp_path, line, tasks=task("BUG-07"))
    shift.go()
    assert shift.read("out") == "BUG-07 bug-07 bug_07 bug07 {other}\n"


def test_commands_run_in_order_in_their_folder_until_one_fails(tmp_path):
    lines = ["echo 1 >> out", "echo 2 >> out; exit 75", "echo 3 >> out"]
    shift = commanding(tmp_path, *lines, working_dir="agents")
    shift.go(expect=1)
    assert shift.read("agents/out") == "1\n2\n"
    assert shift.results() == ["test fail"]


def test_without_a_shell_nothing_is_expanded(tmp_path):
    shift = commanding(tmp_path, "touch 'a b' $HOME;", shell=False)
    shift.go()
    assert {"a b", "$HOME;"} <= {file.name for file in shift.root.iterdir()}


@pytest.mark.parametrize("line", ["no-such-program-here", "sh -c 'kill -9 $$'"])
def test_a_command_that_cannot_start_or_is_killed_fails(tmp_path, line):
    shift = commanding(tmp_path, line, shell=False)
    shift.go(expect=1)
    assert shift.outcomes() == {"T-1": "failed"}


@pytest.mark.parametrize(("allowed", "seen"), [([], "a b"), (["FIRST"], "a ")])
def test_allowed_env_narrows_what_a_command_sees(tmp_path, allowed, seen):
    line = 'echo "$FIRST $SECOND" | cat > out'
    shift = commanding(tmp_path, line, safety={"allowed_env": allowed})
    shift.go(env={"FIRST": "a", "SECOND": "b"})
    assert shift.read("out") == seen + "\n"


def test_a_clean_tree_is_required_once_for_the_whole_run(tmp_path):
    shift = Pipeline(
        tmp_path,
        [stage("write", "code_writer"), stage("land", "patch_apply", mode="apply")],
        {"write": [says(creation("a.txt")), says(creation("b.txt"))]},
        tasks=task("T-1") + task("T-2"),
        safety={"require_clean_worktree": True},
    )
    assert "git" in shift.go("--all", expect=1).stderr
    shift.commit()
    mine = shift.write("mine.txt", "Unsaved\n")
    assert "clean" in shift.go("--all", expect=1).stderr
    assert shift.calls() == []
    mine.unlink()
    shift.go("--all")
    assert shift.ticked() == ["T-1", "T-2"]


def test_in_place_a_failed_tasks_edits_stay_and_its_diff_holds_only_them(tmp_path):
    shift = Pipeline(tmp_path, agents={"work": "echo half > new.txt; exit 1"})
    shift.commit()
    shift.write("mine.txt", "Unsaved\n")
    shift.go(expect=1)
    assert shift.git("status", "--short").splitlines()[-2:] == ["?? mine.txt", "?? new.txt"]
    assert "+half" in shift.artifact("diff.patch")
    assert "Unsaved" not in shift.artifact("diff.patch")


def spawning(pids):
    """Hangs with a child, one that ignores SIGTERM, and one in a session of its own."""
    child = f"echo $$ >> {pids}; exec sleep 600"
    return (
        f"sh -c '{child}' & sh -c 'trap \"\" TERM; {child}' & setsid sh -c '{child}' & "
        f"echo $$ >> {pids}; wait"
    )


@pytest.mark.parametrize("who", ["command", "agent", "builder", "check"])
def test_a_timeout_ends_the_whole_process_tree(tmp_path, who):
    pids = tmp_path / "pids"
    hang = spawning(pids)
    if who == "command":
        shift = commanding(tmp_path, hang, timeout_seconds=1)
    elif who == "agent":
        agent = {"backend": "command", "command": hang, "timeout_seconds": 1}
        shift = Pipeline(tmp_path, agents={"work": agent})
    else:
        command = {who: [hang] if who == "check" else hang, f"{who}_timeout_seconds": 1}
        shift = Features(tmp_path, feature_loop=command | {"max_attempts": 1})
    shift.go(expect=1)
    assert "time" in shift.reasons()
    wait_for(lambda: all(map(is_gone, pids.read_text().split())))


def test_what_an_agent_leaves_running_is_ended_before_its_work_is_judged(tmp_path):
    pid = tmp_path / "pid"
    alive = f"ps -o stat= -p $(cat {pid}) | grep -v Z"
    stages = [stage("work"), stage("test", "command", commands=[f"! {alive}"])]
    shift = Pipeline(tmp_path, stages, {"work": f"sleep 600 & echo $! > {pid}; echo ok"})
    shift.go()
    assert is_gone(int(pid.read_text()))


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGTERM])
def test_stopping_the_runner_ends_its_agent_and_fails_no_task(tmp_path, stop):
    pids = tmp_path / "pids"
    pids.touch()
    shift = Pipeline(tmp_path, agents={"work": [spawning(pids), "echo ok"]})
    with shift.started("run") as runner:
        wait_for(lambda: len(pids.read_text().split()) == 4)
        runner.send_signal(stop)
        assert runner.wait(120) != 0
    wait_for(lambda: all(map(is_gone, pids.read_text().split())))
    assert "failed" not in shift.outcomes().values()
    shift.go("--resume")
    assert shift.ticked() == ["T-1"]


def test_binary_and_very_long_output_is_survived_and_its_end_is_kept(tmp_path):
    line = r"printf '\377\376'; yes | head -c 20000000; echo the-$((4 * 4))th; test -e fixed"
    stages = [stage("work"), stage("test", "command", commands=[line], on_fail="work")]
    shift = Pipeline(tmp_path, stages, {"work": ["echo ok", "touch fixed; echo ok"]}, retries=1)
    shift.go()
    assert "the-16th" in shift.prompts("work")[1]


SECRETS = {
    "OPENAI_API_KEY": "made-up-value-for-openai",
    "DEPLOY_TOKEN": "made-up-value-for-deploys",
    "DB_PASSWORD": "made-up-value-for-the-db",
}


def test_secrets_stay_out_of_artifacts_logs_and_later_prompts(tmp_path):
    leak = "echo $OPENAI_API_KEY $DEPLOY_TOKEN; echo $DB_PASSWORD >&2; cat .env"
    stages = [
        stage("work"),
        stage("test", "command", commands=[leak]),
        stage("look", "agent_review", on_fail="work"),
    ]
    look = [f'echo status: fail; echo "reason: $({leak})"', verdict("pass")]
    shift = Pipeline(tmp_path, stages, {"work": leak, "look": look}, retries=1)
    shift.write(".env", 'export STRIPE_SECRET="made-up-value-in-a-file"\n')
    told = printed(shift.go(env=SECRETS))
    sent = "".join(shift.prompts("work") + shift.prompts("look"))
    assert "made-up-value" not in told + shift.all_artifacts() + sent


def test_a_secret_in_a_failed_features_patch_is_masked(tmp_path):
    build = "echo key=$DEPLOY_TOKEN > settings.txt; echo $DB_PASSWORD"
    shift = Features(tmp_path, build=build, feature_loop={"check": ["cat settings.txt; false"]})
    shift.go(env=SECRETS, expect=1)
    assert "+key=" in shift.artifact("diff.patch")
    assert "made-up-value" not in shift.all_artifacts() + shift.git("log", "-p", "--all")


def test_masking_never_corrupts_the_patch_that_is_applied(tmp_path):
    stages = [stage("write", "code_writer"), stage("land", "patch_apply", mode="apply")]
    shift = Pipeline(tmp_path, stages, {"write": says(creation("a.py", "mode = 'development'"))})
    shift.go(env={"TOKEN_MODE": "development", "APP_SECRET": "development"})
    assert shift.read("a.py") == "mode = 'development'\n"


def test_a_prompt_that_is_too_long_is_never_cut_silently(tmp_path):
    shift = Pipeline(
        tmp_path,
        [stage("plan"), stage("work")],
        {"plan": "seq 20000", "work": "echo ok"},
        pipeline={"max_prompt_chars": 5000},
    )
    shift.go()
    (prompt,) = shift.prompts("work")
    assert len(prompt) <= 5000
    assert "Criterion of T-1" in prompt
    assert "left out" in prompt
    assert "max_prompt_chars" in (shift.run_folder / "run.log").read_text()


def test_a_task_that_cannot_fit_in_a_prompt_is_not_sent(tmp_path):
    tasks = task("T-1", more="Description:\n" + "Every word counts.\n" * 500)
    shift = Pipeline(tmp_path, tasks=tasks, pipeline={"max_prompt_chars": 5000})
    assert "max_prompt_chars" in printed(shift.go(expect=1))
    assert shift.calls() == []


def test_a_mask_is_never_written_back_into_the_source(tmp_path):
    stages = [stage("write", "file_writer"), stage("land", "patch_apply", mode="apply")]
    copy = "FILE: db.py\n---CONTENT---\ndriver = '[secret]'\nport = 1\n---END---\n"
    shift = Pipeline(tmp_path, stages, {"write": says(copy)})
    shift.write("db.py", "driver = 'postgres'\n")
    shift.go(env={"DB_PASSWORD": "postgres"}, expect=None)
    assert "[secret]" not in shift.read("db.py")


def test_a_secret_in_a_flag_stays_out_of_the_artifacts(tmp_path):
    shift = Features(tmp_path)
    shift.go("--builder", f"echo x > x.txt # --key {SECRETS['DEPLOY_TOKEN']}", env=SECRETS)
    assert "made-up-value" not in shift.all_artifacts()
