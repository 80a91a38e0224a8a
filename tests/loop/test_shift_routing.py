"""Which task and stage comes next, and what a review's reply means."""

import pytest
from shifts import Pipeline, by_task, printed, says, stage, task, verdict

REVIEW = stage("look", "agent_review")
THREE = task("T-1") + task("T-2", "T-1") + task("T-3")


def failures(count):
    """Each differs, so that none is taken for a repeat."""
    words = ["header", "footer", "margin", "colour", "title"]
    return [verdict("fail", f"The {word} is wrong") for word in words[:count]]


def test_run_takes_the_first_task_that_is_ready(tmp_path):
    shift = Pipeline(tmp_path, tasks=task("T-1", "T-2") + task("T-2") + task("T-3"))
    shift.go()
    assert shift.ticked() == ["T-2"]


@pytest.mark.parametrize(("name", "named"), [("T-2", "T-1"), ("T-9", "T-9")])
def test_a_named_task_must_exist_and_be_ready(tmp_path, name, named):
    shift = Pipeline(tmp_path, tasks=THREE)
    assert named in printed(shift.go("--task", name, expect=1))
    assert shift.calls() == []


def test_all_reaches_a_task_listed_above_its_dependency(tmp_path):
    shift = Pipeline(tmp_path, tasks=task("T-1", "T-2") + task("T-2", "T-3") + task("T-3"))
    shift.go("--all")
    assert shift.calls("work") == ["T-3", "T-2", "T-1"]


@pytest.mark.parametrize(("goes_on", "ticked"), [(False, []), (True, ["T-3"])])
def test_all_goes_on_after_a_failure_only_if_configured(tmp_path, goes_on, ticked):
    agents = {"work": by_task({"T-1": "exit 1"}, "echo done")}
    shift = Pipeline(
        tmp_path, None, agents, tasks=THREE, pipeline={"continue_on_task_failure": goes_on}
    )
    shift.go("--all", expect=1)
    assert shift.ticked() == ticked
    assert shift.calls("work") == ["T-1", *ticked]
    assert not goes_on or shift.outcomes()["T-2"] == "blocked"


def test_escalate_parks_the_task_and_independent_ones_go_on(tmp_path):
    reply = by_task({"T-1": verdict("escalate", "Which currency?")}, verdict("pass"))
    stages = [stage("work"), REVIEW | {"on_fail": "work"}]
    shift = Pipeline(tmp_path, stages, {"work": "echo ok", "look": reply}, tasks=THREE, retries=3)
    shift.go("--all", expect=1)
    assert shift.outcomes() == {"T-1": "parked", "T-2": "blocked", "T-3": "complete"}
    assert shift.calls("work") == ["T-1", "T-3"]
    assert "Which currency?" in shift.report


@pytest.mark.parametrize(("retries", "exits"), [(2, 1), (3, 0)])
def test_all_stages_share_one_count_of_retries(tmp_path, retries, exits):
    stages = [stage("work", on_fail="work"), REVIEW | {"on_fail": "work"}]
    agents = {"work": ["exit 1", "echo ok"], "look": [*failures(2), verdict("pass")]}
    shift = Pipeline(tmp_path, stages, agents, retries=retries)
    shift.go(expect=exits)
    assert len(shift.calls("work")) == retries + 1


def test_a_failure_with_nowhere_to_go_fails_the_task(tmp_path):
    agents = {"look": verdict("retry"), "work": "echo ok"}
    shift = Pipeline(tmp_path, [REVIEW, stage("work")], agents, retries=3)
    shift.go(expect=1)
    assert shift.calls() == ["look"]
    assert shift.outcomes() == {"T-1": "failed"}


@pytest.mark.parametrize(
    ("routes", "status", "target"),
    [
        ({"on_status": {"retry": "a"}, "on_fail": "b"}, "retry", "a"),
        ({"on_status": {"retry": "a"}, "on_fail": "b"}, "fail", "b"),
        ({"on_status": {"escalate": "a"}}, "escalate", "a"),
        ({}, "fail", "c"),
        ({"on_status": {"pass": "b"}}, "pass", "b"),
        ({"on_pass": "b"}, "pass", "b"),
        ({}, "pass", "next"),
    ],
)
def test_on_status_outranks_on_fail_which_outranks_the_reviewer(tmp_path, routes, status, target):
    names = ["next", "a", "b", "c"]
    agents = {"look": verdict(status, next_stage="c")} | dict.fromkeys(names, "echo ok")
    shift = Pipeline(tmp_path, [REVIEW | routes, *map(stage, names)], agents, retries=1)
    shift.go(expect=None)
    assert shift.calls()[:2] == ["look", target]


def test_a_reviewer_cannot_complete_a_task_by_jumping_past_its_own_failure(tmp_path):
    stages = [REVIEW, stage("test", "command", commands=["false"]), stage("notes", "summarize")]
    shift = Pipeline(tmp_path, stages, {"look": verdict("fail", next_stage="notes")}, retries=2)
    shift.go(expect=1)
    assert shift.ticked() == []


def test_a_failed_test_that_is_routed_forward_is_no_success(tmp_path):
    test = stage("test", "command", commands=["false"], on_fail="notes")
    shift = Pipeline(tmp_path, [test, stage("notes", "summarize")], retries=2)
    shift.go(expect=1)
    assert shift.ticked() == []


def test_a_backward_jump_on_pass_ends(tmp_path):
    shift = Pipeline(tmp_path, [stage("work", on_pass="work")], retries=2)
    shift.go(expect=1)
    assert len(shift.calls()) < 30


def test_the_next_attempt_is_told_the_reason_and_the_output(tmp_path):
    test = "echo expected $((6 * 7)); test -e fixed"
    stages = [stage("work"), stage("test", "command", commands=[test], on_fail="work")]
    shift = Pipeline(tmp_path, stages, {"work": ["echo ok", "touch fixed; echo ok"]}, retries=1)
    shift.go()
    first, second = shift.prompts("work")
    assert "expected 42" not in first
    assert "expected 42" in second.split("## Retry Notes")[1]
    assert shift.results() == ["work pass", "test fail", "work pass", "test pass"]
    assert "expected 42" in shift.artifact("test-output-1.txt")


def test_an_agent_pool_moves_on_with_each_retry_and_stays_on_its_last(tmp_path):
    stages = [stage("work", agent_pool=["small", "large"]), REVIEW | {"on_fail": "work"}]
    agents = {"small": "echo ok", "large": "echo ok", "look": [*failures(2), verdict("pass")]}
    shift = Pipeline(tmp_path, stages, agents, retries=2)
    shift.go()
    assert shift.calls() == ["small", "look", "large", "look", "large", "look"]


def test_a_debugger_diagnoses_each_failure_for_the_next_attempt(tmp_path):
    agents = {"work": "echo ok", "look": [*failures(1), verdict("pass")], "doctor": says("A typo")}
    shift = Pipeline(tmp_path, [stage("work"), REVIEW | {"on_fail": "work"}], agents, retries=1)
    shift.config["agents"]["doctor"]["role"] = "debugger"
    shift.set()
    shift.go()
    assert shift.calls() == ["work", "look", "doctor", "work", "look"]
    assert "The header is wrong" in shift.prompts("doctor")[0]
    assert "A typo" in shift.prompts("work")[1]


@pytest.mark.parametrize(
    ("reply", "result"),
    [
        ("I looked.\n\nstatus: pass\nreason: fine\n\nThanks!", "pass"),
        ("STATUS: pass\r\nReason: fine\r\nnext_stage: N/A\r\n", "pass"),
        ("```yaml\nstatus: pass\nreason: fine\nnext_stage: none\n```", "pass"),
        ("status: pass\nreason: at first\nstatus: fail\nreason: on second thought", "fail"),
        ("status: retry\nreason: again\nnext_stage: null", "retry"),
        ("Everything passes, all done!", "fail"),
        ("status: pass | fail | retry | escalate\nreason: <why>", "fail"),
        ("status: pass, if the tests are fixed\nreason: they fail", "fail"),
        ("status: pass\nstatus: not really", "fail"),
        ("<think>\nstatus: pass\n</think>\nI cannot tell.", "fail"),
        ("", "fail"),
    ],
)
def test_only_a_clear_last_status_passes_a_review(tmp_path, reply, result):
    shift = Pipeline(tmp_path, [REVIEW], {"look": says(reply)})
    shift.go(expect=int(result != "pass"))
    assert shift.results() == [f"look {result}"]


def test_a_reviewer_that_says_pass_and_crashes_has_not_passed(tmp_path):
    shift = Pipeline(tmp_path, [REVIEW], {"look": verdict("pass") + "; exit 3"})
    shift.go(expect=1)
    assert shift.ticked() == []


def test_a_reviewer_that_echoes_its_prompt_has_not_passed(tmp_path):
    agents = {"work": verdict("pass"), "look": {"backend": "command", "command": "cat"}}
    shift = Pipeline(tmp_path, [stage("work"), REVIEW], agents)
    shift.go(expect=1)
    assert shift.ticked() == []


@pytest.mark.parametrize(("second", "exits"), [(verdict("pass"), 0), (says("Still lovely"), 1)])
def test_a_review_with_no_status_is_asked_for_once_more(tmp_path, second, exits):
    agents = {"work": "echo ok", "look": [says("Lovely"), second]}
    shift = Pipeline(tmp_path, [stage("work"), REVIEW | {"on_fail": "work"}], agents, retries=3)
    shift.go(expect=exits)
    assert shift.calls() == ["work", "look", "look"]


def test_a_reviewer_sees_the_change_and_later_stages_see_its_note(tmp_path):
    agents = {
        "work": "echo line-$((3 * 5)) > new.txt; echo ok",
        "look": verdict("pass", context_update="Totals are in cents"),
        "after": "echo ok",
    }
    shift = Pipeline(tmp_path, [stage("work"), REVIEW, stage("after")], agents)
    shift.commit()
    shift.go()
    assert "+line-15" in shift.prompts("look")[0]
    assert "Totals are in cents" in shift.prompts("after")[0]


def test_a_command_agent_is_told_where_it_is_and_need_not_read_its_prompt(tmp_path):
    command = "echo $NIGHTSHIFT_TASK_ID/$NIGHTSHIFT_STAGE/$NIGHTSHIFT_ATTEMPT"
    shift = Pipeline(tmp_path, agents={"work": {"backend": "command", "command": command}})
    shift.write("agents/system.md", "More than a pipe holds.\n" * 8000)
    shift.go()
    assert "T-1/work/1" in shift.artifact("work.md")
