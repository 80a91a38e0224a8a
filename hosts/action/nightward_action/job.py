"""What the steps that run the project's tests have in common."""

import os
import tempfile

from . import ownership, runner
from .runner import ActionError


def enter() -> None:
    """Go to the working directory, if tests may run under this event."""
    if os.environ.get("GITHUB_EVENT_NAME") == "pull_request_target":
        raise ActionError(
            "under `pull_request_target` the Action would either test the base branch, or run "
            "the pull request's code with your secrets; use `pull_request`"
        )
    try:
        os.chdir(runner.text("working-directory") or ".")
    except OSError as error:
        raise ActionError(f"the input `working-directory` is unusable: {error}") from error
    ownership.trust_checkout()


def test_path() -> list[str]:
    path = runner.text("path")
    if path.startswith("-"):
        raise ActionError(f"the input `path` is an option, {path!r}; put it in `pytest-args`")
    return [path] if path else []


def option(name: str, value: str) -> list[str]:
    return [f"--{name}={value}"] if value else []


def save(markdown: str) -> str:
    handle, path = tempfile.mkstemp(".md", "nightward-", os.environ["RUNNER_TEMP"])
    with open(handle, "w", encoding="utf-8", newline="\n") as file:
        file.write(markdown)
    return path
