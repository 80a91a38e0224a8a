"""A clean virtualenv for each tool, and the projects that they are measured on."""

import json
import os
import shutil
import subprocess
import sys
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache
from importlib.metadata import version
from pathlib import Path

import workload
from measure import BenchError, Command, progress, settle

CACHE = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "nightward" / "bench"
#: On the disk that holds the cache: a temporary folder may be in memory, where syncing is free.
PROJECTS = CACHE / f"projects-{os.getpid()}"
DIST = Path(__file__).resolve().parents[2] / "dist"
OURS, OLD, SYRUPY, BARE = "ours", "0.3.4", "syrupy", "pytest"
PEERS = {OLD: "nightward==0.3.4", SYRUPY: "syrupy==7.0.4"}
_LEAKING_PREFIXES = ("NIGHTWARD_", "PYTEST_", "PYTHON", "GIT_", "WL_")


@cache
def virtualenv(tool: str) -> Path:
    """Each has the same pytest, and no plugin but its tool's."""
    folder = CACHE / f"venv-{tool}"
    pip: list[str | Path] = [folder / "bin" / "python", "-m", "pip", "install", "--quiet"]
    pip.append("--disable-pip-version-check")
    progress(f"  installing {tool}")
    if not (folder / "bin" / "pip").exists():
        _install(sys.executable, "-m", "venv", "--clear", folder)
    _install(*pip, f"pytest=={version('pytest')}", *([PEERS[tool]] if tool in PEERS else []))
    if tool == OURS:
        wheels = sorted(DIST.glob("nightward_gate-*.whl"))
        if len(wheels) != 1:
            raise BenchError(f"{DIST} should hold one wheel; run `./x package`")
        _install(*pip, "--force-reinstall", "--no-deps", wheels[0])
        # Adds what the wheel depends on, and leaves pytest as it is.
        _install(*pip, wheels[0])
    return folder


def _install(*arguments: str | Path) -> None:
    if subprocess.run(arguments, stdout=sys.stderr, check=False).returncode:
        raise BenchError(f"this failed: {' '.join(map(str, arguments))}")


@dataclass
class Project:
    tool: str
    folder: Path
    #: Whether the run that `capture` left has the edit. None once anything may have replaced it.
    captured: bool | None = None

    def command(
        self,
        line: str,
        *,
        changed: bool = False,
        exits: int = 0,
        says: str = "",
        prepare: Callable[[], object] | None = None,
    ) -> Command:
        """`line` as typed in the tool's activated virtualenv, with or without the edit."""
        venv = virtualenv(self.tool)
        env = {k: v for k, v in os.environ.items() if not k.startswith(_LEAKING_PREFIXES)} | {
            "PATH": f"{venv / 'bin'}{os.pathsep}{os.environ['PATH']}",
            "VIRTUAL_ENV": str(venv),
            "GIT_CONFIG_GLOBAL": os.devnull,
            "GIT_CONFIG_NOSYSTEM": "1",
            "NO_COLOR": "1",
            "WL_CHANGED": str(int(changed)),
        }
        program, *rest = line.split()
        found = shutil.which(program, path=env["PATH"]) or program
        return Command([found, *rest], self.folder, env, exits, says, prepare)

    def do(self, *lines: str) -> None:
        for line in lines:
            self.command(line).run()

    def tests(self, *, changed: bool) -> Command:
        """The tool's own way to run the tests."""
        self.captured = None
        if self.tool in (OURS, OLD):
            says = "Boundary: breached" if changed else "Boundary: intact"
            return self.command("nightward run", changed=changed, says=says)
        fails = changed and self.tool == SYRUPY
        says = " failed" if fails else " passed"
        return self.command("pytest -q", changed=changed, exits=int(fails), says=says)

    def capture(self, *, changed: bool) -> "Project":
        """Leave a run behind, with every cache warm."""
        if self.captured != changed:
            progress(f"  capturing in {self.folder.name}")
            self.tests(changed=changed).run()
            self.warm(changed=changed)
            self.captured = changed
        return self

    def warm(self, *, changed: bool) -> None:
        settle()
        self.do("git status")
        self.command("nightward gate", exits=int(changed)).run()

    def approval(self) -> Command:
        """`approve --all` of the edit, with the store put back before each time."""
        self.capture(changed=True).do("nightward review")
        store, saved = (
            self.folder / ".nightward",
            self.folder.with_name(f"{self.folder.name}-store"),
        )
        shutil.rmtree(saved, ignore_errors=True)
        shutil.copytree(store, saved)

        def restore() -> None:
            shutil.rmtree(store)
            shutil.copytree(saved, store)
            self.warm(changed=True)

        return self.command("nightward approve --all", says="Boundary: intact", prepare=restore)

    def revert(self) -> None:
        self.captured = None
        self.do("git checkout --quiet -- .")


@cache
def project(tool: str, label: str, payload: str, kind: str, sources: int) -> Project:
    """A git repository whose values are approved and committed, beside `sources` other files."""
    made = Project(tool, PROJECTS / f"{tool}-{kind}-{label}")
    progress(f"  preparing {made.folder.name}")
    workload.write(made.folder, kind, payload)
    (made.folder / ".gitignore").write_text("__pycache__/\n")
    for number in range(sources):
        file = made.folder / "src" / f"package{number // 100}" / f"module{number}.py"
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_text(f"VALUE = {number}\n" * 60)
    made.do("git init --quiet", "git config gc.auto 0", "git config maintenance.auto false")
    made.do("git config user.name Bench", "git config user.email bench@example.com")
    if tool == OURS:
        made.do("nightward init", "nightward run", "nightward review", "nightward approve --all")
    elif tool == SYRUPY:
        made.do("pytest -q --snapshot-update")
    else:
        # This compiles the test files, as the first run of the others does.
        made.do("pytest -q --collect-only")
    if tool == OLD:
        # It would write the same bytes, but takes minutes to approve 10,000 behaviors.
        made.do("nightward init")
        ours = project(OURS, label, payload, kind, sources).folder
        baseline = Path(".nightward", "baseline")
        shutil.copytree(ours / baseline, made.folder / baseline, dirs_exist_ok=True)
    made.do("git add --all", "git commit --quiet --message Approve")
    settle()
    return made


def many(tool: str, count: int, kind: str = "nw", sources: int = 0) -> Project:
    """`count` behaviors of about 1 KB. The edit changes a tenth of them."""
    label = f"{count}-among-{sources}" if sources else str(count)
    return project(tool, label, workload.PAYLOAD.format(n=count, fn="small"), kind, sources)


def big(tool: str, rows: int, kind: str = "nw") -> Project:
    """One behavior, of about 100 bytes a row. The edit changes a tenth of the rows."""
    payload = workload.PAYLOAD.format(n=1, fn="big").replace("100_000", str(rows))
    return project(tool, "big", payload, kind, 0)


def screenshots(count: int) -> Project:
    """`count` images, which the edit leaves alone."""
    payload = workload.SCREENSHOT + workload.PAYLOAD.format(n=count, fn="screenshot")
    return project(OURS, "screenshots", payload, "nw", 0)


def reversible(items: int) -> Project:
    """One list, which the edit reverses."""
    function = f"lambda _: list(range({items}))[:: -1 if CHANGED else 1]"
    return project(OURS, "list", workload.PAYLOAD.format(n=1, fn=function), "nw", 0)


def without_pytest(count: int) -> Project:
    """Small behaviors, whose baseline and shard are written directly. pytest would take an hour."""
    made = Project(OURS, PROJECTS / f"direct-{count}")
    progress(f"  preparing {made.folder.name}")
    baseline, shard = made.folder / ".nightward" / "baseline", PROJECTS / f"direct-{count}.jsonl"
    baseline.mkdir(parents=True)
    command = ["sh", "-c", f'cp ../{shard.name} "$NIGHTWARD_SHARD_DIR"']
    suite = f'[[suite]]\nname = "all"\ncommand = {json.dumps(command)}\n'
    (made.folder / "nightward.toml").write_text(suite)
    with shard.open("w") as lines:
        print('{"type": "header", "format": 1}', file=lines)
        for number in range(count):
            name, test = f"b{number:07d}", f"test_w.py::test_b[{number}]"
            common = {"group": f"g{number % 20}", "name": name}
            record = common | {"payload": number, "source": f"all::{test}"}
            (baseline / f"{name}.approved.json").write_text(json.dumps(record, indent=2) + "\n")
            capture = {"type": "capture", **common, "test": test, "value": number}
            print(json.dumps(capture), file=lines)
            print(json.dumps({"type": "test", "id": test, "outcome": "passed"}), file=lines)
        print('{"type": "end"}', file=lines)
    return made
