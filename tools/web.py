"""Builds, checks and times the dashboards and the edge handler in hosts/web."""

from collections.abc import Sequence
from pathlib import Path

from . import editor, javascript, native, sandboxes, stamps
from .steps import ROOT

PACKAGE = ROOT / "hosts" / "web"
_FIREFOX_TESTS = PACKAGE / "test" / "gate-firefox.test.ts"


def build_from_source() -> None:
    """The dashboards run the component and the bundle reader, so cargo builds those first."""
    # A missing Node is reported before the long part.
    javascript.ensure_node()
    native.package_component()
    sandboxes.build()
    build()


def build() -> None:
    """Fill hosts/web/dist, from dist/nightward.wasm and dist/web-bundle."""
    javascript.transpile()
    sources = [PACKAGE / name for name in ("build.js", "package.json", "src")]
    stamps.unless_current(
        "Build the dashboards",
        [*javascript.BUNDLED, *sources],
        [PACKAGE / "dist"],
        lambda title: javascript.run_script(title, PACKAGE, "build"),
    )


def test_files() -> list[Path]:
    return sorted(PACKAGE.glob("test/*.test.ts"))


def check(names: Sequence[str] = ()) -> None:
    """Run all tests, or those whose path has one of `names`. They need nightward installed."""
    if files := javascript.matching(test_files(), names):
        env = _prepare_browser()
        if _FIREFOX_TESTS in files:
            env["NIGHTWARD_FIREFOX"] = editor.ensure_firefox()
        javascript.run_tests("Tests of the dashboards", files, env)


def bench() -> None:
    """Print the time to the first screen and frame times, with 10,000 behaviors."""
    javascript.run_script("Benchmark of the dashboard", PACKAGE, "bench", env=_prepare_browser())


def _prepare_browser() -> dict[str, str]:
    build()
    return {"NIGHTWARD_CHROMIUM": editor.ensure_chromium()}
