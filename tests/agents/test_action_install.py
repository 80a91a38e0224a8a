"""The Action installs the wheel that it was told to, and never a package by its name alone."""

import hashlib
import os
import re
import shutil
import venv
import zipfile
from pathlib import Path

import pip
import pytest

from e2e.shop import approved
from harness import REPOSITORY

DIST = Path(os.environ.get("NIGHTWARD_DIST") or REPOSITORY / "dist")


class BarePython:
    """The job's Python has only pip, and a folder stands in for the index."""

    def __init__(self, job, folder):
        self.home, self.index = folder / "python", folder / "index"
        venv.create(self.home, symlinks=True)
        (self.packages,) = self.home.glob("lib/*/site-packages")
        (self.packages / "pip").symlink_to(Path(pip.__file__).parent)
        self.index.mkdir()
        job.env["PATH"] = os.pathsep.join([str(self.home / "bin"), job.env["PATH"]])
        job.env |= {"PIP_FIND_LINKS": str(self.index), "PIP_NO_DEPS": "1"}

    def offer(self, name, version):
        """Put someone else's wheel in the index."""
        with zipfile.ZipFile(self.index / f"{name}-{version}-py3-none-any.whl", "w") as wheel:
            about = f"{name}-{version}.dist-info"
            metadata = f"Metadata-Version: 2.1\nName: {name}\nVersion: {version}\n"
            wheel.writestr(f"{about}/METADATA", metadata)
            wheel.writestr(f"{about}/WHEEL", "Wheel-Version: 1.0\nRoot-Is-Purelib: true\n")
            wheel.writestr(f"{about}/RECORD", "")
        return Path(wheel.filename)

    def installed(self):
        return [folder.stem for folder in self.packages.glob("*.dist-info")]


@pytest.fixture
def bare(project, job, tmp_path):
    approved(project)
    return BarePython(job, tmp_path)


@pytest.mark.packages
def test_the_wheel_with_the_given_hash_is_installed_and_used(job, bare):
    (wheel,) = DIST.glob("nightward_gate-*.whl")
    version = wheel.name.split("-")[1]
    digest = hashlib.sha256(Path(shutil.copy(wheel, bare.index)).read_bytes()).hexdigest()
    bare.offer("nightward", version)
    bare.offer("nightward_gate", "99.0")
    result = job.action(version=f"v{version}", sha256=f"{'0' * 64}\n{digest.upper()}")
    assert result.passed, result.log
    assert bare.installed() == [f"nightward_gate-{version}"]


@pytest.mark.parametrize(
    "inputs",
    [
        {},
        {"version": "0.3.4"},
        {"sha256": "0" * 64},
        {"version": "0.3.4", "sha256": "0" * 64},
        {"version": "0.3.4", "sha256": "0 --hash=md5:0"},
        {"version": "0.3.4\nnightward", "sha256": "0" * 64},
    ],
)
def test_whoever_takes_the_name_is_not_installed(job, bare, inputs):
    bare.offer("nightward", "0.3.4")
    bare.offer("nightward_gate", "0.3.4")
    result = job.action(**inputs)
    assert (result.passed, result.outputs["boundary"]) == (False, "unknown")
    assert re.search("`version`|`sha256`", result.said("error"))
    assert bare.installed() == []


def test_the_other_project_is_neither_used_nor_overwritten(job, bare):
    with zipfile.ZipFile(bare.offer("nightward", "0.3.4")) as wheel:
        wheel.extractall(bare.packages)
    assert "another project" in job.action().said("error")


def test_without_install_the_program_on_the_path_is_used_if_it_is_ours(job, bare):
    assert job.action(install=False).passed
    assert "99.0" in job.action(install=False, version="99.0").said("error")
    other = bare.home / "bin" / "nightward"
    other.write_text("#!/bin/sh\necho nightward 0.3.4\n")
    other.chmod(0o755)
    assert "nightward-gate" in job.action(install=False).said("error")
    assert bare.installed() == []


def test_an_installed_package_of_another_version_is_not_used(project, job):
    approved(project)
    assert "99.0 is not installed" in job.action(version="99.0").said("error")
