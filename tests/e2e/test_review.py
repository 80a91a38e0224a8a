"""The flags of `review`, its frame, and the files that it reads.

What a review says is tested natively, in `tests/engine/tests/outputs`.
"""

import json
from decimal import Decimal

import pytest
from reviewing import move, review, text
from shop import template

from harness import changes

MAP = """\
+++
group = "billing"

[rules.VAT]
rule = "VAT is 19% of the net price"
code = "shop/tax.py"
intent = "The standard rate"

[rules.ROUND]
rule = "Totals are rounded to cents"

[behaviors]
total = ["VAT", "ROUND"]
+++

Notes for people, which are not read.
"""
RULES = text("""
    CHANGED  total  billing
      rule VAT: VAT is 19% of the net price  code: shop/tax.py  intent: The standard rate
      rule ROUND: Totals are rounded to cents  unconfirmed
      ~ $  119 → 121  (+2)
""")


@template
def edited(project):
    """Four fees are up by one, which is a cause, and two other behaviors have changed."""
    before = {"billing/total": 119, "city": {"name": "서울", "tax": Decimal("1.10")}}
    after = {"billing/total": 121, "city": {"name": "부산", "tax": Decimal("1.25")}}
    for number in range(4):
        before[f"fees/fee{number}"] = {"fee": number}
        after[f"fees/fee{number}"] = {"fee": number + 1}
    move(project, before, after)


@pytest.fixture
def changed(project):
    return edited(project)


def titles(shown):
    return [line.split()[1] for line in shown.splitlines() if line.startswith("CHANGED")]


def test_a_review_is_framed_by_the_store_and_the_advice_and_is_utf8_in_any_locale(changed):
    assert changed.nightward("review", "city", env={"LC_ALL": "C"}).stdout.strip() == text(f"""
        Store: {changed.store}
        6 changed, 0 new, 0 removed, 0 unchanged

        CHANGED  city  (ungrouped)
          ~ $.name  "서울" → "부산"
          ~ $.tax  decimal(1.10) → decimal(1.25)  (+0.15)

        A person decides, with `nightward approve` or `nightward reject`. An agent fixes the code, or asks.
    """)  # noqa: E501


def test_a_group_or_a_cause_selects_its_behaviors(changed):
    (cause,) = changed.status()["causes"]
    assert titles(review(changed, "--group", "billing")) == ["total"]
    assert titles(review(changed, "--cause", cause["id"])) == ["fee0", "fee1", "fee2", "fee3"]


def test_flags_choose_how_much_is_shown(changed):
    assert len(titles(review(changed, "--max-lines", "0"))) == 6
    assert "cut short" in review(changed, "city", "--max-lines", "1")
    assert "6 changed behaviors covered above" in review(changed, "--summary")


def test_the_unified_diff_is_on_the_command_line_and_in_the_report(changed):
    report = json.loads((changed.store / "report.json").read_text(encoding="utf-8"))
    (change,) = report["blast_radius"]["billing"]
    _, shown = review(changed, "total", "--unified").split("\n", 1)
    assert text(shown) == change["diff"]
    assert change["diff"].endswith("\n-119\n+121")


def test_only_a_review_marks_and_only_what_it_selected(changed):
    approved = changed.committed_files()
    for command in ("status", "report", "doctor", "gate"):
        changed.nightward(command, expect=None)
    changed.nightward("approve", "total", expect=2)
    review(changed, "--group", "fees")
    changed.nightward("approve", "--all", expect=2)
    assert changed.committed_files() == approved
    changed.nightward("approve", "--group", "fees")
    assert changes(changed.status()) == {"city": "CHANGED", "total": "CHANGED"}


@pytest.mark.packages
def test_writing_the_dashboard_marks_nothing(changed):
    changed.nightward("view", "--no-serve", "--no-open")
    changed.nightward("approve", "total", expect=2)


def test_a_map_is_shown_at_the_depth_asked_for_and_a_broken_one_warns(changed):
    changed.write("docs/nightward-domain/billing.md", MAP.encode("utf-8-sig"))
    changed.write("docs/nightward-domain/broken.md", MAP.encode("utf-16"))
    shown = changed.nightward("review", "total", "--depth", "detailed")
    assert RULES in shown.stdout
    assert (
        "warning: domain map docs/nightward-domain/broken.md was left out: it is not UTF-8 text"
        in shown.stderr.splitlines()
    )
    assert "rule VAT" not in review(changed, "total")


def test_maps_are_the_pages_directly_in_the_configured_folder(project):
    project.write(
        "pyproject.toml",
        '[tool.nightward]\ndomain = "rules"\nreview.groups.billing = "detailed"\n',
    )
    project.write("rules/billing.md", MAP)
    project.write("rules/README.md", "# No front matter\n")
    for ignored in ("rules/old/billing.md", "rules/billing.txt", "docs/nightward-domain/a.md"):
        project.write(ignored, MAP)
    move(project, {"billing/total": 119}, {"billing/total": 121})
    assert review(project) == RULES
    assert project.nightward("review", cwd="rules").stdout == project.nightward("review").stdout
    assert project.nightward("review").stderr == ""
