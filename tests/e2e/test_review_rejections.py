"""`reject`, its reasons, and how a rejection reads in later reviews."""

from reviewing import capture, move, review, text

from harness import changes


def reasons(status):
    return {c["name"]: c.get("rejected_reason") for c in status["changes"] if c.get("rejected")}


def test_several_names_are_rejected_with_a_reason_that_reaches_agents(project):
    project.commit()
    move(project, {"a": 1, "b": 10, "c": "x"}, {"a": 2, "b": 30, "c": "y"})
    review(project)
    project.nightward("reject", "a", "b", "--reason", "Fees are frozen")
    project.nightward("approve", "--all")

    status = project.status()
    assert changes(status) == {"a": "CHANGED", "b": "CHANGED"}
    assert reasons(status) == {"a": "Fees are frozen", "b": "Fees are frozen"}
    assert review(project, "a") == text("""
        CHANGED  a  (ungrouped)
          rejected by Reviewer: Fees are frozen
          ~ $  1 → 2  (+1)
    """)


def test_one_bad_name_rejects_nothing(project):
    move(project, {"a": 1, "same": 1}, {"a": 2, "same": 1})
    review(project)
    approved = project.committed_files()
    for bad in ("same", "unknown"):
        project.nightward("reject", "a", bad, expect=2)
    assert project.committed_files() == approved


def test_a_behavior_holds_several_rejected_values_each_with_its_reason(project):
    move(project, {"fee": 1}, {"fee": 2})
    review(project)
    project.nightward("reject", "fee", "--reason", "not two")
    assert reasons(capture(project, {"fee": 3})) == {}
    review(project)
    project.nightward("reject", "fee", "--reason", "not three")

    assert reasons(capture(project, {"fee": 2})) == {"fee": "not two"}
    assert reasons(capture(project, {"fee": 3})) == {"fee": "not three"}
    assert capture(project, {"fee": 1})["boundary"] == "intact"


def test_no_bulk_approval_takes_a_rejected_change_but_its_name_does(project):
    before, after = ({f"g/n{i}": i + more for i in range(4)} for more in (0, 1))
    (cause,) = move(project, before, after)["causes"]
    review(project)
    project.nightward("reject", "n0")
    for bulk in (["n0", "n1"], ["--cause", cause["id"]], ["--group", "g"], ["--all"]):
        project.nightward("approve", *bulk)
        assert reasons(project.status()) == {"n0": None}
    project.nightward("approve", "n0")
    assert capture(project, after)["boundary"] == "intact"


def test_a_reason_cannot_send_control_sequences_to_a_terminal(project):
    move(project, {"fee": 1}, {"fee": 2})
    review(project)
    project.nightward("reject", "fee", "--reason", "no\x1b[2J\nway")
    assert reasons(project.status()) == {"fee": "no\x1b[2J\nway"}
    assert r"no\u001b[2J\nway" in review(project)


def test_a_whole_cause_is_rejected_and_the_next_review_stays_short(project):
    before, after = ({f"n{i}": i + more for i in range(100)} for more in (0, 1))
    (cause,) = move(project, before, after)["causes"]
    review(project)
    project.nightward("reject", "--cause", cause["id"], "--reason", "off by one")
    assert reasons(project.status()) == dict.fromkeys(after, "off by one")
    shown = review(project)
    assert "off by one" in shown
    assert len(shown.splitlines()) <= 60
