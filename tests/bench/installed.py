"""The virtualenv and the packages that the benchmarks of `run --changed` use."""

import os
import subprocess
import sys
from pathlib import Path

from rig import CACHE

TESTMON = ("pytest-testmon==2.4.2", "coverage==7.18.1")
_LEAKING_PREFIXES = ("NIGHTWARD_", "PYTEST_", "PYTHON", "GIT_")


def packages(venv: Path, *requirements: str) -> Path:
    """A folder with just these in it, so that no other run loads them."""
    python = venv / "bin" / "python"
    version = subprocess.check_output([python, "--version"], text=True).split()[1]
    folder = CACHE / "packages" / f"{'-'.join(requirements)}-{version}"
    if not folder.exists():
        partial = folder.with_name(f"{folder.name}-partial")
        pip: list[str | Path] = [sys.executable, "-m", "pip", "--quiet", "--python", python]
        options: list[str | Path] = ["--disable-pip-version-check", "--no-deps", "--upgrade"]
        subprocess.run([*pip, "install", *options, "--target", partial, *requirements], check=True)
        partial.rename(folder)
    return folder


def environment(venv: Path) -> dict[str, str]:
    """That of a shell in which `venv` is active."""
    kept = {name: it for name, it in os.environ.items() if not name.startswith(_LEAKING_PREFIXES)}
    author = {"NAME": "Bench", "EMAIL": "bench@example.com"}
    return kept | {
        "PATH": f"{venv / 'bin'}{os.pathsep}{os.environ['PATH']}",
        "VIRTUAL_ENV": str(venv),
        "GIT_CONFIG_GLOBAL": os.devnull,
        "GIT_CONFIG_NOSYSTEM": "1",
        "NO_COLOR": "1",
        **{f"GIT_{who}_{key}": author[key] for who in ("AUTHOR", "COMMITTER") for key in author},
    }
