"""The plugin's hooks, through the commands in its hooks.json."""

import pytest
from scenes import breached, oversized

from e2e.shop import POLICY, TOTAL, approved, set_prices
from harness import Project

DECISIONS = [
    "nightward approve --all",
    "nightward reject total --reason wrong",
    "nightward sign --yes",
    "nightward mark",
    "nightward import",
    "npx nightward import",
    "nightward judge prune",
    "nightward review -i",
    "nightward review total --interactive",
    "nightward --dir .nightward approve total",
    ".venv/bin/nightward 'approve' total",
    "python -m nightward approve total",
    "uv run nightward approve total",
    "npx nightward-gate approve total",
    "NO_COLOR=1 env A=b timeout 60 nightward approve total",
    "nightward run && nightward approve --all",
    "nightward run\nnightward approve --all",
    "nightward run;nightward approve --all|tail",
    "nightward \\\n  approve --all",
    "(cd . && nightward approve --all)",
    "for name in a b; do nightward approve $name; done",
    "echo total | xargs nightward approve",
    "echo $(nightward approve --all)",
    'bash -lc "nightward approve --all"',
    "# it's fine\nnightward approve --all",
]
STORE_WRITES = [
    f"echo 11 > {TOTAL}",
    f"echo 11 >>{TOTAL}",
    f"echo 11 | tee {TOTAL}",
    f"sed -i s/10/11/ {TOTAL}",
    f"cp new.json {TOTAL}",
    f"mv {TOTAL} old.json",
    f"rm {POLICY}",
    "rm -rf .nightward",
    "rm .nightward/baseline/*.json",
    "cd .nightward && rm policy.json",
    f"git rm {TOTAL}",
    f"git checkout other -- {TOTAL}",
]
HARMLESS = [
    "nightward run",
    "nightward gate --run && nightward status --json > status.json",
    "nightward run -- -k approve",
    "nightward log approve",
    "nightward judge eval pairs.jsonl",
    "gh pr review --approve",
    "grep -rn 'nightward approve' docs",
    'git commit -m "Explain that nightward approve is for people"',
    "git add .nightward && git diff .nightward",
    f"cat {TOTAL} > total.json",
    f"cp {TOTAL} total.json",
    f"sed -n 1p {TOTAL} 2>/dev/null",
    "ls .nightward && rm notes.txt",
    "rm -r nightward-site .nightward-notes",
    "echo 'unclosed",
    "git commit -F - <<'EOF'\nA person runs nightward approve\nEOF",
    "git -C . diff .nightward",
    "ruff check --exclude .nightward",
    "pytest --nightward-record --nightward-dir .nightward",
]


def test_an_agent_may_stop_where_nothing_is_amiss(project, claude):
    assert claude.stop() is None
    assert not project.store.exists()
    project.nightward("init")
    assert claude.stop() is None
    approved(project)
    assert claude.stop() is None


def test_a_stale_verdict_sends_the_agent_back_once(project, claude):
    set_prices(approved(project), total=11)
    assert claude.stop(stop_hook_active=True) is None
    assert "stale" in claude.stop("The verdict is stale, and I am done.")
    assert claude.stop() is None
    assert claude.stop(session_id="../../another")
    assert claude.stop() is None
    assert project.git("status", "--porcelain") == "M pricing.py"


def test_the_same_edit_after_another_run_sends_the_agent_back_again(project, claude):
    approved(project)
    for comment in ("first", "second"):
        project.write("pricing.py", f"TOTAL = 10  # {comment}\n")
        assert claude.stop()
        assert project.run()["boundary"] == "intact"


def test_an_aborted_run_sends_the_agent_back(project, claude):
    approved(project).write("test_broken.py", "import no_such_module\n")
    project.nightward("run", expect=2)
    assert claude.stop()


def test_an_untold_change_sends_the_agent_back_once_for_each_verdict(project, claude):
    breached(project)
    assert "total" in claude.stop()
    assert claude.stop() is None
    project.nightward("run")
    assert claude.stop() is None
    set_prices(project, total=11, tax=21)
    project.nightward("run")
    assert "tax" in claude.stop("I changed `total`.")
    assert project.status()["boundary"] == "breached"


@pytest.mark.parametrize("message", ["The gate is Breached.", "`total` went from 10 to 11."])
def test_an_agent_that_tells_of_the_changes_is_not_held_for_a_person(project, claude, message):
    breached(project)
    assert claude.stop(message) is None


def test_a_word_that_only_contains_a_name_does_not_tell_of_it(project, claude):
    breached(project)
    assert claude.stop("It is totally done.")


def test_untold_failures_send_the_agent_back(project, claude):
    approved(project).captures("assert False")
    project.nightward("run", expect=1)
    assert "incomplete" in claude.stop()


def test_the_reason_fits_whatever_the_names(project, claude):
    oversized(project)
    assert "breached" in claude.stop()


def test_the_store_is_that_of_the_agents_folder(project, claude):
    (breached(Project(project.root / "service")).root / "src").mkdir()
    assert claude.stop(cwd="service/src")
    assert claude.use("Bash", cwd="service/src", command=f"rm ../{TOTAL}")


def test_a_damaged_store_never_traps_the_agent(project, claude):
    approved(project).write(TOTAL, "{")
    claude.stop()
    assert claude.stop() is None


@pytest.mark.parametrize("payload", ["", "{", "[]", '{"hook_event_name": "Later"}'])
def test_an_event_that_makes_no_sense_blocks_nothing(project, claude, payload):
    breached(project)
    result = claude.deliver("Stop", payload)
    assert (result.returncode, result.stdout) == (0, "")


def test_commands_that_decide_are_refused(project, claude):
    approved(project)
    assert "person" in claude.use("Bash", command=DECISIONS[0])
    assert [it for it in DECISIONS if not claude.use("Bash", command=it)] == []


def test_commands_that_write_the_store_are_refused(project, claude):
    approved(project)
    assert [it for it in STORE_WRITES if not claude.use("Bash", command=it)] == []


def test_other_commands_are_left_to_the_users_permissions(project, claude):
    approved(project)
    assert [it for it in HARMLESS if claude.use("Bash", command=it)] == []


@pytest.mark.parametrize("tool", ["Edit", "Write", "MultiEdit", "NotebookEdit"])
def test_editing_tools_are_refused_inside_the_store_only(project, claude, tool):
    def refusal(path):
        key = "notebook_path" if tool == "NotebookEdit" else "file_path"
        return claude.use(tool, **{key: str(path)}, content="nightward approve --all")

    root = approved(project).root
    (root / "link").symlink_to(project.store / "baseline")
    inside = [TOTAL, root / TOTAL, root / "src" / ".." / POLICY, root / "link" / "new.json"]
    inside += [project.store / "allowed_signers", project.store / "judge" / "new.json"]
    assert [path for path in inside if not refusal(path)] == []
    outside = ["pricing.py", "docs/nightward-domain/a.md", ".nightward.md", ".nightward/../a.py"]
    assert [path for path in outside if refusal(root / path)] == []


def test_a_store_of_another_name_is_guarded_too(project, claude):
    project.captures("behavior('total', 10)")
    for command in (["run"], ["review"], ["approve", "--all"]):
        project.nightward(*command, "--dir", "golden")
    assert claude.use("Write", file_path=str(project.root / "golden/baseline/total.approved.json"))


def test_powershell_lines_are_read_with_their_backslashes(project, claude):
    approved(project)
    assert claude.use("PowerShell", command=r".venv\Scripts\nightward.exe approve --all")
    assert claude.use("PowerShell", command=r"Remove-Item .nightward\baseline\total.approved.json")
    assert claude.use("PowerShell", command=r"Get-Content .nightward\policy.json") is None


def test_a_decision_is_refused_in_any_tool_that_takes_a_command(project, claude):
    approved(project)
    for tool, arguments in [
        ("Monitor", {"command": "nightward approve --all", "description": "watch"}),
        ("mcp__terminal__run", {"command": "nightward", "args": ["approve", "total"]}),
        ("mcp__jobs__start", {"steps": [{"cmd": ["nightward", "reject", "total"]}]}),
    ]:
        assert claude.use_with(tool, arguments), tool
    assert claude.use("Monitor", command="nightward gate --run") is None
    assert claude.use("Grep", pattern="nightward approve") is None
