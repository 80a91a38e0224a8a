"""Failed writes, limits, damaged stores and odd text get a clear answer, and lose nothing."""

import json
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pexpect
import pytest
from shop import POLICY, TOTAL, approved, configure, rerun, said, set_prices, template, verdict

from harness import NIGHTWARD, Project

INTACT = ("intact", {})
BOTH_CHANGED = ("breached", {"tax": "CHANGED", "total": "CHANGED"})
IN_OWN_MOUNTS = ["unshare", "--map-root-user", "--mount"]
# The engine's memory image is a file too, and must fit.
FILE_LIMIT = 2 << 20


@template
def reviewed(project, size=20_000):
    """Both behaviors have changed, and the second baseline to be written is a large one."""
    set_prices(approved(project), total="x" * size, tax=21)
    project.nightward("run")
    project.nightward("review")


def with_small_files(project, *arguments, is_fatal):
    """Runs nightward so that a write past FILE_LIMIT fails, or kills it."""
    limit = f"""
import os, resource, signal, sys
signal.signal(signal.SIGXFSZ, signal.{"SIG_DFL" if is_fatal else "SIG_IGN"})
resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
resource.setrlimit(resource.RLIMIT_FSIZE, ({FILE_LIMIT}, {FILE_LIMIT}))
os.execv(sys.argv[1], sys.argv[1:])"""
    return project.command(sys.executable, "-c", limit, NIGHTWARD, *arguments, expect=None)


@pytest.mark.parametrize("is_fatal", [False, True], ids=["error", "signal"])
def test_a_write_that_fails_decides_nothing_and_keeps_the_review(project, is_fatal):
    before = reviewed(project, FILE_LIMIT).committed_files()
    for decision in [["approve", "--all"], ["reject", "tax", "total"]]:
        result = with_small_files(project, *decision, is_fatal=is_fatal)
        assert result.returncode != 0
        assert (project.store / "run/staging").exists() == is_fatal
        assert is_fatal or "could not write" in result.stderr
        assert (verdict(project), project.committed_files()) == (BOTH_CHANGED, before)

    project.nightward("approve", "--all")
    assert verdict(project) == INTACT


def test_a_capture_that_cannot_be_written_leaves_no_verdict(project):
    reviewed(project, FILE_LIMIT).nightward("approve", "--all")
    assert "File too large" in said(with_small_files(project, "run", is_fatal=False))
    assert verdict(project) in [("unknown", {}), ("incomplete", {})]
    assert rerun(project) == INTACT


def approve_as_a_disk_empties(source, disk):
    """Tries with no free space, then with one more page each time."""
    subprocess.run(["mount", "-t", "tmpfs", "-o", "size=2m", "tmpfs", disk], check=True)
    project = Project(shutil.copytree(source, f"{disk}/project"))
    before = project.committed_files()
    filler = Path(disk, "filler")
    filler.write_bytes(bytes(shutil.disk_usage(disk).free))

    refusals = 0
    while (result := project.nightward("approve", "--all", expect=None)).returncode != 0:
        assert "No space left on device" in result.stderr, result.stderr
        assert (verdict(project), project.committed_files()) == (BOTH_CHANGED, before)
        os.truncate(filler, filler.stat().st_size - 4096)
        refusals += 1
    assert refusals >= 2
    assert verdict(project) == INTACT


def test_a_full_disk_loses_nothing(project, tmp_path):
    disk = tmp_path / "disk"
    disk.mkdir()
    probe = [*IN_OWN_MOUNTS, "mount", "-t", "tmpfs", "tmpfs", disk]
    if not shutil.which("unshare") or project.command(*probe, expect=None).returncode != 0:
        pytest.skip("mounting is not allowed here")
    call = "import sys, test_faults; test_faults.approve_as_a_disk_empties(*sys.argv[1:])"
    env = {"PYTHONPATH": os.pathsep.join(map(str, Path(__file__).parents[:2]))}
    reviewed(project).command(*IN_OWN_MOUNTS, sys.executable, "-c", call, ".", disk, env=env)


NESTED = """
def nested(levels, value):
    for _ in range(levels):
        value = [value]
    return value
"""


def test_a_value_of_64_mb_is_approved_and_its_last_byte_is_compared(project):
    project.captures("behavior('large', ['x' * 999_999] * 64 + ['a'])")
    assert "Boundary: intact" in project.approve_all().stdout
    assert (project.store / "baseline/large.approved.json").stat().st_size > 64_000_000

    project.captures("behavior('large', ['x' * 999_999] * 64 + ['b'])")
    assert "CHANGED large" in project.nightward("gate", "--run", expect=1).stdout
    shutil.rmtree(project.store)


def test_values_and_names_at_the_limits_work(project):
    def capture(leaf):
        depths = (f"behavior('deep{n}', nested({n}, {leaf}))" for n in [500, 1000])
        project.captures(*depths, "behavior('é' * 4096, 1, group='g' * 4096)", imports=NESTED)

    capture(1)
    project.approve_all()
    assert verdict(project, "--no-cache") == INTACT
    capture(2)
    assert rerun(project) == ("breached", {"deep500": "CHANGED", "deep1000": "CHANGED"})
    project.nightward("review")
    project.nightward("approve", "--all")
    assert verdict(project) == INTACT


def test_past_a_limit_the_test_fails_and_names_the_limit(project):
    cases = {
        "'deep', nested(1001, 1)": "1000 levels",
        "'deeper', nested(20_000, 1)": "1000 levels",
        "'large', 'x' * (128 << 20)": "over the limit of 128 MiB",
        "'wide', nested(999, [0] * 300_000)": "over the limit of 512 MiB once it is indented",
        "'n' * 4097, 1": "longer than the limit of 4096 characters",
        "'grouped', 1, group='g' * 4097": "longer than the limit of 4096 characters",
        "'number', 1, group=7": "group",
    }
    tests = (f"def test_{n}(behavior):\n    behavior({case})\n" for n, case in enumerate(cases))
    project.write("test_app.py", NESTED + "".join(tests))

    output = project.nightward("run", "--tb=no", env={"COLUMNS": "400"}, expect=1).stdout
    failures = re.findall(r"^FAILED \S+ - \S*NightwardError: (.*)", output, re.MULTILINE)
    for failure, limit in zip(failures, cases.values(), strict=True):
        assert limit in failure
    assert verdict(project) == ("incomplete", {})


def test_one_behavior_more_than_a_million_is_refused(project):
    capture = b'{"type": "capture", "name": "v%d", "test": "t", "value": 0}\n'
    lines = [b'{"type": "header", "format": 1}\n', *(capture % n for n in range(1_000_001))]
    lines += [b'{"type": "test", "id": "t", "outcome": "passed"}\n', b'{"type": "end"}\n']
    project.write("../shard.jsonl", b"".join(lines))
    command = ["sh", "-c", 'mv ../shard.jsonl "$NIGHTWARD_SHARD_DIR"']
    project.write("nightward.toml", f'[[suite]]\nname = "s"\ncommand = {json.dumps(command)}\n')

    assert "at most 1000000 behaviors" in project.nightward("run", expect=2).stderr
    assert verdict(project) == ("unknown", {})
    shutil.rmtree(project.store)


def test_a_store_file_past_the_limit_is_refused(project):
    os.truncate(approved(project).root / TOTAL, (512 << 20) + 1)
    assert "over the limit of 512 MiB" in project.nightward("gate", expect=2).stderr


def json_error(project, *arguments):
    answer = json.loads(project.nightward("status", "--json", *arguments, expect=2).stdout)
    assert answer["boundary"] == "unknown"
    project.nightward("gate", *arguments, expect=2)
    return answer["error"]["kind"], answer["error"]["message"]


def test_with_json_errors_are_json_and_name_the_file(project):
    approved(project)
    manifest = ".nightward/run/nightward-run.json"
    cases = [
        (TOTAL, b"", "corrupt-store"),
        (TOTAL, b"\xff\xfe", "corrupt-store"),
        (TOTAL, b'{"name": "total"}', "corrupt-store"),
        (TOTAL, b"[" * 100_000, "corrupt-store"),
        (POLICY, b'{"format": 2}', "corrupt-store"),
        (".nightward/rejected/a.rejected.json", b"[]", "corrupt-store"),
        (".nightward/judge/a.json", b"{", "corrupt-store"),
        (manifest, b"{", "corrupt-capture"),
        ("pyproject.toml", b"[tool.nightward", "bad-config"),
    ]
    for path, content, expected in cases:
        file = project.root / path
        original = file.read_bytes() if file.exists() else None
        project.write(path, content)
        kind, message = json_error(project)
        assert (kind, file.name in message) == (expected, True), message
        file.write_bytes(original) if original else file.unlink()

    assert json_error(project, "--no-such-flag")[0] == "bad-selection"
    assert verdict(project) == INTACT


@pytest.mark.parametrize("name", ["seal", "nightward-run.json", "nightward-sources.json"])
def test_a_run_repairs_a_damaged_per_run_file(project, name):
    approved(project).write(f".nightward/run/{name}", b"\xff" * 40)
    assert project.nightward("gate", expect=None).returncode != 0
    assert rerun(project) == INTACT


def test_a_journal_torn_by_a_power_cut_changes_no_verdict(project):
    approved(project).write(".nightward/run/journal", b"\xff" * 40)
    assert verdict(project) == INTACT
    set_prices(project, total=99)
    project.nightward("run")
    project.write(".nightward/run/journal", b"\xff" * 40)
    assert verdict(project) == ("breached", {"total": "CHANGED"})


def test_no_link_in_the_store_is_followed(tmp_path):
    paths = ["", "baseline", "baseline/total.approved.json", "policy.json", "rejected", "judge"]
    paths += ["report.json", ".gitignore", "run", "run/seal", "run/staging", "run/journal"]
    paths += ["run/shards", "run/writer.lock", "run/stat-cache", "run/reviewed.json"]
    for index, path in enumerate(paths):
        project = reviewed(Project(tmp_path / str(index) / "project"))
        link, outside = project.store / path, tmp_path / str(index) / "outside"
        outside.mkdir()
        target = outside / "target"
        link.rename(target) if link.exists() else target.mkdir()
        link.symlink_to(target)
        before = {file: file.is_file() and file.read_bytes() for file in outside.rglob("*")}

        command = ["run"] if path == "run/shards" else ["approve", "--all"]
        assert "is a link" in said(project.nightward(*command, expect=None)), path
        assert {file: file.is_file() and file.read_bytes() for file in outside.rglob("*")} == before


def test_a_pipe_in_the_store_is_refused_rather_than_waited_for(project):
    os.mkfifo(approved(project).store / "baseline/pipe.approved.json")
    assert "special file" in project.nightward("gate", expect=2).stderr


def test_no_name_leads_out_of_the_store(project, tmp_path):
    names = ["../../../up", f"{tmp_path}/absolute", "..", ".", "a/b", "a\\b", "C:\\x", "nul\0"]
    names += ["CON", "-rf", "Case", "case", "é", "e\u0301", "한" * 90, ".git", " ", "new\nline"]
    project.captures(f"for name in {names!r}: behavior(name, name)")
    project.approve_all()
    assert verdict(project) == INTACT
    project.captures(f"for name in {names!r}: behavior(name, 0)")
    project.nightward("run")
    project.nightward("review")
    project.nightward("reject", "--", *(name for name in names if "\0" not in name))

    for folder, count in [("baseline", len(names)), ("rejected", len(names) - 1)]:
        files = list((project.store / folder).iterdir())
        assert len({file.name.casefold() for file in files if file.is_file()}) == count
    assert os.listdir(tmp_path) == ["project"]
    caches = {".pytest_cache", "__pycache__"}
    assert set(os.listdir(project.root)) - caches == {".nightward", "test_app.py"}


def test_a_name_inside_a_store_file_is_never_used_as_a_path(project):
    victim = approved(project).write("victim.approved.json", "mine")
    record = {"name": "../../victim", "group": None, "payload": 1, "source": "test_gone.py::test"}
    planted = project.write(".nightward/baseline/planted.approved.json", json.dumps(record))
    assert rerun(project) == ("breached", {"../../victim": "REMOVED"})
    project.nightward("review")
    project.nightward("approve", "../../victim")
    assert (victim.read_text(), planted.exists()) == ("mine", False)


def test_control_characters_never_reach_the_terminal(project):
    text = "\x1b]0;title\x07\x1b[2J\x9b1m\x08\u202e\x7f\rx"
    capture = f"behavior('n' + {text!r}, {{{text!r}: %r + {text!r}}}, group={text!r})"
    project.captures(capture % "old")
    project.approve_all()
    project.commit()
    project.captures(capture % "new", f"behavior('added', {text!r})")
    project.write("conftest.py", f"from nightward import scrub\nscrub.register_field({text[:9]!r})")

    def on_terminal(*arguments):
        terminal = pexpect.spawn(NIGHTWARD, list(arguments), cwd=project.root, env=project.env)
        terminal.timeout = 120
        output = terminal.read().decode().replace("\r\n", "\n")
        terminal.wait()
        uncoloured = re.sub(r"\x1b\[[0-9;]*m", "", output)
        assert not re.search(r"[\0-\t\v-\x1f\x7f-\x9f\u202e]", uncoloured), arguments
        assert "title" in output, arguments

    for command in ["run", "review", "review --unified", "review --depth exhaustive", "doctor"]:
        on_terminal(*command.split())
    on_terminal("reject", "added", "--reason", text)
    project.write(f"{text}.py", "")
    for command in ["gate", "status", "status --json", "approve --all", "verify --base main"]:
        on_terminal(*command.split())
    on_terminal("approve", text)


LAYOUTS = {
    "crlf": lambda text: text.replace("\n", "\r\n"),
    "bom": lambda text: "\ufeff" + text,
    "tabs": lambda text: json.dumps(json.loads(text), indent="\t"),
    "one line": lambda text: json.dumps(dict(reversed(json.loads(text).items()))),
    "no final newline": str.rstrip,
}


@template
def with_every_kind_of_file(project):
    configure(project, 'judge = "persona:editor"')
    capture = "behavior('reply', %r, semantic=True); behavior('é', {'a': [1.0, 'x\\r\\n', %d]})"
    project.captures(capture % ("Hello there.", 1), "behavior('same', {'é': [1.0, '\\r\\n']})")
    project.approve_all()
    project.captures(capture % ("hello there", 2), "behavior('same', {'é': [1.0, '\\r\\n']})")
    project.nightward("run")
    project.nightward("review")
    project.nightward("reject", "é")
    project.commit()


@pytest.mark.parametrize("layout", LAYOUTS)
def test_the_layout_of_committed_files_has_no_say(project, layout):
    clean = with_every_kind_of_file(project).status()
    assert (clean["changes"][0]["rejected"], len(clean["judged_same"])) == (True, 1)
    for path, content in project.committed_files().items():
        (project.store / path).write_bytes(LAYOUTS[layout](content.decode()).encode())
    before = project.committed_files()
    assert len(before) == 6

    assert project.status() == clean
    assert project.run()["verdict_digest"] == clean["verdict_digest"]
    assert "edits 0 store files" in project.nightward("verify", "--base", "main").stdout
    project.nightward("review")
    project.nightward("approve", "--all")
    assert project.committed_files() == before
