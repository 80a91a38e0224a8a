"""Two branches approved different values, and git has merged them.

Other shapes of conflict are tested natively, in `tests/engine/tests/outputs`.
"""

import json

import pytest
from reviewing import approve, capture, review, run, text

FILE = ".nightward/baseline/fee.approved.json"


def merge(project, ours, theirs, style="merge"):
    """Approve other values on each of two branches, merge them, and list the conflicts."""
    project.write(".gitignore", "values.pickle\n__pycache__\n")
    project.commit()
    project.git("switch", "--create", "side")
    approve(project, theirs)
    project.commit()
    project.git("switch", "main")
    approve(project, ours)
    project.commit()
    project.git("-c", f"merge.conflictStyle={style}", "merge", "--no-edit", "side", expect=None)
    return project.git("diff", "--name-only", "--diff-filter=U").splitlines()


@pytest.mark.parametrize("style", ["merge", "diff3"])
def test_both_sides_are_shown_beside_the_current_value_and_approving_resolves(project, style):
    approve(project, {"fee": 0})
    assert merge(project, {"fee": 1}, {"fee": 2}, style) == [FILE]
    run(project, {"fee": 3})
    assert project.nightward("gate", "--allow-not-run", expect=2).stderr == (
        f"error: merge conflict in {FILE}\nhint: after `nightward run`, "
        "`nightward review` shows a person both sides beside the current value\n"
    )
    status = project.status(expect=2)
    assert (status["boundary"], status["conflicts"]) == ("breached", [FILE])
    project.nightward("approve", "fee", expect=2)
    assert review(project) == text("""
        CHANGED  fee  (ungrouped)
          merge conflict: two branches approved different values; approving the current one resolves it
          ours → the current value:
            ~ $  1 → 3  (+2)
          theirs → the current value:
            ~ $  2 → 3  (+1)
    """)  # noqa: E501
    project.nightward("approve", "fee")
    assert json.loads((project.root / FILE).read_text())["payload"] == 3
    project.commit("Merge")
    assert capture(project, {"fee": 3})["boundary"] == "intact"
    assert project.git("status", "--porcelain") == ""


def test_branches_that_approved_different_behaviors_merge_cleanly(project):
    approve(project, {"a": 0, "b": 0})
    assert merge(project, {"a": 1, "b": 0}, {"a": 0, "b": 2}) == []
    assert capture(project, {"a": 1, "b": 2})["boundary"] == "intact"
