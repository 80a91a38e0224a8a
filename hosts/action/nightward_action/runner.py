"""What a step gets from GitHub's runner, and how it answers."""

import contextlib
import json
import os
import secrets
import subprocess
from collections.abc import Iterator
from pathlib import Path
from typing import Any, Literal


class ActionError(Exception):
    """The step cannot go on. The message says why, and what to do."""


def text(name: str) -> str:
    return os.environ.get("INPUT_" + name.upper().replace("-", "_"), "").strip()


def lines(name: str) -> list[str]:
    return [line.strip() for line in text(name).split("\n") if line.strip()]


def flag(name: str, *, if_empty: bool = False) -> bool:
    value = text(name).lower()
    if value not in ("true", "false", ""):
        raise ActionError(f"the input `{name}` must be true or false, not {text(name)!r}")
    return value == "true" if value else if_empty


def pull_request() -> dict[str, Any]:
    """Empty if the run is not for one."""
    event = json.loads(Path(os.environ["GITHUB_EVENT_PATH"]).read_bytes())
    return dict(event.get("pull_request", {}))


def set_output(name: str, value: str) -> None:
    delimiter = secrets.token_hex(16)
    _append("GITHUB_OUTPUT", f"{name}<<{delimiter}\n{value}\n{delimiter}\n")


def add_summary(markdown: str) -> None:
    _append("GITHUB_STEP_SUMMARY", markdown)


def annotate(level: Literal["error", "warning", "notice"], message: str) -> None:
    escaped = message.replace("%", "%25").replace("\r", "%0D").replace("\n", "%0A")
    print(f"::{level} title=nightward::{escaped}")


def log(output: str) -> None:
    """Put what a program printed in the log."""
    with _commands_stopped():
        print(output, end="")


def run(*command: str) -> int:
    """Run a program with its output in the log, and return its exit code."""
    with _commands_stopped():
        # The runner reads the two streams apart, so a line on stderr could outlast the guard.
        return _start(command, stdout=None, stderr=subprocess.STDOUT).returncode


def ask(*command: str) -> subprocess.CompletedProcess[str]:
    """Run a program, and keep its output out of the log."""
    return _start(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE)


def _start(
    command: tuple[str, ...], stdout: int | None, stderr: int
) -> subprocess.CompletedProcess[str]:
    try:
        return subprocess.run(
            command,
            stdin=subprocess.DEVNULL,
            stdout=stdout,
            stderr=stderr,
            env={key: value for key, value in os.environ.items() if not key.startswith("INPUT_")},
            encoding="utf-8",
            errors="replace",
            check=False,
        )
    except OSError as error:
        raise ActionError(f"could not start {command[0]}: {error}") from error


@contextlib.contextmanager
def _commands_stopped() -> Iterator[None]:
    """Nothing that is logged in this block is taken for a workflow command."""
    token = secrets.token_hex(16)
    print(f"::stop-commands::{token}")
    try:
        yield
    finally:
        # The program may have left its last line open.
        print(f"\n::{token}::")


def _append(variable: str, content: str) -> None:
    with open(os.environ[variable], "a", encoding="utf-8", newline="\n") as file:
        file.write(content)
