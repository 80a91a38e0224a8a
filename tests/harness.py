"""A throwaway project, driven through the installed `nightward` as a user would drive it."""

import json
import os
import shutil
import subprocess
import sys
import textwrap
from pathlib import Path

REPOSITORY = Path(__file__).resolve().parent.parent
NIGHTWARD = shutil.which("nightward", path=Path(sys.executable).parent)
_LEAKING_PREFIXES = ("NIGHTWARD_", "PYTEST_", "GIT_", "SSH_", "PYTHONHASHSEED", "CLICOLOR")
_LEAKING_PREFIXES += ("ANTHROPIC_", "OPENAI_")


def clean_environment():
    """No setting of the developer's, and no pytest plugin that a test does not ask for with -p."""
    kept = {
        key: value for key, value in os.environ.items() if not key.startswith(_LEAKING_PREFIXES)
    }
    return kept | {
        "PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1",
        "VIRTUAL_ENV": sys.prefix,
        "GIT_CONFIG_GLOBAL": os.devnull,
        "GIT_CONFIG_NOSYSTEM": "1",
    }


class Project:
    def __init__(self, root):
        self.root = Path(root)
        self.root.mkdir(parents=True, exist_ok=True)
        self.store = self.root / ".nightward"
        self.env = clean_environment()

    def write(self, path, content):
        """Write bytes as they are, or text without its common indentation."""
        file = self.root / path
        file.parent.mkdir(parents=True, exist_ok=True)
        if isinstance(content, str):
            content = textwrap.dedent(content).lstrip("\n").encode()
        file.write_bytes(content)
        return file

    def captures(self, *statements, imports="", path="test_app.py"):
        """Write one test, whose body is `statements`."""
        body = "".join(f"    {statement}\n" for statement in statements)
        return self.write(path, f"{imports}\n\ndef test_app(behavior):\n{body}".encode())

    def command(self, *arguments, expect=0, env=None, cwd="."):
        """Run a program, and require the exit code `expect` unless that is None."""
        result = subprocess.run(
            [str(argument) for argument in arguments],
            cwd=self.root / cwd,
            env=self.env | (env or {}),
            stdin=subprocess.DEVNULL,
            capture_output=True,
            encoding="utf-8",
            timeout=900,
            check=False,
        )
        assert expect in (None, result.returncode), (
            f"{arguments} exited {result.returncode}\n{result.stdout}\n{result.stderr}"
        )
        return result

    def nightward(self, *arguments, **options):
        return self.command(NIGHTWARD, *arguments, **options)

    def pytest(self, *arguments, **options):
        return self.command(
            sys.executable, "-m", "pytest", "-p", "nightward", *arguments, **options
        )

    def status(self, **options):
        return json.loads(self.nightward("status", "--json", **options).stdout)

    def run(self, *arguments, **options):
        """`nightward run`, then the status that it leaves."""
        self.nightward("run", *arguments, **options)
        return self.status()

    def approve_all(self, *arguments):
        """Run, review and approve."""
        self.nightward("run")
        self.nightward("review")
        return self.nightward("approve", "--all", *arguments)

    def git(self, *arguments, **options):
        return self.command("git", *arguments, **options).stdout.strip()

    def commit(self, message="Change"):
        if not (self.root / ".git").exists():
            self.git("init", "--quiet", "--initial-branch=main")
            self.git("config", "user.name", "Reviewer")
            self.git("config", "user.email", "reviewer@example.com")
        self.git("add", "--all")
        self.git("commit", "--quiet", "--allow-empty", "--message", message)

    def committed_files(self):
        """The bytes of the store's files, less the per-run ones."""
        files = {
            file.relative_to(self.store).as_posix(): file
            for file in self.store.rglob("*")
            if file.is_file()
        }
        return {
            path: file.read_bytes()
            for path, file in files.items()
            if not path.startswith("run/") and path not in ("report.json", ".gitignore")
        }


def changes(status):
    return {change["name"]: change["kind"] for change in status["changes"]}
