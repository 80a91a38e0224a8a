"""Where a review is cut, the rest is accounted for, and only what was displayed can be decided."""

import random
import re

import pytest
from reviewing import capture, move, move_pairs, review, run, text

from harness import Project, changes


def ledger(shift):
    rows = [{"id": i, "amount": i + shift, "state": "open"} for i in range(300)]
    if shift:
        rows[250]["state"] = "void"
        rows[280]["amount"] = -1
    return {"rows": rows, "version": 1 + shift}


def digits(seed, count):
    return random.Random(seed).choices(range(50), k=count)


@pytest.fixture(scope="module")
def large(tmp_path_factory):
    project = Project(tmp_path_factory.mktemp("large"))
    pairs = {
        "ledger": (ledger(0), ledger(5)),
        "reversed": (list(range(50_000)), list(range(50_000))[::-1]),
        "unalignable": (digits(1, 60_000), digits(2, 60_001)),
        "rewritten": tuple("".join(f"{word} {i}\n" for i in range(100)) for word in ("old", "new")),
    }
    move_pairs(project, pairs)
    return project


def test_a_cut_diff_shows_the_odd_differences_and_counts_the_rest_by_path(large):
    assert review(large, "ledger") == text("""
        CHANGED  ledger  (ungrouped)
          ~ $.rows[280].amount (id 280)  280 → -1  (-281)
          ~ $.version  1 → 6  (+5)
          ~ $.rows[250].state (id 250)  "open" → "void"
          ~ $.rows[0].amount (id 0)  0 → 5  (+5)
          ~ $.rows[1].amount (id 1)  1 → 6  (+5)
          ~ $.rows[2].amount (id 2)  2 → 7  (+5)
          cut short (--max-lines 0 shows all); the rest, by path:
            $.rows[*].amount  296 values  10 → 15, 100 → 105, … (from 8 to 304)
    """)


@pytest.mark.parametrize("lines", ["1", "2", "5", "60", "0"])
def test_shown_and_counted_differences_add_up_at_any_length(large, lines):
    shown = review(large, "ledger", "--max-lines", lines)
    counted = sum(map(int, re.findall(r"^ +\$\S*  (\d+) values?  ", shown, re.MULTILINE)))
    assert shown.count("\n  ~ $") + counted == 302
    assert (counted == 0) == (lines == "0")
    assert all(field in shown for field in (".amount", ".state", ".version"))


def test_a_cut_unified_diff_lists_every_path(large):
    _, paths = review(large, "ledger", "--unified").split("every difference, by path:\n")
    assert [line.split()[:2] for line in paths.splitlines()] == [
        ["$.rows[*].amount", "300"],
        ["$.rows[*].state", "1"],
        ["$.version", "1"],
    ]


def test_a_reversed_list_is_one_line(large):
    assert review(large, "reversed").splitlines()[1:] == ["  ~ $  order of 50000 items reversed"]


def test_past_the_work_bound_the_diff_is_coarser_and_says_so(large):
    shown = review(large, "unalignable").splitlines()
    assert len(shown) < 70
    assert "too costly to align" in shown[-1]


def test_a_cut_text_shows_some_of_what_came_as_well_as_what_went(large):
    shown = review(large, "rewritten")
    assert r'- "old 0\n"' in shown
    assert r'+ "new 0\n"' in shown
    assert "cut short" in shown


def test_a_long_new_value_is_accounted_for_by_path(project):
    run(project, {"export": {"rows": [{"id": i} for i in range(50)], "signed": False}})
    assert review(project, "export", "--max-lines", "3") == text("""
        NEW  export  (ungrouped)
          + {
          +   "rows": [
          +     {
          cut short by 152 lines; the whole value, by path:
            $.rows[*].id  50 values  0, 1, … (from 0 to 49)
            $.signed  1 value  false
    """)


def test_a_first_review_of_many_behaviors_is_by_shape_and_allows_approval(project):
    orders = {f"order{i:02}": {"total": 10 + i, "paid": i != 7} for i in range(30)}
    run(project, orders | {"banner": "Welcome"})
    assert review(project).split("\n\nPOLICY")[0] == text("""
        30 new behaviors of one shape  order00, order01, order02, order03, order04, order05 and 24 more
          such as order00: {"paid": true, "total": 10}
          $.paid  30 values  true ×29, false
          $.total  30 values  10, 11, … (from 10 to 39)

        1 new behavior  banner
          such as banner: "Welcome"
          $  1 value  "Welcome"
    """)  # noqa: E501
    project.nightward("approve", "--all")
    project.nightward("gate")


def test_many_unrelated_changes_stay_short_with_the_furthest_first(project):
    draw = random.Random(5).random
    before, after = ({f"s{i}": {"score": draw()} for i in range(100)} for _ in range(2))
    move(project, before, after | {"s77": {"score": 1e9}})
    shown = review(project).splitlines()
    assert shown[1].split()[0] == "s77"
    assert len(shown) <= 60
    project.nightward("approve", "--all")
    project.nightward("gate")


def test_renaming_many_behaviors_is_not_a_block_for_each(project):
    before, after = ({f"{name}[{i}]": {"n": i} for i in range(100)} for name in ("vat", "tax"))
    assert move(project, before, after)["renames"] == dict(zip(before, after, strict=True))
    assert len(review(project).splitlines()) <= 60


def test_only_a_review_marks_and_only_what_it_selected(project):
    move(project, {"a/x": 1, "a/y": 1, "b/z": 1}, {"a/x": 2, "a/y": 2, "b/z": 2})
    approved = project.committed_files()
    for command in ("status", "report", "doctor", "gate"):
        project.nightward(command, expect=None)
    project.nightward("view", "--no-serve", "--no-open")
    project.nightward("approve", "x", expect=2)
    review(project, "--group", "a")
    project.nightward("approve", "--all", expect=2)
    project.nightward("reject", "z", expect=2)
    assert project.committed_files() == approved
    project.nightward("approve", "--group", "a")
    assert changes(project.status()) == {"z": "CHANGED"}


def test_a_value_that_moved_after_its_review_is_not_approved(project):
    move(project, {"fee": 1}, {"fee": 2})
    review(project)
    capture(project, {"fee": 3})
    assert project.nightward("approve", "fee", expect=2).stderr == (
        "error: `fee` changed after the review, so nothing was decided\n"
        "hint: a person must first see what differs, with `nightward review fee`\n"
    )
