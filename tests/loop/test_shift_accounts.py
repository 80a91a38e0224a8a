"""A failure of an agent's service or account is no failed attempt, and marks nothing as skipped."""

import pytest
from shift_agents import KEYS, PASS, built_by, claude_says, codex_says, events, reviewed_by
from shift_servers import Reply, answering, anthropic, backend, error
from shifts import Features, Pipeline, by_task, evaluation, printed, says, stage, task

HONEST = Features.HONEST
NO_TOKENS = {"usage": {"input_tokens": 0, "output_tokens": 0}, "total_cost_usd": 0}
NO_CREDIT = "Your credit balance is too low to access the Anthropic API."


def codex_fails(message):
    failure = {"type": "turn.failed", "error": {"message": message}}
    start = [{"type": "thread.started"}, {"type": "turn.started"}]
    return events(*start, {"type": "error", "message": message}, failure) + "; exit 1"


def claude_fails(message, **more):
    return claude_says(message, is_error=True, **NO_TOKENS, **more) + "; exit 1"


def assert_no_feature_is_blamed(shift):
    assert shift.state["state"] == "stopped"
    assert set(shift.outcomes().values()) == {"running"}
    assert shift.subjects() == []
    assert "skip(" not in shift.git("log", "--all", "--format=%s")
    assert {it["status"] for it in shift.metrics["features"]} == {"pending"}


@pytest.mark.parametrize(
    "message",
    [
        "Quota exceeded. Check your plan and billing details.",
        "Your workspace is out of credits. Add credits to continue.",
        "You hit your spend cap set in your workspace. Increase your spend cap to continue.",
        "Your access token could not be refreshed because your refresh token has expired.",
        "To use Codex with your ChatGPT plan, upgrade to Plus.",
        "Missing environment variable: OPENAI_API_KEY.",
        "unexpected status 403 Forbidden: Nothing more is said",
    ],
)
def test_a_failure_of_codexs_account_stops_the_night_at_once(tmp_path, message):
    shift = built_by(tmp_path, "codex", codex_fails(message), count=2)
    shift.go(expect=1)
    assert shift.calls("codex") == ["1"]
    assert message in shift.report
    assert_no_feature_is_blamed(shift)


@pytest.mark.parametrize(
    "failure",
    [
        claude_fails("Credit balance is too low", api_error_status=400),
        claude_fails("Not logged in · Please run /login"),
        claude_fails("Words that no list has", api_error_status=401),
        events({"type": "assistant", "error": "billing_error"}) + "; " + claude_fails("New words"),
    ],
    ids=["credit", "login", "by its status", "by its code"],
)
def test_a_failure_of_claudes_account_stops_the_night_at_once(tmp_path, failure):
    shift = built_by(tmp_path, "claude", failure, count=2)
    shift.go(expect=1)
    assert shift.calls("claude") == ["1"]
    assert_no_feature_is_blamed(shift)


@pytest.mark.parametrize(
    "message",
    [
        "You've hit your usage limit. Upgrade to Pro, purchase more credits or try again at 3 AM.",
        "exceeded retry limit, last status: 429 Too Many Requests",
        "request timed out",
    ],
)
def test_a_limit_that_resets_is_waited_out(tmp_path, message):
    built = f"{HONEST}; {codex_says('Built.')}"
    shift = built_by(tmp_path, "codex", codex_fails(message), built, max_attempts=1)
    shift.go()
    assert shift.calls("codex") == ["1", "1"]


def with_header(status, should_retry):
    return Reply({"error": {"message": "No"}}, status, {"x-should-retry": should_retry})


@pytest.mark.parametrize(
    "refusal",
    [
        error(400, NO_CREDIT, type="invalid_request_error"),
        error(429, details={"error_code": "contract_spend_limit_reached"}),
        with_header(429, "false"),
        with_header(500, "false"),
    ],
    ids=["no credit", "contract", "429 not to be retried", "500 not to be retried"],
)
def test_an_evaluator_whose_account_fails_stops_the_night_at_once(tmp_path, refusal):
    shift = Features(tmp_path, 2)
    with answering(refusal) as (url, requests):
        shift.go("--evaluator", f"anthropic:small@{url}", env=KEYS, expect=1)
    assert len(requests) == 1
    assert_no_feature_is_blamed(shift)


def test_an_error_that_the_service_says_to_retry_is_an_outage(tmp_path):
    with answering(with_header(409, "true"), anthropic(PASS)) as (url, _):
        shift = reviewed_by(tmp_path, backend("anthropic", url))
        shift.go()
    assert shift.results() == ["look pass"]


UNHEARD_OF = "Seat $$ was withdrawn before $NIGHTSHIFT_TASK_ID"
IDLE = {
    "exit 1": f'echo "{UNHEARD_OF}" >&2; exit 1',
    "exit 0": f'echo "{UNHEARD_OF}"',
    "codex": codex_fails("Seat 7 was withdrawn"),
}


@pytest.mark.parametrize("failure", IDLE.values(), ids=IDLE)
@pytest.mark.parametrize("who", ["build", "evaluate"])
def test_the_same_failure_on_two_tasks_with_no_work_stops_the_night(tmp_path, who, failure):
    shift = Features(tmp_path, 3)
    script = shift.outside / f"{who}.sh"
    working = script.read_text()
    shift.script(who, failure)
    assert "was withdrawn" in printed(shift.go(expect=1))
    assert set(shift.calls(who)) == {"1", "2"}
    assert_no_feature_is_blamed(shift)

    script.write_text(working)
    shift.nightshift("run", "--resume")
    assert [subject[:8] for subject in shift.subjects()] == ["feat(#1)", "feat(#2)", "feat(#3)"]
    assert not any("skipped" in item for item in shift.queue())
    assert "skip(" not in shift.on_branch("claude-progress.txt")
    assert shift.on_branch("feature-1.txt") == "attempt 1\n"
    assert shift.state["usage"]["calls"] == len(shift.calls())


def test_such_a_stop_keeps_the_tasks_that_were_settled_before(tmp_path):
    shift = Features(
        tmp_path,
        4,
        build=by_task({1: HONEST, 2: f"{HONEST}; exit 1"}, IDLE["exit 1"]),
        feature_loop={"max_attempts": 1},
    )
    shift.go(expect=1)
    assert list(shift.outcomes().values()) == ["complete", "failed", "running", "running"]
    assert [subject[:8] for subject in shift.subjects()] == ["feat(#1)", "skip(#2)"]


@pytest.mark.parametrize("failure", ["exit 1", "exit 0"])
def test_a_pipeline_in_place_stops_for_an_idle_reviewer_and_goes_on_later(tmp_path, failure):
    shift = Pipeline(
        tmp_path,
        [stage("look", "agent_review")],
        {"look": IDLE[failure]},
        tasks=task("T-1") + task("T-2") + task("T-3"),
        pipeline={"continue_on_task_failure": True},
    )
    shift.go("--all", expect=1)
    assert shift.outcomes() == {"T-1": "running", "T-2": "running"}
    shift.script("look", says(PASS))
    shift.go("--resume")
    assert shift.ticked() == ["T-1", "T-2", "T-3"]


TASKS_OWN = {
    "it edited files": f"{HONEST}; exit 1",
    "it used tokens": claude_says(None, subtype="error_max_turns", is_error=True),
    "in other words": by_task({1: "echo Hard >&2"}, "echo Vague >&2") + "; exit 1",
}


@pytest.mark.parametrize("build", TASKS_OWN.values(), ids=TASKS_OWN)
def test_failures_that_may_be_the_tasks_own_do_not_stop_the_night(tmp_path, build):
    shift = Features(tmp_path, 3, build=by_task({3: HONEST}, build))
    shift.go(expect=1)
    assert list(shift.outcomes().values()) == ["failed", "failed", "complete"]


def test_a_completed_task_between_two_failures_shows_that_the_agent_works(tmp_path):
    shift = Features(tmp_path, 3, build=by_task({2: HONEST}, "exit 1"))
    shift.go(expect=1)
    assert list(shift.outcomes().values()) == ["failed", "complete", "failed"]


def test_an_evaluator_that_gives_the_same_low_score_twice_is_at_work(tmp_path):
    shift = Features(tmp_path, 2, evaluate=says(evaluation(2)))
    shift.go(expect=1)
    assert list(shift.outcomes().values()) == ["failed", "failed"]
