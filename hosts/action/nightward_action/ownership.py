"""Lets git read a checkout that belongs to another user, as it does in a `container:` job."""

import os
import shutil
import tempfile
from pathlib import Path

from . import runner


def trust_checkout() -> None:
    """Holds for the programs of this step, and only for a checkout in the job's workspace."""
    here, workspace = Path.cwd().resolve(), os.environ.get("GITHUB_WORKSPACE")
    top = next((folder for folder in (here, *here.parents) if (folder / ".git").exists()), None)
    if not (top and workspace and top.is_relative_to(Path(workspace).resolve())):
        return
    if not shutil.which("git") or runner.ask("git", "rev-parse", "--git-dir").returncode == 0:
        return
    # Before 2.38, git takes `safe.directory` only from the system's and the user's file.
    handle, file = tempfile.mkstemp(".gitconfig", "nightward-", os.environ["RUNNER_TEMP"])
    os.close(handle)
    settings = [("include.path", own.as_posix()) for own in _files_of_the_user()]
    settings += [("safe.directory", top.as_posix() + below) for below in ("", "/*")]
    for key, value in settings:
        runner.ask("git", "config", "--file", file, "--add", key, value)
    os.environ["GIT_CONFIG_GLOBAL"] = file


def _files_of_the_user() -> list[Path]:
    if "GIT_CONFIG_GLOBAL" in os.environ:
        files = [Path(os.environ["GIT_CONFIG_GLOBAL"])]
    else:
        home = Path(os.environ.get("HOME") or os.path.expanduser("~"))
        settings = Path(os.environ.get("XDG_CONFIG_HOME") or home / ".config")
        files = [settings / "git" / "config", home / ".gitconfig"]
    return [file.absolute() for file in files if os.path.isfile(file)]
