"""Whatever defines "the same" is pinned in the store, and changing it is a change."""

import json
import shutil

import pytest
from shop import (
    HIDING_RULE,
    POLICY,
    approved,
    configure,
    replace_in,
    rerun,
    said,
    set_prices,
    stale_because,
    template,
    verdict,
)

INTACT = ("intact", {})
NEW_POLICY = ("breached", {":policy": "POLICY"})
TOLERANCE = '[[tool.nightward.rule]]\nbehaviors = "total"\ntolerance = { abs = %s }'


def pinned(project):
    return json.loads((project.root / POLICY).read_text())


def unpinned(project):
    """A store as 0.3.4 left it."""
    approved(project, False)
    (project.root / POLICY).unlink()
    shutil.rmtree(project.store / "run")
    project.commit()
    return project


def test_a_rule_in_code_is_reviewed_pinned_by_its_file_and_missed_when_it_goes(project):
    rules = """
        from nightward import scrub
        scrub.register("id-[0-9]+", "<ID>")
        scrub.register_field("token")
        scrub.disable_defaults()
    """
    conftest = approved(project).write("conftest.py", rules)
    assert rerun(project) == NEW_POLICY
    assert "not been reviewed" in project.nightward("approve", "policy", expect=2).stderr
    review = project.nightward("review").stdout
    for words in ["register(r'id-[0-9]+')", "register_field('token')", "disable_defaults()"]:
        assert f"+ {words} in conftest.py" in review

    project.nightward("approve", "policy")
    assert verdict(project) == INTACT
    assert pinned(project)["code_rules"] == {
        "conftest.py": [
            {"pattern": {"pattern": "id-[0-9]+", "replacement": "<ID>"}},
            {"field": {"key": "token", "json": '"<SCRUBBED>"'}},
            "no_defaults",
        ]
    }
    conftest.write_text("# Lines may move.\n" + conftest.read_text())
    assert rerun(project) == INTACT
    conftest.unlink()
    assert rerun(project) == NEW_POLICY
    assert "- register_field('token') in conftest.py" in project.nightward("review").stdout


def test_a_rule_registered_in_the_code_under_test_is_refused(project):
    approved(project).write("pricing.py", HIDING_RULE + "TOTAL = 99\n")
    assert "could hide a change" in said(project.nightward("run", expect=2))
    assert verdict(project) == ("unknown", {})


def test_a_tolerance_counts_only_once_it_is_pinned_and_so_does_a_wider_one(project):
    set_prices(approved(project), total=11)
    configure(project, TOLERANCE % 1)
    assert rerun(project) == ("breached", {":policy": "POLICY", "total": "CHANGED"})
    project.nightward("review", "policy")
    project.nightward("approve", "policy")
    assert verdict(project) == INTACT

    set_prices(project, total=12)
    configure(project, TOLERANCE % 100)
    assert rerun(project) == ("breached", {":policy": "POLICY", "total": "CHANGED"})


def test_approving_a_masked_value_does_not_approve_the_mask(project):
    configure(approved(project), '[[tool.nightward.rule]]\nbehaviors = "total"\nmask = true')
    assert rerun(project) == ("breached", {":policy": "POLICY", "total": "CHANGED"})
    project.nightward("review")
    project.nightward("approve", "total")
    assert verdict(project) == NEW_POLICY


def test_the_order_and_layout_of_the_configuration_are_not_policy(project):
    first, second = TOLERANCE % 1, '[[tool.nightward.rule]]\npath = "$.at"\nmask = true'
    configure(approved(project), f'watch = ["a", "b"]\n{first}\n{second}')
    project.approve_all()
    configure(project, f"# Why\nwatch = ['b', 'a']\nreview.default = 'brief'\n{second}\n{first}")
    assert rerun(project) == INTACT


def test_a_partial_run_keeps_the_rules_that_it_did_not_load_and_shows_new_ones(project):
    approved(project).write("orders/conftest.py", HIDING_RULE)
    project.captures("behavior('order', 99)", path="orders/test_orders.py")
    project.approve_all()
    assert rerun(project, "test_total.py") == ("partial", {})

    project.write("conftest.py", HIDING_RULE)
    assert rerun(project, "test_total.py") == NEW_POLICY
    project.nightward("gate", "--allow-not-run", expect=1)
    project.nightward("review")
    project.nightward("approve", "--all")
    assert list(pinned(project)["code_rules"]) == ["conftest.py", "orders/conftest.py"]
    assert rerun(project) == INTACT


def test_a_named_rule_is_pinned_by_its_name_and_replacement(project):
    rule = (
        "import os\nfrom nightward import scrub\nscrub.register(f'pid{os.getpid()}', %r, name=%r)"
    )
    approved(project).captures("behavior('who', f'pid{os.getpid()}')", imports="import os")
    project.write("conftest.py", rule % ("<PID>", "pid"))
    project.approve_all()
    assert rerun(project) == INTACT

    project.write("conftest.py", rule % ("<PID>", "process"))
    assert rerun(project) == NEW_POLICY
    project.write("conftest.py", rule % ("<ID>", "pid"))
    assert rerun(project) == ("breached", {":policy": "POLICY", "who": "CHANGED"})


def test_a_policy_that_changed_after_the_review_is_not_approved(project):
    configure(approved(project), TOLERANCE % 1)
    project.nightward("run")
    project.nightward("review")
    configure(project, TOLERANCE % 100)
    project.nightward("run")
    assert "changed after the review" in project.nightward("approve", "--all", expect=2).stderr
    assert pinned(project)["rules"] == []


def test_a_rejected_policy_is_left_by_bulk_approval_and_ends_with_its_rule(project):
    conftest = approved(project).write("conftest.py", HIDING_RULE)
    project.nightward("run")
    project.nightward("review")
    project.nightward("reject", "policy", "--reason", "hides totals")
    assert "left as rejected" in project.nightward("approve", "--all").stdout
    assert verdict(project) == NEW_POLICY
    assert project.status()["changes"][0]["rejected_reason"] == "hides totals"

    conftest.unlink()
    assert rerun(project) == INTACT


def test_an_unpinned_store_is_intact_says_so_and_is_pinned_only_after_a_review(project):
    assert "the policy is unpinned" in unpinned(project).nightward("run").stdout
    assert verdict(project) == INTACT
    assert project.status()["policy"]["pinned"] is False

    project.write("conftest.py", HIDING_RULE)
    set_prices(project, tax=21)
    project.nightward("run")
    project.nightward("review", "tax")
    project.nightward("approve", "tax")
    assert not (project.root / POLICY).exists()

    assert "register(r'99') in conftest.py" in project.nightward("review").stdout
    project.nightward("approve", "--all")
    assert list(pinned(project)["code_rules"]) == ["conftest.py"]
    assert project.status()["policy"]["pinned"] is True


@pytest.mark.parametrize("loosening", [TOLERANCE % 100, 'unwatch = ["*.py"]'])
def test_an_unpinned_store_is_not_loosened_by_configuration(project, loosening):
    configure(unpinned(project), loosening)
    set_prices(project, total=99)
    assert rerun(project) == ("breached", {":policy": "POLICY", "total": "CHANGED"})


@pytest.mark.parametrize(
    "history", ["no git", "never committed", "committed", "deletion committed"]
)
def test_deleting_the_policy_file_does_not_unpin_the_store(project, history):
    approved(project, history in ("committed", "deletion committed"))
    if history == "never committed":
        project.git("init")
    (project.root / POLICY).unlink()
    assert stale_because(project) == [POLICY]
    if history == "deletion committed":
        project.commit()
        shutil.rmtree(project.store / "run")

    set_prices(project, total=99)
    project.write("conftest.py", HIDING_RULE)
    assert rerun(project) == NEW_POLICY
    assert rerun(project) == NEW_POLICY


def test_a_policy_file_edited_by_hand_is_stale_and_then_a_change(project):
    replace_in(approved(project), POLICY, '"judge": null', '"judge": "persona:lenient"')
    assert stale_because(project) == [POLICY]
    assert rerun(project) == NEW_POLICY


@template
def reworded(project, judge):
    """A semantic behavior has changed in a way that only persona:lenient lets through."""
    configure(project, f'judge = "{judge}"' if judge else "")
    project.captures("behavior('reply', 'Your order has shipped.', semantic=True)")
    project.approve_all()
    project.captures("behavior('reply', 'Your parcel has shipped.', semantic=True)")


@pytest.mark.parametrize(
    ("judge", "flag", "env"),
    [
        (None, ["--judge", "persona:lenient"], {}),
        ("persona:editor", ["--judge", "persona:lenient"], {}),
        ("persona:editor", [], {"NIGHTWARD_JUDGE": "persona:lenient"}),
    ],
)
def test_a_judge_chosen_for_one_run_cannot_open_the_gate(project, judge, flag, env):
    reworded(project, judge).nightward("gate", "--run", *flag, env=env, expect=1)
    assert verdict(project) == ("breached", {":policy": "POLICY", "reply": "CHANGED"})
    assert project.status()["policy"]["judge_override"] == "persona:lenient"
    assert "persona:lenient rules on semantic behaviors" in project.nightward("review").stdout


def test_a_judge_chosen_for_one_run_may_be_stricter(project):
    assert rerun(reworded(project, "persona:lenient")) == INTACT
    assert rerun(project, "--judge", "persona:strict") == ("breached", {"reply": "CHANGED"})


def test_a_newly_configured_judge_rules_only_once_it_is_approved(project):
    configure(reworded(project, "persona:editor"), 'judge = "persona:lenient"')
    assert rerun(project) == ("breached", {":policy": "POLICY", "reply": "CHANGED"})
    project.nightward("review")
    project.nightward("approve", "policy")
    assert verdict(project) == INTACT


def test_with_no_pinned_policy_the_gate_names_the_judge_that_was_chosen(project):
    (reworded(project, None).root / POLICY).unlink()
    shutil.rmtree(project.store / "run")
    gate = project.nightward("gate", "--run", env={"NIGHTWARD_JUDGE": "persona:lenient"})
    assert "persona:lenient was chosen by flag or environment variable" in gate.stdout
