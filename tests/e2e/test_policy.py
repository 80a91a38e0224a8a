"""The parts of the policy that come from a test process, from git or from the command line.

The rest is tested natively, in `tests/engine/tests/outputs`.
"""

import shutil

import pytest
from shop import (
    HIDING_RULE,
    POLICY,
    approved,
    configure,
    rerun,
    said,
    set_prices,
    stale_because,
    verdict,
)

NEW_POLICY = ("breached", {":policy": "POLICY"})


def test_a_rule_registered_in_the_code_under_test_is_refused(project):
    approved(project).write("pricing.py", HIDING_RULE + "TOTAL = 99\n")
    assert "could hide a change" in said(project.nightward("run", expect=2))
    assert verdict(project) == ("unknown", {})


def test_a_named_rule_whose_pattern_varies_is_no_change(project):
    rule = "scrub.register(f'pid{os.getpid()}', '<PID>', name='pid')"
    project.captures("behavior('who', f'pid{os.getpid()}')", imports="import os")
    project.write("conftest.py", f"import os\nfrom nightward import scrub\n{rule}")
    project.approve_all()
    assert rerun(project) == ("intact", {})


@pytest.mark.parametrize("history", ["never committed", "committed", "deletion committed"])
def test_deleting_the_policy_file_does_not_unpin_the_store(project, history):
    approved(project, history != "never committed")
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


def test_a_flag_or_a_variable_chooses_the_judge_for_one_run(project):
    configure(project, 'judge = "persona:editor"')
    project.captures("behavior('reply', 'Your order has shipped.', semantic=True)")
    project.approve_all()
    project.captures("behavior('reply', 'Your parcel has shipped.', semantic=True)")
    for flag, env in [
        (["--judge", "persona:lenient"], {}),
        ([], {"NIGHTWARD_JUDGE": "persona:lenient"}),
    ]:
        project.nightward("gate", "--run", *flag, env=env, expect=1)
        assert verdict(project) == ("breached", {":policy": "POLICY", "reply": "CHANGED"})
        assert project.status()["policy"]["judge_override"] == "persona:lenient"
