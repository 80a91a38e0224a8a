"""Two branches approved different values, and git has merged them."""

import json

import pytest
from reviewing import approve, capture, review, run, text

from harness import changes

FILE = ".nightward/baseline/fee.approved.json"


def merge(project, decide, ours, theirs, style="merge"):
    """Call `decide(project, side)` on each of two branches, and merge them."""
    project.write(".gitignore", "values.pickle\n__pycache__\n")
    project.commit()
    project.git("switch", "--create", "side")
    decide(project, theirs)
    project.commit()
    project.git("switch", "main")
    decide(project, ours)
    project.commit()
    project.git("-c", f"merge.conflictStyle={style}", "merge", "--no-edit", "side", expect=None)
    return project.git("diff", "--name-only", "--diff-filter=U").splitlines()


def conflict(project, style="merge"):
    approve(project, {"fee": 0})
    assert merge(project, approve, {"fee": 1}, {"fee": 2}, style) == [FILE]


@pytest.mark.parametrize("style", ["merge", "diff3"])
def test_both_sides_are_shown_beside_the_current_value_and_approving_resolves(project, style):
    conflict(project, style)
    run(project, {"fee": 3})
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


def test_the_gate_stays_closed_even_if_the_current_value_is_one_of_the_sides(project):
    conflict(project)
    for side, value in (("ours", 1), ("theirs", 2)):
        run(project, {"fee": value})
        gate = project.nightward("gate", expect=2)
        assert gate.stderr == (
            f"error: merge conflict in {FILE}\nhint: after `nightward run`, "
            "`nightward review` shows a person both sides beside the current value\n"
        )
        status = project.status(expect=2)
        assert (status["boundary"], status["conflicts"]) == ("breached", [FILE])
        assert f"{side}: {value}, which is the current value" in review(project)


def test_a_conflict_in_a_file_with_crlf_line_ends_is_read(project):
    conflict(project)
    project.write(FILE, (project.root / FILE).read_bytes().replace(b"\n", b"\r\n"))
    approve(project, {"fee": 2})
    project.nightward("gate")


def test_a_behavior_that_both_branches_added_is_a_conflict_like_any_other(project):
    approve(project, {"base": 0})
    assert merge(project, approve, {"base": 0, "fee": 1}, {"base": 0, "fee": 2}) == [FILE]
    run(project, {"base": 0, "fee": 2})
    assert "ours → the current value:\n    ~ $  1 → 2  (+1)\n  theirs: 2," in review(project)
    project.nightward("approve", "--all")
    project.nightward("gate")


def test_several_conflicts_in_one_file_are_each_shown_by_path(project):
    def table(first, last):
        return {"fee": {"a": first, **{f"m{i}": i for i in range(10)}, "z": last}}

    approve(project, table(0, 0))
    assert merge(project, approve, table(1, 10), table(2, 20)) == [FILE]
    assert (project.root / FILE).read_text().count("<<<<<<<") == 2
    run(project, table(1, 20))
    assert review(project).splitlines()[2:] == [
        "  ours → the current value:",
        "    ~ $.z  10 → 20  (+10)",
        "  theirs → the current value:",
        "    ~ $.a  2 → 1  (-1)",
    ]


def test_a_conflicted_behavior_that_is_no_longer_captured_can_be_removed(project):
    approve(project, {"base": "x", "fee": 0})
    assert merge(project, approve, {"base": "x", "fee": 1}, {"base": "x", "fee": 2}) == [FILE]
    run(project, {"base": "x"})
    assert review(project).splitlines()[2:] == ["  ours:", "    - 1", "  theirs:", "    - 2"]
    project.nightward("approve", "--remove", "fee")
    assert not (project.root / FILE).exists()
    project.nightward("gate")


def test_a_conflict_in_a_test_that_did_not_run_cannot_be_waived(project):
    project.captures("behavior('other', 1)")
    conflict(project)
    project.nightward("run", "test_app.py", expect=1)
    assert FILE in project.nightward("gate", "--allow-not-run", expect=2).stderr


def test_branches_that_approved_different_behaviors_merge_cleanly(project):
    approve(project, {"a": 0, "b": 0})
    assert merge(project, approve, {"a": 1, "b": 0}, {"a": 0, "b": 2}) == []
    assert capture(project, {"a": 1, "b": 2})["boundary"] == "intact"


def test_values_that_two_branches_rejected_both_stay_rejected(project):
    def reject(project, values):
        run(project, values)
        review(project)
        project.nightward("reject", "fee", "--reason", f"not {values['fee']}")

    approve(project, {"fee": 0})
    merge(project, reject, {"fee": 1}, {"fee": 2})
    for value in (1, 2):
        run(project, {"fee": value})
        status = project.status(expect=None)
        assert changes(status) == {"fee": "CHANGED"}
        assert status["changes"][0]["rejected_reason"] == f"not {value}"


def test_a_conflicted_policy_shows_both_sides_and_approving_resolves_it(project):
    def mask(project, field):
        rule = f'[[tool.nightward.rule]]\npath = "$.{field}"\nmask = true\n'
        project.write("pyproject.toml", rule)
        approve(project, {"fee": 0})

    approve(project, {"fee": 0})
    assert merge(project, mask, "a", "b") == [".nightward/policy.json", "pyproject.toml"]
    project.git("checkout", "--ours", "pyproject.toml")
    run(project, {"fee": 0})
    project.nightward("gate", expect=2)
    assert review(project).splitlines()[-3:] == [
        "  merge conflict, theirs → the current policy:",
        "  - mask at $.b in every behavior",
        "  + mask at $.a in every behavior",
    ]
    project.nightward("approve", "--all")
    assert capture(project, {"fee": 0})["boundary"] == "intact"
