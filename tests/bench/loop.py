"""Measures what nightshift itself costs for each attempt, beyond the commands that it runs.

A night of features that each pass at once is timed beside a shell loop that runs the same builder,
check and evaluator, and `nightward run` where there is a gate. The difference is divided by the
attempts, so it includes their share of making and removing the worktree.
"""

import argparse
import json
import os
import platform
import shlex
import shutil
import sys
from pathlib import Path

from measure import BenchError, Command, settle, side_by_side
from rig import PROJECTS

TARGET_MILLISECONDS = 200
SCORES = dict.fromkeys(["completeness", "visual_quality", "no_placeholders"], 9)
BUILD = 'echo "VALUE = 1" > "part_$NIGHTSHIFT_TASK_ID.py"'
EVALUATE = "echo " + shlex.quote(json.dumps({"scores": SCORES, "summary": "", "feedback": []}))
TEST = "def test_all(behavior):\n    for n in range(100):\n        behavior(f'b{n}', {'n': n})\n"


def shell(folder: Path, line: str, says: str = "") -> Command:
    leaking = ("NIGHTWARD_", "PYTEST_", "PYTHON", "GIT_")
    env = {key: value for key, value in os.environ.items() if not key.startswith(leaking)} | {
        "PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}",
        "VIRTUAL_ENV": sys.prefix,
        "XDG_CACHE_HOME": str(PROJECTS / "cache"),
        "GIT_CONFIG_GLOBAL": os.devnull,
        "PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1",
    }
    return Command(["sh", "-ec", line], folder, env, says=says)


def repository(files: int, features: int, *, has_gate: bool) -> Path:
    folder = PROJECTS / f"loop-{files}-{has_gate}"
    queue = [
        {"id": id, "category": "core", "description": "A part", "verify": "It is", "passes": False}
        for id in range(1, features + 1)
    ]
    loop = {"builder": BUILD, "check": ["true"], "evaluator": f"command:{EVALUATE}"}
    contents = {f"src/p{n // 100}/m{n}.py": f"VALUE = {n}\n" * 100 for n in range(files)} | {
        "feature_list.json": json.dumps(queue),
        "nightshift.yaml": json.dumps({"feature_loop": loop, "compare": {"enabled": False}}),
        "PROMPT_build.md": "Build it.\n",
        "tests/test_all.py": TEST,
        "pytest.ini": "[pytest]\ntestpaths = tests\nnorecursedirs = src\n",
        ".gitignore": "__pycache__/\n",
    }
    for path, text in contents.items():
        (folder / path).parent.mkdir(parents=True, exist_ok=True)
        (folder / path).write_text(text)
    if has_gate:
        shell(folder, "nightward run; nightward review; nightward approve --all").run()
    identity = "git config user.name Bench; git config user.email bench@example.com"
    shell(folder, f"git init -q; {identity}; git add -A; git commit -qm Start").run()
    settle()
    return folder


def row(files: int, features: int, *, has_gate: bool) -> str:
    folder = repository(files, features, has_gate=has_gate)
    night = "nightshift run --features feature_list.json"
    committed = "git log --oneline $(git branch --list 'nightshift/*' | tail -n 1)"
    gate = "nightward run" if has_gate else ":"
    commands = f"sh -c {shlex.quote(BUILD)}; sh -c true; {gate}; env {EVALUATE}"
    # The gate also runs the tests before the first task, and after the last.
    bare = f"{gate}; for n in $(seq {features}); do {commands}; done; {gate}; rm part_.py"
    ours, theirs = side_by_side(
        shell(folder, f"{night}; {committed}", says=f"feat(#{features})"), shell(folder, bare)
    )
    each = 1000 * (ours.seconds - theirs.seconds) / features
    cells = [
        f"{files:,} files, {'a gate of 100 behaviors' if has_gate else 'no gate'}",
        f"{ours.seconds:.2f}",
        f"{theirs.seconds:.2f}",
        f"{each:.0f}",
        "yes" if each < TARGET_MILLISECONDS else "**no**",
    ]
    return f"| {' | '.join(cells)} |"


def main() -> int:
    """A missed target is a result. Only a night that does not pass is a failure."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--features", type=int, default=30, metavar="N")
    parser.add_argument("--files", type=int, nargs="+", default=[100, 5000], metavar="N")
    arguments = parser.parse_args()
    try:
        rows = [
            row(files, arguments.features, has_gate=has_gate)
            for files in arguments.files
            for has_gate in (False, True)
        ]
    except BenchError as error:
        print(f"error: {error}", file=sys.stderr)
        return 1
    finally:
        shutil.rmtree(PROJECTS, ignore_errors=True)
    machine = f"{platform.system()} {platform.machine()}, {os.cpu_count()} cores"
    print(f"{machine}, a night of {arguments.features} features\n")
    print(
        "| Repository | Night, s | Its commands, s | Runner, ms an attempt | "
        f"Under {TARGET_MILLISECONDS} ms |"
    )
    print("|---|--:|--:|--:|---|", *rows, sep="\n")
    return 0


if __name__ == "__main__":
    sys.exit(main())
