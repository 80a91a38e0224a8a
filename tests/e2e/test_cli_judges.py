"""Which judge rules, and what the ledger is trusted for."""

import hashlib
import json

import pytest

from harness import changes

OLD, NEW = "Your parcel has shipped.", "your parcel has shipped"
MODEL = "anthropic:some-model"


def reworded(project, judge):
    # With no key, nothing is sent to the real service.
    project.env.pop("ANTHROPIC_API_KEY", None)
    if judge:
        project.write("pyproject.toml", f'[tool.nightward]\njudge = "{judge}"\n')
    project.captures(f"behavior('reply', {OLD!r}, semantic=True)")
    project.approve_all()
    project.captures(f"behavior('reply', {NEW!r}, semantic=True)")


def sha256(text):
    return hashlib.sha256(text.encode()).hexdigest()


KEY = f"{sha256(json.dumps(OLD))}:{sha256(json.dumps(NEW))}:{MODEL}"
FILE = f".nightward/judge/{sha256(KEY)[:32]}.json"
RULING = {"behavior": "reply", "key": KEY, "model": MODEL, "old": OLD, "new": NEW}
RULING |= {"reason": "only the form differs", "verdict": "SAME"}


@pytest.mark.parametrize(
    ("path", "content"),
    [(FILE, RULING), (".nightward/judge_verdicts.json", {KEY: RULING})],
    ids=["one file each", "the older single file"],
)
def test_a_models_ruling_is_replayed_with_no_key(project, path, content):
    reworded(project, MODEL)
    project.write(path, json.dumps(content))
    status = project.run()
    assert status["boundary"] == "intact"
    assert status["judged_same"] == [
        {
            "name": "reply",
            "group": None,
            "judge_model": MODEL,
            "judge_reason": RULING["reason"],
            "judge_replayed": True,
        }
    ]
    assert json.loads((project.root / FILE).read_bytes()) == RULING


def test_a_ruling_about_other_text_is_refused_and_the_comparison_is_exact(project):
    reworded(project, MODEL)
    project.write(FILE, json.dumps(RULING | {"new": "harmless"}))
    status = project.run()
    assert changes(status) == {"reply": "CHANGED"}
    assert status["judge"]["compared_exactly"] == ["reply"]
    assert "ANTHROPIC_API_KEY" in status["judge"]["unavailable"]
    (refused,) = status["judge"]["ledger_rejected"]
    assert sha256(KEY)[:32] in refused


def test_the_flag_outranks_the_variable_which_outranks_the_configuration(project):
    reworded(project, "persona:editor")

    def outcome(*arguments, variable):
        status = project.run(*arguments, env={"NIGHTWARD_JUDGE": variable})
        return status["judge"]["spec"], changes(status)

    assert outcome(variable="") == ("persona:editor", {})
    assert outcome(variable="persona:strict") == ("persona:strict", {"reply": "CHANGED"})
    assert outcome("--judge", "persona:lenient", variable="persona:strict") == (
        "persona:lenient",
        {},
    )


def test_a_flag_cannot_forgive_what_the_pinned_policy_does_not(project):
    reworded(project, None)
    status = project.run("--judge", "persona:editor")
    assert changes(status) == {":policy": "POLICY", "reply": "CHANGED"}

    project.nightward("review")
    project.nightward("approve", ":policy")
    project.nightward("gate", "--run", env={"NIGHTWARD_JUDGE": "persona:editor"})
    assert changes(project.run()) == {":policy": "POLICY", "reply": "CHANGED"}
