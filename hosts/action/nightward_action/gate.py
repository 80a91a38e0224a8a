"""Runs the tests and the gate, and publishes what `nightward` says of them."""

import json
from dataclasses import dataclass
from pathlib import Path

from . import base, job, runner
from .runner import ActionError

_NO_VERDICT = "## nightward: unknown\n\nThere is no verdict. The job's log says why.\n"
_FAILED_ALL_THE_SAME = "> **This check failed**, though no behavior moved. See the job's log.\n\n"


@dataclass(frozen=True)
class Nightward:
    program: str
    store: str

    def command(self, name: str, *arguments: str) -> list[str]:
        return [self.program, name, *job.option("dir", self.store), *arguments]

    def takes(self, name: str, option: str) -> bool:
        """The job may have an earlier release than the Action is of."""
        return option in runner.ask(self.program, name, "--help").stdout.split()

    def status(self, *arguments: str) -> str:
        answer = runner.ask(*self.command("status", *arguments))
        if not answer.stdout and answer.returncode:
            raise ActionError(answer.stderr.strip() or "`nightward status` failed")
        return answer.stdout


@dataclass(frozen=True)
class Outcome:
    boundary: str = "unknown"
    exit_code: int = 2
    markdown: str = _NO_VERDICT


def main() -> int:
    if not runner.flag("gate", if_empty=True):
        if not runner.flag("compare"):
            raise ActionError("with `gate` false, nothing is checked unless `compare` is true")
        if runner.flag("require-signers"):
            raise ActionError("the input `require-signers` needs `gate`")
        return 0
    wants_summary, wants_comment = runner.flag("summary"), runner.flag("comment")
    outcome = Outcome()
    try:
        outcome = _check()
    finally:
        # Also with no verdict, or the comment would go on showing that of an earlier commit.
        runner.set_output("boundary", outcome.boundary)
        if wants_summary:
            runner.add_summary(outcome.markdown)
        runner.set_output("comment-file", job.save(outcome.markdown) if wants_comment else "")
    return outcome.exit_code


def _check() -> Outcome:
    job.enter()
    nightward = Nightward(runner.text("program"), runner.text("dir"))
    verb, *arguments = _merge_arguments() if runner.text("shards") else _run_arguments()
    switches = ("allow-not-run", "allow-skipped", "require-signers")
    flags = [f"--{name}" for name in switches if runner.flag(name)]
    against = job.option("base", runner.text("base") and base.resolve(runner.text("base")))
    if runner.flag("require-signers") and not against:
        raise ActionError("the input `require-signers` needs `base`")

    reach = against if against and nightward.takes(verb, "--base") else []
    captured = runner.run(*nightward.command(verb, *reach, *arguments))
    # A run that never began leaves the store as it was checked out, which proves nothing.
    if captured not in (0, 1):
        raise ActionError(f"`nightward {verb}` was aborted, so there is no verdict")
    exit_code = runner.run(*nightward.command("gate", *flags, *against)) or captured

    boundary = json.loads(nightward.status("--json"))["boundary"]
    print(nightward.status("--format=github"), end="")
    markdown = nightward.status("--format=markdown", *against)
    if exit_code and boundary == "intact":
        runner.annotate("error", "no behavior moved, but the check failed; the log says why")
        markdown = _FAILED_ALL_THE_SAME + markdown
    return Outcome(boundary, exit_code, markdown)


def _run_arguments() -> list[str]:
    # After `--` nothing is an option of nightward's own, such as --judge.
    return ["run", *job.test_path(), "--", *runner.lines("pytest-args")]


def _merge_arguments() -> list[str]:
    if runner.text("path") or runner.text("pytest-args"):
        raise ActionError("with `shards` no tests run, so `path` and `pytest-args` must be empty")
    parent = Path(runner.text("shards")).absolute()
    folders = sorted(str(entry) for entry in parent.glob("*") if entry.is_dir())
    if not folders:
        raise ActionError(f"the input `shards` names {parent}, which has no subfolder")
    return ["merge", *folders]
