"""Measures a gate that `nightward init --record` sets up: on four projects, and on real edits.

Results are kept in the file that --results names, so a stopped run goes on where it was.
"""

import argparse
import json
import os
import resource
import shutil
import statistics
import subprocess
import sys
import tarfile
import tempfile
import threading
import time
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any
from zlib import crc32

from rig import CACHE, DIST, OURS, virtualenv

DEFAULT_SET = Path(__file__).resolve().parents[3] / "shared" / "bench"
NEEDS = [
    *["pytest-cov", "pytest-xdist", "pytest-randomly", "pytest-benchmark", "time-machine"],
    *["freezegun", "pytz", "wcwidth", "decorator", "pyyaml", "flask"],
]
# The release, and the project's folder in it.
PROJECTS = {
    "sqlparse": ("sqlparse==0.6.1", "."),
    "humanize": ("humanize==4.16.0", "."),
    "tomlkit": ("tomlkit==0.15.2", "."),
    "flaskr": ("flask==3.1.3", "examples/tutorial"),
}
SLOW = {"tomlkit": 1, "sqlparse": 2, "boltons": 3}
USUAL = "-p no:randomly --benchmark-disable"
IN_RANDOM_ORDER = "--benchmark-disable"
ANOTHER_DAY = "import time, time_machine\ntime_machine.travel(time.time() + 400 * 86400).start()\n"
Result = dict[str, Any]
Job = tuple[str, Callable[[], Result]]


@dataclass(frozen=True)
class Checkout:
    folder: Path
    venv: Path
    source: str

    def run(self, line: str, options: str = USUAL, **variables: str) -> tuple[float, str]:
        """The seconds that it took, and its output. `options` are for pytest."""
        env = os.environ | {
            "PATH": f"{self.venv / 'bin'}{os.pathsep}{os.environ['PATH']}",
            "VIRTUAL_ENV": str(self.venv),
            "PYTHONPATH": os.pathsep.join(
                map(str, [self.folder / self.source, self.folder.parent])
            ),
            "PYTEST_ADDOPTS": options,
        }
        start = time.perf_counter()
        done = subprocess.run(
            line.split(), cwd=self.folder, env=env | variables, capture_output=True, check=False
        )
        return time.perf_counter() - start, done.stdout.decode()

    def status(self) -> Result:
        status: Result = json.loads(self.run("nightward status --json")[1])
        return status

    def commit(self) -> None:
        self.run("git add --all")
        self.run("git -c user.name=Bench -c user.email=bench@example.com commit -qm Approve")

    def set_up(self, **variables: str) -> float:
        seconds = self.run("nightward init --record", USUAL, **variables)[0]
        seconds += self.run("nightward approve --all")[0]
        self.commit()
        return seconds

    def verdict(self, options: str = USUAL) -> Result:
        seconds = self.run("nightward run", options)[0]
        status = self.status()
        moved = [each["name"] for each in status["changes"]]
        return {"run": seconds, "boundary": status["boundary"], "moved": moved[:3]}

    def changes(self) -> list[str]:
        self.run("nightward run", PYTHONHASHSEED="0")
        return [f"{each['kind']} {each['name']}" for each in self.status()["changes"]]


def checkout_of(name: str, options: argparse.Namespace) -> Checkout:
    folder = options.work / name
    return Checkout(folder, options.venv, "src" if (folder / "src").is_dir() else ".")


def set_up(name: str, options: argparse.Namespace) -> Result:
    release, inner = PROJECTS[name]
    shutil.rmtree(options.work / name, ignore_errors=True)
    with tempfile.TemporaryDirectory() as scratch:
        pip = [options.venv / "bin" / "pip", "download", "--quiet", "--no-deps", "--dest", scratch]
        subprocess.run([*pip, "--no-binary", release.partition("=")[0], release], check=True)
        with tarfile.open(next(Path(scratch).glob("*.tar.gz"))) as archive:
            archive.extractall(Path(scratch, "unpacked"), filter="data")
        shutil.copytree(next(Path(scratch, "unpacked").iterdir()) / inner, options.work / name)
    checkout = checkout_of(name, options)
    checkout.run("git init --quiet")
    (checkout.folder / ".git" / "info" / "exclude").write_text("__pycache__/\n.coverage\n")
    checkout.commit()
    seconds = checkout.set_up()
    status = checkout.status()
    return {"seconds": seconds, "boundary": status["boundary"], "calls": status["calls"]}


def share_of_lines(name: str, options: argparse.Namespace) -> Result:
    """Of the lines in functions that coverage.py sees the suite run, those of approved calls."""
    checkout = checkout_of(name, options)
    baselines = (checkout.folder / ".nightward" / "baseline").rglob("*.json")
    approved = {json.loads(file.read_bytes())["name"] for file in baselines}
    with tempfile.TemporaryDirectory() as scratch:
        report = Path(scratch, "coverage.json")
        settings = Path(scratch, "settings")
        settings.write_text("[report]\nexclude_lines = (?!)\n")
        checkout.run(f"pytest --cov={name} --cov-config={settings} --cov-report=json:{report}")
        checkout.run("pytest --nightward-record", NIGHTWARD_REPEAT="1", NIGHTWARD_SHARD_DIR=scratch)
        records = map(json.loads, next(Path(scratch).glob("*.jsonl")).read_bytes().splitlines())
        guarded = {n for each in records if each.get("name") in approved for n in each["lines"]}
        of_suite = {
            crc32(f"{path}:{line}".encode())
            for path, file in json.loads(report.read_bytes())["files"].items()
            for function, region in file["functions"].items()
            for line in (region["executed_lines"] if function else ())
        }
    return {"suite": len(of_suite), "guarded": len(of_suite & guarded)}


def cost(name: str, options: argparse.Namespace) -> Result:
    checkout = checkout_of(name, options)
    start = cpu_seconds()
    bare = checkout.run("pytest -q -p no:nightward")[0]
    middle = cpu_seconds()
    verdict = checkout.verdict()
    return {"bare": bare, "bare cpu": middle - start, "run cpu": cpu_seconds() - middle} | verdict


def cpu_seconds() -> float:
    """Of the programs that have ended. Other work disturbs it less than it does wall time."""
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def verdict(name: str, options: argparse.Namespace, way: str) -> Result:
    checkout = checkout_of(name, options)
    if way != "elsewhere":
        return checkout.verdict(USUAL + " -n 2" if way == "xdist" else IN_RANDOM_ORDER)
    with tempfile.TemporaryDirectory() as scratch:
        checkout.run(f"git clone --quiet . {scratch}/moved")
        Path(scratch, "another_day.py").write_text(ANOTHER_DAY)
        moved = Checkout(Path(scratch, "moved"), checkout.venv, checkout.source)
        # Built files, such as translations, that git ignores.
        leave = shutil.ignore_patterns(".git", ".nightward", "__pycache__")
        shutil.copytree(checkout.folder, moved.folder, ignore=leave, dirs_exist_ok=True)
        return moved.verdict(f"{USUAL} -p another_day")


def try_edit(edit: dict[str, str], name: str, options: argparse.Namespace) -> Result:
    """The edits of one release share a gate, which is set up without any of them."""
    folder = options.work / f"{edit['package']}-{edit['old']}"
    checkout = Checkout(folder, options.venv, edit["source"])
    if not (folder / ".git" / "has-gate").exists():
        shutil.rmtree(folder, ignore_errors=True)
        shutil.copytree(options.built / name, folder, symlinks=True)
        checkout.run("git checkout -- .")
        # With one seed throughout, so that chance is not taken for a catch.
        checkout.set_up(PYTHONHASHSEED="0")
        (folder / ".git" / "has-gate").touch()
    checkout.run("git checkout -- .")
    shutil.copyfile(options.built / name / edit["file"], folder / edit["file"])
    changes = checkout.changes()
    checkout.run("git checkout -- .")
    noise = checkout.changes() if changes else []
    caught = [change for change in changes if change not in noise]
    behaviors = checkout.status()["calls"]["behaviors"]
    return {"behaviors": behaviors, "noise": noise[:3], "caught": caught[:3]}


def project_jobs(options: argparse.Namespace) -> Iterator[Job]:
    for name in PROJECTS:
        yield f"{name} set-up", partial(set_up, name, options)
        yield f"{name} lines", partial(share_of_lines, name, options)
        yield f"{name} elsewhere", partial(verdict, name, options, "elsewhere")
    for number in range(options.runs):
        for name in PROJECTS:
            yield f"{name} plain {number}", partial(cost, name, options)
            for way in ("xdist", "random"):
                yield f"{name} {way} {number}", partial(verdict, name, options, way)


def edit_jobs(options: argparse.Namespace) -> list[list[Job]]:
    """By release, the quick ones first."""
    listed = options.set / "edits.jsonl"
    releases: dict[tuple[str, str], list[Job]] = {}
    for edit in map(json.loads, listed.read_bytes().splitlines() if listed.is_file() else ()):
        jobs = releases.setdefault((edit["package"], edit["old"]), [])
        jobs.append((f"edit {edit['id']}", partial(try_edit, edit, edit["id"], options)))
        for folder in sorted(options.built.glob(f"{edit['id']}-neutral-*"))[:1]:
            jobs.append((f"neutral {folder.name}", partial(try_edit, edit, folder.name, options)))
    return [releases[key] for key in sorted(releases, key=lambda key: SLOW.get(key[0], 0))]


def report(results: dict[str, Result]) -> Iterator[str]:
    def all_of(prefix: str) -> list[Result]:
        return [result for key, result in results.items() if key.startswith(prefix)]

    def intact(prefix: str) -> str:
        verdicts = [result["boundary"] for result in all_of(prefix)]
        return f"{verdicts.count('intact')} of {len(verdicts)}"

    columns = ["Set-up", "Calls", "Lines", "Intact", "xdist", "Random", "Elsewhere"]
    columns += ["Bare", "Run", "Bare CPU", "Run CPU"]
    yield f"| Project | {' | '.join(columns)} |"
    yield "|---|" + "--:|" * len(columns)
    for name in PROJECTS:
        if not (times := all_of(f"{name} plain")):
            continue
        # Only some of the measurements may have been asked for.
        cells = [name, "", "", ""]
        if made := results.get(f"{name} set-up"):
            cells[1:3] = f"{made['seconds']:.0f} s", f"{made['calls']['behaviors']:,}"
        if lines := results.get(f"{name} lines"):
            cells[3] = f"{lines['guarded'] / lines['suite']:.0%}"
        cells += [intact(f"{name} {way}") for way in ("plain", "xdist", "random", "elsewhere")]
        for keys in (("bare", "run"), ("bare cpu", "run cpu")):
            bare, run = (statistics.median(each[key] for each in times) for key in keys)
            cells += [f"{bare:.1f} s", f"{run:.1f} s, {run / bare:.2f} x"]
        yield f"| {' | '.join(cells)} |"
    for prefix, what in (("edit ", "real edits"), ("neutral ", "neutral rewrites")):
        caught = sum(bool(result["caught"]) for result in all_of(prefix))
        yield f"\nA behavior moved for {caught} of {len(all_of(prefix))} {what}."


def prepare(options: argparse.Namespace) -> None:
    if options.venv is None:
        options.venv = virtualenv(OURS).with_name("venv-record")
        subprocess.run([sys.executable, "-m", "venv", "--clear", options.venv], check=True)
        wheel = next(DIST.glob("nightward_gate-*.whl"))
        pip = options.venv / "bin" / "pip"
        subprocess.run([pip, "install", "--quiet", wheel, *NEEDS], check=True)
    if not options.built.exists() and (options.set / "edits.py").is_file():
        command = [options.venv / "bin" / "python", options.set / "edits.py", options.built]
        subprocess.run(command, check=True, stdout=sys.stderr)
    options.work.mkdir(parents=True, exist_ok=True)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", help="parts of the names of the measurements to make")
    parser.add_argument("--venv", type=Path, help=f"has nightward, {', '.join(NEEDS)}")
    parser.add_argument("--set", type=Path, default=DEFAULT_SET, help="holds edits.py and its list")
    parser.add_argument("--built", type=Path, default=CACHE / "edits", help="the repositories")
    parser.add_argument("--work", type=Path, default=CACHE / "record", help="for the projects")
    parser.add_argument("--results", type=Path, help="keeps what was measured, for a later run")
    parser.add_argument("--runs", type=int, default=10, help="of each kind, on each project")
    parser.add_argument("--seconds", type=float, help="start no measurement after this long")
    options = parser.parse_args()
    prepare(options)
    is_resumed = options.results and options.results.exists()
    results: dict[str, Result] = json.loads(options.results.read_bytes()) if is_resumed else {}
    start = time.monotonic()
    skipped: list[str] = []
    lock = threading.Lock()

    def work(jobs: Iterable[Job]) -> None:
        for key, measure in jobs:
            if key in results or (options.names and not any(it in key for it in options.names)):
                continue
            if options.seconds and time.monotonic() - start > options.seconds:
                skipped.append(key)
                continue
            result = measure()
            with lock:
                results[key] = result
                print(key, result, file=sys.stderr, flush=True)
                if options.results:
                    options.results.write_text(json.dumps(results, indent=1))

    work(project_jobs(options))
    # These are not timed.
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        list(pool.map(work, edit_jobs(options)))
    if skipped:
        print(f"Stopped early, with {len(skipped)} measurements to go.", file=sys.stderr)
    print("\n".join(report(results)))
    return 0


if __name__ == "__main__":
    sys.exit(main())
