"""Installs what a build needs: a Rust that targets WebAssembly, and the development virtualenv."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

from .steps import CACHE, PYTHON, ROOT, VENV, StepError, heading, step

_WASM_TARGET = "wasm32-unknown-unknown"
_CONDA_RUST = "1.96.0"
_REQUIREMENTS = ROOT / "tools" / "requirements.txt"


def ensure_wasm_toolchain() -> None:
    """Look where the Rust build script looks, in the same order."""
    if shutil.which("cargo") is None:
        raise StepError("`cargo` was not found", "install Rust 1.95 or later from rustup.rs")
    chosen, folder = os.environ.get("NIGHTWARD_WASM_TOOLCHAIN"), _toolchain_folder()
    title = "WebAssembly toolchain"
    if _targets_wasm("rustc") or _targets_wasm(str(folder / "bin" / "rustc")):
        heading(f"{title}: up to date")
    elif chosen:
        raise StepError(
            f"NIGHTWARD_WASM_TOOLCHAIN names {folder}, which has no Rust for {_WASM_TARGET}",
            "unset it, or name a folder with bin/cargo and bin/rustc",
        )
    elif shutil.which("micromamba"):
        packages = [f"rust={_CONDA_RUST}", f"rust-std-{_WASM_TARGET}={_CONDA_RUST}"]
        command = ["micromamba", "create", "-y", "-p", str(folder), "-c", "conda-forge", *packages]
        step(title, *command, hint=f"delete {folder}, check the network and try again")
    elif shutil.which("rustup"):
        step(title, "rustup", "target", "add", _WASM_TARGET, hint="check the network and try again")
    else:
        raise StepError(
            f"this Rust cannot build for {_WASM_TARGET}",
            "install that target with your package manager, or install rustup or micromamba",
        )


def wasm_cargo() -> tuple[str, dict[str, str]]:
    """The cargo that builds for WebAssembly, and the variables that it needs."""
    # Panic messages name source files, and should not name the builder's folders.
    registry = os.environ.get("CARGO_HOME") or Path.home() / ".cargo"
    env = {"CARGO_ENCODED_RUSTFLAGS": f"--remap-path-prefix={registry}=cargo"}
    if _targets_wasm("rustc"):
        return "cargo", env
    programs = _toolchain_folder() / "bin"
    return str(programs / "cargo"), env | {"RUSTC": str(programs / "rustc")}


def _toolchain_folder() -> Path:
    return Path(os.environ.get("NIGHTWARD_WASM_TOOLCHAIN") or CACHE / "wasm-rust")


def ensure_virtualenv() -> None:
    title = f"Development virtualenv in {VENV}"
    stamp = VENV / "installed-requirements.txt"
    wanted = _REQUIREMENTS.read_bytes()
    if PYTHON.exists() and stamp.exists() and stamp.read_bytes() == wanted:
        heading(f"{title}: up to date")
        return
    if not PYTHON.exists():
        hint = "install Python's venv module (python3-venv on Debian)"
        step(title, sys.executable, "-m", "venv", "--clear", VENV, hint=hint)
    install = [str(PYTHON), "-m", "pip", "install", "--quiet", "--disable-pip-version-check"]
    hint = f"check the network, or delete {VENV} to start afresh"
    step("Test requirements", *install, "-r", _REQUIREMENTS, hint=hint)
    stamp.write_bytes(wanted)


def _targets_wasm(rustc: str) -> bool:
    if shutil.which(rustc) is None:
        return False
    command = [rustc, "--print", "target-libdir", "--target", _WASM_TARGET]
    answer = subprocess.run(command, cwd=ROOT, capture_output=True, text=True, check=False)
    return answer.returncode == 0 and any(Path(answer.stdout.strip()).glob("libstd-*.rlib"))
