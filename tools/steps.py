"""Where things are kept, and how one step is run and reported."""

import os
import shutil
import subprocess
from collections.abc import Mapping
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
DIST = ROOT / "dist"
# Outside the checkout, so that a new clone starts warm.
CACHE = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache", "nightward")
TARGET = ROOT / (os.environ.get("CARGO_TARGET_DIR") or CACHE / "target")
VENV = CACHE / "venv"
VENV_BIN = VENV / ("Scripts" if os.name == "nt" else "bin")
PYTHON = VENV_BIN / ("python.exe" if os.name == "nt" else "python")
FIX = "fix what is reported above, then run the command again"


class StepError(Exception):
    def __init__(self, problem: str, hint: str) -> None:
        super().__init__(f"error: {problem}\nhint: {hint}")


def heading(text: str) -> None:
    print(f"\n== {text}", flush=True)


def step(
    title: str,
    *command: str | Path,
    hint: str,
    cwd: Path = ROOT,
    env: Mapping[str, str] | None = None,
) -> None:
    """Run `command` with the development virtualenv first on the PATH."""
    heading(title)
    path = os.pathsep.join([str(VENV_BIN), os.environ.get("PATH", os.defpath)])
    program = shutil.which(str(command[0]), path=path)
    if program is None:
        raise StepError(f"`{command[0]}` was not found", "install it, or put it on the PATH")
    environment = {**os.environ, "PATH": path, "CARGO_TARGET_DIR": str(TARGET), **(env or {})}
    if code := subprocess.call([program, *command[1:]], cwd=cwd, env=environment):
        raise StepError(f"`{' '.join(map(str, command))}` exited with {code}", hint)
