"""Builds the WASI command and the bundle reader for JavaScript."""

from .prerequisites import wasm_cargo
from .steps import DIST, FIX, TARGET, step

CRATES = ("nightward-wasi-command", "nightward-wasi-files", "nightward-web-bundle")
_TARGET = "wasm32-unknown-unknown"


def build() -> None:
    """Leave nightward-wasi.wasm and web-bundle/ in dist/, beside nightward.wasm."""
    cargo, env = wasm_cargo()
    folder = TARGET / "sandboxes"
    packages = [f"--package={crate}" for crate in CRATES]
    options = ["--locked", "--profile=component", f"--target={_TARGET}", f"--target-dir={folder}"]
    step("WebAssembly hosts", cargo, "build", *options, *packages, env=env, hint=FIX)
    link = ["cargo", "run", "--locked", "--package=nightward-link", "--"]
    step("Link them", *link, folder / _TARGET / "component", DIST, hint=FIX)
