"""Times `run --changed` beside bare pytest and pytest-testmon, and what reach adds to a run."""

import argparse
import itertools
import shutil
import statistics
from collections.abc import Callable
from pathlib import Path

import installed
import workload
from measure import Command, progress, settle
from rig import OURS, PROJECTS, virtualenv

#: The edit is to this line, and each value of it gives the same results.
EDITED = "    bump = {0} - {0}\n"
TEST = """import pytest
from shop import module{number}

@pytest.mark.parametrize("i", range({first}, {last}))
def test_b(behavior, i):
    behavior(f"b{{i:05d}}", module{number}.small(i), group=f"g{{i % 20}}")
"""
_edits = itertools.count(1)


def module_text(edit: int) -> str:
    """The function of the other benchmarks that makes about 1 KB."""
    function = workload.PAYLOAD.format(n=0, fn="").partition("def small")[2].partition("def big")[0]
    header, _, *rest = function.splitlines(keepends=True)
    return "".join(["def small", header, EDITED.format(edit), *rest])


class Project:
    def __init__(self, name: str, env: dict[str, str], modules: int, each: int) -> None:
        self.folder, self.env = PROJECTS / f"changed-{name}", env
        for part in ("shop", "tests"):
            (self.folder / part).mkdir(parents=True)
        files = {"pytest.ini": "[pytest]\npythonpath = .\n", "shop/__init__.py": ""}
        files[".gitignore"] = "__pycache__/\n"
        if name != OURS:
            files["tests/conftest.py"] = f"import pytest\n{workload.NOOP}"
        for number in range(modules):
            cases = {"first": number * each, "last": (number + 1) * each}
            files[f"shop/module{number}.py"] = module_text(0)
            files[f"tests/test_{number}.py"] = TEST.format(number=number, **cases)
        for path, text in files.items():
            (self.folder / path).write_text(text)

    def command(self, line: str, says: str, prepare: Callable[[], object] | None = None) -> Command:
        program, *rest = line.split()
        found = shutil.which(program, path=self.env["PATH"]) or program
        return Command([found, *rest], self.folder, self.env, 0, says, prepare)

    def do(self, *lines: str) -> None:
        for line in lines:
            self.command(line, "").run()

    def edit(self, number: int | None = None) -> None:
        file = self.folder / "shop" / "module0.py"
        file.write_text(module_text(next(_edits) if number is None else number))
        # Python trusts its bytecode while a file's size and second are the same.
        for compiled in file.parent.glob("__pycache__/module0.*"):
            compiled.unlink()


def medians(turns: int, commands: dict[str, Command]) -> dict[str, float]:
    """They take turns, so that a slow minute falls on all alike."""
    seconds: dict[str, list[float]] = {name: [] for name in commands}
    for _ in range(turns):
        for name, command in commands.items():
            seconds[name].append(command.run().seconds)
            progress(f"  {name}: {seconds[name][-1]:.3f}")
    return {name: statistics.median(found) for name, found in seconds.items()}


def measure(venv: Path, modules: int, each: int, turns: int) -> dict[str, float]:
    env = installed.environment(venv)
    others = env | {"PYTEST_ADDOPTS": "-p no:nightward"}
    with_testmon = others | {"PYTHONPATH": str(installed.packages(venv, *installed.TESTMON))}
    ours, bare = Project(OURS, env, modules, each), Project("bare", others, modules, each)
    testmon = Project("testmon", with_testmon, modules, each)
    ours.do("git init --quiet", "git config gc.auto 0", "git config maintenance.auto false")
    ours.do("nightward init", "nightward run", "nightward review", "nightward approve --all")
    ours.do("git add --all", "git commit --quiet --message Approve")
    bare.do("python -m pytest -q --collect-only")
    settle()
    plain, changed, intact = "nightward run", "nightward run --changed", "Boundary: intact"
    selecting = "python -m pytest -q --testmon"
    # A plain run leaves nothing to carry, so the run after it records all tests.
    whole = {
        "bare": bare.command("python -m pytest -q", " passed"),
        "reach": ours.command(plain, intact, ours.edit),
        "plain": ours.command(plain, intact, lambda: ours.edit(0)),
        "first": ours.command(changed, intact),
    }
    seconds = medians(turns, whole)
    seconds |= medians(1, {"testmon first": testmon.command(selecting, " passed")})
    settle()
    after_edit = {
        "edit": ours.command(changed, intact, ours.edit),
        "testmon edit": testmon.command(selecting, f"{each} passed", testmon.edit),
    }
    seconds |= medians(2 * turns + 1, after_edit)
    settle()
    idle = {"idle": ours.command(changed, intact), "testmon idle": testmon.command(selecting, "")}
    return seconds | medians(2 * turns + 1, idle)


def report(seconds: dict[str, float]) -> None:
    def row(work: str, name: str, target: str = "", most: float = 0, base: str = "bare") -> None:
        ratio = f"{seconds[name] / seconds[base]:.3f} × {base}"
        met = ("yes" if seconds[name] <= most else "**no**") if target else ""
        print(f"| {work} | {seconds[name]:.2f} | {ratio} | {target} | {met} |")

    bare = seconds["bare"]
    print("| Work | Seconds | Ratio | Target | Met |\n|---|--:|--:|---|---|")
    row("bare pytest", "bare")
    row("`run`, with no edit", "plain")
    row(
        "`run`, with reach for an edit", "reach", "at most 1.03 ×", seconds["plain"] * 1.03, "plain"
    )
    row("`run --changed`, first run", "first", "at most 1.4 ×", bare * 1.4)
    row("testmon, first run", "testmon first")
    most = min(bare / 10, seconds["testmon edit"])
    row("`run --changed`, one function edited", "edit", "at most 0.1 ×, and under testmon", most)
    row("testmon, one function edited", "testmon edit")
    row("`run --changed`, no edit", "idle", "at most 0.3 s", 0.3)
    row("testmon, no edit", "testmon idle")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--venv", type=Path, help="has nightward (default: the wheel of dist/)")
    parser.add_argument("--modules", type=int, default=100)
    parser.add_argument("--each", type=int, default=100, help="tests of each module")
    parser.add_argument("--turns", type=int, default=3, help="how often each whole run is timed")
    parser.add_argument("--keep", action="store_true", help="leave the projects on disk")
    options = parser.parse_args()
    venv = (options.venv or virtualenv(OURS)).absolute()
    try:
        report(measure(venv, options.modules, options.each, options.turns))
    finally:
        if not options.keep:
            shutil.rmtree(PROJECTS, ignore_errors=True)


if __name__ == "__main__":
    main()
