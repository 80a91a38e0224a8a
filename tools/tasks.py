"""The commands of `./x`."""

import argparse
import sys
from collections.abc import Callable
from functools import partial

from . import checks, editor, hardening, javascript, native, web, wheels
from .native import Profile
from .prerequisites import ensure_build_tools, ensure_test_tools, ensure_wasm_toolchain
from .steps import FIX, PYTHON, StepError, step

# The sections of the benchmark that are scripts in tests/bench. One named alone takes flags.
_BENCH_SCRIPTS = ("compare", "loop", "changed", "seeded-edits", "record")


def setup() -> None:
    """install the WebAssembly toolchain and the development virtualenv"""
    ensure_test_tools()


def build() -> None:
    """make a development build, and install it in the development virtualenv"""
    native.choose(Profile.DEVELOPMENT)
    wheels.install_development_build()


def package() -> None:
    """leave the wheel, the sdist, nightward.wasm, the npm package and the .vsix in dist/"""
    wheels.package()
    javascript.package_npm()
    editor.package_vsix()


def lint() -> None:
    """run rustfmt, clippy, ruff and mypy"""
    ensure_test_tools()
    checks.lint_rust()
    checks.lint_python()


def test(*arguments: str) -> None:
    """run every linter and every test; or, with --quick or names, some of the tests"""
    parser = argparse.ArgumentParser(prog="./x test")
    parser.add_argument("names", nargs="*", help="a part of a test's name, or of its file's path")
    parser.add_argument(
        "--quick",
        action="store_true",
        help="leave out linters, real models, browsers, code-server, packages and the seeded cases",
    )
    options = parser.parse_intermixed_args(arguments)
    ensure_test_tools()
    if options.names:
        checks.named(options.names, options.quick)
    elif options.quick:
        checks.quick()
    else:
        checks.everything()


def bench(*arguments: str) -> None:
    """run the benchmark, or the sections of it that are named"""
    ensure_test_tools()
    wheels.package()
    first, rest = (arguments[0], arguments[1:]) if arguments else ("", ())
    if first == "compare" or (first in _BENCH_SCRIPTS and any(it.startswith("-") for it in rest)):
        _bench_script(first, *rest)
        return
    apart: dict[str, Callable[[], None]] = {"editor": editor.bench_editor, "dashboard": web.bench}
    apart |= {name: partial(_bench_script, name) for name in _BENCH_SCRIPTS}
    others = [argument for argument in arguments if argument not in apart]
    if others or not arguments:
        _build_engine_timers()
        step("Benchmark", PYTHON, "tests/bench/bench.py", *others, hint=FIX)
    for name, section in apart.items():
        if name in arguments or not arguments:
            section()


def demo() -> None:
    """build, then show `compare` and the gate on the shop example"""
    native.choose(Profile.DEMO)
    wheels.install_development_build()
    step("Demo", PYTHON, "docs/examples/shop/demo.py", hint="run `./x test` to find what is broken")


def _bench_script(name: str, *arguments: str) -> None:
    script = f"tests/bench/{name.replace('-', '_')}.py"
    step(f"Benchmark: {name}", PYTHON, script, *arguments, hint=FIX)


def _build_engine_timers() -> None:
    cargo = ["cargo", "build", "--release", "--locked"]
    step("Timer of the component", *cargo, "--example=engine_times", hint=FIX)
    native = ["--package=nightward-engine-tests", "--bin=native_times"]
    step("Timer of the native engine", *cargo, *native, hint=FIX)


def main() -> int:
    harden = (hardening.fuzz, hardening.mutants)
    tasks: dict[str, Callable[..., None]] = {
        task.__name__: task for task in (setup, build, package, lint, test, bench, *harden, demo)
    }
    takes_arguments = (test, bench, *harden)
    parser = argparse.ArgumentParser(prog="./x", description="Each command installs what it needs.")
    commands = parser.add_subparsers(dest="command", required=True)
    for name, task in tasks.items():
        commands.add_parser(name, help=task.__doc__, add_help=task not in (test, *harden))
    options, arguments = parser.parse_known_args()
    chosen = tasks[options.command]
    if arguments and chosen not in takes_arguments:
        parser.error(f"{options.command} takes no arguments")
    try:
        ensure_wasm_toolchain()
        ensure_build_tools()
        native.choose(Profile.RELEASE)
        chosen(*arguments)
    except StepError as error:
        print(f"\n{error}", file=sys.stderr)
        return 1
    except KeyboardInterrupt:
        return 130
    return 0
