"""Builds, checks and times the dashboards and the edge handler in hosts/web."""

from . import editor, javascript, native, sandboxes
from .steps import DIST, FIX, ROOT, StepError, step

PACKAGE = ROOT / "hosts" / "web"


def build_from_source() -> None:
    """The dashboards run the component and the bundle reader, so cargo builds those first."""
    # A missing Node is reported before the long part.
    javascript.ensure_node()
    native.package_component()
    sandboxes.build()
    build()


def build() -> None:
    """Fill hosts/web/dist, from dist/nightward.wasm and dist/web-bundle."""
    for needed in (DIST / "nightward.wasm", DIST / "web-bundle"):
        if not needed.exists():
            raise StepError(f"there is no {needed}", "run `./x package`")
    javascript.ensure_node()
    javascript.install_packages(javascript.WEB)
    javascript.install_packages(PACKAGE)
    env = {"NIGHTWARD_DIST": str(DIST)}
    step("Build bindings/web", "npm", "run", "build", cwd=javascript.WEB, env=env, hint=FIX)
    step("Build the dashboards", "npm", "run", "build", cwd=PACKAGE, env=env, hint=FIX)


def check() -> None:
    """Run biome, tsc and the tests. They need nightward installed in the virtualenv."""
    env = _prepare_browser()
    step("biome and tsc", "npm", "run", "lint", cwd=PACKAGE, hint=FIX)
    step("Tests of the dashboards", "npm", "test", cwd=PACKAGE, env=env, hint=FIX)


def bench() -> None:
    """Print the time to the first screen and frame times, with 10,000 behaviors."""
    env = _prepare_browser()
    step("Benchmark of the dashboard", "npm", "run", "bench", cwd=PACKAGE, env=env, hint=FIX)


def _prepare_browser() -> dict[str, str]:
    build()
    return {"NIGHTWARD_CHROMIUM": editor.ensure_chromium(), "NIGHTWARD_DIST": str(DIST)}
