"""Finds nightward-gate, or installs one exact wheel of it.

`nightward` on PyPI is another project, and anyone may register `nightward-gate` until we do. So
no index is trusted for a name: a download must match a hash that the workflow gives.
"""

import importlib
import os
import re
import shutil
import site
import sys
import tempfile
from importlib import metadata
from pathlib import Path

from . import runner
from .runner import ActionError

PACKAGE = "nightward-gate"
_OTHER_PROJECT = "nightward"


def main() -> int:
    version = runner.text("version").removeprefix("v")
    if not re.fullmatch(r"([0-9][0-9A-Za-z.+!]*)?", version):
        raise ActionError(f"the input `version` must be one version, such as 0.4.0: {version!r}")
    program = _in_this_python(version) if runner.flag("install") else _on_the_path(version)
    runner.set_output("program", program)
    return 0


def _on_the_path(version: str) -> str:
    program = shutil.which("nightward")
    if program is None:
        raise ActionError(f"`nightward` is not on the PATH; install {PACKAGE} in an earlier step")
    # Both projects print the same kind of version, but only ours renders reports.
    if "--format" not in runner.ask(program, "status", "--help").stdout:
        raise ActionError(f"{program} is not that of {PACKAGE}; install {PACKAGE} in its place")
    found = runner.ask(program, "--version").stdout.strip()
    if version and found != f"nightward {version}":
        raise ActionError(f"the input `version` asks for {version}, but {program} is {found}")
    return os.path.abspath(program)


def _in_this_python(version: str) -> str:
    if _installed(_OTHER_PROJECT):
        raise ActionError(
            f"`{_OTHER_PROJECT}` is installed, which is another project with the same files; "
            f"put {PACKAGE} in its place in your requirements"
        )
    present = _installed(PACKAGE)
    if present is None or version not in ("", present.version):
        _install(version, runner.lines("sha256"))
        present = _installed(PACKAGE)
    # The folder of scripts need not be on the PATH, so ask the package where its program went.
    for file in (present and present.files) or []:
        if file.name in ("nightward", "nightward.exe"):
            return os.path.abspath(file.locate())
    raise ActionError(f"{PACKAGE} has no `nightward` program in {sys.prefix}; install it again")


def _installed(name: str) -> metadata.Distribution | None:
    try:
        return metadata.distribution(name)
    except metadata.PackageNotFoundError:
        return None


def _install(version: str, hashes: list[str]) -> None:
    if not (version and hashes):
        raise ActionError(
            f"{f'{PACKAGE} {version}'.strip()} is not installed in {sys.prefix}. It is not on "
            "PyPI, where anyone could take its name, so it is never installed by name alone. "
            "Install its wheel in an earlier step, or give both `version` and `sha256`"
        )
    if not all(re.fullmatch(r"[0-9a-fA-F]{64}", digest) for digest in hashes):
        raise ActionError("each line of the input `sha256` must be 64 hexadecimal digits")
    pins = "".join(f" --hash=sha256:{digest.lower()}" for digest in hashes)
    with tempfile.TemporaryDirectory() as folder:
        requirements = Path(folder, "requirements.txt")
        requirements.write_text(f"{PACKAGE}=={version}{pins}\n", encoding="utf-8")
        # In two steps, because pip would otherwise want the hashes of pytest and its needs too.
        checked = ["--no-deps", "--require-hashes", "--only-binary=:all:"]
        _pip("download", *checked, f"--requirement={requirements}", f"--dest={folder}")
        _pip("install", *map(str, Path(folder).glob("*.whl")))
    # pip may just have created the user's own folder of packages.
    if site.ENABLE_USER_SITE and site.getusersitepackages() not in sys.path:
        sys.path.insert(1, site.getusersitepackages())
    importlib.invalidate_caches()


def _pip(*arguments: str) -> None:
    if runner.run(sys.executable, "-m", "pip", "--disable-pip-version-check", *arguments):
        raise ActionError(
            f"pip could not {arguments[0]} {PACKAGE}; check `version` and `sha256`, and that "
            "PIP_FIND_LINKS or PIP_INDEX_URL names a place that has the wheel"
        )
