"""Compares the checkout with the base, and publishes what `nightward compare` found."""

from . import base, job, runner
from .runner import ActionError

MARKER = "<!-- nightward compare -->\n"
_CONCLUSIONS = {0: "none-found", 1: "differs", 2: "could-not-tell"}
_NO_RESULT = "## nightward compare: unknown\n\nNothing was compared. The job's log says why.\n"


def main() -> int:
    is_required = runner.flag("require-no-difference")
    if not runner.flag("compare"):
        if is_required:
            raise ActionError("the input `require-no-difference` needs `compare`")
        return 0
    reference = runner.text("base") or runner.pull_request().get("base", {}).get("sha", "")
    # One workflow often serves pushes too, and there the gate still has something to say.
    if not reference and runner.flag("gate", if_empty=True) and not is_required:
        runner.annotate("notice", "nothing was compared: there is no `base` and no pull request")
        return 0

    wants_summary, wants_comment = runner.flag("summary"), runner.flag("comment")
    conclusion, markdown = "unknown", _NO_RESULT
    try:
        conclusion, markdown = _compare(reference)
    finally:
        # Also with no result, or the comment would go on showing that of an earlier commit.
        runner.set_output("conclusion", conclusion)
        if wants_summary:
            runner.add_summary(markdown + "\n")
        runner.set_output("comment-file", job.save(markdown) if wants_comment else "")
    if conclusion == "none-found":
        return 0
    finding = "behavior has changed" if conclusion == "differs" else "could not tell"
    runner.annotate("error" if is_required else "warning", f"compare: {finding}; see the report")
    return int(is_required)


def _compare(reference: str) -> tuple[str, str]:
    job.enter()
    if not reference:
        raise ActionError("outside a pull request, the input `compare` needs `base`")
    commit = base.resolve(reference)
    if runner.text("base"):
        # The gate runs after these tests, which could move a ref.
        runner.set_output("base", commit)
    options = [
        *job.option("dir", runner.text("dir")),
        *job.option("seconds", runner.text("compare-seconds")),
    ]
    # After `--` nothing is an option of nightward's own, such as --keep.
    tests = ["--", *job.test_path(), *runner.lines("pytest-args")]
    program = runner.text("program")
    answer = runner.ask(program, "compare", commit, "--format=markdown", *options, *tests)
    runner.log(answer.stderr + answer.stdout)
    # An error exits 2 as well, but prints no report.
    if answer.returncode not in _CONCLUSIONS or not answer.stdout.startswith(MARKER):
        raise ActionError("`nightward compare` failed, so nothing was compared")
    return _CONCLUSIONS[answer.returncode], answer.stdout.removeprefix(MARKER)
