"""What a model is asked for, and what its answer is taken to cost."""

import pytest
from shift_agents import KEYS, PASS, built_by, codex_says, reviewed_by
from shift_servers import SILENCE, answering, anthropic, backend, error, openai
from shifts import Features, evaluation

SERVICES = {"openai_compatible": openai, "anthropic": anthropic}


@pytest.mark.parametrize("name", SERVICES)
def test_a_model_that_refuses_a_temperature_is_asked_without_one(tmp_path, name):
    refusal = error(400, "`temperature` is deprecated for this model.")
    with answering(refusal, SERVICES[name](PASS)) as (url, requests):
        shift = reviewed_by(tmp_path, backend(name, url, temperature=0.2))
        shift.go()
    assert [request.body.get("temperature") for request in requests] == [0.2, None]
    assert (shift.results(), shift.state["usage"]["calls"]) == (["look pass"], 1)


@pytest.mark.parametrize(("setting", "limit"), [(None, 16_000), (50_000, 50_000)])
def test_the_evaluator_has_room_to_think(tmp_path, setting, limit):
    shift = Features(tmp_path, feature_loop={"evaluator_max_tokens": setting})
    with answering(anthropic(evaluation())) as (url, requests):
        shift.go("--evaluator", f"anthropic:small@{url}", env=KEYS)
    assert requests[0].body["max_tokens"] == limit
    assert "temperature" not in requests[0].body


@pytest.mark.parametrize(
    ("setting", "limits"), [({}, [16_000, 4096]), ({"max_tokens": 9000}, [9000])]
)
def test_a_reply_limit_that_is_refused_is_lowered_unless_the_user_set_it(tmp_path, setting, limits):
    with answering(error(400, "max_tokens is over 8192"), anthropic(PASS)) as (url, requests):
        reviewed_by(tmp_path, backend("anthropic", url, **setting)).go(expect=int(bool(setting)))
    assert [request.body["max_tokens"] for request in requests] == limits


def with_usage(reply, **usage):
    reply.body["usage"] |= usage
    return reply


# Of 100 tokens of input, 30 are read from a cache. Anthropic's reply also writes 40 more to it.
CACHING = {
    "openai_compatible": with_usage(openai(PASS), prompt_tokens_details={"cached_tokens": 30}),
    "anthropic": with_usage(anthropic(PASS), cache_creation_input_tokens=40),
}


@pytest.mark.parametrize(
    ("name", "price", "cost"),
    [
        ("openai_compatible", {}, 0.07 + 0.003 + 0.1),
        ("openai_compatible", {"cached_input_price": 500}, 0.07 + 0.015 + 0.1),
        ("anthropic", {}, 0.07 + 0.003 + 0.05 + 0.1),
    ],
)
def test_cached_tokens_have_their_own_prices(tmp_path, name, price, cost):
    with answering(CACHING[name]) as (url, _):
        agent = backend(name, url, input_price=1000, output_price=5000, **price)
        shift = reviewed_by(tmp_path, agent)
        shift.go()
    assert shift.state["usage"]["cost_usd"] == pytest.approx(cost)


@pytest.mark.parametrize(("price", "cost"), [(None, 0.5 + 0.04 + 0.5), (250, 0.5 + 0.1 + 0.5)])
def test_codexs_cached_tokens_are_part_of_its_input(tmp_path, price, cost):
    shift = built_by(
        tmp_path,
        "codex",
        f"{Features.HONEST}; {codex_says('Built.')}",
        builder_input_price=1000,
        builder_output_price=5000,
        builder_cached_input_price=price,
    )
    shift.go()
    assert shift.state["calls"][0]["usage"]["cost_usd"] == pytest.approx(cost)


@pytest.mark.parametrize("budget", [{"max_tokens": 1000}, {"max_cost_usd": 1}])
def test_a_request_that_timed_out_counts_against_the_budget(tmp_path, budget):
    prices = {"input_price": 1000, "output_price": 1000}
    with answering(SILENCE) as (url, _):
        agent = backend("anthropic", url, max_tokens=2000, timeout_seconds=1, **prices)
        shift = reviewed_by(tmp_path, agent, budget=budget)
        shift.go(expect=1)
    assert next(iter(budget)) in shift.state["stopped_because"]
    (call,) = shift.state["calls"]
    assert call["estimate"]["output_tokens"] == 2000
    assert shift.section("Cost")[1:3] == ["tokens: unknown", "cost: unknown"]
    assert "estimate" in shift.section("Cost")[3]


def test_a_builder_that_timed_out_counts_against_the_budget(tmp_path):
    shift = Features(
        tmp_path,
        build="exec sleep 120",
        feature_loop={"builder_timeout_seconds": 0.2},
        budget={"max_tokens": 10_000},
    )
    shift.go(expect=1)
    assert "max_tokens" in shift.state["stopped_because"]
    assert shift.state["usage"]["calls"] == 1
