"""A damaged baseline is named and stops every verdict. It never reads as intact or as NEW."""

import json

import pytest

from harness import changes

TOTAL = "baseline/total.approved.json"


@pytest.fixture
def approved(project):
    project.captures("behavior('total', 1)")
    project.approve_all()
    return project


def conflicted(text):
    ours, theirs = b'  "payload": 1,\n', b'  "payload": 2,\n'
    assert ours in text
    return text.replace(ours, b"<<<<<<< HEAD\n" + ours + b"=======\n" + theirs + b">>>>>>> b\n")


DAMAGE = {
    "emptied": (TOTAL, lambda text: b""),
    "truncated": (TOTAL, lambda text: text[:-10]),
    "not UTF-8": (TOTAL, lambda text: text.replace(b"total", b"tot\xe1l")),
    "no name": (TOTAL, lambda text: text.replace(b'"name"', b'"nome"')),
    "not finite": (TOTAL, lambda text: text.replace(b'"payload": 1', b'"payload": 1e999')),
    "half resolved": (TOTAL, lambda text: conflicted(text).replace(b"=======\n", b"")),
    "duplicated": ("baseline/total copy.approved.json", lambda text: text),
}


@pytest.mark.parametrize("damage", DAMAGE)
def test_a_damaged_baseline_is_an_error_that_names_it(approved, damage):
    path, spoil = DAMAGE[damage]
    (approved.store / path).write_bytes(spoil((approved.store / TOTAL).read_bytes()))
    before = approved.committed_files()

    for command in ("gate", "status", "run", "gate"):
        refusal = approved.nightward(command, expect=2)
        assert path in refusal.stderr, command
        assert "intact" not in refusal.stdout
    approved.nightward("review", expect=2)
    approved.nightward("approve", "--all", expect=2)
    status = json.loads(approved.nightward("status", "--json", expect=2).stdout)
    assert status["boundary"] != "intact"
    assert approved.committed_files() == before


def test_a_conflicted_baseline_closes_the_gate_until_a_person_settles_it(approved):
    file = approved.store / TOTAL
    settled = file.read_bytes()
    file.write_bytes(conflicted(settled))
    assert TOTAL in approved.nightward("gate", expect=2).stderr

    approved.nightward("run")
    assert TOTAL in approved.nightward("gate", expect=2).stderr
    answer = approved.nightward("status", "--json", expect=2)
    assert TOTAL in answer.stderr
    status = json.loads(answer.stdout)
    assert (status["boundary"], changes(status)) == ("breached", {"total": "CHANGED"})

    approved.nightward("review")
    approved.nightward("approve", "total")
    approved.nightward("gate")
    assert file.read_bytes() == settled
