"""Installs what a build needs: a Rust that targets WebAssembly, and the development virtualenv."""

import os
import shutil
import subprocess
import sys
from collections.abc import Sequence
from pathlib import Path

from .steps import CACHE, PYTHON, ROOT, VENV, StepError, heading, step

_WASM_TARGET = "wasm32-unknown-unknown"
_CONDA_RUST = "1.96.0"
_GET_RUSTUP = (
    "winget install Rustlang.Rustup" if os.name == "nt" else "curl -sSf https://sh.rustup.rs | sh"
)


def ensure_wasm_toolchain() -> None:
    """Look where the Rust build script looks, in the same order."""
    if shutil.which("cargo") is None:
        raise StepError("`cargo` was not found", f"install Rust 1.95 or later: `{_GET_RUSTUP}`")
    folder, title = _toolchain_folder(), "WebAssembly toolchain"
    if _has_wasm_toolchain():
        heading(f"{title}: up to date")
        return
    if os.environ.get("NIGHTWARD_WASM_TOOLCHAIN"):
        raise StepError(
            f"NIGHTWARD_WASM_TOOLCHAIN names {folder}, which has no Rust for {_WASM_TARGET}",
            "unset it, or name a folder with bin/cargo and bin/rustc",
        )
    # On Windows, conda-forge's Rust is not in bin/.
    if shutil.which("micromamba") and os.name != "nt":
        packages = [f"rust={_CONDA_RUST}", f"rust-std-{_WASM_TARGET}={_CONDA_RUST}"]
        command = ["micromamba", "create", "-y", "-p", str(folder), "-c", "conda-forge", *packages]
        step(title, *command, hint=f"delete {folder}, check the network and try again")
    elif shutil.which("rustup"):
        step(title, "rustup", "target", "add", _WASM_TARGET, hint="check the network and try again")
    if not _has_wasm_toolchain():
        # rustup adds the target to its own Rust, which need not be the first on the PATH.
        raise StepError(
            f"{shutil.which('rustc') or 'this Rust'} cannot build for {_WASM_TARGET}",
            "put rustup's Rust first on the PATH"
            if shutil.which("rustup")
            else f"add that target with your package manager, or get rustup: `{_GET_RUSTUP}`",
        )


def wasm_cargo() -> tuple[str, dict[str, str]]:
    """The cargo that builds for WebAssembly, and the variables that it needs."""
    # Panic messages name source files, and should not name the builder's folders.
    registry = os.environ.get("CARGO_HOME") or Path.home() / ".cargo"
    env = {"CARGO_ENCODED_RUSTFLAGS": f"--remap-path-prefix={registry}=cargo"}
    if _targets_wasm("rustc"):
        return "cargo", env
    return _in_toolchain("cargo"), env | {"RUSTC": _in_toolchain("rustc")}


def clippy_for(targets: Sequence[str]) -> tuple[list[str], dict[str, str]]:
    """The command of a clippy that has `targets`, and the variables that it needs."""

    def has_all(rustc: str) -> bool:
        return all(_has_target(rustc, target) for target in targets)

    rustc, title = _in_toolchain("rustc"), f"Rust for {' and '.join(targets)}"
    hint = "check the network and try again"
    if not has_all("rustc") and not has_all(rustc):
        if shutil.which("micromamba") and shutil.which(rustc):
            command = ["micromamba", "install", "-y", "-p", str(_toolchain_folder())]
            packages = [f"rust-std-{target}={_CONDA_RUST}" for target in targets]
            step(title, *command, "-c", "conda-forge", "--freeze-installed", *packages, hint=hint)
        else:
            step(title, "rustup", "target", "add", *targets, hint=hint)
    if has_all("rustc"):
        return ["cargo", "clippy"], {}
    # Its own cargo would look for clippy on the PATH, and find that of another Rust.
    env = {"CARGO": _in_toolchain("cargo"), "RUSTC": rustc}
    return [_in_toolchain("cargo-clippy"), "clippy"], env


def _has_wasm_toolchain() -> bool:
    return _targets_wasm("rustc") or _targets_wasm(_in_toolchain("rustc"))


def _in_toolchain(program: str) -> str:
    return str(_toolchain_folder() / "bin" / (f"{program}.exe" if os.name == "nt" else program))


def _toolchain_folder() -> Path:
    return Path(os.environ.get("NIGHTWARD_WASM_TOOLCHAIN") or CACHE / "wasm-rust")


def ensure_build_tools() -> None:
    """The virtualenv, with only what a build and the demo need."""
    if not PYTHON.exists():
        title, hint = f"Development virtualenv in {VENV}", "install Python's venv module"
        step(title, sys.executable, "-m", "venv", "--clear", VENV, hint=f"{hint} (python3-venv)")
    _ensure_requirements("Build requirements", ROOT / "tools" / "requirements-build.txt")


def ensure_test_tools() -> None:
    _ensure_requirements("Test requirements", ROOT / "tools" / "requirements.txt")


def _ensure_requirements(title: str, file: Path) -> None:
    stamp, wanted = VENV / f"installed-{file.name}", file.read_bytes()
    if stamp.exists() and stamp.read_bytes() == wanted:
        heading(f"{title}: up to date")
        return
    install = [str(PYTHON), "-m", "pip", "install", "--quiet", "--disable-pip-version-check"]
    step(title, *install, "-r", file, hint=f"check the network, or delete {VENV} to start afresh")
    stamp.write_bytes(wanted)


def _targets_wasm(rustc: str) -> bool:
    return _has_target(rustc, _WASM_TARGET)


def _has_target(rustc: str, target: str) -> bool:
    if shutil.which(rustc) is None:
        return False
    command = [rustc, "--print", "target-libdir", "--target", target]
    answer = subprocess.run(command, cwd=ROOT, capture_output=True, encoding="utf-8", check=False)
    return answer.returncode == 0 and any(Path(answer.stdout.strip()).glob("libstd-*.rlib"))
