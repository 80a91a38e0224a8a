"""Builds the programs, the extension modules and the component that they hold."""

import shutil

from .steps import DIST, FIX, TARGET, StepError, step

RELEASE = TARGET / "release"


def build() -> None:
    step("Programs and component", "cargo", "build", "--release", "--locked", hint=FIX)


def package_component() -> None:
    """Leave nightward.wasm in dist/."""
    build()
    component = RELEASE / "nightward.wasm"
    if not component.is_file():
        raise StepError(
            f"the build left no {component}",
            f"run `cargo clean --release --target-dir {TARGET} -p nightward-runtime` and try again",
        )
    DIST.mkdir(exist_ok=True)
    shutil.copyfile(component, DIST / component.name)
