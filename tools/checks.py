"""The linters, and the three extents of `./x test`."""

import os
from collections.abc import Sequence

from . import editor, javascript, native, platforms, sandboxes, selection, web, wheels, workflows
from .native import Profile
from .steps import DIST, FIX, PYTHON, StepError, heading, step

_ENGINE = ("--package=nightward-core", "--package=nightward-engine-tests")
# Starting xdist's workers takes longer than this many tests do.
_FEW_TESTS = 4


def everything() -> None:
    """Against the release build, as users get it."""
    lint_rust()
    platforms.lint()
    _engine_tests()
    _host_tests()
    _build_packages()
    lint_python()
    javascript.lint()
    workflows.check()
    _pytest("-n", "2", *selection.PYTHON_FOLDERS, has_packages=True)
    javascript.check_npm()
    web.check()
    editor.check_vsix()


def quick() -> None:
    native.choose(Profile.DEVELOPMENT)
    _engine_tests()
    _host_tests()
    wheels.install_development_build()
    if os.name == "nt":
        heading("Python and end-to-end tests: not run, since they need a POSIX system")
        return
    _pytest("-n", "2", "-m", "not slow and not packages", *selection.PYTHON_FOLDERS)


def named(names: Sequence[str], is_quick: bool) -> None:
    engine, hosts = selection.engine_tests(names), selection.host_tests(names)
    python = selection.python_tests(names)
    suites = [(javascript.test_files(), javascript.check_npm)]
    if not is_quick:
        suites += [(web.test_files(), web.check), (editor.test_files(), editor.check_vsix)]
    of_node = [check for files, check in suites if javascript.matching(files, names)]
    if not (engine or hosts or python or of_node):
        raise StepError(
            f"no test has {' or '.join(names)} in its name or its file's path",
            "name a part of either, such as `freshness` or `tests/loop`",
        )
    has_packages = bool(of_node) or (selection.need_packages(python) and not is_quick)
    native.choose(Profile.RELEASE if has_packages else Profile.DEVELOPMENT)
    if engine:
        _engine_tests(engine)
    if hosts:
        _host_tests(hosts)
    if has_packages:
        _build_packages()
    elif python:
        wheels.install_development_build()
    if python:
        options = ["-n", "2"] if len(python) > _FEW_TESTS else []
        options += ["-m", "not slow and not packages"] if is_quick else []
        _pytest(*options, *python, has_packages=has_packages)
    for check in of_node:
        check(names)


def lint_rust() -> None:
    step("rustfmt", "cargo", "fmt", "--check", hint="run `cargo fmt`")
    strict = ["--all-targets", "--", "-D", "warnings"]
    step("clippy: hosts", "cargo", "clippy", *native.cargo_options(), *strict, hint=FIX)
    engine = [*_ENGINE, "--package=nightward-component", "--features=fuzzer"]
    step("clippy: engine", "cargo", "clippy", "--locked", *engine, *strict, hint=FIX)
    others = [f"--package={crate}" for crate in (*sandboxes.CRATES, "nightward-link")]
    step("clippy: sandboxes", "cargo", "clippy", "--locked", *others, *strict, hint=FIX)


def lint_python() -> None:
    ruff = PYTHON.with_name("ruff")
    step("ruff check", "ruff", "check", hint=f"run `{ruff} check --fix`, and fix the rest")
    step("ruff format", "ruff", "format", "--check", hint=f"run `{ruff} format`")
    step("mypy", "mypy", hint=FIX)


def _engine_tests(names: Sequence[str] = ()) -> None:
    command = ["cargo", "test", "--locked", "--quiet", "--tests", *_ENGINE, "--", *names]
    step("Engine tests", *command, hint=FIX)


def _host_tests(names: Sequence[str] = ()) -> None:
    native.ensure_precompiler()
    command = ["cargo", "test", "--quiet", "--tests", *native.cargo_options(), "--", *names]
    step("Rust host tests", *command, hint=FIX)


def _build_packages() -> None:
    wheels.package()
    javascript.package_npm()


def _pytest(*arguments: str, has_packages: bool = False) -> None:
    env = {}
    if has_packages:
        env = {"NIGHTWARD_DIST": str(DIST), "NIGHTWARD_CHROMIUM": editor.ensure_chromium()}
    step("Python and end-to-end tests", "pytest", *arguments, env=env, hint=FIX)
