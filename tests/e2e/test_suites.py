"""Suites and `nightward capture`, as docs/capturing.md describes them."""

import json
import os
import sys
from pathlib import Path

from javascript import baseline, payloads, sources, verdict

from harness import NIGHTWARD

SHOW_ARGUMENTS = 'nightward capture "$NIGHTWARD_SUITE-arguments" -- printf "[%s]" "$@"'


def suites(project, settings="", **scripts):
    """One shell suite for each script."""
    tables = ""
    for name, script in scripts.items():
        project.write(f"{name}.sh", script)
        tables += f'[[suite]]\nname = "{name}"\ncommand = ["sh", "{name}.sh"]\n'
    project.write("nightward.toml", f"{settings}\n{tables}")


def one(name, value=1):
    return f"echo '{value}' | nightward capture {name}\n"


def test_suites_run_in_order_and_feed_one_verdict(project):
    suites(project, z="echo ran-z\n" + one("a"), y="echo ran-y\n" + one("b"))
    output = project.nightward("run").stdout
    assert [line for line in output.splitlines() if line.startswith("ran-")] == ["ran-z", "ran-y"]
    project.approve_all()
    project.nightward("gate")

    suites(project, z=one("a", 2), y=one("c", '"other"'))
    assert verdict(project.run()) == ("breached", {"a": "CHANGED", "b": "REMOVED", "c": "NEW"}, {})


def test_one_suite_leaves_the_others_not_run(project):
    suites(project, api=one("a"), web=one("b") + one("c"))
    project.approve_all()
    others = {"b": "deselected", "c": "deselected"}
    assert verdict(project.run("--suite", "api")) == ("partial", {}, others)
    project.nightward("gate", expect=1)
    project.nightward("gate", "--allow-not-run")

    project.write("web.sh", one("b"))
    status = project.run("--suite", "web")
    assert verdict(status) == ("breached", {"c": "REMOVED"}, {"a": "deselected"})
    assert "api, web" in project.nightward("run", "--suite", "wbe", expect=2).stderr


def test_the_behaviors_of_a_suite_that_was_dropped_are_removed(project):
    suites(project, api=one("a"), web=one("b"))
    project.approve_all()
    suites(project, api=one("a"))
    assert verdict(project.run()) == ("breached", {"b": "REMOVED"}, {})


def test_arguments_are_appended_to_one_suite_with_no_shell(project):
    suites(project, api=one("a"), web=SHOW_ARGUMENTS)
    project.nightward("run", "--suite", "web", "--", "-t", "a b", "$HOME;*")
    assert "[-t][a b][$HOME;*]" in project.nightward("review").stdout
    assert "--suite" in project.nightward("run", "--", "-t", expect=2).stderr

    suites(project, web=SHOW_ARGUMENTS)
    project.nightward("run", "--", "alone")
    assert "[alone]" in project.nightward("review").stdout


def test_arguments_may_have_left_something_out_so_it_is_not_removed(project):
    suites(project, web=one("a") + f'[ "$1" ] || {one("b")}')
    project.approve_all()
    assert verdict(project.run("--", "quick")) == ("partial", {}, {"b": "deselected"})


def test_a_suite_that_fails_or_records_nothing_is_incomplete(project):
    suites(project, api=one("a") + one("b"), web=one("c"))
    project.approve_all()
    for script in (one("a") + "exit 3", one("a") + "kill -9 $$", ""):
        project.write("api.sh", script)
        status = project.run(expect=1)
        assert verdict(status) == ("incomplete", {}, {"a": "failed", "b": "failed"}), script
        project.nightward("gate", "--allow-not-run", "--allow-skipped", expect=1)


def test_a_command_that_cannot_start_never_leaves_the_gate_open(project):
    suites(project, api=one("a"))
    project.approve_all()
    project.write("nightward.toml", '[[suite]]\nname = "api"\ncommand = ["./absent"]')
    assert "suite `api`" in project.nightward("run", expect=2).stderr
    project.nightward("gate", expect=2)


def test_a_bad_suite_is_refused_with_the_file_named(project):
    good = '[[suite]]\nname = "a-B_1"\ncommand = ["true"]\n'
    for text in [
        good.replace("a-B_1", "a/b"),
        good.replace("a-B_1", "a b"),
        good.replace("a-B_1", ""),
        good.replace('["true"]', "[]"),
        good.replace('["true"]', '"true"'),
        good + good,
    ]:
        project.write("nightward.toml", text)
        assert "nightward.toml" in project.nightward("run", expect=2).stderr, text
    project.write("nightward.toml", good)
    assert project.run(expect=1)["boundary"] == "incomplete"


def test_nightward_toml_has_the_keys_at_its_top_and_comes_before_pyproject(project):
    project.write("pyproject.toml", '[[tool.nightward.rule]]\npath = "$.b"\nmask = true')
    rule = '[[rule]]\npath = "$.a"\nmask = "<A>"'
    suites(project, rule, api=one("v", '{"a": 1, "b": 2}'))
    project.approve_all()
    assert payloads(project) == {"v": {"a": "<A>", "b": 2}}


def test_pytest_runs_where_there_is_no_suite_and_records_as_one(project):
    project.write("nightward.toml", "")
    project.captures('behavior("a", 1)')
    project.approve_all()
    assert sources(project) == {"a": "test_app.py::test_app"}

    command = '["python", "-m", "pytest", "-p", "nightward"]'
    project.write("nightward.toml", f'[[suite]]\nname = "api"\ncommand = {command}')
    assert verdict(project.run()) == ("intact", {}, {})
    project.captures('behavior("a", 2)')
    project.approve_all()
    assert sources(project) == {"a": "api::test_app.py::test_app"}


def test_a_suite_runs_in_the_root_with_empty_input_and_its_variables(project):
    project.write("node_modules/.bin/tool", "#!/bin/sh\necho local\n").chmod(0o755)
    project.write("sub/x", "")
    script = '{ pwd; cat; tool; env; } > seen.log\necho "[$NIGHTWARD_PROBE]" >> probes.log\n' + one(
        "a"
    )
    suites(project, api=script)
    project.nightward("init")
    typed = f"echo typed | PATH={os.defpath} '{NIGHTWARD}' run"
    project.command("sh", "-c", typed, cwd="sub", env={"NIGHTWARD_PROBE": "1"})

    root = project.root.resolve()
    folder, tool, *lines = (root / "seen.log").read_text().splitlines()
    seen = dict(line.partition("=")[::2] for line in lines)
    assert (folder, tool) == (str(root), "local")
    assert Path(seen.pop("NIGHTWARD_SHARD_DIR")).is_relative_to(root / ".nightward")
    assert {key: value for key, value in seen.items() if key.startswith("NIGHTWARD_")} == {
        "NIGHTWARD_STORE": str(root / ".nightward"),
        "NIGHTWARD_ROOT": str(root),
        "NIGHTWARD_SUITE": "api",
    }
    first, second, *_ = map(Path, seen["PATH"].split(os.pathsep))
    assert (first, second) == (root / "node_modules/.bin", Path(sys.executable).parent)

    project.nightward("doctor", "--twice", "--rounds", "3")
    assert (root / "probes.log").read_text().split() == ["[]", "[1]", "[1]", "[1]"]


def test_capture_takes_json_text_and_a_program_s_outcome(project):
    script = r"""
        set -e
        echo '{"b": 1.0, "a": [7, "é"]}' | nightward capture json --group tool
        printf 'two\nlines\n' | nightward capture text --text --semantic
        printf 'caf\351 au lait' | nightward capture latin --text
        nightward capture program -- sh -c 'echo out; echo err >&2; exit 2'
        echo 2026-01-02T03:04:05Z | nightward capture masked --text
        echo 2026-01-02T03:04:05Z | nightward capture kept --text --no-scrub
        cd / && echo 1 | nightward capture elsewhere
    """
    suites(project, tool=script)
    project.approve_all()
    assert payloads(project) == {
        "json": {"a": [7, "é"], "b": 1.0},
        "text": "two\nlines\n",
        "latin": {"!bytes": r"caf\xe9 au lait"},
        "program": {"exit_code": 2, "stderr": "err\n", "stdout": "out\n"},
        "masked": "<TIMESTAMP>\n",
        "kept": "2026-01-02T03:04:05Z\n",
        "elsewhere": 1,
    }
    records = baseline(project)
    assert (records["json"]["group"], records["text"]["semantic"]) == ("tool", True)


def test_a_capture_that_fails_makes_the_run_incomplete_though_the_script_goes_on(project):
    for line in [
        "echo '{' | nightward capture b",
        "nightward capture b < /dev/null",
        "nightward capture b -- ./absent",
        "echo 1 | nightward capture ''",
        "echo 1 | nightward capture b --bogus",
    ]:
        suites(project, tool=one("a"))
        if not project.store.exists():
            project.approve_all()
        project.write("tool.sh", f"{one('a')}{line}\necho exit=$?\n")
        result = project.nightward("run", expect=None)
        outcome = (result.returncode, "exit=2" in result.stdout, project.status()["boundary"])
        assert outcome == (1, True, "incomplete"), line


def test_a_name_captured_twice_is_incomplete_within_a_suite_and_across_suites(project):
    suites(project, api=one("a"), web=one("b"))
    project.approve_all()
    for script in (one("b") + one("b", 2), one("b") + one("a")):
        project.write("web.sh", script)
        assert project.run(expect=1)["boundary"] == "incomplete", script


def test_capture_outside_a_run_is_refused_and_writes_nothing(project):
    assert "nightward run" in project.nightward("capture", "a", "--", "true", expect=2).stderr
    assert list(project.root.iterdir()) == []


def test_a_program_may_append_shard_lines_itself(project):
    records = [
        {"type": "header", "format": 1},
        *({"type": "capture", "name": f"v{n}", "test": "t", "value": n} for n in range(2000)),
        {"type": "test", "id": "t", "outcome": "passed"},
        {"type": "end"},
    ]
    project.write("lines.txt", "".join(json.dumps(record) + "\n" for record in records))
    suites(project, bulk='cat lines.txt >> "$NIGHTWARD_SHARD_DIR/all.jsonl"')
    project.approve_all()
    assert sources(project) == {f"v{n}": "bulk::t" for n in range(2000)}


def test_init_starts_a_javascript_project_with_npm_test(project):
    project.write("package.json", "{}")
    project.nightward("init")
    suite = (project.root / "nightward.toml").read_text()
    assert 'command = ["npm", "test"' in suite

    project.write("nightward.toml", "# mine\n")
    for _ in range(2):
        project.nightward("init")
        assert (project.root / "nightward.toml").read_text() == f"# mine\n\n{suite}"
