"""nightshift.yaml and the task file: what is refused, and what is forgiven."""

import re

import pytest
from shifts import Pipeline, Shift, printed, stage, task

CONFIG = """\
# As a person types it.
project: {name: ledger, root: ., task_file: tasks.md, artifact_dir: .nightshift}

safety:
  scoped_paths:
  allowed_commands: [echo checked]   # trailing comment
agents:
  coder: &scripted
    backend: command
    command: >
      echo
      hello
    system_prompt: "coder.md"
  second: *scripted
pipeline:
  max_task_retries: 1
  stages:
  - id: write
    type: agent
    agent: second

  - {id: check, type: command, commands: [echo checked], on_fail: write}
"""


def typed(folder, config):
    shift = Shift(folder)
    shift.write("nightshift.yaml", config.encode())
    shift.write("coder.md", "Write code.\n")
    shift.write("tasks.md", task("T-1"))
    return shift


@pytest.mark.parametrize(
    "config",
    [CONFIG, CONFIG.replace("\n", "\r\n"), "\ufeff" + CONFIG, "---\n" + CONFIG.rstrip()],
    ids=["clean", "crlf", "bom", "document"],
)
def test_yaml_as_people_type_it_means_the_same(tmp_path, config):
    shift = typed(tmp_path, config)
    assert "warning" not in printed(shift.nightshift("run"))
    assert shift.results() == ["write pass", "check pass"]
    assert "hello" in shift.artifact("write.md")


@pytest.mark.parametrize(
    ("known", "typo", "line"),
    [
        ("max_task_retries", "max_task_retrys", 16),
        ("scoped_paths", "scope_paths", 5),
        ("on_fail", "on_fial", 22),
    ],
)
@pytest.mark.parametrize("command", ["validate", "status", "run"])
def test_an_unknown_key_is_named_with_its_line_and_the_nearest_key(
    tmp_path, known, typo, line, command
):
    told = printed(typed(tmp_path, CONFIG.replace(known, typo)).nightshift(command))
    assert re.search(rf"warning.*\b{line}\b.*{typo}(.|\n)*{known}", told)


@pytest.mark.parametrize(
    ("old", "new", "named"),
    [
        ("name: ledger, ", "", "name"),
        (", artifact_dir: .nightshift", "", "artifact_dir"),
        ("task_file: tasks.md", "task_file: ../tasks.md", "task_file"),
        ("task_file: tasks.md", "task_file: absent.md", "absent.md"),
        ("artifact_dir: .nightshift", "artifact_dir: ../out", "artifact_dir"),
        ("scoped_paths:", "scoped_paths: [../outside]", "outside"),
        ('"coder.md"', "absent.md", "absent.md"),
        ("backend: command", "backend: telepathy", "telepathy"),
        ("backend: command", "backend: ollama", "model"),
        ("backend: command", "backend: openai_compatible\n    model: m", "base_url"),
        ("backend: command", "backend: command\n    temperature: -1", "temperature"),
        ("retries: 1", "retries: -1", "max_task_retries"),
        ("retries: 1", "retries: many", "max_task_retries"),
        ("max_task_retries", "stop_on_repeated_failure_signature_after", "stop_on_repeated"),
        ("retries: 1", "retries: 1\n  max_task_retries: 5", "max_task_retries"),
        ("id: check", "id: write", "write"),
        ("type: agent", "type: agnet", "agnet"),
        ("agent: second", "agent: third", "third"),
        ("agent: second", "agent_pool: [second, third]", "third"),
        ("    agent: second\n", "", "agent"),
        ("agent: second", "agent: second\n    commands: [echo checked]", "commands"),
        ("agent: second", "agent: second\n    output: ../../../../x.md", "output"),
        (" commands: [echo checked],", "", "commands"),
        ("on_fail: write", "on_fail: nowhere", "nowhere"),
        ("on_fail: write", "on_status: {retry: nowhere}", "nowhere"),
        ("on_fail: write", "on_pass: nowhere", "nowhere"),
        ("on_fail: write", "working_dir: ..", "working_dir"),
        ("type: agent\n    agent: second", "type: patch_apply\n    mode: force", "mode"),
        (
            "type: agent\n    agent: second",
            "type: patch_validator\n    max_delete_ratio: 2",
            "max_delete_ratio",
        ),
        ("[echo checked]   #", "[echo checked   #", "nightshift.yaml"),
        (">\n      echo\n      hello", 'echo "status: pass"', "in quotes"),
        ("\nagents:", "\ncompare: {seconds: -1}\nagents:", "seconds"),
    ],
)
def test_a_bad_configuration_is_refused_by_name_before_anything_runs(tmp_path, old, new, named):
    assert old in CONFIG
    shift = typed(tmp_path, CONFIG.replace(old, new))
    (tmp_path / "tasks.md").write_text(task("T-1"))
    for command in ("validate", "run"):
        assert named in shift.nightshift(command, expect=1).stderr
    assert not (shift.root / ".nightshift/runs").exists()


@pytest.mark.parametrize("section", ["project", "safety", "agents", "pipeline"])
def test_a_pipeline_needs_its_four_sections(tmp_path, section):
    shift = Pipeline(tmp_path)
    del shift.config[section]
    shift.set()
    assert section in shift.nightshift("validate", expect=1).stderr


def test_an_empty_pipeline_completes_nothing(tmp_path):
    shift = Pipeline(tmp_path, pipeline={"stages": []})
    assert "stages" in shift.go(expect=1).stderr
    assert shift.ticked() == []


def test_the_root_is_relative_to_the_configuration(tmp_path):
    shift = Pipeline(tmp_path, [stage("work")], {"work": "pwd"}, project={"root": ".."})
    (shift.root / "nightshift.yaml").rename(shift.root / "agents/night.yaml")
    shift.go("--config", "night.yaml", cwd="agents")
    assert shift.artifact("work.md").strip().endswith("/project")


def test_the_task_file_and_prompts_may_live_in_the_artifact_folder(tmp_path):
    shift = Pipeline(tmp_path, project={"task_file": ".nightshift/tasks.md"})
    shift.write(".nightshift/tasks.md", task("T-7") + task("T-8"))
    shift.write(".nightshift/agents/work.md", "Kept inside.\n")
    shift.config["agents"]["work"]["system_prompt"] = ".nightshift/agents/work.md"
    shift.set()
    shift.commit()
    shift.go("--all")
    assert shift.read(".nightshift/tasks.md").count("[x]") == 2
    assert "Kept inside." in shift.prompts("work")[1]
    assert ".nightshift/tasks.md" in shift.git("status", "--short")


TASKS = """\
# Tonight

Anything above the first task is ignored.

- [ ] LED-2: Round totals

Dependencies:
- LED-1

Acceptance Criteria:
- 1.239 prints as 1.24

Notes:
- LED-9

- [ ] LED-1: Add totals

Acceptance Criteria:
- There is a total
"""

AS_TYPED = {
    "clean": TASKS,
    "crlf": TASKS.replace("\n", "\r\n"),
    "bom": "\ufeff" + TASKS[TASKS.index("- [ ]") :],
    "stars": re.sub(r"(?m)^- ", "* ", TASKS),
    "bold labels": re.sub(r"(?m)^([A-Za-z ]+:)$", r"**\1**", TASKS),
    "bold before the colon": re.sub(r"(?m)^([A-Za-z ]+):$", r"**\1**:", TASKS),
    "blank lines": TASKS.replace("\n", "\n\n"),
    "no blank lines": TASKS.replace("\n\n", "\n").rstrip(),
    "indented": re.sub(r"(?m)^(?=.)", "  ", TASKS),
    "trailing spaces": TASKS.replace("\n", "  \n"),
    "label case": TASKS.replace("Dependencies", "DEPENDENCIES").replace("Criteria", "criteria"),
}


@pytest.mark.parametrize("tasks", AS_TYPED.values(), ids=AS_TYPED)
def test_tasks_as_people_type_them_mean_the_same_and_only_the_box_changes(tmp_path, tasks):
    shift = Pipeline(tmp_path, tasks=tasks)
    shift.go("--all")
    assert shift.calls("work") == ["LED-1", "LED-2"]
    assert shift.read("tasks.md") == tasks.replace("[ ]", "[x]")
    criteria = shift.prompts("work")[1].split("## Acceptance Criteria")[1].split("\n## ")[0]
    assert "1.239 prints as 1.24" in criteria
    assert "LED-9" not in criteria


@pytest.mark.parametrize(
    ("tasks", "named"),
    [
        ("# Nothing yet\n", "no task"),
        (task("T-1") + task("T-1"), "T-1"),
        ("- [ ] T-1: No criteria\n\nDescription:\nText\n", "riteria"),
        (task("T-1", "T-9"), "T-9"),
        (task("T-1", "T-2") + task("T-2", "T-3") + task("T-3", "T-1"), "cycle"),
        (task("T-1", "T-1"), "cycle"),
        (task("T-1") + "- [ ] forgot the id\n", "7"),
        (task("T-1") + "  - [ ] a nested box\n", "7"),
    ],
)
def test_a_bad_task_file_is_refused(tmp_path, tasks, named):
    shift = Pipeline(tmp_path, tasks=tasks)
    for command in ("validate", "run"):
        assert named in shift.nightshift(command, expect=1).stderr
    assert shift.calls() == []


def test_ticking_a_task_leaves_one_with_a_longer_id_alone(tmp_path):
    done = task("T-2").replace("[ ]", "[X]")
    shift = Pipeline(tmp_path, tasks=task("T-10") + task("T-1", "T-2") + done)
    shift.go("--task", "T-1")
    assert shift.read("tasks.md") == task("T-10") + task("T-1", "T-2", done=True) + done
