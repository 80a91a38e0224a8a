"""Runs `nightward compare` on real edits that their projects' tests miss. Prints a row for each."""

import argparse
import json
import os
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from rig import CACHE, OURS, virtualenv

DEFAULT_SET = Path(__file__).resolve().parents[3] / "shared" / "bench"
NEEDS = ["pytest-cov", "freezegun", "pytz", "wcwidth", "decorator", "pyyaml"]
KEPT = "test_kept_by_compare.py"


@dataclass(frozen=True)
class Case:
    folder: Path
    edit: dict[str, str]
    venv: Path

    @property
    def is_neutral(self) -> bool:
        return self.folder.name != self.edit["id"]

    def run(self, program: str, *arguments: str) -> tuple[float, str, int]:
        env = os.environ | {"PYTHONPATH": str(self.folder / self.edit["source"])}
        env["PYTHONDONTWRITEBYTECODE"] = "1"
        ours = self.venv / "bin" / program
        command = [str(ours) if ours.exists() else program, *arguments]
        start = time.perf_counter()
        done = subprocess.run(command, cwd=self.folder, env=env, capture_output=True, check=False)
        return time.perf_counter() - start, done.stdout.decode(), done.returncode


@dataclass(frozen=True)
class Result:
    case: Case
    answer: dict[str, Any]
    seconds: float
    test_seconds: float = 0
    reproduces: bool | None = None

    @property
    def is_found(self) -> bool:
        return bool(self.answer.get("differences"))

    def __str__(self) -> str:
        first = self.answer["differences"][0]["call"] if self.is_found else ""
        example = json.dumps(first[-70:])[1:-1].replace("|", "\\|").replace("`", "'")
        cells = [
            self.case.folder.name,
            self.answer.get("conclusion", "error"),
            f"{self.answer.get('calls_tried', 0):,}",
            f"{self.seconds:.1f}",
            f"{self.test_seconds:.1f}" if self.test_seconds else "",
            {True: "yes", False: "**no**", None: ""}[self.reproduces],
            f"`{example}`" if example else "",
        ]
        return f"| {' | '.join(cells)} |"


def reproduces(case: Case) -> bool:
    """Whether each kept test, approved on the base, breaches on the edit."""
    edited = case.folder / case.edit["file"]
    edit = edited.read_bytes()
    case.run("git", "checkout", "--", case.edit["file"])
    for line in ("init", f"run {KEPT}", "review", "approve --all"):
        case.run("nightward", *line.split())
    edited.write_bytes(edit)
    case.run("nightward", "run", KEPT)
    changes = json.loads(case.run("nightward", "status", "--json")[1]).get("changes", [])
    kept = (case.folder / KEPT).read_text(encoding="utf-8").count("@nightward.example")
    return sum(change["kind"].lower() == "changed" for change in changes) == kept


def measure(original: Case, options: argparse.Namespace) -> Result:
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch) / original.folder.name
        shutil.copytree(original.folder, folder, symlinks=True)
        case = Case(folder, original.edit, original.venv)
        tests = case.edit["tests"]
        arguments = ["--json", f"--seconds={options.seconds}", f"--seed={options.seed}"]
        seconds, output, _ = case.run("nightward", "compare", *arguments, "--keep", KEPT, tests)
        result = Result(case, json.loads(output), seconds)
        if not result.is_found or options.quick:
            return result
        is_reproduced = reproduces(case) if (folder / KEPT).exists() else None
        test_seconds = case.run("pytest", "-q", tests)[0]
        return Result(case, result.answer, seconds, test_seconds, is_reproduced)


def cases(options: argparse.Namespace) -> list[Case]:
    venv = options.venv
    if venv is None:
        venv = virtualenv(OURS).with_name("venv-compare")
        subprocess.run([sys.executable, "-m", "venv", "--clear", venv], check=True)
        wheel = next((Path(__file__).resolve().parents[2] / "dist").glob("nightward_gate-*.whl"))
        subprocess.run([venv / "bin" / "pip", "install", "--quiet", wheel, *NEEDS], check=True)
    if not options.built.exists():
        command = [venv / "bin" / "python", options.set / "edits.py", options.built]
        subprocess.run(command, check=True, stdout=sys.stderr)
    lines = (options.set / "edits.jsonl").read_text(encoding="utf-8").splitlines()
    found = []
    for edit in map(json.loads, lines):
        neutral = [] if options.no_neutral else options.built.glob(f"{edit['id']}-neutral-*")
        folders = [options.built / edit["id"], *sorted(neutral)]
        found += [Case(folder, edit, venv) for folder in folders]
    chosen = [case for case in found if any(name in case.folder.name for name in options.names)]
    return sorted(chosen if options.names else found, key=lambda case: case.is_neutral)


def summary(results: list[Result]) -> str:
    real = [result for result in results if not result.case.is_neutral]
    neutral = [result for result in results if result.case.is_neutral]
    lines = [
        f"Found: {sum(result.is_found for result in real)} of {len(real)} real edits.",
        f"False alarms: {sum(r.is_found for r in neutral)} of {len(neutral)} neutral rewrites.",
    ]
    if timed := [result for result in real if result.test_seconds]:
        seconds = statistics.median(result.seconds for result in timed)
        allowed = statistics.median(2 * result.test_seconds + 3 for result in timed)
        kept = [result.reproduces for result in timed if result.reproduces is not None]
        lines.append(f"Median time to a difference: {seconds:.1f} s, of {allowed:.1f} s allowed.")
        lines.append(f"Kept tests that breach on the edit: {sum(kept)} of {len(kept)} files.")
    return "\n".join(lines)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", help="parts of the names of the edits to run")
    parser.add_argument("--set", type=Path, default=DEFAULT_SET, help="holds edits.py and its list")
    parser.add_argument("--built", type=Path, default=CACHE / "edits", help="the repositories")
    parser.add_argument("--venv", type=Path, help="has nightward and what the libraries need")
    parser.add_argument("--seconds", default="10")
    parser.add_argument("--seed", default="0")
    parser.add_argument("--no-neutral", action="store_true", help="leave out the neutral rewrites")
    parser.add_argument("--quick", action="store_true", help="time no tests, and try no kept test")
    options = parser.parse_args()
    if not (options.set / "edits.jsonl").is_file():
        print(f"Not measured: {options.set} has no edits.jsonl. Name its folder with --set.")
        return 0
    print("| Edit | Answer | Calls | Seconds | Its tests | Reproduces | Example |")
    print("|---|---|--:|--:|--:|---|---|")
    results = []
    for case in cases(options):
        results.append(measure(case, options))
        print(results[-1], flush=True)
    print(f"\n{summary(results)}")
    return 0


if __name__ == "__main__":
    sys.exit(main())
