"""The same tests under nightward 0.3.4 and under us give the same bytes and the same verdicts."""

import json
import shutil
from random import Random

import generated
import pytest
from environments import OldProject

from harness import changes

pytestmark = pytest.mark.slow


@pytest.fixture
def both(project, tmp_path):
    return OldProject(tmp_path / "old"), project


def capture(projects, values, semantic=False):
    statements = [
        f"behavior({name!r}, {value!a}, group={name[-1]!r}, semantic={semantic})"
        for name, value in values.items()
    ]
    for project in projects:
        project.captures(*statements)


def baseline(project):
    return {file.name: file.read_bytes() for file in (project.store / "baseline").iterdir()}


def verdict(project):
    report = json.loads((project.store / "report.json").read_bytes())
    items = [item for group in report["blast_radius"].values() for item in group]
    return {
        "items": [(item["name"], item["kind"], item["token"]) for item in items],
        "gate": project.nightward("gate", expect=None).returncode,
        **{key: report[key] for key in ("boundary", "counts", "baseline_digest", "pending_digest")},
    }


def test_generated_values_are_stored_and_compared_alike(both):
    old, ours = both
    random = Random(1)
    values = {f"v{index}": generated.value(random) for index in range(400)}
    capture(both, values)
    for project in both:
        project.approve_all()
    assert len(baseline(old)) == 400
    assert baseline(ours) == baseline(old)

    edited = {f"v{index}": generated.value(random) for index in range(300, 450)}
    capture(both, dict(list(values.items())[20:]) | edited)
    for project in both:
        project.nightward("run")
    assert verdict(ours) == verdict(old)
    assert set(changes(ours.status()).values()) == {"NEW", "CHANGED", "REMOVED"}


def test_the_old_program_reads_our_decisions(both):
    old, ours = both
    random = Random(2)
    values = {f"v{index}": generated.value(random) for index in range(100)}
    capture(both, values)
    ours.approve_all()
    capture([ours], values | {"v0": "wrong"})
    ours.nightward("run")
    ours.nightward("review")
    ours.nightward("reject", "v0", "--reason", "It is wrong")
    shutil.copytree(ours.store, old.store)

    assert old.run()["boundary"] == "intact"
    capture([old], values | {"v0": "wrong"})
    assert [(item["name"], item["rejected"]) for item in old.run()["changes"]] == [("v0", True)]


RULE_TEST = """
from nightward import scrub

scrub.register({pattern!a}, {replacement!a})

def test_rule(behavior):
    behavior("rule{index}", {subject!a})
"""


def assert_scrub_alike(both, subjects):
    """`subjects` has a value for each rule. A rule gets a folder, which is as far as it reaches."""
    rules = list(subjects)
    for project in both:
        for index, ((pattern, replacement), subject) in enumerate(subjects.items()):
            text = RULE_TEST.format(
                index=index, pattern=pattern, replacement=replacement, subject=subject
            )
            project.write(f"rule{index}/test_rule{index}.py", text)
        project.approve_all()

    def scrubbed(project):
        files = baseline(project)
        return {
            rule: json.loads(files[f"rule{index}.approved.json"])["payload"]
            for index, rule in enumerate(rules)
        }

    theirs, ours = map(scrubbed, both)
    assert {rule: (ours[rule], theirs[rule]) for rule in rules if ours[rule] != theirs[rule]} == {}
    assert baseline(both[1]) == baseline(both[0])
    assert both[1].status()["scrub_rules"] == both[0].status()["scrub_rules"]


def test_patterns_from_the_corners_of_pythons_syntax_scrub_alike(both):
    on_text = dict.fromkeys(generated.TEXT_RULES, generated.SUBJECT)
    assert_scrub_alike(both, on_text | dict.fromkeys(generated.LAYOUT_RULES, generated.LAYOUT))


def test_generated_patterns_scrub_alike(both):
    random = Random(3)
    subject = "".join(random.choices("aaabbA1 .é", k=60))
    assert_scrub_alike(both, {generated.rule(random): subject for _ in range(60)})


@pytest.mark.parametrize("judge", ["persona:editor", "persona:lenient"])
def test_personas_rule_alike_on_generated_rewordings(both, judge):
    old, ours = both
    random = Random(judge)
    pairs = {f"t{index}": generated.rewording(random) for index in range(400)}
    ours.write("pyproject.toml", f'[tool.nightward]\njudge = "{judge}"\n')
    capture([ours], {name: pair[0] for name, pair in pairs.items()}, semantic=True)
    ours.approve_all()
    shutil.copytree(ours.root, old.root, dirs_exist_ok=True)
    capture(both, {name: pair[1] for name, pair in pairs.items()}, semantic=True)

    def forgiven(project):
        return {ascii(pairs[item["name"]]) for item in project.run()["judged_same"]}

    def ledger(project):
        files = (project.store / "judge").iterdir()
        return {file.name: json.loads(file.read_bytes()) | {"reason": ""} for file in files}

    expected = forgiven(old)
    assert 40 < len(expected) < 360
    assert forgiven(ours) == expected
    assert verdict(ours) == verdict(old)
    assert ledger(ours) == ledger(old)


def test_after_switching_the_old_verdict_is_void_and_the_first_run_is_intact(both):
    old, ours = both
    old.captures("behavior('total', 1)")
    old.nightward("init")
    old.approve_all()
    old.commit()
    shutil.copytree(old.root, ours.root, dirs_exist_ok=True)
    ours.nightward("gate", expect=2)
    ours.nightward("gate", "--run")
    assert ours.git("status", "--porcelain") == ""
