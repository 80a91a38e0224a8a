"""The commands of `./x`."""

import argparse
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path

from . import editor, hardening, javascript, sandboxes, web, workflows
from .distributions import BUILD_DASHBOARDS
from .prerequisites import ensure_virtualenv, ensure_wasm_toolchain
from .steps import DIST, FIX, PYTHON, StepError, step

_ENGINE = ("--package=nightward-core", "--package=nightward-engine-tests")


def setup() -> None:
    """install the WebAssembly toolchain and the development virtualenv"""
    ensure_wasm_toolchain()
    ensure_virtualenv()


def build() -> None:
    """build the wheel and install it in the development virtualenv"""
    with tempfile.TemporaryDirectory() as folder:
        _install(_distribute("wheel", Path(folder)))


def package() -> None:
    """leave the wheel, the sdist, nightward.wasm, the npm package and the .vsix in dist/"""
    _package()
    javascript.package_npm()
    editor.package_vsix()


def lint() -> None:
    """run rustfmt, clippy, ruff and mypy"""
    _lint_rust()
    _lint_python()


def test() -> None:
    """run every linter and every test"""
    _lint_rust()
    step("Engine tests", "cargo", "test", "--locked", *_ENGINE, hint=FIX)
    step("Rust host tests", "cargo", "test", "--release", "--locked", hint=FIX)
    _install(_package())
    javascript.package_npm()
    _lint_python()
    workflows.check()
    env = {"NIGHTWARD_DIST": str(DIST), "NIGHTWARD_CHROMIUM": editor.ensure_chromium()}
    pytest = ["pytest", "-n", "2", "hosts/pytest/tests", "tests"]
    step("Python and end-to-end tests", *pytest, env=env, hint=FIX)
    step("The component through jco", "npm", "test", cwd=javascript.WEB, env=env, hint=FIX)
    javascript.check_npm()
    web.check()
    editor.check_vsix()


def bench(*arguments: str) -> None:
    """run the benchmark, or the sections of it that are named"""
    _install(_package())
    apart: dict[str, Callable[[], None]] = {
        "editor": editor.bench_editor,
        "dashboard": web.bench,
        "loop": lambda: step("Benchmark of nightshift", PYTHON, "tests/bench/loop.py", hint=FIX),
    }
    others = [argument for argument in arguments if argument not in apart]
    if others or not arguments:
        _build_engine_timers()
        step("Benchmark", PYTHON, "tests/bench/bench.py", *others, hint=FIX)
    for name, section in apart.items():
        if name in arguments or not arguments:
            section()


def demo() -> None:
    """build, then walk the shop example from approval to a closed gate"""
    build()
    step("Demo", PYTHON, "docs/examples/shop/demo.py", hint="run `./x test` to find what is broken")


def _build_engine_timers() -> None:
    cargo = ["cargo", "build", "--release", "--locked"]
    step("Timer of the component", *cargo, "--example=engine_times", hint=FIX)
    native = ["--package=nightward-engine-tests", "--bin=native_times"]
    step("Timer of the native engine", *cargo, *native, hint=FIX)


def _lint_rust() -> None:
    step("rustfmt", "cargo", "fmt", "--check", hint="run `cargo fmt`")
    strict = ["--locked", "--all-targets", "--", "-D", "warnings"]
    step("clippy: hosts", "cargo", "clippy", "--release", *strict, hint=FIX)
    engine = [*_ENGINE, "--package=nightward-component", "--features=fuzzer"]
    step("clippy: engine", "cargo", "clippy", *engine, *strict, hint=FIX)
    others = [f"--package={crate}" for crate in (*sandboxes.CRATES, "nightward-link")]
    step("clippy: sandboxes", "cargo", "clippy", *others, *strict, hint=FIX)


def _lint_python() -> None:
    ruff = PYTHON.with_name("ruff")
    step("ruff check", "ruff", "check", hint=f"run `{ruff} check --fix`, and fix the rest")
    step("ruff format", "ruff", "format", "--check", hint=f"run `{ruff} format`")
    step("mypy", "mypy", hint=FIX)


def _distribute(target: str, folder: Path) -> Path:
    """Build the wheel or the sdist, with the dashboards as they are."""
    pattern = {"wheel": "nightward_gate-*.whl", "sdist": "nightward_gate-*.tar.gz"}[target]
    for old in folder.glob(pattern):
        old.unlink()
    command = ["-m", "hatchling", "build", "--target", target, "--directory", str(folder)]
    step(f"Python {target}", PYTHON, *command, env={BUILD_DASHBOARDS: "0"}, hint=FIX)
    (built,) = folder.glob(pattern)
    return built


def _package() -> Path:
    web.build_from_source()
    _distribute("sdist", DIST)
    return _distribute("wheel", DIST)


def _install(wheel: Path) -> None:
    options = ["--quiet", "--disable-pip-version-check", "--force-reinstall", "--no-deps"]
    step("Install", PYTHON, "-m", "pip", "install", *options, wheel, hint=FIX)


def main() -> int:
    tasks: dict[str, Callable[..., None]] = {
        task.__name__: task
        for task in (setup, build, package, lint, test, bench, hardening.fuzz, demo)
    }
    parser = argparse.ArgumentParser(prog="./x", description="Every command runs `setup` first.")
    commands = parser.add_subparsers(dest="command", required=True)
    for name, task in tasks.items():
        commands.add_parser(name, help=task.__doc__)
    options, arguments = parser.parse_known_args()
    chosen = tasks[options.command]
    if arguments and chosen not in (bench, hardening.fuzz):
        parser.error(f"{options.command} takes no arguments")
    try:
        setup()
        if chosen is not setup:
            chosen(*arguments)
    except StepError as error:
        print(f"\n{error}", file=sys.stderr)
        return 1
    except KeyboardInterrupt:
        return 130
    return 0
