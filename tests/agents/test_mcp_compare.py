"""`nightward_compare` shows an agent what its edit changed, in a project with no store."""

from specs import assert_never_says_to_approve
from wire import serving

from e2e.shop import replace_in


def write_fees(project):
    project.write("fees.py", "def fee(cents):\n    return 0 if cents >= 5000 else 495\n")
    project.write("unused.py", "def rate():\n    return 7\n")
    project.write("test_fees.py", "from fees import fee\n\ndef test_fee():\n    assert fee(10)\n")
    project.commit("Start")


def test_a_committed_edit_is_found_from_its_base(project):
    write_fees(project)
    replace_in(project, "fees.py", ">=", ">")
    project.commit()
    with serving(project) as session:
        assert session.call("compare")["conclusion"] == "none-found"
        result = session.call("compare", base="HEAD~1", seconds=30)
    assert result["conclusion"] == "differs"
    (found,) = result["differences"]
    assert (found["call"], found["before"], found["now"]) == ("fee(5000)", "0", "495")
    assert_never_says_to_approve(result["next"])
    assert not project.store.exists()


def test_an_edit_that_nothing_runs_is_not_a_pass(project):
    write_fees(project)
    replace_in(project, "unused.py", "7", "8")
    with serving(project) as session:
        result = session.call("compare")
    assert (result["conclusion"], result["doubt"]["code"]) == ("could-not-tell", "nothing-ran")
    assert result["unreached"] == [{"file": "unused.py", "line": 2}]
    assert "not a pass" in result["next"]
