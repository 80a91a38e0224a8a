"""init, validate, status, run and what-happened, and the artifacts that a run leaves."""

import re
import shutil
import sys

import pytest
from shifts import NIGHTSHIFT, Pipeline, Shift, creation, printed, says, stage, task, verdict


def test_the_starter_works_in_an_empty_folder_with_no_git_python_or_model(tmp_path):
    shift = Shift(tmp_path)
    for program in ("sh", "grep"):
        (shift.outside / program).symlink_to(shutil.which(program))
    shift.env = {"PATH": str(shift.outside), "XDG_CACHE_HOME": str(shift.cache)}
    shift.nightshift("init")
    assert "warning" not in printed(shift.nightshift("validate"))
    shift.nightshift("run", "--all")
    assert shift.outcomes() == {"TASK-001": "complete", "TASK-002": "complete"}
    assert shift.read("tasks.md").count("- [x]") == 2
    assert "scripted" in shift.read("nightshift-demo/TASK-002.txt")
    assert "scripted agents" in shift.report


def test_the_feature_starter_works_in_a_new_repository(tmp_path):
    shift = Shift(tmp_path)
    shift.nightshift("init", "--template", "features")
    shift.commit()
    assert "warning" not in printed(shift.nightshift("validate"))
    shift.nightshift("run", "--features", "feature_list.json")
    assert [subject[:9] for subject in shift.subjects()] == ["feat(#1):", "feat(#2):"]


def test_the_starters_scripted_evaluator_passes_no_other_builder(tmp_path):
    shift = Shift(tmp_path)
    shift.nightshift("init", "--template", "features")
    shift.commit()
    flags = ["--builder", "echo work > real.txt", "--check", "true"]
    shift.nightshift("run", "--features", "feature_list.json", *flags, expect=1)
    assert "complete" not in shift.outcomes().values()


def test_init_overwrites_only_with_force(tmp_path):
    shift = Shift(tmp_path)
    shift.write("there/tasks.md", "Mine\n")
    assert "--force" in shift.nightshift("init", "--root", "there", expect=1).stderr
    assert [file.name for file in (shift.root / "there").iterdir()] == ["tasks.md"]
    assert shift.read("there/tasks.md") == "Mine\n"
    shift.nightshift("init", "--root", "there", "--force")
    shift.nightshift("run", "--config", "there/nightshift.yaml")
    assert "- [x] TASK-001" in shift.read("there/tasks.md")


def test_the_python_module_starts_the_same_program(tmp_path):
    shift = Shift(tmp_path)
    module = [sys.executable, "-m", "nightshift.cli"]
    assert shift.command(*module, "--version").stdout == shift.nightshift("--version").stdout
    shift.command(*module, "validate", expect=1)
    shift.command(*module, "init")
    shift.command(*module, "run", "--task", "TASK-001")
    assert shift.outcomes() == {"TASK-001": "complete"}


@pytest.mark.parametrize(
    "arguments", ["run --task T-1 --all", "run --nothing", "frobnicate", "init --template none"]
)
def test_bad_usage_exits_2_and_runs_nothing(tmp_path, arguments):
    shift = Pipeline(tmp_path)
    shift.command(NIGHTSHIFT, *arguments.split(), expect=2)
    assert shift.calls() == []


def test_a_missing_configuration_points_to_init(tmp_path):
    assert "nightshift init" in Shift(tmp_path).nightshift("run", expect=1).stderr


def test_status_names_the_next_task_and_the_newest_run(tmp_path):
    shift = Pipeline(tmp_path, tasks=task("T-1", "T-3") + task("T-2", done=True) + task("T-3"))
    assert re.search(r"(?i)next.*T-3", shift.nightshift("status").stdout)
    shift.go()
    status = shift.nightshift("status").stdout
    assert re.search(r"(?i)next.*T-1", status)
    assert shift.run_folder.name in status


def test_a_finished_queue_is_a_success_with_no_calls(tmp_path):
    shift = Pipeline(tmp_path, tasks=task("T-1", done=True))
    shift.go("--all")
    assert shift.calls() == []


def test_what_happened_explains_a_failure_from_the_artifacts(tmp_path):
    replies = [verdict("pass"), verdict("fail", "The total is off by one")]
    shift = Pipeline(
        tmp_path,
        [stage("look", "agent_review")],
        {"look": replies},
        tasks=task("T-1") + task("T-2"),
    )
    shift.nightshift("what-happened", expect=1)
    shift.go()
    first = shift.run_folder.name
    shift.go(expect=1)
    for arguments in ([], ["--run", "latest", "--task", "T-2"]):
        told = shift.nightshift("what-happened", *arguments).stdout
        assert all(part in told for part in ("T-2", "look", "The total is off by one"))
    told = shift.nightshift("what-happened", "--run", first).stdout
    assert "T-1" in told
    assert "off by one" not in told
    shift.nightshift("what-happened", "--run", "20000101T000000.000000Z", expect=1)
    shift.nightshift("what-happened", "--task", "T-9", expect=1)


def test_an_agents_control_characters_never_reach_the_terminal(tmp_path):
    reply = verdict("fail", "Bad \x1b[2J\x1b]0;title\x07 work")
    shift = Pipeline(tmp_path, [stage("look", "agent_review")], {"look": reply})
    shift.env["CLICOLOR_FORCE"] = "1"
    told = printed(shift.go(expect=1)) + printed(shift.nightshift("what-happened"))
    assert "Bad " in told
    assert "\x1b[2J" not in told
    assert "\x07" not in told


def test_every_stage_type_leaves_its_artifact(tmp_path):
    stages = [
        stage("pack", "repo_context"),
        stage("rank", "semantic_context"),
        stage("plan"),
        stage("write", "code_writer"),
        stage("tidy", "patch_normalizer"),
        stage("limits", "patch_validator"),
        stage("land", "patch_apply", mode="apply"),
        stage("test", "command", commands=["cat new.txt"]),
        stage("review", "review", output="opinion.md"),
        stage("notes", "summarize"),
    ]
    agents = {
        "plan": [says("lookup_requests:\n- tool: list_files\n"), says("The plan.\n")],
        "write": says(creation("new.txt", "a fresh line")),
        "review": verdict("pass", context_update="Totals are in cents"),
    }
    shift = Pipeline(tmp_path, stages, agents, experiment={"label": "L7", "prompt_variant": "V9"})
    shift.commit()
    assert "T-1: stage land" in shift.go().stdout

    assert re.fullmatch(r"\d{8}T\d{6}\.\d{6}Z", shift.run_folder.name)
    layout = {
        shift.root / ".nightshift": "project-context.md project-context-chart.md nightshift.log",
        shift.run_folder: "run.log run-summary.md run-metadata.md config.snapshot.yaml "
        "prompts/plan.md metrics.json",
        shift.run_folder / "tasks/T-1": "task.md context.md files-inspected.md applied.patch "
        "stage-results.md context-out.md task-completion.md diff.patch final-notes.md "
        "git-status-before.txt git-status-after.txt context-pack.md semantic-context.md plan.md "
        "proposed.patch normalized.patch patch-validation.md patch-apply-output.txt "
        "test-output.txt opinion.md",
    }
    expected = [folder / name for folder, names in layout.items() for name in names.split()]
    assert [file.name for file in expected if not file.is_file()] == []
    assert "+a fresh line" in shift.artifact("diff.patch")
    assert "a fresh line" in shift.artifact("test-output.txt")
    assert "new.txt" in shift.artifact("git-status-after.txt")
    assert "Totals are in cents" in shift.artifact("context-out.md")
    assert "L7" in shift.report
    assert "V9" in shift.report
    assert (shift.run_folder / "config.snapshot.yaml").read_text() == shift.read("nightshift.yaml")
    assert shift.git("rev-list", "--count", "HEAD") == "1"


def test_context_stages_and_the_chart_point_at_the_code_that_matters(tmp_path):
    stages = [stage("pack", "repo_context"), stage("rank", "semantic_context"), stage("work")]
    tasks = "- [ ] T-1: Round invoice totals\n\nAcceptance Criteria:\n- invoice_total rounds\n"
    shift = Pipeline(tmp_path, stages, tasks=tasks)
    shift.write("src/money.py", '"""Sums of money."""\n\n\ndef invoice_total(rows):\n    pass\n')
    shift.write("src/main.rs", "fn main() {}\n")
    shift.write("tests/test_money.py", "def test_nothing():\n    pass\n")
    shift.go()
    pack = shift.artifact("context-pack.md")
    assert all(part in pack for part in ("invoice_total rounds", "src/main.rs", "src/money.py:4"))
    assert "def invoice_total(rows)" in shift.artifact("semantic-context.md")
    assert "fn main" not in shift.artifact("semantic-context.md")
    chart = shift.read(".nightshift/project-context-chart.md")
    for part in ("invoice_total@L4", "main@L1", "Sums of money", "tests/test_money.py"):
        assert part in chart
    assert "src/money.py:4" in shift.prompts("work")[0]


def test_a_prompt_has_its_sections_in_order_with_the_standing_notes(tmp_path):
    shift = Pipeline(
        tmp_path,
        [stage("plan"), stage("work")],
        {"plan": says("First the header.\n"), "work": says("Done.\n")},
        tasks=task("T-1", more="Design Notes:\nUse pennies.\n"),
    )
    shift.write(".nightshift/project-context.md", "We never use floats.\n")
    shift.go()
    sections = {
        "System Prompt": "You are a scripted agent.",
        "Stage": "work",
        "Task": "Use pennies.",
        "Acceptance Criteria": "Criterion of T-1",
        "Project Context": "We never use floats.",
        "Task Context": "",
        "Previous Stage Output": "First the header.",
        "Retry Notes": "",
        "Output Contract": "",
    }
    pattern = ".*".join(f"^## {name}$.*{re.escape(text)}" for name, text in sections.items())
    assert re.search(pattern, shift.prompts("work")[0], re.DOTALL | re.MULTILINE)
    assert shift.read(".nightshift/project-context.md") == "We never use floats.\n"


def test_a_calls_prompt_and_both_outputs_are_saved(tmp_path):
    shift = Pipeline(tmp_path, agents={"work": "echo on-$((1+1)); echo err-$((2+1)) >&2; exit 9"})
    shift.go(expect=1)
    saved = shift.all_artifacts()
    assert all(part in saved for part in ("on-2", "err-3", "## Output Contract"))
    assert "9" in shift.reasons()


@pytest.mark.parametrize("flags", ["--check false", "--threshold 9"])
def test_a_flag_that_would_be_ignored_is_refused(tmp_path, flags):
    shift = Pipeline(tmp_path)
    refused = shift.go(*flags.split(), expect=None)
    assert refused.returncode != 0
    assert flags.split()[-2] in refused.stderr
    assert shift.calls() == []
