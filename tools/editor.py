"""Builds, checks and times the VS Code extension in hosts/vscode."""

import os
import shutil
import sys
from collections.abc import Sequence
from pathlib import Path

from . import javascript, stamps
from .steps import CACHE, DIST, ROOT, StepError, step

EXTENSION = ROOT / "hosts" / "vscode"
_CODE_SERVER = CACHE / "code-server"
_CODE_SERVER_VERSION = "4.114"
# The whole browser starts a window with pages of its own for each test, which takes seconds.
_CHROMIUM_NAMES = ("chromium-headless-shell", "chromium", "chromium-browser", "google-chrome")
_FIREFOX_NAMES = ("firefox-esr", "firefox")


def package_vsix() -> Path:
    """Leave the .vsix in dist/."""
    javascript.build()
    archive = DIST / f"nightward-gate-{javascript.version_of(EXTENSION)}.vsix"

    def pack(title: str) -> None:
        for old in DIST.glob("nightward-gate-*.vsix"):
            old.unlink()
        javascript.run_script(title, EXTENSION, "package", "--", str(DIST))

    own = ("src", "media", "syntaxes", "build.js", "package.json", "README.md", ".vscodeignore")
    # The extension has the npm package's engine, with the same native/ and wasm/ folders.
    shared = ("src/engine", "native", "wasm", "LICENSE")
    inputs = [
        *javascript.BUNDLED,
        *(EXTENSION / name for name in own),
        *(javascript.PACKAGE / name for name in shared),
    ]
    stamps.unless_current("VS Code extension", inputs, [archive], pack)
    return archive


def test_files() -> list[Path]:
    return sorted(EXTENSION.glob("test/*.test.ts"))


def check_vsix(names: Sequence[str] = ()) -> None:
    """Run all tests, or those whose path has one of `names`. They need nightward installed."""
    if files := javascript.matching(test_files(), names):
        javascript.run_tests("Tests of the extension", files, _prepare_editor())


def bench_editor() -> None:
    """Print how long the extension host is blocked, with 10,000 behaviors and 1,000 changes."""
    javascript.run_script("Benchmark of the extension", EXTENSION, "bench", env=_prepare_editor())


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
    return _ensure_browser("Chromium", "NIGHTWARD_CHROMIUM", _CHROMIUM_NAMES)


def ensure_firefox() -> str:
    return _ensure_browser("Firefox", "NIGHTWARD_FIREFOX", _FIREFOX_NAMES)


def _ensure_browser(title: str, variable: str, programs: Sequence[str]) -> str:
    """The first of `programs` is also the name of Debian's package."""

    def find() -> str | None:
        installed = next(filter(None, map(shutil.which, programs)), None)
        return os.environ.get(variable) or installed

    is_root = sys.platform == "linux" and os.geteuid() == 0
    if find() is None and is_root and shutil.which("apt-get"):
        hint = "check the network and try again"
        step("Debian's package lists", "apt-get", "update", "-q", hint=hint)
        install = ["apt-get", "install", "-qy", "--no-install-recommends", programs[0]]
        step(title, *install, env={"DEBIAN_FRONTEND": "noninteractive"}, hint=hint)
    if program := find():
        return program
    raise StepError(f"{title} was not found", f"install it, or name it in {variable}")
