"""Review depths, `ask_human` and domain maps."""

import pytest
from reviewing import capture, move, review, run, text

from harness import Project, changes

DEPTHS = ["brief", "light", "standard", "detailed", "exhaustive"]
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
PLAIN = "CHANGED  total  billing\n  ~ $  119 → 121  (+2)"


def one_of_each(project):
    """A changed behavior in each of five groups. Both are named for the group's depth."""
    groups = ", ".join(f'{depth} = "{depth}"' for depth in DEPTHS)
    project.write("pyproject.toml", f"[tool.nightward.review]\ngroups = {{ {groups} }}\n")
    before, after = (
        {f"{depth}/{depth}": {depth: {"a": 1 + n, "b": 1 + 2 * n}} for depth in DEPTHS}
        for n in (0, 1)
    )
    run(project, before)
    review(project)
    project.nightward("approve", *DEPTHS)
    return capture(project, after)


def test_the_depth_says_when_an_agent_asks_a_person(project):
    status = one_of_each(project)
    assert {change["depth"]: change["ask_human"] for change in status["changes"]} == {
        "brief": "at_pr",
        "light": "end_of_task",
        "standard": "now",
        "detailed": "now",
        "exhaustive": "now",
    }


def test_the_depth_says_how_much_is_shown(project):
    one_of_each(project)
    shown = {depth: review(project, "--group", depth, "--max-lines", "1") for depth in DEPTHS}
    assert shown["brief"] == "brief  1 changed (brief), most at $.brief.a  (brief review)"
    assert shown["light"] == text("""
        CHANGED  light  light
          $.light.a  1 value  1 → 2
          $.light.b  1 value  1 → 3
    """)
    assert shown["standard"] == text("""
        CHANGED  standard  standard
          ~ $.standard.b  1 → 3  (+2)
          cut short (--max-lines 0 shows all); the rest, by path:
            $.standard.a  1 value  1 → 2
    """)
    for depth in ("detailed", "exhaustive"):
        assert shown[depth] == text(f"""
            CHANGED  {depth}  {depth}
              ~ $.{depth}.a  1 → 2  (+1)
              ~ $.{depth}.b  1 → 3  (+2)
        """)
    assert "~ $.brief.b  1 → 3  (+2)" in review(project, "brief", "--depth", "standard")
    assert review(project, "detailed", "--depth", "brief") == shown["detailed"]


def test_an_exhaustive_group_is_approved_only_by_name(project):
    one_of_each(project)
    review(project)
    project.nightward("approve", "--all")
    project.nightward("approve", "--group", "exhaustive")
    assert changes(project.status()) == {"exhaustive": "CHANGED"}
    project.nightward("approve", "exhaustive")
    project.nightward("gate")


def test_new_and_removed_behaviors_are_shown_even_at_the_least_depth(project):
    project.write("pyproject.toml", '[tool.nightward.review]\ndefault = "brief"\n')
    status = move(project, {"gone": "x"}, {"came": [1]})
    assert [(c["depth"], c["ask_human"]) for c in status["changes"]] == [("standard", "now")] * 2
    assert (
        review(project) == 'NEW  came  (ungrouped)\n  + [1]\n\nREMOVED  gone  (ungrouped)\n  - "x"'
    )


def test_a_light_review_of_many_changes_is_no_longer_than_a_standard_one(project):
    project.write("pyproject.toml", '[tool.nightward.review]\ndefault = "light"\n')
    move(project, *({f"o{i}": {"total": i + more} for i in range(100)} for more in (0, 1)))
    light, standard = review(project), review(project, "--depth", "standard")
    assert len(light.splitlines()) <= len(standard.splitlines())


@pytest.fixture(scope="module")
def billed(tmp_path_factory):
    project = Project(tmp_path_factory.mktemp("maps"))
    move(project, {"billing/total": 119}, {"billing/total": 121})
    return project


@pytest.mark.parametrize(
    "content",
    [MAP.encode(), MAP.replace("\n", "\r\n").encode(), MAP.encode("utf-8-sig")],
    ids=["lf", "crlf", "bom"],
)
def test_domain_rules_stand_beside_a_detailed_diff(billed, content):
    billed.write("docs/nightward-domain/billing.md", content)
    assert review(billed, "--depth", "detailed") == RULES
    assert review(billed) == PLAIN
    assert billed.nightward("review").stderr == ""


@pytest.mark.parametrize(
    ("content", "problem"),
    [
        (b"+++\n[rules.VAT\n+++\n", "unclosed table"),
        (b"+++\n[rules.VAT]\n", "no closing +++"),
        (b'+++\n[rules.VAT]\ncode = "tax.py"\n+++\n', "missing field `rule`"),
        (b'+++\n[behaviors]\ntotal = "NIL"\n+++\n', "names the rule NIL"),
        (b"+++\n\xff\n+++\n", "not UTF-8"),
        ("+++\n+++\n".encode("utf-16"), "not UTF-8"),
    ],
)
def test_a_broken_map_warns_and_the_others_still_count(billed, content, problem):
    billed.write("docs/nightward-domain/billing.md", MAP)
    broken = billed.write("docs/nightward-domain/broken.md", content)
    shown = billed.nightward("review", "--depth", "detailed")
    broken.unlink()
    (warning,) = shown.stderr.splitlines()
    assert warning.startswith("warning: domain map docs/nightward-domain/broken.md")
    assert problem in warning
    assert RULES in shown.stdout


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


def test_a_rejected_change_is_shown_with_its_domain_rules(project):
    project.write("docs/nightward-domain/billing.md", MAP)
    move(project, {"billing/total": 119}, {"billing/total": 121})
    assert review(project) == PLAIN
    project.nightward("reject", "total")
    assert review(project).splitlines()[2:] == RULES.splitlines()[1:]
