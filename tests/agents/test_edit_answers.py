"""What an agent is told of its edit: the hunks, the lines that never ran, and what was carried."""

import json

from wire import serving

from e2e.shop import replace_in, template

SHOP = """
    def total(cents):
        return cents + 100


    def refund(cents):
        return -cents
"""
TESTS = """
    from shop import total


    def test_orders(behavior):
        for n in range(51):
            behavior(f"order_{n:02}", {"id": n, "total": total(n * 37)})
"""
# A token is at least one byte, and English is about four. This is 600 tokens at two.
MOST_BYTES_OF_AN_ANSWER = 1200


@template
def shop(project):
    """51 behaviors run `total`, one runs nothing of the shop, and none runs `refund`."""
    project.captures("behavior('other', 1)", path="test_other.py")
    project.write("shop.py", SHOP)
    project.write("test_shop.py", TESTS)
    # Python would trust its bytecode after an edit of the same size within one second.
    project.env["PYTHONDONTWRITEBYTECODE"] = "1"
    project.write(".gitignore", "__pycache__/\n")
    project.nightward("init")
    project.approve_all()
    project.commit()


def places(entries):
    return [(entry["file"], entry["line"], entry["function"]) for entry in entries]


def raise_the_fee(project):
    replace_in(project, "shop.py", "+ 100", "+ 1250")
    return ("shop.py", 2, "total")


def break_refunds(project):
    replace_in(project, "shop.py", "-cents", "cents")
    return ("shop.py", 6, "refund")


def test_a_shell_and_mcp_lead_with_the_same_short_answer(project):
    hunk = raise_the_fee(shop(project))
    printed = project.nightward("gate", "--run", expect=1).stdout
    with serving(project) as session:
        run, status, diff = (session.call(tool) for tool in ("run", "status", "diff"))
    assert next(iter(run)) == "answer"
    assert printed.strip().endswith(run["answer"])
    assert len(printed.encode()) <= MOST_BYTES_OF_AN_ANSWER
    (cause,) = run["causes"]
    for part in (cause["id"], "shop.py:2  total", "100 → 1250"):
        assert part in run["answer"]
    assert "order_50" not in printed
    assert places(cause["hunks"]) == places(run["changes"][0]["hunks"]) == [hunk]
    assert (len(run["changes"]), run["left_out"]["changes"], run["unapproved"]) == (10, 41, 51)
    assert len(status["changes"]) == 51
    assert "nightward_diff" not in diff["next"]


def test_a_line_that_no_capture_ran_is_named_from_the_base_that_is_given(project):
    unreached = break_refunds(shop(project))
    with serving(project) as session:
        result = session.call("run")
        assert (result["boundary"], places(result["unreached"])) == ("intact", [unreached])
        assert "shop.py:6  refund" in result["answer"]
        assert "unreached" in result["next"]
        project.commit()
        assert session.call("run")["unreached"] == []
        assert places(session.call("run", base="HEAD~1")["unreached"]) == [unreached]
        assert "no-such-branch" in session.refusal("run", base="no-such-branch")


def test_changed_carries_what_the_edit_cannot_reach_and_gives_the_same_verdict(project):
    with serving(shop(project)) as session:
        assert session.call("run", changed=True)["carried"] == 0
        raise_the_fee(project)
        narrow, whole = session.call("run", changed=True), session.call("run")
    assert (narrow["carried"], whole["carried"]) == (1, 0)
    assert "carried over: 1 test" in narrow["answer"]
    assert (narrow["boundary"], narrow["verdict_digest"]) == ("breached", whole["verdict_digest"])


def test_the_list_of_tools_gives_only_the_types_of_the_verdicts_keys(project):
    with serving(shop(project)) as session:
        tools = session.tools
    for name in ("nightward_run", "nightward_status"):
        keys = tools[name]["outputSchema"]["properties"]
        assert set(project.status()) <= set(keys)
        assert keys["changes"] == {"type": "array"}
    assert len(json.dumps(list(tools.values()), separators=(",", ":"))) <= 8000


def test_an_untold_line_that_never_ran_sends_the_agent_back_once(project, claude):
    break_refunds(shop(project))
    assert project.run()["boundary"] == "intact"
    assert claude.stop("No capture runs my edit of shop.py.") is None
    assert "shop.py:6" in claude.stop("The boundary is intact.")
    assert claude.stop() is None


def test_an_edit_that_captures_ran_lets_the_agent_stop(project, claude):
    replace_in(shop(project), "shop.py", "cents + 100", "100 + cents")
    assert project.run()["reach"]["changed_lines"] == 1
    assert claude.stop() is None
