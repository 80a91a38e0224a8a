"""Builds, checks and times the VS Code extension in hosts/vscode."""

import os
import shutil
import sys
from pathlib import Path

from . import javascript
from .steps import CACHE, DIST, FIX, ROOT, StepError, step

EXTENSION = ROOT / "hosts" / "vscode"
_CODE_SERVER = CACHE / "code-server"
_CODE_SERVER_VERSION = "4.114"
_CHROMIUM_NAMES = ("chromium", "chromium-browser", "google-chrome")


def package_vsix() -> Path:
    """Leave the .vsix in dist/, from Cargo's release build and dist/nightward.wasm."""
    # The extension carries the same native/ and wasm/ folders as the npm package.
    javascript.build()
    javascript.install_packages(EXTENSION)
    for old in DIST.glob("nightward-gate-*.vsix"):
        old.unlink()
    step("VS Code extension", "npm", "run", "package", "--", str(DIST), cwd=EXTENSION, hint=FIX)
    (archive,) = DIST.glob("nightward-gate-*.vsix")
    return archive


def check_vsix() -> None:
    """Run biome, tsc and the tests. They need nightward installed in the virtualenv."""
    env = _prepare_editor()
    step("biome and tsc", "npm", "run", "lint", cwd=EXTENSION, hint=FIX)
    step("Tests of the extension", "npm", "test", cwd=EXTENSION, env=env, hint=FIX)


def bench_editor() -> None:
    """Print how long the extension host is blocked, with 10,000 behaviors and 1,000 changes."""
    env = _prepare_editor()
    step("Benchmark of the extension", "npm", "run", "bench", cwd=EXTENSION, env=env, hint=FIX)


def _prepare_editor() -> dict[str, str]:
    return {
        "NIGHTWARD_VSIX": str(package_vsix()),
        "NIGHTWARD_CODE_SERVER": _ensure_code_server(),
        "NIGHTWARD_CHROMIUM": ensure_chromium(),
    }


def _ensure_code_server() -> str:
    def find() -> str | None:
        cached = shutil.which("code-server", path=_CODE_SERVER / "bin")
        return os.environ.get("NIGHTWARD_CODE_SERVER") or cached

    if find() is None and shutil.which("micromamba"):
        command = ["micromamba", "create", "-y", "-p", str(_CODE_SERVER), "-c", "conda-forge"]
        hint = f"delete {_CODE_SERVER}, check the network and try again"
        step("code-server", *command, f"code-server={_CODE_SERVER_VERSION}", hint=hint)
    if program := find() or shutil.which("code-server"):
        return program
    raise StepError(
        "`code-server` was not found",
        "install it or micromamba, or name it in NIGHTWARD_CODE_SERVER",
    )


def ensure_chromium() -> str:
    def find() -> str | None:
        installed = next(filter(None, map(shutil.which, _CHROMIUM_NAMES)), None)
        return os.environ.get("NIGHTWARD_CHROMIUM") or installed

    is_root = sys.platform == "linux" and os.geteuid() == 0
    if find() is None and is_root and shutil.which("apt-get"):
        hint = "check the network and try again"
        step("Debian's package lists", "apt-get", "update", "-q", hint=hint)
        install = ["apt-get", "install", "-qy", "--no-install-recommends", "chromium"]
        step("Chromium", *install, env={"DEBIAN_FRONTEND": "noninteractive"}, hint=hint)
    if program := find():
        return program
    raise StepError("Chromium was not found", "install it, or name it in NIGHTWARD_CHROMIUM")
