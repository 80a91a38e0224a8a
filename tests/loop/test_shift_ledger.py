"""The state, the report and the metrics give one set of figures, from one record of calls."""

import json
import random
import re
from dataclasses import dataclass

import pytest
from shift_agents import PASS, claude_says
from shifts import (
    Features,
    Pipeline,
    evaluation,
    hold,
    kill_when_held,
    says,
    stage,
    task,
    wait_for,
)

HONEST = Features.HONEST
BUILT = f"{HONEST}; {claude_says('Built.')}"
SUMMED = ("calls", "input_tokens", "output_tokens", "calls_without_tokens", "calls_without_cost")


@dataclass
class Spent:
    """What one call reported. A silent call is None."""

    input: int
    output: int
    cents: int


USUAL = Spent(900, 100, 25)


def in_words(figure, silent, calls):
    if not silent:
        return figure
    if silent == calls:
        return "unknown"
    return f"at least {figure}, and unknown for {silent} of the calls"


def assert_totals(shift, builder, evaluator):
    """Every place gives the sums of what the builder's and the evaluator's calls reported."""
    calls, state, metrics = builder + evaluator, shift.state, shift.metrics
    known, silent = [it for it in calls if it], calls.count(None)
    sent, received = sum(it.input for it in known), sum(it.output for it in known)
    dollars = sum(it.cents for it in known) / 100

    attempts = [attempt for it in state["tasks"] for attempt in it["attempts"]]
    for usages in (
        [state["usage"]],
        [call["usage"] for call in state["calls"]],
        [it[role] for it in [*attempts, state["planning"]] for role in ("builder", "evaluator")],
    ):
        sums = [sum(usage[key] for usage in usages) for key in SUMMED]
        assert sums == [len(calls), sent, received, silent, silent]
        assert sum(usage["cost_usd"] for usage in usages) == pytest.approx(dollars)

    time, tokens, cost = shift.section("Cost")[:3]
    assert list(map(int, re.findall(r"\d+", time))) == [
        *divmod(int(state["seconds"]), 60),
        len(calls),
    ]
    assert tokens == "tokens: " + in_words(f"{sent} in, {received} out", silent, len(calls))
    assert cost == "cost: " + in_words(f"${dollars:.2f}", silent, len(calls))

    totals = metrics["totals"]
    parts = [attempt for it in metrics["features"] for attempt in it["attempts"]]
    parts += metrics["planning"].values()
    for key, own, least in [
        ("tokens_coder", builder, sum(it.input + it.output for it in builder if it)),
        ("tokens_evaluator", evaluator, sum(it.input + it.output for it in evaluator if it)),
        ("cost_usd", calls, dollars),
    ]:
        assert totals[key] == (None if None in own else least)
        assert totals["at_least"][key] == least
        assert sum(part["at_least"][key] for part in parts) == pytest.approx(least)
    assert totals["elapsed_sec"] == state["seconds"]


def assert_every_prompt_is_kept(shift, *names):
    stems = [call["files"] for call in shift.state["calls"]]
    kept = [(shift.run_folder / f"{stem}.prompt.md").read_text() for stem in stems]
    assert len(set(stems)) == len(stems)
    assert sorted(kept) == sorted(prompt for name in names for prompt in shift.prompts(name))


def random_steps(chance, work, replies, hang):
    """Steps of a script, each with what it reports. The last one, which repeats, does not hang."""
    steps = []
    for kind in [
        *chance.choices(["paid", "silent", "failed", "killed"], [6, 2, 1, 1], k=40),
        "paid",
    ]:
        spent = Spent(chance.randrange(1, 90_000), chance.randrange(1, 9000), chance.randrange(300))
        usage = {"input_tokens": spent.input, "output_tokens": spent.output}
        reply = chance.choice(replies)
        paid = claude_says(reply, usage=usage, total_cost_usd=spent.cents / 100)
        step = {"paid": paid, "silent": says(reply), "failed": f"{paid}; exit 1", "killed": hang}
        steps.append((f"{work}; {step[kind]}", spent if kind in ("paid", "failed") else None))
    return steps


@pytest.mark.parametrize("seed", range(4))
@pytest.mark.parametrize("loop", ["features", "pipeline"])
def test_a_random_night_has_the_same_totals_everywhere_after_each_kill(tmp_path, loop, seed):
    chance, held = random.Random(f"{loop} {seed}"), tmp_path / "held"
    hang = f"touch {held}; exec sleep 120"
    checks = [*chance.choices(["true", "echo $$; false", hang], [7, 2, 1], k=40), "true"]
    verdicts = [PASS, PASS, "status: retry\nreason: No", "status: escalate\nreason: Which?"]
    if loop == "features":
        verdicts = [evaluation(), evaluation(), evaluation(3), evaluation(escalate=True)]
    steps = {
        "build": random_steps(chance, HONEST, ["Built."], hang),
        "evaluate": random_steps(chance, "true", verdicts, hang),
    }
    scripts = {name: [step for step, _ in steps[name]] for name in steps}
    if loop == "features":
        shift, arguments = Features(tmp_path, 4, **scripts), Features.RUN
        shift.set(feature_loop={"check": [shift.script("check", *checks)]})
    else:
        shift = Pipeline(tmp_path, tasks="".join(task(f"T-{number}") for number in range(4)))
        stages = [
            stage("build", on_fail="build"),
            stage("check", "command", commands=[shift.script("check", *checks)], on_fail="build"),
            stage("evaluate", "agent_review", on_fail="build"),
        ]
        shift.configure(stages, scripts, retries=2, pipeline={"continue_on_task_failure": True})
        arguments = ("run", "--all")

    def reported(name):
        return [steps[name][min(call, 40)][1] for call in range(len(shift.calls(name)))]

    while True:
        with shift.started(*arguments) as runner:
            wait_for(lambda runner=runner: held.exists() or runner.poll() is not None)
        assert_totals(shift, reported("build"), reported("evaluate"))
        assert_every_prompt_is_kept(shift, *steps)
        if not held.exists():
            break
        held.unlink()
        arguments = ("run", "--resume")
    assert (shift.state["state"], len(shift.outcomes())) == ("finished", 4)
    assert shift.report in shift.nightshift("what-happened").stdout


def test_the_round_that_looks_for_gaps_is_in_the_one_total_also_after_a_kill(tmp_path):
    shift = Features(
        tmp_path,
        12,
        build=[*[BUILT] * 10, hold(tmp_path), BUILT],
        evaluate=claude_says(evaluation()),
        files={"PROMPT_plan.md": "Look for gaps.\n"},
    )
    kill_when_held(shift, *Features.RUN)
    shift.go("--resume")
    assert_totals(shift, [USUAL] * 13 + [None], [USUAL] * 12)
    assert [call["task"] for call in shift.state["calls"]].count(None) == 2
    assert_every_prompt_is_kept(shift, "build", "evaluate")


def test_what_a_coder_reports_is_shown_although_the_reviewer_is_silent(tmp_path):
    coder = claude_says("Done.", usage={"input_tokens": 30_000, "output_tokens": 10_000})
    stages = [stage("work"), stage("look", "agent_review")]
    shift = Pipeline(tmp_path, stages, {"work": coder, "look": says(PASS)})
    shift.go()
    assert_totals(shift, [Spent(30_000, 10_000, 25)], [None])


def test_a_kill_in_a_third_attempt_loses_no_cost_no_time_and_no_prompt(tmp_path):
    build = [f"{BUILT}; exit 1", f"{BUILT}; exit 2", hold(tmp_path), BUILT]
    shift = Features(tmp_path, build=build, evaluate=claude_says(evaluation()))
    kill_when_held(shift, *Features.RUN)
    assert_totals(shift, [USUAL, USUAL, None], [])
    assert "has not finished" in shift.report

    # An hour of work before the kill, so that no clock decides the outcome.
    (shift.run_folder / "state.json").write_text(json.dumps(shift.state | {"seconds": 3600}))
    shift.go("--resume")
    assert_totals(shift, [USUAL, USUAL, None, USUAL], [USUAL])
    assert shift.state["seconds"] > 3600
    assert "has not finished" not in shift.report
    assert_every_prompt_is_kept(shift, "build", "evaluate")
    assert shift.task()["interruptions"] == 1
    folder = shift.run_folder / "tasks/1"
    last = [file.name for file in sorted(folder.glob("calls/*.prompt.md"))]
    assert last == ["01-build.prompt.md", "02-evaluate.prompt.md"]
    assert [file.parent.name for file in folder.rglob("build-1.*")] == ["interrupted-1"]


def test_a_call_that_the_service_turned_away_costs_nothing(tmp_path):
    shift = Features(
        tmp_path,
        build=["exit 75", BUILT],
        evaluate=claude_says(evaluation()),
        pipeline={"outage_wait_seconds": 0},
    )
    shift.go()
    assert_totals(shift, [USUAL], [USUAL])


# What release 0.4.0 wrote. The archives in tests/fixtures/0.4.0 have no agent that reports usage.
OLD_STATE = """format id project mode experiment state started_at finished_at stopped_because
    seconds usage tasks planning awaiting_review skipped_before branch head tree scratch tag
    choices"""
OLD_TASK = """id title category state reason commit lines_added started_at finished_at tampering
    attempts stages"""
OLD_ATTEMPT = "score feedback builder evaluator seconds"


def as_of_release_0_4(state):
    def only(keys, record):
        return {key: record[key] for key in keys.split()}

    tasks = [
        only(OLD_TASK, it) | {"attempts": [only(OLD_ATTEMPT, each) for each in it["attempts"]]}
        for it in state["tasks"]
    ]
    planning = only(OLD_ATTEMPT, state["planning"])
    return only(OLD_STATE, state) | {"tasks": tasks, "planning": planning}


def test_a_state_that_has_only_the_sums_of_release_0_4_keeps_them(tmp_path):
    evaluate = [says(evaluation(3)), claude_says(evaluation())]
    shift = Features(tmp_path, 2, build=BUILT, evaluate=evaluate, budget={"max_cost_usd": 1})
    shift.go(expect=1)
    report = shift.report
    (shift.run_folder / "state.json").write_text(json.dumps(as_of_release_0_4(shift.state)))
    assert report in shift.nightshift("what-happened").stdout

    shift.go("--resume", expect=1)
    assert_totals(shift, [USUAL] * 3, [None, USUAL])
    shift.set(budget={"max_cost_usd": 9})
    shift.go("--resume")
    assert_totals(shift, [USUAL] * 4, [None, USUAL, USUAL])
    assert [it["final_score"] for it in shift.metrics["features"]] == [9, 9]
