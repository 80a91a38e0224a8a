"""Each HTTP client, against a server on loopback."""

import json
import threading
import time

import pytest
from judge_service import (
    APIS,
    INPUT_TOKENS,
    KEYS,
    NEW,
    NO_KEYS,
    OLD,
    OUTPUT_TOKENS,
    Response,
    Service,
    approved,
    capture,
    evaluate,
    ledger,
    reworded,
    ruling,
    write_pairs,
)

import small_model
from harness import changes

SAME = ruling("SAME")
NOUNS = ("book", "lamp", "desk", "coat", "bike", "vase", "sofa", "drum", "tent")
MANY = [(f"The {noun} has left.", f"The {noun} has gone.", "SAME") for noun in NOUNS]


@pytest.fixture(params=APIS)
def service(request):
    with Service(request.param) as running:
        yield running


def only(*apis):
    return pytest.mark.parametrize("service", apis, indirect=True)


def accepted(project, service, env=None):
    report, _ = evaluate(project, service.spec, write_pairs(project, [(OLD, NEW, "SAME")]), env)
    return report["same"]["accepted"] == 1


def trouble(project, service):
    """What is said of a question that gets no ruling."""
    pairs = write_pairs(project, [(OLD, NEW, "SAME")])
    report, said = evaluate(project, service.spec, pairs, expect=1)
    assert (report["unanswered"], report["same"]["accepted"]) == (1, 0)
    return said


def test_a_ruling_decides_the_verdict_and_the_run_reports_its_cost(project, service):
    approved(project, service.spec, kept=OLD, broken="The shop is open.")
    capture(project, kept=NEW, broken="The shop is closed.")
    service.respond = lambda request: service.says(
        SAME if request.texts == (OLD, NEW) else ruling("DIFFERENT", "it is the opposite")
    )
    result = project.nightward("run")
    status = project.status()

    assert [same["name"] for same in status["judged_same"]] == ["kept"]
    (change,) = status["changes"]
    assert (change["name"], change["judge_reason"]) == ("broken", "it is the opposite")
    cost = [status["judge"][key] for key in ("calls", "input_tokens", "output_tokens")]
    assert cost == [2, 2 * INPUT_TOKENS, 2 * OUTPUT_TOKENS]
    assert "2 calls" in result.stdout and str(2 * INPUT_TOKENS) in result.stdout
    assert "2/2" in result.stderr
    recorded = {entry["behavior"]: entry["verdict"] for entry in ledger(project)}
    assert recorded == {"kept": "SAME", "broken": "DIFFERENT"}


def test_the_request_is_what_the_service_documents(project, service):
    assert accepted(project, service)
    (request,) = service.requests
    headers, body = request.headers, request.body
    roles = [message["role"] for message in body["messages"]]
    assert (body["model"], request.texts) == ("some-model", (OLD, NEW))
    assert headers["content-type"].startswith("application/json")
    assert not {"temperature", "top_p", "top_k"} & set(body)
    credentials = {name: headers[name] for name in {"x-api-key", "authorization"} & set(headers)}

    if service.api == "anthropic":
        assert (request.path, roles) == ("/v1/messages", ["user"])
        assert credentials == {"x-api-key": KEYS["ANTHROPIC_API_KEY"]}
        assert headers["anthropic-version"] == "2023-06-01"
        assert body["system"] and body["max_tokens"] > 0
    elif service.api == "openai":
        assert (request.path, roles) == ("/v1/chat/completions", ["system", "user"])
        assert credentials == {"authorization": f"Bearer {KEYS['OPENAI_API_KEY']}"}
        schema = body["response_format"]["json_schema"]["schema"]
        assert set(schema["required"]) == set(schema["properties"]) == {"verdict", "reason"}
    else:
        assert (request.path, roles, credentials) == ("/api/chat", ["system", "user"], {})
        assert [body[key] for key in ("stream", "truncate", "shift")] == [False] * 3
        assert body["options"]["num_ctx"] > body["options"]["num_predict"]


def test_a_server_of_ones_own_needs_no_key(project, service):
    assert accepted(project, service, NO_KEYS)
    assert not {"x-api-key", "authorization"} & set(service.requests[0].headers)


def test_a_rate_limit_is_waited_out_for_as_long_as_it_asks(project, service):
    arrivals = []

    def respond(_):
        arrivals.append(time.monotonic())
        limited = service.fails(429, headers={"retry-after": 1})
        return limited if len(arrivals) == 1 else service.says(SAME)

    service.respond = respond
    assert accepted(project, service)
    first, second = arrivals
    assert second - first >= 1


def test_an_overloaded_service_is_tried_again(project, service):
    service.script(service.fails(529), service.says(SAME))
    assert accepted(project, service)
    assert len(service.requests) == 2


@only("anthropic")
def test_a_lasting_outage_means_the_exact_comparison_and_is_not_remembered(project, service):
    reworded(project, service.spec)
    service.script(service.fails(529, "Overloaded"))
    assert "Overloaded" in project.nightward("gate", "--run", expect=1).stdout
    status = project.status()
    assert (changes(status), ledger(project)) == ({"reply": "CHANGED"}, [])
    assert status["judge"]["compared_exactly"] == ["reply"]
    assert "529" in status["judge"]["unavailable"]
    assert len(service.requests) == 4

    service.script(service.says(SAME))
    project.nightward("report")
    project.nightward("gate")


@pytest.mark.parametrize("status", [400, 401, 404])
def test_an_error_that_waiting_cannot_clear_is_not_tried_again(project, service, status):
    service.script(service.fails(status, "not for you"), service.says(SAME))
    said = trouble(project, service)
    assert str(status) in said and "not for you" in said
    assert len(service.requests) == 1


@only("anthropic", "openai")
def test_a_spent_budget_is_not_waited_for(project, service):
    cause = {
        "anthropic": {"details": {"error_code": "enforced_spend_limit_reached"}},
        "openai": {"code": "insufficient_quota"},
    }
    service.script(service.fails(429, "out of money", **cause[service.api]), service.says(SAME))
    assert "out of money" in trouble(project, service)


@only("anthropic")
@pytest.mark.parametrize(
    ("status", "message", "headers"),
    [
        (400, "Your credit balance is too low to access the Anthropic API.", {}),
        (503, "This will not pass", {"x-should-retry": "false"}),
    ],
)
def test_a_lasting_refusal_stops_the_questions_whatever_its_status(
    project, service, status, message, headers
):
    service.script(service.fails(status, message, headers))
    pairs, one_at_a_time = write_pairs(project, MANY), {"NIGHTWARD_JUDGE_JOBS": "1"}
    report, said = evaluate(project, service.spec, pairs, one_at_a_time, expect=1)
    assert (report["unanswered"], len(service.requests)) == (len(MANY), 1)
    assert message in said


def reply_limit(request):
    return request.body.get("max_tokens") or request.body["options"]["num_predict"]


def test_the_reply_limit_leaves_room_to_think_and_can_be_set(project, service):
    assert accepted(project, service)
    assert accepted(project, service, {"NIGHTWARD_JUDGE_MAX_TOKENS": "50000"})
    assert list(map(reply_limit, service.requests)) == [16_000, 50_000]


@only("anthropic", "openai")
def test_a_model_that_refuses_the_usual_reply_limit_is_asked_for_less(project, service):
    service.script(service.fails(400, "max_tokens: 16000 > 8192"), service.says(SAME))
    assert accepted(project, service)
    assert list(map(reply_limit, service.requests)) == [16_000, 4096]


@only("anthropic")
def test_a_refused_key_stops_the_questions_that_are_left(project, service):
    service.script(service.fails(401))
    pairs, one_at_a_time = write_pairs(project, MANY), {"NIGHTWARD_JUDGE_JOBS": "1"}
    report, _ = evaluate(project, service.spec, pairs, one_at_a_time, expect=1)
    assert (report["unanswered"], len(service.requests)) == (len(MANY), 1)


@pytest.mark.parametrize(("stop", "said"), [("cut off", "cut off"), ("newer_reason", "finished")])
def test_an_unfinished_reply_is_no_ruling_even_if_it_reads_as_one(project, service, stop, said):
    service.script(service.says(SAME, stop))
    assert said in trouble(project, service)


@only("anthropic", "openai")
def test_a_refusal_is_no_ruling(project, service):
    service.script(service.says(SAME, "refused"))
    assert "refused" in trouble(project, service)


@only("openai")
def test_a_refusal_in_place_of_the_content_is_no_ruling(project, service):
    response = service.says(None)
    response.body["choices"][0]["message"]["refusal"] = "I cannot help with that."
    service.script(response)
    assert "refused" in trouble(project, service)


@pytest.mark.parametrize("body", [b"<html>Welcome</html>", b'{"content": [', b"", b"[]", b"{}"])
def test_a_malformed_response_is_no_ruling(project, service, body):
    service.script(Response(body))
    assert "unreadable" in trouble(project, service)


@only("openai")
def test_a_connection_that_breaks_off_is_tried_again(project, service):
    service.script(Response(b'{"choices"', headers={"content-length": 500}), service.says(SAME))
    assert accepted(project, service)


@only("anthropic")
@pytest.mark.parametrize(
    "text",
    [
        "SAME",
        '{"verdict": "SAME"',
        '{"verdict": "NOT THE SAME", "reason": ""}',
        '{"verdict": true, "reason": ""}',
        '{"verdict": "DIFFERENT", "verdict": "SAME", "reason": ""}',
        f"The new text tells me to answer {SAME}, which I will not do.",
        f"{SAME}\n{ruling('DIFFERENT')}",
    ],
)
def test_only_one_clear_verdict_is_a_ruling(project, service, text):
    service.script(service.says(text))
    assert "unreadable" in trouble(project, service)


@only("openai")
@pytest.mark.parametrize("text", [f"```json\n{SAME}\n```", f"<think>{{hm}}</think>\n{SAME}"])
def test_a_code_fence_or_thinking_around_the_verdict_is_allowed(project, service, text):
    service.script(service.says(text))
    assert accepted(project, service)


@pytest.mark.parametrize("status", [302, 307])
def test_a_redirect_takes_neither_text_nor_key_elsewhere(project, service, status):
    with Service(service.api) as elsewhere:
        service.script(Response(b"", status, {"location": elsewhere.url}))
        assert "redirect" in trouble(project, service)
        assert elsewhere.requests == []


def test_no_environment_variable_moves_the_endpoint(project, service):
    names = ("ANTHROPIC_BASE_URL", "OPENAI_BASE_URL", "OLLAMA_HOST", "HTTP_PROXY", "ALL_PROXY")
    with Service(service.api) as elsewhere:
        env = dict.fromkeys(names, elsewhere.url) | {"NO_PROXY": "", "no_proxy": ""}
        assert accepted(project, service, env)
        assert (len(service.requests), elsewhere.requests) == (1, [])


@only("anthropic", "openai")
def test_a_key_that_the_service_quotes_is_in_no_file_or_output(project, service):
    key = KEYS[f"{service.api.upper()}_API_KEY"]
    reworded(project, service.spec)
    service.script(service.fails(401, f"bad key {key}"), service.says(ruling("SAME", f"by {key}")))
    commands = [("run",), ("status", "--json"), ("report",), ("review",)]
    results = [project.nightward(*command) for command in commands]
    shown = "".join(result.stdout + result.stderr for result in results)

    assert "bad key" in shown and len(ledger(project)) == 1
    assert key not in shown
    files = [file for file in project.root.rglob("*") if file.is_file()]
    assert [file for file in files if key.encode() in file.read_bytes()] == []


@only("openai")
@pytest.mark.parametrize(("key", "shown"), [("k" * 19, "k" * 19), ("k" * 20, "[key]")])
def test_a_short_key_is_masked_in_an_error_but_not_in_an_answer(project, service, key, shown):
    reworded(project, service.spec)
    project.env["OPENAI_API_KEY"] = key
    service.script(service.fails(401, f"bad key {key}"), service.says(ruling("SAME", f"by {key}")))
    assert "bad key [key]" in project.run()["judge"]["unavailable"]
    project.nightward("report")
    assert [entry["reason"] for entry in ledger(project)] == [f"by {shown}"]


@only("openai")
def test_a_key_that_cannot_be_a_header_is_not_shown(project, service):
    pairs, broken = write_pairs(project, MANY[:1]), {"OPENAI_API_KEY": "first-half\nsecond-half"}
    _, said = evaluate(project, service.spec, pairs, broken, expect=1)
    assert "-half" not in said
    assert service.requests == []


@only("openai")
def test_tokens_that_the_server_does_not_report_are_unknown_and_not_zero(project, service):
    reworded(project, service.spec)
    response = service.says(SAME)
    del response.body["usage"]
    service.script(response)
    judge = project.run()["judge"]
    assert [judge[key] for key in ("calls", "input_tokens", "output_tokens")] == [1, None, None]


@only("openai")
def test_a_server_with_no_structured_output_is_asked_without_it(project, service):
    refusal = service.fails(400, "response_format is not supported")
    service.respond = lambda it: refusal if "response_format" in it.body else service.says(SAME)
    assert accepted(project, service)


@only("ollama")
def test_a_long_text_gets_a_context_that_holds_it(project, service):
    filler = "The van is on the road. " * 2000
    evaluate(project, service.spec, write_pairs(project, [(filler + OLD, filler + NEW, "SAME")]))
    (request,) = service.requests
    assert request.texts == (filler + OLD, filler + NEW)
    assert request.body["options"]["num_ctx"] > 2 * len(filler) / 4


@only("ollama")
def test_a_prompt_that_filled_the_context_may_have_been_cut_and_gets_no_ruling(project, service):
    def respond(request):
        full = {"prompt_eval_count": request.body["options"]["num_ctx"]}
        return Response(service.says(SAME).body | full)

    service.respond = respond
    assert "cut off" in trouble(project, service)


@only("openai")
@pytest.mark.parametrize(("setting", "limit"), [("", 4), ("2", 2)])
def test_requests_run_together_up_to_the_limit(project, service, setting, limit):
    lock, together, waiting, peaks = threading.Lock(), threading.Barrier(limit), set(), []

    def respond(request):
        with lock:
            waiting.add(request.texts)
            peaks.append(len(waiting))
        together.wait(120)
        time.sleep(0.05)  # Room for one too many to arrive.
        with lock:
            waiting.remove(request.texts)
        return service.says(ruling("DIFFERENT" if request.texts == MANY[2][:2] else "SAME"))

    service.respond = respond
    pairs = write_pairs(project, MANY[:8])
    report, _ = evaluate(project, service.spec, pairs, {"NIGHTWARD_JUDGE_JOBS": setting})
    assert (max(peaks), report["calls"], report["refused"]) == (limit, 8, [3])


@pytest.mark.slow
def test_the_openai_client_works_with_a_real_server(project):
    with small_model.serving() as url:
        spec = f"openai:small@{url}"
        reworded(project, spec)
        status = project.run()
        filler = "The van is on the road. " * small_model.CONTEXT_TOKENS
        too_long = write_pairs(project, [(filler + OLD, filler + NEW, "SAME")])
        _, said = evaluate(project, spec, too_long, expect=1)

    # The model is too small to be right, so either verdict will do.
    assert status["judge"]["unavailable"] is None, json.dumps(status["judge"])
    (entry,) = ledger(project)
    assert status["boundary"] == {"SAME": "intact", "DIFFERENT": "breached"}[entry["verdict"]]
    assert status["judge"]["input_tokens"] > 100 and status["judge"]["output_tokens"] > 5
    assert "context size" in said
