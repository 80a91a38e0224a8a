"""The hatchling hook that builds the program and the extension module into the wheel."""

import os
import platform
import shutil
import subprocess
import sys
import sysconfig
from pathlib import Path
from typing import Any

from hatchling.builders.hooks.plugin.interface import BuildHookInterface

_PROGRAM_SUFFIX, _LIBRARY, _EXTENSION = {
    "win32": (".exe", "nightward_python.dll", "_engine.pyd"),
    "darwin": ("", "libnightward_python.dylib", "_engine.abi3.so"),
}.get(sys.platform, ("", "libnightward_python.so", "_engine.abi3.so"))
_DASHBOARDS = ("gate", "single.html", "shift")


class NativeBuildHook(BuildHookInterface):  # type: ignore[type-arg]
    def initialize(self, version: str, build_data: dict[str, Any]) -> None:
        if shutil.which("cargo") is None:
            sys.exit("error: building nightward needs Rust: install it, then run `./x package`")
        if subprocess.call(["cargo", "build", "--release", "--locked"], cwd=self.root) != 0:
            sys.exit("error: cargo could not build nightward; `./x setup` installs its toolchain")
        release = Path(self.root, os.environ.get("CARGO_TARGET_DIR") or "target", "release")
        for program in (f"nightward{_PROGRAM_SUFFIX}", f"nightshift{_PROGRAM_SUFFIX}"):
            build_data["shared_scripts"][str(release / program)] = program
        for name in _DASHBOARDS:
            if (built := Path(self.root, "hosts/web/dist", name)).exists():
                build_data["shared_data"][str(built)] = f"share/nightward/{name}"
        build_data["force_include"][str(release / _LIBRARY)] = f"nightward/{_EXTENSION}"
        build_data["pure_python"] = False
        build_data["tag"] = f"cp310-abi3-{_platform_tag()}"


def _platform_tag() -> str:
    if sys.platform == "darwin":
        # Python may be a universal build, but cargo builds for one architecture.
        oldest = os.environ.get("MACOSX_DEPLOYMENT_TARGET", "11").split(".")
        major, minor = oldest[0], oldest[1] if oldest[0] == "10" else "0"
        return f"macosx_{major}_{minor}_{platform.machine()}"
    return sysconfig.get_platform().replace("-", "_").replace(".", "_")
