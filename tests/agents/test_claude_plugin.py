"""The plugin's files, its launcher, and the manual's set-up for other agents."""

import json
import re
import sys
from pathlib import Path

import pytest
import yaml
from claude_code import PLUGIN
from scenes import breached
from specs import assert_never_says_to_approve
from wire import serving

from e2e.shop import approved
from harness import NIGHTWARD, REPOSITORY, changes

if sys.version_info >= (3, 11):
    import tomllib
else:
    import tomli as tomllib

SKILLS = {file.parent.name: file.read_text() for file in PLUGIN.glob("skills/*/SKILL.md")}


def code_blocks(markdown, language):
    return re.findall(rf"^```{language}\n(.*?)^```$", markdown, re.DOTALL | re.MULTILINE)


def script(project, path, body):
    project.write(path, f"#!/bin/sh\n{body}\n").chmod(0o755)


def test_the_marketplace_offers_the_plugin_at_the_products_version(project):
    (entry,) = json.loads((REPOSITORY / ".claude-plugin/marketplace.json").read_text())["plugins"]
    manifest = json.loads((REPOSITORY / entry["source"] / ".claude-plugin/plugin.json").read_text())
    assert manifest["name"] == entry["name"]
    assert project.nightward("--version").stdout.split() == ["nightward", manifest["version"]]


def test_the_skills_name_only_what_exists_and_never_say_to_approve(project, claude):
    assert set(SKILLS) == {"compare", "gate", "onboard", "status"}
    with serving(project, command=claude.server_command()) as session:
        tools = set(session.tools)
    for name, text in SKILLS.items():
        front = yaml.safe_load(text.split("---\n")[1])
        assert (front["name"], bool(front["description"])) == (name, True)
        allowed = {
            it.removeprefix("mcp__plugin_nightward_nightward__")
            for it in front["allowed-tools"].split(", ")
        }
        assert set(re.findall(r"`(nightward_\w+)`", text)) <= allowed
        assert allowed - {"Read", "Grep", "Glob"} <= tools
        assert_never_says_to_approve(text)
        for command in re.findall(r"`nightward ([^`]+)`", text):
            project.nightward(*command.split(), "--help")


def test_the_onboarding_example_leads_to_a_review_under_its_rules(project, claude):
    project.write("shop.py", "def checkout(cents):\n    return {'free_shipping': cents >= 5000}\n")
    project.write("test_shop.py", *code_blocks(SKILLS["onboard"], "python"))
    project.write("docs/nightward-domain/billing.md", *code_blocks(SKILLS["onboard"], "markdown"))
    with serving(project, command=claude.server_command()) as session:
        project.nightward("init")
        assert list(changes(session.call("run")).values()) == ["NEW", "NEW"]
        assert "4999" in session.call("diff")["text"]
    review = project.nightward("review", "--depth", "detailed").stdout
    assert len(re.findall("FREE_SHIPPING.*unconfirmed", review)) == 2


@pytest.mark.parametrize("folder", [".venv/bin", "venv/bin", "node_modules/.bin"])
def test_the_projects_own_program_comes_before_the_one_on_the_path(project, claude, folder):
    script(approved(project), f"{folder}/nightward", 'echo "own $1"')
    (project.root / "src").mkdir()
    project.env["CLAUDE_PROJECT_DIR"] = str(project.root / "src")
    assert project.command(*claude.server_command()).stdout == "own mcp\n"


def test_a_program_that_came_with_the_clone_is_not_run(project, claude):
    script(breached(project), ".venv/bin/nightward", "touch ran")
    project.commit()
    assert claude.stop()
    assert not (project.root / "ran").exists()


def test_without_nightward_the_hooks_are_silent_and_the_server_says_why(project, claude):
    breached(project).env["PATH"] = claude.path_without_nightward
    assert claude.stop() is None
    assert "install nightward-gate" in project.command(*claude.server_command(), expect=1).stderr
    project.env["NIGHTWARD_PROGRAM"] = NIGHTWARD
    assert claude.stop()


def test_a_nightward_that_has_no_hooks_blocks_nothing(project, claude):
    script(project, ".venv/bin/nightward", "echo \"No such command 'hook'\" >&2; exit 2")
    result = claude.deliver("PreToolUse", "{}", "Bash")
    assert (result.returncode, result.stdout) == (1, "")
    assert "nightward-gate" in result.stderr


def documented_servers():
    manual = (REPOSITORY / "docs" / "agents.md").read_text()
    (codex,) = map(tomllib.loads, code_blocks(manual, "toml"))
    cursor, vs_code = map(json.loads, code_blocks(manual, "json"))
    return {
        "codex": codex["mcp_servers"]["nightward"] | {"cwd": "${workspaceFolder}"},
        "cursor": cursor["mcpServers"]["nightward"],
        "vscode": vs_code["servers"]["nightward"],
    }


@pytest.mark.parametrize("agent", ["codex", "cursor", "vscode"])
def test_the_manuals_set_up_serves_the_project(project, agent):
    (breached(project).root / ".venv").symlink_to(Path(NIGHTWARD).parent.parent)
    server = documented_servers()[agent]
    cwd, *command = (
        word.replace("${workspaceFolder}", str(project.root))
        for word in [server.get("cwd", ".."), server["command"], *server["args"]]
    )
    with serving(project, command=command, cwd=cwd) as session:
        assert changes(session.call("run", path="test_total.py")) == {"total": "CHANGED"}
