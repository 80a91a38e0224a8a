"""A throwaway project, and what the installed programs say in it on any machine."""

import os
import shlex
import subprocess
import sys
from pathlib import Path

PROGRAMS = Path(sys.executable).parent


class Terminal:
    def __init__(self, folder, behavior, group):
        self.root = folder.resolve() / "shop"
        self.root.mkdir()
        self.behavior, self.group = behavior, group
        # Some builds of Python find their library through this variable alone.
        self.env = {key: value for key, value in os.environ.items() if key == "LD_LIBRARY_PATH"}
        self.env |= {
            "PATH": f"{PROGRAMS}{os.pathsep}{os.environ['PATH']}",
            "HOME": str(self.root.parent),
            "GIT_CEILING_DIRECTORIES": str(self.root.parent),
            "GIT_CONFIG_NOSYSTEM": "1",
            "PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1",
        }
        self.run("git init --quiet")
        self.run("git config user.name Reviewer")
        self.run("git config user.email reviewer@example.com")

    def write(self, path, text):
        (self.root / path).write_bytes(text.encode())

    def run(self, line):
        """A step on the way, which must succeed."""
        result = self._start(line)
        assert result.returncode == 0, result.stdout + result.stderr

    def capture(self, name, line, parse=str.splitlines):
        result = self._start(line)
        transcript = {
            "command": line,
            "exit_code": result.returncode,
            "stdout": parse(self._portable(result.stdout)),
            "stderr": self._portable(result.stderr).splitlines(),
        }
        self.behavior(name, transcript, group=self.group)

    def _start(self, line):
        return subprocess.run(
            shlex.split(line),
            cwd=self.root,
            env=self.env,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            encoding="utf-8",
            timeout=900,
            check=False,
        )

    def _portable(self, text):
        return text.replace(str(self.root), "<PROJECT>")
