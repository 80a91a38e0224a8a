"""What the wheel and the source distribution hold besides the files that pyproject.toml names."""

import os
import platform
import sys
import sysconfig
from pathlib import Path
from typing import Any

from . import javascript, native, web
from .prerequisites import ensure_wasm_toolchain
from .steps import ROOT, StepError

BUILD_DASHBOARDS = "NIGHTWARD_BUILD_DASHBOARDS"
_DASHBOARDS = [web.PACKAGE / "dist" / name for name in ("gate", "single.html", "shift")]
_PROGRAM_SUFFIX, _LIBRARY, _EXTENSION = {
    "win32": (".exe", "nightward_python.dll", "_engine.pyd"),
    "darwin": ("", "libnightward_python.dylib", "_engine.abi3.so"),
}.get(sys.platform, ("", "libnightward_python.so", "_engine.abi3.so"))


def fill_wheel(build_data: dict[str, Any]) -> None:
    ensure_wasm_toolchain()
    if _wants_new_dashboards():
        # pip shows a build's output only if it fails, so a warning would go unread.
        javascript.ensure_node(
            otherwise=f"To install without the dashboards, set {BUILD_DASHBOARDS}=0"
        )
        web.build_from_source()
    else:
        native.build()
    for program in (name + _PROGRAM_SUFFIX for name in native.programs()):
        build_data["shared_scripts"][str(native.folder() / program)] = program
    for built in filter(Path.exists, _DASHBOARDS):
        build_data["shared_data"][str(built)] = f"share/nightward/{built.name}"
    build_data["force_include"][str(native.folder() / _LIBRARY)] = f"nightward/{_EXTENSION}"
    build_data["pure_python"] = False
    build_data["tag"] = f"cp310-abi3-{_platform_tag()}"


def fill_sdist(build_data: dict[str, Any]) -> None:
    """It has the built dashboards in place of their source, so that it needs no Node."""
    if _wants_new_dashboards():
        ensure_wasm_toolchain()
        web.build_from_source()
    for built in _DASHBOARDS:
        if not built.exists():
            raise StepError(f"there is no {built}", f"unset {BUILD_DASHBOARDS}")
        build_data["force_include"][str(built)] = built.relative_to(ROOT).as_posix()


def _wants_new_dashboards() -> bool:
    """Those that a checkout already has may hold an older engine."""
    return (web.PACKAGE / "src").is_dir() and os.environ.get(BUILD_DASHBOARDS) != "0"


def _platform_tag() -> str:
    if sys.platform == "darwin":
        # Python may be a universal build, but cargo builds for one architecture.
        asked = os.environ.get("MACOSX_DEPLOYMENT_TARGET") or "11"
        major = max(int(asked.partition(".")[0]), 11)
        return f"macosx_{major}_0_{platform.machine()}"
    return sysconfig.get_platform().replace("-", "_").replace(".", "_")
