"""Builds the wheel and the sdist, and installs a wheel in the development virtualenv."""

from pathlib import Path

from . import native, stamps, web
from .distributions import BUILD_DASHBOARDS
from .steps import CACHE, DIST, FIX, PYTHON, ROOT, VENV, heading, step

_PYTHON_SOURCES = [ROOT / "hosts/pytest/nightward", ROOT / "hosts/nightshift/python"]
_INSTALLED = VENV / "installed-nightward.txt"


def install_development_build() -> None:
    """The wheel has only the dashboards of an earlier `./x package`."""
    native.build()
    _install_unless_current(CACHE / "wheel")


def package() -> None:
    """Leave the sdist and the wheel in dist/, and install the wheel."""
    web.build_from_source()
    _distribute("sdist", DIST)
    _install(_distribute("wheel", DIST))


def _install_unless_current(folder: Path) -> None:
    built = [file for file in native.folder().iterdir() if file.is_file() and file.suffix != ".d"]
    times = sorted((file.name, file.stat().st_mtime_ns) for file in built)
    sources = stamps.digest([*_PYTHON_SOURCES, ROOT / "pyproject.toml", web.PACKAGE / "dist"])
    wanted = f"{native.profile().value} {times} {sources}"
    if _INSTALLED.exists() and _INSTALLED.read_text(encoding="utf-8") == wanted:
        heading("Install: up to date")
        return
    _install(_distribute("wheel", folder))
    _INSTALLED.write_text(wanted, encoding="utf-8")


def _distribute(target: str, folder: Path) -> Path:
    """Build the wheel or the sdist, with the dashboards as they are."""
    pattern = {"wheel": "nightward_gate-*.whl", "sdist": "nightward_gate-*.tar.gz"}[target]
    for old in folder.glob(pattern):
        old.unlink()
    command = ["-m", "hatchling", "build", "--target", target, "--directory", str(folder)]
    step(f"Python {target}", PYTHON, *command, env={BUILD_DASHBOARDS: "0"}, hint=FIX)
    (built,) = folder.glob(pattern)
    return built


def _install(wheel: Path) -> None:
    _INSTALLED.unlink(missing_ok=True)
    options = ["--quiet", "--disable-pip-version-check", "--force-reinstall", "--no-deps"]
    step("Install", PYTHON, "-m", "pip", "install", *options, wheel, hint=FIX)
