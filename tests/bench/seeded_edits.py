"""Checks on seeded edits to three libraries that `run --changed` gives a full run's verdict.

Each library is there three times: for `run --changed`, for full runs and for pytest-testmon. Edits
come in rounds, within which they add up, as an agent's do. One that makes a test fail is taken
back with the next. Finished rounds are kept, so the same command goes on where it stopped.
"""

import argparse
import json
import os
import resource
import shutil
import subprocess
import sys
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from random import Random
from typing import Any, NamedTuple

import installed
import mutations
from measure import BenchError, progress
from mutations import KINDS, Edit
from rig import CACHE, OURS, virtualenv
from seeded_suites import LIBRARIES, Library

ROUND = 5
#: An edit may make a loop endless.
MOST_SECONDS = 10
LIMITED = ["sh", "-c", f'ulimit -t {MOST_SECONDS}; ulimit -d 2000000; exec "$@"', "sh"]

#: For each test that ran, its outcome and the fingerprints of its captures.
Results = dict[str, list[str]]


class Result(NamedTuple):
    edit: int
    library: str
    kind: str
    place: str
    is_same: bool
    tests: int
    carried: int
    #: The tests whose captures or outcome this edit moved.
    moved: int
    left_out_by_testmon: int
    missed_by_testmon: int


class Runs(NamedTuple):
    #: The two verdicts.
    full: dict[str, Any]
    changed: dict[str, Any]
    #: What the full run found, and what testmon's did.
    tests: Results
    of_testmon: Results


class Copy:
    def __init__(self, folder: Path, env: dict[str, str]) -> None:
        self.folder, self.env = folder, env
        #: What the last run printed.
        self.printed = ""

    def do(self, line: str, *, must_pass: bool = True) -> subprocess.CompletedProcess[str]:
        command = [*LIMITED, *line.split()]
        done = subprocess.run(
            command, cwd=self.folder, env=self.env, capture_output=True, text=True
        )
        if must_pass and done.returncode:
            raise BenchError(f"{self.folder}: {line}\n{done.stdout}{done.stderr}")
        return done

    def verdict(self, line: str) -> dict[str, Any]:
        run = self.do(line, must_pass=False)
        self.printed = run.stdout + run.stderr
        answer = self.do("nightward status --json", must_pass=False)
        status: dict[str, Any] = json.loads(answer.stdout)
        return status

    def write(self, edit: Edit, stamp: int) -> None:
        file = self.folder / edit.path
        if edit.text is None:
            file.unlink()
        else:
            file.write_text(edit.text, encoding="utf-8")
            # Python trusts its bytecode while a file's size and second are the same.
            os.utime(file, (stamp, stamp))


class Trial:
    def __init__(self, library: Library, folder: Path, venv: Path, *, has_testmon: bool) -> None:
        self.library, self.has_testmon = library, has_testmon
        env = installed.environment(venv)
        self.shards = folder / "testmon-shards"
        with_testmon = env | {
            "PYTHONPATH": str(installed.packages(venv, *installed.TESTMON)),
            "NIGHTWARD_SHARD_DIR": str(self.shards),
        }
        self.full, self.changed = Copy(folder / "full", env), Copy(folder / "changed", env)
        self.testmon = Copy(folder / "testmon", with_testmon)
        self.copies = (self.full, self.changed, self.testmon)
        self.stamp = 0
        if not self.testmon.folder.exists():
            shutil.rmtree(folder, ignore_errors=True)
            self._create(installed.packages(venv, library.requirement))

    def _create(self, packages: Path) -> None:
        root, package = self.full.folder, self.library.package
        shutil.copytree(packages / package, root / package, ignore=lambda *_: ["__pycache__"])
        for path, text in self.library.suite().items():
            (root / path).parent.mkdir(parents=True, exist_ok=True)
            (root / path).write_text(text, encoding="utf-8")
        self.full.do("git init --quiet")
        for command in ("init", "run", "review", "approve --all"):
            self.full.do(f"nightward {command}")
        self.full.do("git add --all")
        self.full.do("git commit --quiet --message Approve")
        for copy in (self.changed, self.testmon):
            self.full.do(f"git clone --quiet . {copy.folder}")

    def round(self, first: int, seed: int) -> Iterator[Result]:
        random = Random(f"{seed} {first}")
        self.stamp = 1_000_000_000 + first * 1000
        for copy in self.copies:
            copy.do("git checkout --quiet .")
            copy.do("git clean --quiet --force")
        start = self._run_all()
        known = start.tests
        if start.changed["boundary"] != "intact":
            raise BenchError(f"{self.changed.folder}: not intact once the edits were taken back")
        for number in range(first, first + ROUND):
            kind = KINDS[number % len(KINDS)]
            edit, undo, now = self._edit_that_ends(kind, random)
            moved = {test for test, found in now.tests.items() if found != known.get(test)}
            left_out = now.tests.keys() - now.of_testmon.keys() if self.has_testmon else set()
            is_same = all(now.changed[it] == now.full[it] for it in ("boundary", "verdict_digest"))
            if not is_same:
                progress(f"full run: {now.full}\n{self.full.printed}")
                progress(f"run --changed: {now.changed}\n{self.changed.printed}")
            yield Result(
                number,
                self.library.package,
                kind,
                f"{edit.path}:{edit.line}",
                is_same,
                len(now.tests),
                now.changed["carried"] or 0,
                len(moved),
                len(left_out),
                len(moved & left_out),
            )
            known |= now.tests
            if not now.tests or any(found[-1] != "passed" for found in now.tests.values()):
                self._write(undo)

    def _edit_that_ends(self, kind: str, random: Random) -> tuple[Edit, Edit, Runs]:
        """The edit, what takes it back, and the runs after it."""
        while True:
            edit = mutations.draw(kind, self.library, self.full.folder, random)
            file = self.full.folder / edit.path
            undo = Edit(edit.path, file.read_text(encoding="utf-8") if file.exists() else None)
            self._write(edit)
            start = _seconds_of_children()
            runs = self._run_all()
            if _seconds_of_children() - start < 2 * MOST_SECONDS:
                return edit, undo, runs
            self._write(undo)

    def _write(self, edit: Edit) -> None:
        self.stamp += 2
        for copy in self.copies:
            copy.write(edit, self.stamp)

    def _run_all(self) -> Runs:
        shutil.rmtree(self.shards, ignore_errors=True)
        self.shards.mkdir()
        with ThreadPoolExecutor() as pool:
            full = pool.submit(self.full.verdict, "nightward run")
            changed = pool.submit(self.changed.verdict, "nightward run --changed")
            if self.has_testmon:
                self.testmon.do("python -m pytest -q --testmon --nightward-record", must_pass=False)
        tests = _results(self.full.folder / ".nightward" / "run")
        return Runs(full.result(), changed.result(), tests, _results(self.shards))


def _seconds_of_children() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def _results(folder: Path) -> Results:
    results: Results = {}
    for shard in folder.rglob("pytest-*.jsonl"):
        for record in map(json.loads, shard.read_text(encoding="utf-8").splitlines()):
            if record["type"] == "capture":
                results.setdefault(record["test"], []).append(record["fingerprint"])
            elif record["type"] == "test" and record["outcome"] not in ("deselected", "unreached"):
                results.setdefault(record["id"], []).append(record["outcome"])
    return results


def _row(name: str, results: list[Result]) -> str:
    tests = sum(it.tests for it in results) or 1
    cells = (
        name,
        len(results),
        sum(bool(it.moved) for it in results),
        sum(it.is_same for it in results),
        f"{sum(it.carried for it in results) / tests:.0%}",
        sum(bool(it.missed_by_testmon) for it in results),
        f"{sum(it.left_out_by_testmon for it in results) / tests:.0%}",
    )
    return f"| {' | '.join(map(str, cells))} |"


def report(results: list[Result]) -> None:
    print("| Edit | Edits | That moved a test | Same verdict | Tests carried ", end="")
    print("| testmon left out a moved test | Tests that it left out |\n|---|" + "--:|" * 6)
    for kind in dict.fromkeys(KINDS):
        print(_row(kind, [it for it in results if it.kind == kind]))
    for library in LIBRARIES:
        print(_row(library.requirement, [it for it in results if it.library == library.package]))
    print(_row("all", results))
    for result in results:
        if not result.is_same:
            print(f"\nDIFFERENT: {result}")


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--edits", type=int, default=500)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--venv", type=Path, help="has nightward (default: the wheel of dist/)")
    parser.add_argument("--seconds", type=float, help="start no round after so long")
    parser.add_argument("--fresh", action="store_true", help="forget the finished rounds")
    parser.add_argument("--no-testmon", dest="testmon", action="store_false", help="it shows as 0")
    options = parser.parse_args()
    venv = (options.venv or virtualenv(OURS)).absolute()
    folder = CACHE / f"seeded-edits-{options.seed}"
    if options.fresh:
        shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir(parents=True, exist_ok=True)
    log = folder / "results.json"
    results = [Result(*it) for it in json.loads(log.read_text())] if log.exists() else []
    deadline = time.monotonic() + (options.seconds or float("inf"))
    while len(results) < options.edits and time.monotonic() < deadline:
        library = LIBRARIES[len(results) // ROUND % len(LIBRARIES)]
        trial = Trial(library, folder / library.package, venv, has_testmon=options.testmon)
        for result in trial.round(len(results), options.seed):
            progress(result)
            results.append(result)
        log.write_text(json.dumps(results))
    report(results)
    return int(not all(result.is_same for result in results))


if __name__ == "__main__":
    sys.exit(main())
