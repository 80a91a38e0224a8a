"""Builds the programs, the extension modules and the component that they hold."""

import enum
import os
import shutil
from pathlib import Path

from .steps import DIST, FIX, PYTHON, TARGET, StepError, step

# A variable, because hatchling builds the wheel in a process of its own.
_PROFILE = "NIGHTWARD_PROFILE"


class Profile(enum.Enum):
    RELEASE = "release"
    """What users get."""
    DEVELOPMENT = "development"
    """Quick to build: no LTO, and little optimization."""
    DEMO = "demo"
    """As development, with only `nightward` and the Python module."""


def choose(chosen: Profile) -> None:
    os.environ[_PROFILE] = chosen.value
    os.environ["NIGHTWARD_BUILD"] = str(folder())
    os.environ["NIGHTWARD_PRECOMPILER"] = str(TARGET / "precompiler/nightward-precompile")
    # Otherwise pyo3 is compiled again whenever the PATH differs.
    os.environ["PYO3_PYTHON"] = str(PYTHON)


def profile() -> Profile:
    return Profile(os.environ.get(_PROFILE, "release"))


def folder() -> Path:
    return TARGET / ("release" if profile() is Profile.RELEASE else "debug")


def programs() -> list[str]:
    return ["nightward"] if profile() is Profile.DEMO else ["nightward", "nightshift"]


def cargo_options() -> list[str]:
    if profile() is Profile.RELEASE:
        # The packages carry the dashboards as files, so the programs need not hold them.
        return ["--locked", "--release", "--config=env.NIGHTWARD_EMBED_DASHBOARDS='0'"]
    demo = ["--package=nightward-cli", "--package=nightward-python"]
    return ["--locked", "--no-default-features", *(demo if profile() is Profile.DEMO else [])]


def ensure_precompiler() -> None:
    """A release build has Cranelift in its build script."""
    if profile() is not Profile.RELEASE:
        options = ["--locked", "--profile=precompiler", "--package=nightward-precompile"]
        step("Precompiler", "cargo", "build", *options, hint=FIX)


def build() -> None:
    ensure_precompiler()
    step("Programs and component", "cargo", "build", *cargo_options(), hint=FIX)


def package_component() -> None:
    """Leave nightward.wasm in dist/."""
    build()
    component = folder() / "nightward.wasm"
    if not component.is_file():
        raise StepError(
            f"the build left no {component}",
            f"run `cargo clean --release --target-dir {TARGET} -p nightward-runtime` and try again",
        )
    DIST.mkdir(exist_ok=True)
    shutil.copyfile(component, DIST / component.name)
