"""Packages that the tests need apart from the development virtualenv, installed once and cached."""

import fcntl
import os
import shutil
import subprocess
import sys
import venv
from pathlib import Path

from harness import Project

CACHE = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "nightward" / "packages"


def pip(*arguments):
    command = [sys.executable, "-m", "pip", "--quiet", "--disable-pip-version-check", *arguments]
    subprocess.run(command, check=True)


def make_virtualenv(folder, *requirements):
    venv.create(folder, symlinks=True)
    pip("--python", folder / "bin" / "python", "install", *requirements)


def cached(requirement, install):
    """The folder that `install` filled. Parallel workers wait for the first."""
    name = f"{requirement.replace('==', '-')}-{sys.implementation.cache_tag}"
    folder = CACHE / name
    CACHE.mkdir(parents=True, exist_ok=True)
    with open(CACHE / f"{name}.lock", "w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if not (folder / "installed").exists():
            shutil.rmtree(folder, ignore_errors=True)
            install(folder)
            (folder / "installed").touch()
    return folder


def library(requirement):
    """A folder for PYTHONPATH."""
    return cached(requirement, lambda folder: pip("install", "--target", folder, requirement))


class OldProject(Project):
    """A project that uses nightward 0.3.4 from PyPI."""

    def __init__(self, root):
        super().__init__(root)
        requirement = "nightward==0.3.4"
        self.virtualenv = cached(requirement, lambda folder: make_virtualenv(folder, requirement))
        self.env["VIRTUAL_ENV"] = str(self.virtualenv)
        del self.env["PYTEST_DISABLE_PLUGIN_AUTOLOAD"]

    def nightward(self, *arguments, **options):
        return self.command(self.virtualenv / "bin" / "nightward", *arguments, **options)
