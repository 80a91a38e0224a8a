"""The server's messages, against the schemas of both generations of MCP."""

import jsonschema
import pytest
from specs import assert_never_says_to_approve
from wire import GENERATIONS, HANDSHAKE, STATELESS, serving

from e2e.shop import approved, set_prices
from harness import changes

in_both_generations = pytest.mark.parametrize("version", GENERATIONS)


def progress_of(session):
    return [it["params"] for it in session.heard if it.get("method") == "notifications/progress"]


@pytest.mark.parametrize("version", ["2024-11-05", "2025-03-26", "2025-06-18", HANDSHAKE])
def test_a_handshake_keeps_the_clients_revision(project, version):
    with serving(project, version, greet=False, schemas=True) as session:
        hello = session.initialize()
        assert (hello["protocolVersion"], hello["serverInfo"]["name"]) == (version, "nightward")
        assert "tools" in hello["capabilities"]
        assert_never_says_to_approve(hello.get("instructions", ""))
        assert session.request("ping")["result"] == {}
        assert session.close() == 0


def test_a_handshake_in_an_unknown_revision_is_offered_the_newest(project):
    with serving(project, "2023-01-01", greet=False, schemas=True) as session:
        assert session.initialize()["protocolVersion"] == HANDSHAKE


def test_discovery_names_the_stateless_revision(project):
    with serving(project, STATELESS, schemas=True) as session:
        found = session.request("server/discover")["result"]
        assert STATELESS in found["supportedVersions"]
        assert "tools" in found["capabilities"]


def test_a_request_in_an_unknown_revision_is_told_the_supported_ones(project):
    with serving(project, STATELESS, schemas=True) as session:
        future = {"io.modelcontextprotocol/protocolVersion": "2099-01-01"}
        error = session.request("tools/list", future)["error"]
        assert (error["code"], error["data"]["requested"]) == (-32022, "2099-01-01")
        assert STATELESS in error["data"]["supported"]
        assert session.call("status")["boundary"] == "unknown"


@in_both_generations
def test_there_are_four_tools_and_each_has_valid_schemas(project, version):
    with serving(project, version, schemas=True) as session:
        tools = session.tools
    assert {name: set(tool["inputSchema"]["properties"]) for name, tool in tools.items()} == {
        "nightward_run": {"path", "dir", "timeout", "cwd", "changed", "base"},
        "nightward_status": {"dir", "cwd"},
        "nightward_diff": {"cause", "name", "page", "cwd"},
        "nightward_compare": {"base", "seconds", "cwd"},
    }
    for name, tool in tools.items():
        jsonschema.Draft202012Validator.check_schema(tool["inputSchema"])
        jsonschema.Draft202012Validator.check_schema(tool["outputSchema"])
        answer = "conclusion" if name == "nightward_compare" else "boundary"
        assert {answer, "next"} <= set(tool["outputSchema"]["required"])
        runs_tests = name in ("nightward_run", "nightward_compare")
        assert tool["annotations"].get("readOnlyHint", False) != runs_tests
        assert_never_says_to_approve(tool["description"])


@in_both_generations
def test_tests_that_print_and_read_do_not_touch_the_protocol(project, version):
    set_prices(approved(project), total=11)
    project.write("pytest.ini", "[pytest]\naddopts = -s\n")
    project.write("conftest.py", "import os\nos.write(1, b'noise\\n')\nassert not os.read(0, 1)\n")
    with serving(project, version, schemas=True) as session:
        assert changes(session.call("run")) == {"total": "CHANGED"}
        assert "11" in session.call("diff", name="total")["text"]
        assert session.call("status")["boundary"] == "breached"
        assert progress_of(session) == []


@in_both_generations
def test_bad_messages_get_errors_and_the_server_goes_on(project, version):
    with serving(project, version, schemas=True) as session:
        session.request("tools/list")
        assert session.request("no/such")["error"]["code"] == -32601
        unknown_tool = session.request("tools/call", name="nightward_approve", arguments={})
        assert unknown_tool["error"]["code"] == -32602
        answered = len(session.heard)
        session.notify("notifications/no-such")
        session.notify("notifications/cancelled", requestId=999)
        session.request("tools/list")
        assert len(session.heard) == answered + 1
        session.write(b"{not json")
        assert session.call("status")["boundary"] == "unknown"


@pytest.mark.parametrize(("version", "token"), [(HANDSHAKE, 7), (STATELESS, "run")])
def test_a_long_run_reports_rising_progress_until_it_answers(project, hang, version, token):
    with serving(project, version, schemas=True) as session:
        run = session.start_run({"progressToken": token})
        while len(progress_of(session)) < 2:
            assert "id" not in session.receive()
        assert session.call("status")["boundary"] == "stale"
        hang.release()
        answer = session.response(run)
    assert answer["result"]["structuredContent"]["boundary"] == "intact"
    assert session.heard[-1] is answer
    assert {note["progressToken"] for note in progress_of(session)} == {token}
    amounts = [note["progress"] for note in progress_of(session)]
    assert amounts == sorted(set(amounts))


@in_both_generations
def test_a_cancelled_run_is_never_answered(project, hang, version):
    with serving(project, version, schemas=True) as session:
        run = session.start_run()
        hang.wait_for_start()
        session.notify("notifications/cancelled", requestId=run)
        hang.assert_stopped()
        assert session.call("status")["boundary"] != "intact"
    assert run not in [message.get("id") for message in session.heard]


def test_a_run_asked_for_right_after_a_cancellation_is_carried_out(project, hang):
    with serving(project) as session:
        run = session.start_run()
        hang.wait_for_start()
        session.notify("notifications/cancelled", requestId=run)
        hang.release()
        assert session.call("run")["boundary"] == "intact"


@pytest.mark.parametrize("leave", ["close", "terminate"])
def test_the_tests_end_when_the_client_leaves(project, hang, leave):
    with serving(project) as session:
        session.start_run()
        hang.wait_for_start()
        if leave == "terminate":
            session.process.terminate()
        session.close()
    hang.assert_stopped()
