"""The npm package's command and types, and the examples that mix languages."""

import json
import os
import shutil
import signal
import subprocess

import pytest
from javascript import (
    MODULES,
    NODE_TEST,
    Installation,
    JavaScriptProject,
    baseline,
    sources,
    verdict,
)

from harness import REPOSITORY

pytestmark = pytest.mark.packages

EXAMPLES = REPOSITORY / "docs" / "examples"
NOT_COMMITTED = shutil.ignore_patterns("node_modules", "target", ".nightward", "__pycache__")


@pytest.fixture(scope="module")
def installation(tmp_path_factory):
    return Installation(tmp_path_factory.mktemp("installation"))


@pytest.fixture
def js(tmp_path, installation):
    return JavaScriptProject(tmp_path / "project", installation, NODE_TEST)


def test_installing_runs_nothing_and_brings_nothing_else(installation):
    manifest = json.loads((installation.modules / "nightward-gate/package.json").read_bytes())
    assert not {"preinstall", "install", "postinstall", "prepare"} & set(manifest["scripts"])
    assert "dependencies" not in manifest
    assert (installation.modules / "nightward-gate/LICENSE").is_file()
    for script in (installation.modules / "nightward-gate").rglob("*.*[jt]s"):
        assert '"@nightward/' not in script.read_text("utf-8"), f"{script} needs a private package"


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_a_signal_to_the_command_stops_the_run(js, number):
    wait = "console.log('ready'); setInterval(() => {}, 1000)"
    js.write("nightward.toml", f'[[suite]]\nname = "js"\ncommand = ["node", "-e", "{wait}"]')
    with subprocess.Popen(
        [js.root / "node_modules/.bin/nightward", "run"],
        cwd=js.root,
        env=js.env,
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
    ) as process:
        assert b"ready\n" in process.stdout
        process.send_signal(number)
        # The pipe closes only when the suite, which shares it, has ended too.
        process.communicate(timeout=60)
    assert process.returncode != 0
    assert js.status()["boundary"] in ("unknown", "stale")


def test_a_platform_with_no_native_files_is_told_so_and_still_captures(js):
    shutil.rmtree(js.root / "node_modules/nightward-gate/native")
    assert "has no command line for" in js.nightward("status", expect=2).stderr

    js.use_runner_as_suite()
    js.tests('test("t", () => behavior("v", 1));')
    super(JavaScriptProject, js).nightward("run")
    status = super(JavaScriptProject, js).nightward("status", "--json")
    assert verdict(json.loads(status.stdout)) == ("breached", {"v": "NEW"}, {})


def test_every_entry_loads_and_has_types_as_a_module_and_as_commonjs(js):
    entries = ["vitest", "jest", "node-test"]
    usage = "".join(
        f'import {{ behavior as b{index} }} from "nightward-gate/{entry}";\n'
        f'b{index}("a", 1, {{ group: "g" }});\n// @ts-expect-error\nb{index}(1, 1);\n'
        for index, entry in enumerate(entries)
    )
    files = [js.write(name, usage) for name in ("a.mts", "a.cts")]
    js.command(MODULES / ".bin/tsc", "--noEmit", "--module", "nodenext", *files)

    script = f"""
        for (const entry of {entries}.map((name) => "nightward-gate/" + name))
          import(entry).then((m) => console.log(typeof m.behavior, typeof require(entry).behavior));
    """
    assert js.command("node", "-e", script).stdout == "function function\n" * 3


def test_three_languages_give_one_verdict_and_the_same_bytes(project, installation):
    shutil.copytree(EXAMPLES / "polyglot", project.root, ignore=NOT_COMMITTED, dirs_exist_ok=True)
    installation.add_to(project)
    project.env["PATH"] = os.pathsep.join([str(installation.tools), project.env["PATH"]])
    del project.env["PYTEST_DISABLE_PLUGIN_AUTOLOAD"]
    project.approve_all()
    project.nightward("gate")
    assert {name: source.partition("::")[0] for name, source in sources(project).items()} == {
        "api-order": "api",
        "api-total": "api",
        "web-order": "web",
        "web-label": "web",
        "tool-order": "tool",
        "tool-receipt": "tool",
        "tool-usage": "tool",
    }
    files = [file.read_bytes() for file in project.store.glob("baseline/*-order.*")]
    stored = [text[text.index(b'"payload"') : text.index(b'"source"')] for text in files]
    assert stored == [stored[0]] * 3
    assert "Zürich".encode() in stored[0]

    order = project.root / "order.json"
    order.write_bytes(order.read_bytes().replace(b"450", b"475"))
    moved = ["api-order", "api-total", "web-order", "tool-order"]
    assert verdict(project.run()) == ("breached", dict.fromkeys(moved, "CHANGED"), {})


@pytest.mark.slow
def test_cargo_test_feeds_the_gate_with_shard_lines(project, tmp_path):
    shutil.copytree(EXAMPLES / "cargo", project.root, ignore=NOT_COMMITTED, dirs_exist_ok=True)
    project.env["CARGO_TARGET_DIR"] = str(tmp_path / "target")
    project.approve_all()
    assert (verdict(project.status()), len(baseline(project))) == (("intact", {}, {}), 201)

    left_out = {f"postage-{grams}g": "deselected" for grams in range(10, 2001, 10)}
    assert verdict(project.run("--", "too_heavy")) == ("partial", {}, left_out)

    library = project.root / "src/lib.rs"
    library.write_text(library.read_text().replace("0..=100 =>", "0..=110 =>"))
    assert verdict(project.run()) == ("breached", {"postage-110g": "CHANGED"}, {})
