"""Like differences form one cause, and what does not fit is shown first."""

import random

import pytest
from reviewing import approve, capture, move, review, text

from bench import workload
from harness import Project, changes


def invoice(number, changed):
    net = round(random.Random(number).uniform(5, 900), 2)
    before = {
        "currency": "EUR",
        "days": 14 + number,
        "cents": 7 + 13 * number,
        "tax": round(net * 0.19, 2),
        "zip": f"1{number:04}",
        "legacy": f"L{number}",
        "url": f"http://shop.example/{number}",
        "id": number,
        "coupon": f"C{number}",
        "lines": [{"sku": "a", "unit": "pc"}, {"sku": "b", "unit": "pc"}],
    }
    after = {
        "currency": "USD",
        "days": 21 + number,
        "cents": 100 * before["cents"],
        "tax": round(net * 0.21, 2),
        "postcode": before["zip"],
        "version": "v2",
        "reference": f"R{number}",
        "url": f"https://shop.example/{number}",
        "id": str(number),
        "coupon": None,
        "lines": [{"sku": "a", "unit": "piece"}, {"sku": "b", "unit": "piece"}],
    }
    return after if changed else before


@pytest.fixture(scope="module")
def invoices(tmp_path_factory):
    """The status after one edit moved 40 invoices in many ways."""
    sides = ({f"g{i % 2}/i{i}": invoice(i, changed) for i in range(40)} for changed in (0, 1))
    return move(Project(tmp_path_factory.mktemp("invoices")), *sides)


@pytest.mark.parametrize(
    ("path", "summary", "differences"),
    [
        ("$.currency", '"EUR" → "USD"', 40),
        ("$.lines[*].unit", '"pc" → "piece"', 80),
        ("$.days", "changed by +7", 40),
        ("$.cents", "multiplied by 100", 40),
        ("$.tax", "multiplied by 1.105", 40),
        ("$.postcode", 'key renamed from "zip"', 40),
        ("$.legacy", "key dropped", 40),
        ("$.version", 'added: "v2"', 40),
        ("$.reference", "key added, with various values of type text", 40),
        ("$.url", 'in the text, "http" → "https"', 40),
        ("$.id", "the same value, as text in place of integer", 40),
        ("$.coupon", "became null", 40),
    ],
)
def test_like_differences_across_groups_are_one_cause(invoices, path, summary, differences):
    (cause,) = [cause for cause in invoices["causes"] if cause["path"] == path]
    assert cause["summary"].startswith(summary)
    assert (cause["differences"], cause["behaviors"]) == (differences, 40)


def orders(count=12):
    return {f"shop/o{i:02}": {"total": 100 + i, "unit": "pc"} for i in range(count)}


def raised(count=12):
    """Every total is up by 5 but one, and four orders have another unit."""
    after = {f"shop/o{i:02}": {"total": 105 + i, "unit": "pc"} for i in range(count)}
    for label in list(after)[:4]:
        after[label]["unit"] = "piece"
    after["shop/o07"]["total"] = -1
    return after


def ids(status):
    return {cause["path"]: cause["id"] for cause in status["causes"]}


def test_a_review_gives_outliers_then_causes_and_folds_the_repeats(project):
    status = move(project, orders(), raised())
    assert status["causes"] == [
        {
            "id": "4cd1ef88",
            "path": "$.total",
            "summary": "changed by +5",
            "differences": 11,
            "behaviors": 11,
            "example": "o00",
        },
        {
            "id": "33a69443",
            "path": "$.unit",
            "summary": '"pc" → "piece"',
            "differences": 4,
            "behaviors": 4,
            "example": "o00",
        },
    ]
    overview = text("""
        Outliers  1 difference in no cause
          o07  ~ $.total  107 → -1  (-108)  breaks cause 4cd1ef88

        Causes
          4cd1ef88  $.total  changed by +5
            11 values in 11 behaviors (shop), for example:
            o00  ~ $.total  100 → 105  (+5)
          33a69443  $.unit  "pc" → "piece"
            4 values in 4 behaviors (shop), for example:
            o00  ~ $.unit  "pc" → "piece"

        12 changed behaviors covered above  o00, o01, o02, o03, o04, o05 and 6 more
          see more with `review NAME`, `review --cause ID` or `review --max-lines 0`
    """)
    assert review(project) == review(project, "--summary") == overview
    assert review(project, "--max-lines", "0").count("CHANGED  o") == 12


def test_a_cause_keeps_its_id_whatever_its_members_and_whatever_else_changed(project):
    first = ids(move(project, orders(), raised()))
    others = {f"shop/o{i:02}": {"total": 105 + i, "unit": "pc"} for i in (9, 10, 11)}
    assert ids(capture(project, orders() | others)) == {"$.total": first["$.total"]}
    by_six = {label: value | {"total": value["total"] + 6} for label, value in orders().items()}
    assert ids(capture(project, by_six))["$.total"] != first["$.total"]


def test_approving_causes_takes_only_behaviors_that_they_cover_entirely(project):
    cause = ids(move(project, orders(), raised()))
    project.nightward("approve", "--cause", cause["$.total"], expect=2)
    review(project, "--summary")

    project.nightward("approve", "--cause", cause["$.unit"])
    assert len(changes(project.status())) == 12
    project.nightward("approve", "--cause", cause["$.total"])
    assert list(changes(project.status())) == ["o00", "o01", "o02", "o03", "o07"]
    project.nightward("approve", "--cause", cause["$.total"], "--cause", cause["$.unit"])
    assert list(changes(capture(project, raised()))) == ["o07"]


def test_an_unknown_cause_approves_nothing(project):
    cause = ids(move(project, orders(), raised()))
    review(project)
    approved = project.committed_files()
    refused = project.nightward("approve", "--cause", cause["$.total"], "--cause", "nil", expect=2)
    assert refused.stderr.startswith("error: the last run has no cause `nil`\n")
    assert project.committed_files() == approved


def test_reviewing_one_cause_lists_its_behaviors_and_marks_only_those(project):
    cause = ids(move(project, orders(), raised()))
    shown = review(project, "--cause", cause["$.total"])
    members = [f"o{i:02}" for i in range(12) if i != 7]
    assert [line.split()[0] for line in shown.splitlines() if "~ $.total" in line] == members
    assert '$.unit  4 values  "pc" → "piece" ×4' in shown
    project.nightward("approve", "o07", expect=2)
    project.nightward("approve", *members)


def test_an_odd_value_under_an_added_key_is_an_outlier(project):
    after = {label: value | {"version": 2} for label, value in orders().items()}
    after["shop/o05"]["version"] = 3
    cause = ids(move(project, orders(), after))["$.version"]
    assert review(project).splitlines()[1] == f"  o05  + $.version  3  breaks cause {cause}"


def test_a_list_that_is_reordered_in_another_way_is_an_outlier(project):
    before = {f"rank{i}": [1, 2, 3] for i in range(10)}
    after = {name: [3, 1, 2] for name in before} | {"rank4": [1, 3, 2]}
    (cause,) = move(project, before, after)["causes"]
    assert cause["behaviors"] == 9
    assert review(project).splitlines()[1].split()[0] == "rank4"


def test_values_that_fell_to_zero_against_the_trend_are_outliers(project):
    before = {f"o{i}": {"total": 100 + i} for i in range(200)}
    after = {f"o{i}": {"total": 0 if i < 12 else 101 + i} for i in range(200)}
    causes = move(project, before, after)["causes"]
    assert [cause["summary"] for cause in causes] == ["changed by +1"]
    assert review(project).startswith("Outliers  12 differences")


def test_keys_that_are_data_do_not_split_a_cause(project):
    before, after = ({"prices": {f"sku{i}": i + more for i in range(30)}} for more in (0, 2))
    (cause,) = move(project, before, after)["causes"]
    assert (cause["path"], cause["summary"], cause["differences"]) == ("$.*", "changed by +2", 30)


def test_chance_agreement_among_unrelated_numbers_is_not_a_cause(project):
    draw = random.Random(3)
    before, after = ({f"n{i}": {"n": draw.randrange(100)} for i in range(30)} for _ in range(2))
    assert move(project, before, after)["causes"] == []


def test_an_unrelated_change_is_not_said_to_break_a_small_cause(project):
    words = ["red", "green", "blue", "black", "white", "pink"]
    before = {"a": [1, 2, 3], "b": [4, 5, 6]} | {word: word for word in words}
    after = {"a": [2, 1, 3], "b": [5, 4, 6]} | {word: word.upper() for word in words}
    move(project, before, after)
    assert "breaks" not in review(project)


def workload_orders(monkeypatch, changed):
    """The 1,000 behaviors that the benchmark's edit moves, of its 10,000."""
    monkeypatch.setenv("WL_CHANGED", changed)
    module = {}
    exec(workload.PAYLOAD.format(n=10_000, fn="small"), module)
    return {f"g{i % 20}/b{i:05}": module["payload"](i) for i in range(0, 10_000, 10)}


def test_an_edit_that_moves_a_thousand_behaviors_fits_a_screen(project, monkeypatch):
    approve(project, workload_orders(monkeypatch, "0"))
    edited = workload_orders(monkeypatch, "1")
    edited["g10/b04210"]["total"] += 0.25
    status = capture(project, edited)
    assert status["counts"]["changed"] == 1000

    shown = project.nightward("review").stdout.splitlines()
    assert len(shown) <= 60
    assert any("b04210  ~ $.total  4263.0 → 4264.25  (+1.25)" in line for line in shown[:20])
    project.nightward("approve", "--cause", ids(status)["$.total"])
    assert changes(project.status()) == {"b04210": "CHANGED"}
