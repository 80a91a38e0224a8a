"""Runs clippy on the code for macOS and Windows, which no test here can run."""

import os
from pathlib import Path

from .prerequisites import clippy_for
from .steps import FIX, TARGET, heading, step

_TARGETS = ("aarch64-apple-darwin", "x86_64-pc-windows-msvc")
# Those with a `cfg` for a system.
_CRATES = ("cli", "process", "python", "runtime", "worktree")
_FOLDER = TARGET / "platforms"
# The build scripts of wasmtime and ring compile C. A check links nothing, so nothing need come out.
# The names tell the `cc` crate which flags to use.
_STAND_INS = {
    "CC": ("clang", """case $1 in -E) echo '"clang"' ;; '-?') exit 1 ;; esac"""),
    "AR": ("llvm-ar", """for word; do case $word in *.a) : > "$word" ;; esac; done"""),
}


def lint() -> None:
    title = "clippy: macOS and Windows"
    if os.name == "nt":
        heading(f"{title}: not run, since it needs a POSIX system")
        return
    clippy, env = clippy_for(_TARGETS)
    options = ["--locked", "--no-default-features", "--all-targets", f"--target-dir={_FOLDER}"]
    options += [f"--target={target}" for target in _TARGETS]
    options += [f"--package=nightward-{crate}" for crate in _CRATES]
    command = [*clippy, *options, "--keep-going", "--", "-D", "warnings"]
    step(title, *command, env=env | _check_only_variables(), hint=FIX)


def _check_only_variables() -> dict[str, str]:
    # With no folder for Apple's SDK, `cc` would ask xcrun for one.
    env = {"NIGHTWARD_CHECK_ONLY": "1", "PYO3_NO_PYTHON": "1", "SDKROOT": str(_FOLDER)}
    for variable, (name, line) in _STAND_INS.items():
        program = _write_script(_FOLDER / "stand-ins" / name, line)
        env |= {f"{variable}_{target.replace('-', '_')}": str(program) for target in _TARGETS}
    return env


def _write_script(file: Path, line: str) -> Path:
    file.parent.mkdir(parents=True, exist_ok=True)
    file.write_text(f"#!/bin/sh\n{line}\n", encoding="ascii")
    file.chmod(0o755)
    return file
