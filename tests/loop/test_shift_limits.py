"""Budgets, outages and repeated failures: what stops a night from running away."""

import pytest
from shift_servers import answering, backend, openai
from shifts import Features, Pipeline, printed, stage, task

FIVE = "".join(task(f"T-{number}") for number in range(1, 6))
NO_WAIT = {"outage_retries": 2, "outage_wait_seconds": 0}


@pytest.mark.parametrize("budget", [{"max_tokens": 200}, {"max_cost_usd": 0.2}])
def test_no_call_is_made_once_the_budget_is_spent(tmp_path, budget):
    with answering(openai("Done.")) as (url, requests):
        agent = backend("openai_compatible", url, input_price=1000, output_price=1000)
        shift = Pipeline(tmp_path, agents={"work": agent}, tasks=FIVE, budget=budget)
        shift.go("--all", expect=1)
        assert len(requests) == 2
        assert shift.ticked() == ["T-1", "T-2"]
        assert shift.state["state"] == "stopped"
        assert next(iter(budget)) in shift.report

        shift.go("--resume", expect=1)
        assert len(requests) == 2
        shift.set(budget=dict.fromkeys(budget, 10_000))
        shift.go("--resume")
    assert len(requests) == 5
    assert shift.state["usage"]["input_tokens"] == 500


def test_the_time_budget_ends_a_call_that_is_under_way_and_blames_no_task(tmp_path):
    shift = Features(tmp_path, 3, build="sleep 600", budget={"max_seconds": 1})
    shift.go(expect=1)
    assert "max_seconds" in shift.state["stopped_because"]
    assert len(shift.calls("build")) <= 1
    assert shift.subjects() == []


def test_a_budget_that_cannot_be_measured_is_pointed_out(tmp_path):
    shift = Pipeline(tmp_path, budget={"max_cost_usd": 1})
    told = printed(shift.go())
    assert "warning" in told
    assert "max_cost_usd" in told


@pytest.mark.parametrize("who", ["build", "evaluate"])
def test_a_long_outage_stops_the_night_and_skips_no_feature(tmp_path, who):
    shift = Features(tmp_path, 2, pipeline=NO_WAIT)
    script = shift.outside / f"{who}.sh"
    working = script.read_text()
    shift.script(who, "exit 75")
    shift.go(expect=1)
    assert shift.calls(who) == ["1"] * 3
    assert (shift.state["state"], shift.subjects()) == ("stopped", [])

    script.write_text(working)
    shift.nightshift("run", "--resume")
    assert shift.passing() == [1, 2]
    assert shift.on_branch("feature-1.txt") == "attempt 1\n"
    assert len(shift.task(1)["attempts"]) == 1


def test_a_builder_that_is_not_installed_stops_the_night_and_skips_no_feature(tmp_path):
    shift = Features(tmp_path, 3)
    assert "no-such-builder" in printed(shift.go("--builder", "no-such-builder --go", expect=1))
    assert "skip(" not in shift.git("log", "--all", "--format=%s")


def failing(folder, line, **pipeline):
    stages = [stage("work"), stage("test", "command", commands=[line], on_fail="work")]
    shift = Pipeline(folder, stages, retries=5, pipeline=pipeline)
    shift.go(expect=1)
    return shift


@pytest.mark.parametrize("limit", [None, 2, 4])
def test_identical_failures_stop_early_whatever_their_timings(tmp_path, limit):
    setting = {"stop_on_repeated_failure_signature_after": limit} if limit else {}
    shift = failing(tmp_path, "echo 1 failed in 0.$$s at 0x7f$$; false", **setting)
    assert len(shift.calls()) == (limit or 3)
    assert "same" in shift.task()["reason"]


def test_a_falling_count_of_failed_tests_is_progress(tmp_path):
    shift = failing(tmp_path, "echo >> n; echo $((9 - $(wc -l < n))) failed; false")
    assert len(shift.calls()) == 6


def test_a_stop_keeps_the_work_that_was_paid_for(tmp_path):
    shift = Features(tmp_path, evaluate="exit 75", pipeline=NO_WAIT)
    shift.go(expect=1)
    assert "+attempt 1" in shift.artifact("diff.patch")
