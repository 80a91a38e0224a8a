"""Each form of `approve` and `reject` reaches the engine as the decision that it names.

What each decision takes is tested natively, in `tests/engine/tests/outputs`.
"""

import pytest
from reviewing import move, review
from shop import template

from harness import changes

OPEN = {"a", "b", "c", "d", "-new", "gone", "gone-too", "rejected"}


@template
def reviewed(project):
    """`a` to `d` share a cause."""
    before = {"g/a": 1, "g/b": 2, "c": 3, "d": 4, "rejected": "x", "g/gone": [], "h/gone-too": {}}
    after = {"g/a": 2, "g/b": 3, "c": 4, "d": 5, "rejected": "y", "g/-new": None}
    move(project, before, after)
    review(project)
    project.nightward("reject", "rejected")


@pytest.mark.parametrize(
    ("arguments", "settled"),
    [
        ("rejected", "rejected"),
        ("-- -new", "-new"),
        ("a rejected", "a"),
        ("--group g --group (ungrouped)", "a b c d -new"),
        ("--cause {cause}", "a b c d"),
        ("--all", "a b c d -new"),
        ("--remove gone gone-too", "gone gone-too"),
        ("--remove-group g --remove-group h", "gone gone-too"),
    ],
)
def test_a_form_settles_exactly_its_own_changes(project, arguments, settled):
    (cause,) = reviewed(project).status()["causes"]
    arguments = arguments.format(cause=cause["id"]).split()
    assert "Boundary: breached" in project.nightward("approve", *arguments).stdout
    assert set(changes(project.status())) == OPEN - set(settled.split())


def test_a_rejection_by_name_or_cause_records_who_made_it_and_why(project):
    reviewed(project).commit()
    (cause,) = project.status()["causes"]
    project.nightward("reject", "gone", "gone-too", "--reason", "Still sold")
    project.nightward("reject", "--cause", cause["id"], "--reason", "Off by one")
    assert {
        change["name"]: (change["rejected_by"], change["rejected_reason"])
        for change in project.status()["changes"]
        if "rejected_reason" in change
    } == {
        **dict.fromkeys(["gone", "gone-too"], ("Reviewer", "Still sold")),
        **dict.fromkeys("abcd", ("Reviewer", "Off by one")),
    }


def test_a_refused_form_exits_2_and_changes_nothing(project):
    before = reviewed(project).committed_files()
    for command in [
        "approve",
        "approve a --all",
        "approve --all --group g",
        "approve unknown",
        "approve --remove",
        "approve --remove-group g gone",
        "approve --all --include-removed",
        "reject",
        "reject unknown",
    ]:
        assert project.nightward(*command.split(), expect=2).stderr.startswith("error:")
        assert project.committed_files() == before
