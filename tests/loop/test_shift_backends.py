"""Model services, played by a server on loopback, and stand-ins for `codex` and `claude`."""

import pytest
from shift_agents import KEYS, PASS, built_by, claude_says, codex_says, events, reviewed_by
from shift_servers import Reply, answering, anthropic, backend, error, ollama, openai
from shifts import Features, evaluation, printed

SERVICES = {"openai_compatible": openai, "ollama": ollama, "anthropic": anthropic}


def test_an_openai_server_gets_one_user_message_and_the_named_key(tmp_path):
    with answering(openai(PASS)) as (url, requests):
        agent = backend("openai_compatible", url, api_key_env="MY_DOOR", temperature=0.5)
        shift = reviewed_by(tmp_path, agent)
        shift.go(env={"MY_DOOR": "made-up-door-key"})
    (request,) = requests
    assert request.path == "/v1/chat/completions"
    assert request.headers["authorization"] == "Bearer made-up-door-key"
    assert (request.body["model"], request.body["temperature"]) == ("small", 0.5)
    (message,) = request.body["messages"]
    assert message["role"] == "user"
    assert "Criterion of T-1" in message["content"]


def test_with_no_key_no_authorization_is_sent(tmp_path):
    with answering(openai(PASS)) as (url, requests):
        reviewed_by(tmp_path, backend("openai_compatible", url, api_key_env="UNSET_HERE")).go()
    assert "authorization" not in requests[0].headers


def test_ollama_gets_its_options_and_is_told_not_to_shorten_the_prompt(tmp_path):
    options = {"temperature": 0, "num_ctx": 8192, "num_predict": 99, "seed": 4, "stop": ["END"]}
    with answering(ollama(PASS)) as (url, requests):
        reviewed_by(tmp_path, backend("ollama", url + "/", **options)).go()
    (request,) = requests
    assert request.path == "/api/generate"
    assert request.body["options"] == options
    assert [request.body[key] for key in ("stream", "truncate", "shift")] == [False] * 3
    assert "Criterion of T-1" in request.body["prompt"]
    assert "made-up" not in str(request.headers)


def test_anthropic_gets_its_headers_and_no_setting_that_was_not_made(tmp_path):
    with answering(anthropic(PASS)) as (url, requests):
        reviewed_by(tmp_path, backend("anthropic", url, max_tokens=321)).go()
    (request,) = requests
    assert request.path == "/v1/messages"
    assert request.headers["x-api-key"] == KEYS["ANTHROPIC_API_KEY"]
    assert request.headers["anthropic-version"] == "2023-06-01"
    assert request.body["max_tokens"] == 321
    assert "temperature" not in request.body


@pytest.mark.parametrize("name", SERVICES)
def test_cost_comes_from_reported_tokens_and_configured_prices(tmp_path, name):
    prices = {"input_price": 3000, "cached_input_price": 3000, "output_price": 15000}
    with answering(SERVICES[name](PASS)) as (url, _):
        shift = reviewed_by(tmp_path, backend(name, url, **prices))
        shift.go()
    usage = shift.state["usage"]
    assert (usage["calls"], usage["input_tokens"], usage["output_tokens"]) == (1, 100, 20)
    assert usage["cost_usd"] == pytest.approx(0.6)
    assert "$0.60" in shift.report


def test_usage_that_was_not_reported_is_unknown(tmp_path):
    with answering(openai(PASS, tokens=None)) as (url, _):
        shift = reviewed_by(tmp_path, backend("openai_compatible", url, input_price=3))
        shift.go()
    usage = shift.state["usage"]
    assert (usage["calls_without_tokens"], usage["calls_without_cost"]) == (1, 1)
    assert "unknown" in shift.report
    assert "$0" not in shift.report
    assert shift.metrics["totals"]["cost_usd"] is None


@pytest.mark.parametrize(
    ("name", "reply"),
    [
        ("openai_compatible", openai(PASS, stop="length")),
        ("openai_compatible", openai(PASS, stop="something_new")),
        ("openai_compatible", openai(None)),
        ("ollama", ollama(PASS, stop="length")),
        ("anthropic", anthropic(PASS, stop="max_tokens")),
        ("anthropic", anthropic(PASS, stop="refusal")),
    ],
)
def test_an_unfinished_reply_passes_nothing_and_is_still_paid_for(tmp_path, name, reply):
    with answering(reply) as (url, requests):
        shift = reviewed_by(tmp_path, backend(name, url))
        shift.go(expect=1)
    assert shift.ticked() == []
    assert shift.state["usage"]["input_tokens"] == 100 * len(requests)


def test_a_reply_that_was_cut_off_is_kept_for_the_morning(tmp_path):
    with answering(openai("The patch looks", stop="length")) as (url, _):
        shift = reviewed_by(tmp_path, backend("openai_compatible", url))
        shift.go(expect=1)
    assert "failed: the reply was cut off (length)\n\nThe patch looks" in shift.all_artifacts()


@pytest.mark.parametrize("outage", [error(429), error(503), error(529), None])
def test_an_outage_is_waited_out_and_uses_no_attempt(tmp_path, outage):
    times = 5 if outage else 1
    with answering(*[outage] * times, openai(PASS)) as (url, requests):
        shift = reviewed_by(tmp_path, backend("openai_compatible", url))
        shift.go()
    assert len(requests) == times + 1
    assert shift.results() == ["look pass"]


@pytest.mark.parametrize(
    "refusal",
    [
        error(401, f"Bad key {KEYS['OPENAI_API_KEY']}"),
        error(404, "Bad model"),
        error(429, "Bad balance", code="insufficient_quota"),
    ],
)
def test_a_refusal_that_waiting_cannot_cure_stops_the_run_at_once(tmp_path, refusal):
    with answering(refusal) as (url, requests):
        shift = reviewed_by(tmp_path, backend("openai_compatible", url))
        told = printed(shift.go(expect=1))
    assert len(requests) == 1
    assert "Bad " in told
    assert "made-up" not in told + shift.all_artifacts()
    assert shift.state["state"] == "stopped"
    assert "failed" not in shift.outcomes().values()


def test_a_redirect_is_not_followed_with_the_key(tmp_path):
    with answering(anthropic(PASS)) as (elsewhere, strayed):
        moved = Reply({}, 307, {"location": f"{elsewhere}/v1/messages"})
        with answering(moved) as (url, _):
            reviewed_by(tmp_path, backend("anthropic", url)).go(expect=1)
    assert strayed == []


@pytest.mark.parametrize(
    ("provider", "service", "suffix"),
    [("openai", openai, "/v1"), ("ollama", ollama, ""), ("anthropic", anthropic, "")],
)
def test_an_evaluator_is_named_as_a_judge_is(tmp_path, provider, service, suffix):
    prices = {"evaluator_input_price": 1000, "evaluator_output_price": 5000}
    shift = Features(tmp_path, feature_loop=prices | {"evaluator_cached_input_price": 1000})
    with answering(service(evaluation())) as (url, requests):
        shift.go("--evaluator", f"{provider}:small:7b@{url}{suffix}", env=KEYS)
    assert requests[0].body["model"] == "small:7b"
    assert shift.calls("evaluate") == []
    assert shift.metrics["features"][0]["attempts"][0]["tokens_evaluator"] == 120
    assert shift.task()["attempts"][0]["evaluator"]["cost_usd"] == pytest.approx(0.2)


SAYS = {"codex": codex_says, "claude": claude_says}
OUTAGES = {
    "codex": events({"type": "turn.failed", "error": {"message": "You've hit your usage limit"}}),
    "claude": claude_says("API Error: Overloaded", is_error=True, api_error_status=529),
}


@pytest.mark.parametrize(
    ("name", "flags", "cost"),
    [
        ("codex", ["exec ", "--json", "--sandbox workspace-write"], 0),
        ("claude", ["-p", "--output-format json", "--permission-mode acceptEdits"], 0.25),
    ],
)
def test_a_named_builder_gets_its_flags_and_its_usage_is_read(tmp_path, name, flags, cost):
    shift = built_by(tmp_path, name, f"{Features.HONEST}; {SAYS[name]('Built.')}")
    shift.go()
    arguments = (shift.outside / f"{name}.arguments").read_text()
    assert all(flag in arguments for flag in flags)
    assert "--full-auto" not in arguments
    assert "Feature number 1" in shift.prompts(name)[0]
    assert shift.metrics["features"][0]["attempts"][0]["tokens_coder"] == 1000
    assert shift.task()["attempts"][0]["builder"]["cost_usd"] == cost


def test_the_round_that_looks_for_gaps_is_in_the_totals(tmp_path):
    shift = built_by(tmp_path, "claude", f"{Features.HONEST}; {claude_says('Built.')}", count=11)
    shift.write("PROMPT_plan.md", "Look for gaps.\n")
    shift.commit()
    shift.go()
    (planning,) = shift.metrics["planning"].values()
    assert (planning["tokens_coder"], planning["cost_usd"]) == (1000, 0.25)
    assert shift.metrics["totals"]["tokens_coder"] == 12 * 1000


@pytest.mark.parametrize("name", SAYS)
def test_a_builders_own_outage_uses_no_attempt_even_if_it_exits_0(tmp_path, name):
    built = f"{Features.HONEST}; {SAYS[name]('Built.')}"
    shift = built_by(tmp_path, name, OUTAGES[name], built, max_attempts=1)
    shift.go()
    assert len(shift.task()["attempts"]) == 1
    assert shift.calls(name) == ["1", "1"]


@pytest.mark.parametrize("name", SAYS)
def test_a_named_builder_can_escalate(tmp_path, name):
    shift = built_by(tmp_path, name, SAYS[name]("Hm.\nstatus: escalate\nreason: Which bank?"))
    shift.go(expect=1)
    assert shift.outcomes() == {"1": "parked"}
    assert "Which bank?" in shift.report


def test_claude_running_out_of_turns_is_a_failed_attempt_and_is_paid_for(tmp_path):
    ending = claude_says(None, subtype="error_max_turns", is_error=True, errors=["Too many turns"])
    shift = built_by(tmp_path, "claude", f"{Features.HONEST}; {ending}", max_attempts=1)
    shift.go(expect=1)
    assert shift.outcomes() == {"1": "failed"}
    assert shift.state["usage"]["cost_usd"] == 0.25


def test_an_error_that_codex_recovers_from_is_no_outage(tmp_path):
    hiccup = events({"type": "error", "message": "Reconnecting... 1/5"})
    shift = built_by(tmp_path, "codex", f"{Features.HONEST}; {hiccup}; {codex_says('Built.')}")
    shift.go()
    assert shift.calls("codex") == ["1"]
