"""Measures nightward beside its peers, and prints a Markdown table of costs and targets."""

import argparse
import json
import os
import platform
import runpy
import shutil
import statistics
import subprocess
import sys
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from importlib.metadata import version
from pathlib import Path

import measure
from measure import BenchError, Command, Cost, progress, settle
from rig import (
    BARE,
    OLD,
    OURS,
    PEERS,
    PROJECTS,
    SYRUPY,
    Project,
    big,
    many,
    reversible,
    screenshots,
    without_pytest,
)

FULL_SIZE = 10_000
ABOUT_A_SECOND = 1.5
MOST_MEGABYTES = 300


@dataclass(frozen=True)
class Plan:
    size: int
    #: Fewer repeats, and only the peers that a target names.
    is_quick: bool

    def side_by_side(self, *commands: Command) -> list[Cost]:
        return measure.side_by_side(*commands, is_quick=self.is_quick)


@dataclass(frozen=True)
class Row:
    work: str
    tool: str
    cost: Cost
    ratio: str = ""
    target: str = ""
    is_met: bool | None = None

    def __str__(self) -> str:
        seconds = f"{self.cost.seconds:.{4 if self.cost.seconds < 0.1 else 2}f}"
        met = {True: "yes", False: "**no**", None: ""}[self.is_met]
        cells = [self.work, self.tool, seconds, self.cost.memory, self.ratio, self.target, met]
        return f"| {' | '.join(cells)} |"


def times(work: str, tool: str, cost: Cost, base: Cost, name: str, most: float = 0) -> Row:
    """A cost as a multiple of `base`, with the target `most` if there is one."""
    ratio = cost.seconds / base.seconds
    target, is_met = (f"at most {most} ×", ratio <= most) if most else ("", None)
    return Row(work, tool, cost, f"{ratio:.2f} × {name}", target, is_met)


def faster(plan: Plan, work: str, ours: Command, old: Command, least: int) -> Iterator[Row]:
    our_cost, old_cost = plan.side_by_side(ours, old)
    ratio = old_cost.seconds / our_cost.seconds
    yield Row(work, OLD, old_cost)
    yield Row(work, OURS, our_cost, f"{ratio:.1f} × faster", f"{least} × faster", ratio >= least)


def questions(project: Project, option: str = "") -> dict[str, Command]:
    """The two ways to ask for the verdict of an intact project."""
    answers = {"gate": "intact", "status --json": '"boundary": "intact"'}
    lines = {f"{question} {option}".strip(): says for question, says in answers.items()}
    return {line: project.command(f"nightward {line}", says=says) for line, says in lines.items()}


def beside_git(plan: Plan, project: Project, where: str) -> Iterator[Row]:
    asked = questions(project.capture(changed=False))
    git, *costs = plan.side_by_side(project.command("git status", says="clean"), *asked.values())
    yield Row(f"`git status`, {where}", "git", git)
    for line, cost in zip(asked, costs, strict=True):
        yield times(f"`{line}`, {where}", OURS, cost, git, "`git status`", 1.3)


def run(plan: Plan) -> Iterator[Row]:
    """`run`, intact and with a tenth changed, against pytest with a fixture that does nothing"""
    projects = {BARE: many(BARE, plan.size, "noop")}
    if not plan.is_quick:
        projects[OLD] = many(OLD, plan.size)
        projects["syrupy, Amber"] = many(SYRUPY, plan.size, "syrupy_amber")
        projects["syrupy, JSON"] = many(SYRUPY, plan.size, "syrupy_json")
    projects[OURS] = many(OURS, plan.size)
    for changed, state, most in ((False, "intact", 1.1), (True, "10% changed", 1.15)):
        commands = (project.tests(changed=changed) for project in projects.values())
        costs = measure.side_by_side(*commands, is_close=True)
        for tool, cost in zip(projects, costs, strict=True):
            work = f"`run` of {plan.size:,}, {state}"
            yield times(work, tool, cost, costs[0], BARE, most if tool == OURS else 0)


def gate(plan: Plan) -> Iterator[Row]:
    """`gate` and `status --json` against `git status`"""
    yield from beside_git(plan, many(OURS, plan.size), f"{plan.size:,} behaviors")


def no_cache(plan: Plan) -> Iterator[Row]:
    """the same with no cache, against 0.3.4"""
    ours = questions(many(OURS, plan.size).capture(changed=False), "--no-cache")
    old = questions(many(OLD, plan.size).capture(changed=False))
    for (line, command), rival in zip(ours.items(), old.values(), strict=True):
        yield from faster(plan, f"`{line}`, {plan.size:,} behaviors", command, rival, 12)


def changes(plan: Plan) -> Iterator[Row]:
    """`review` of the edit, against 0.3.4"""
    ours, old = (many(tool, plan.size).capture(changed=True) for tool in (OURS, OLD))
    count = len(range(0, plan.size, 10))
    yield from faster(
        plan,
        f"`review` of {count:,} changes",
        ours.command("nightward review", says=f"{count} changed, 0 new"),
        old.command("nightward review", says="b00000"),
        20,
    )


def approve(plan: Plan) -> Iterator[Row]:
    """`approve --all` of the edit, against 0.3.4"""
    ours, old = (many(tool, plan.size) for tool in (OURS, OLD))
    work = f"`approve --all` of {len(range(0, plan.size, 10)):,} changes"
    yield from faster(plan, work, ours.approval(), old.approval(), 20)
    ours.revert()
    old.revert()


def big_value(plan: Plan) -> Iterator[Row]:
    """`run` of one 10 MB value, against syrupy's JSON extension"""
    rows = 10 * plan.size
    projects = [big(SYRUPY, rows, "syrupy_json"), big(OURS, rows)]
    for changed, state in ((False, "intact"), (True, "10% changed")):
        syrupy, ours = plan.side_by_side(*(project.tests(changed=changed) for project in projects))
        work = f"`run` of one value of {rows:,} rows, {state}"
        ratio = f"{ours.seconds / syrupy.seconds:.2f} × syrupy"
        is_met = ours.seconds < syrupy.seconds and ours.megabytes <= syrupy.megabytes
        yield Row(work, "syrupy, JSON", syrupy)
        yield Row(work, OURS, ours, ratio, "faster, in no more memory", is_met)


def small_store(plan: Plan) -> Iterator[Row]:
    """`gate` on 10 behaviors"""
    (cost,) = plan.side_by_side(questions(many(OURS, 10).capture(changed=False))["gate"])
    yield Row("`gate`, 10 behaviors", OURS, cost, "", "under 15 ms", cost.seconds < 0.015)


def plugin(plan: Plan) -> Iterator[Row]:
    """what the installed plugin adds to a pytest run that captures nothing"""
    folder = many(BARE, 1, "noop").folder
    (folder / "test_w.py").write_text("def test_nothing():\n    pass\n")
    commands = (
        Project(tool, folder).command("pytest -q", says="1 passed") for tool in (BARE, OURS)
    )
    bare, ours = plan.side_by_side(*commands)
    added = 1000 * (ours.seconds - bare.seconds)
    work = "pytest, capturing nothing"
    yield Row(work, BARE, bare)
    yield Row(work, OURS, ours, f"{added:+.1f} ms", "adds under 5 ms", added < 5)


def scale(plan: Plan) -> Iterator[Row]:
    """ten times the behaviors: growth of time, and the memory of the command line"""
    pair = [many(OURS, plan.size), many(OURS, 10 * plan.size)]

    def growth(line: str, commands: list[Command], *, is_cli: bool = True) -> Row:
        small, large = plan.side_by_side(*commands)
        row = times(
            f"`{line}`, {10 * plan.size:,} behaviors",
            OURS,
            large,
            small,
            f"that of {plan.size:,}",
            12,
        )
        if not is_cli:
            return row
        target = f"{row.target}, under {MOST_MEGABYTES} MB"
        is_met = row.is_met and large.megabytes < MOST_MEGABYTES
        return Row(row.work, OURS, large, row.ratio, target, is_met)

    # The memory of `run` is pytest's. `report` does the command line's share of it again.
    yield growth("run", [project.tests(changed=False) for project in pair], is_cli=False)
    for project in pair:
        project.warm(changed=False)
    for line in ("report", "gate", "gate --no-cache"):
        yield growth(line, [each.command(f"nightward {line}", says="intact") for each in pair])
    approvals = [project.approval() for project in pair]
    yield growth("review", [each.command("nightward review", says="by +1") for each in pair])
    yield growth("approve --all", approvals)
    for project in pair:
        project.revert()


def million(plan: Plan) -> Iterator[Row]:
    """the memory of `gate` at the most behaviors that a store may have"""
    count = 100 * plan.size
    project = without_pytest(count)
    project.command("nightward run", says="Boundary: intact").run()
    settle()
    project.do("nightward gate")
    cost = project.command("nightward gate", says="intact").run()
    yield Row(f"`gate`, {count:,} behaviors", OURS, cost, "", "under 1 GB", cost.megabytes < 1000)


def tree(plan: Plan) -> Iterator[Row]:
    """source freshness among 50,000 files, against `git status`"""
    yield from beside_git(
        plan, many(OURS, 10, sources=5 * plan.size), f"{5 * plan.size:,} source files"
    )


def review(plan: Plan) -> Iterator[Row]:
    """`review` of a reversed list of 50,000 items, and of a 10 MB value with a tenth changed"""
    items, rows = 5 * plan.size, 10 * plan.size
    for what, project, says in (
        (f"a reversed list of {items:,}", reversible(items), f"order of {items} items reversed"),
        (f"one value of {rows:,} rows, 10% changed", big(OURS, rows), "].amount"),
    ):
        (cost,) = plan.side_by_side(
            project.capture(changed=True).command("nightward review", says=says)
        )
        target = f"at most {ABOUT_A_SECOND} s"
        yield Row(f"`review` of {what}", OURS, cost, "", target, cost.seconds <= ABOUT_A_SECOND)


def images(plan: Plan) -> Iterator[Row]:
    """the verdict on 500 screenshots of 1280x720, none of which changed"""
    count = plan.size // 20
    project = screenshots(count).capture(changed=False)
    lines = ("gate", "gate --no-cache", "report")
    commands = (project.command(f"nightward {line}", says="intact") for line in lines)
    for line, cost in zip(lines, plan.side_by_side(*commands), strict=True):
        yield Row(f"`{line}`, {count:,} screenshots", OURS, cost, "", "under 1 s", cost.seconds < 1)


def engine(plan: Plan) -> Iterator[Row]:
    """normalize and diff in the component, against the same engine compiled natively"""
    project = many(OURS, plan.size).capture(changed=True)
    values, bundle = PROJECTS / "values.jsonl", PROJECTS / "bundle.zip"
    payload = runpy.run_path(str(project.folder / "payload.py"))["payload"]
    values.write_text("".join(f"{json.dumps(payload(n))}\n" for n in range(plan.size)))
    project.do(f"nightward bundle --output ../{bundle.name}")
    changed = len(range(0, plan.size, 10))

    def seconds(timer: str) -> list[float]:
        program = Path(os.environ["CARGO_TARGET_DIR"], "release", timer)
        said = subprocess.check_output([program, values, bundle], cwd=project.folder).split()
        if int(said[2]) != changed:
            raise BenchError(f"{timer} should find one cause of {changed} changes")
        return [float(figure) for figure in said[:2]]

    turns = [(seconds("native_times"), seconds("examples/engine_times")) for _ in range(11)]
    for index, work in enumerate((f"Normalize {plan.size:,}", f"Diff {changed:,} changes")):
        native, component = (
            Cost(statistics.median(turn[side][index] for turn in turns), 0) for side in (0, 1)
        )
        yield Row(work, "native `core`", native)
        yield times(work, "the component", component, native, "native", (1.4, 1.5)[index])


SECTIONS: dict[str, Callable[[Plan], Iterator[Row]]] = {
    section.__name__.replace("_", "-"): section
    for section in (
        *(run, gate, no_cache, changes, approve),
        *(big_value, small_store, plugin, scale, million, tree, review, images, engine),
    )
}


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        prog="./x bench",
        description=__doc__,
        epilog="sections:\n" + "\n".join(f"  {n:12} {s.__doc__}" for n, s in SECTIONS.items()),
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    parser.add_argument("sections", nargs="*", metavar="SECTION", help="default: all")
    parser.add_argument(
        "--behaviors",
        type=int,
        default=FULL_SIZE,
        metavar="N",
        help=f"other sizes are in proportion; the targets are meant for {FULL_SIZE}",
    )
    parser.add_argument(
        "--quick",
        action="store_true",
        help="for tuning: fewer repeats, and only the peers that a target names",
    )
    arguments = parser.parse_args()
    if unknown := [name for name in arguments.sections if name not in SECTIONS]:
        parser.error(f"there is no section {unknown[0]}; choose from {', '.join(SECTIONS)}")
    if arguments.behaviors < 20:
        parser.error("--behaviors must be at least 20")
    return arguments


def main() -> int:
    """A missed target is a result. Only a wrong answer is a failure."""
    arguments = parse_arguments()
    plan = Plan(arguments.behaviors, arguments.quick)
    rows: list[Row] = []
    failures = 0
    try:
        for name in dict.fromkeys(arguments.sections or SECTIONS):
            progress(name)
            try:
                for row in SECTIONS[name](plan):
                    progress(f"  {row}")
                    rows.append(row)
            except BenchError as error:
                progress(f"error in {name}: {error}")
                failures += 1
    finally:
        shutil.rmtree(PROJECTS, ignore_errors=True)
    print(
        f"{platform.system()} {platform.machine()}, {os.cpu_count()} cores, "
        f"Python {platform.python_version()}, pytest {version('pytest')}, "
        f"{', '.join(peer.replace('==', ' ') for peer in PEERS.values())}\n"
    )
    print("| Work | Tool | Seconds | Peak MB | Ratio | Target | Met |")
    print("|---|---|--:|--:|---|---|---|", *rows, sep="\n")
    return int(failures > 0)


if __name__ == "__main__":
    sys.exit(main())
