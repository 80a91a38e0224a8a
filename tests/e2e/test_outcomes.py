"""What a skip, a failure, a selection or a retry does to the verdict."""

import pytest
from capturing import gate, not_run, payloads

from harness import changes

# The environment steers the tests, so that the code stays the same.
SUITE = """
import os, pytest
ASKED = os.environ.get("ASKED", "").split()

@pytest.mark.parametrize("country", ["de", "fr"])
def test_tax(behavior, country):
    behavior(f"tax[{country}]", 1)

@pytest.fixture
def till():
    assert "setup" not in ASKED
    yield
    assert "teardown" not in ASKED

def test_pair(behavior, till):
    behavior("a", 2 if "wrong" in ASKED else 1)
    assert "raise" not in ASKED
    behavior("b", 2)

@pytest.mark.skipif("skip" in ASKED, reason="asked")
def test_refund(behavior):
    if "xfail" in ASKED:
        pytest.xfail()
    behavior("refund", 1)

if "delete" not in ASKED:
    def test_fee(behavior):
        behavior("fee", 1)
"""
OTHER = """
import os, pytest
if "import" in os.environ.get("ASKED", ""):
    import missing
if "module" in os.environ.get("ASKED", ""):
    pytest.importorskip("missing")

def test_other(behavior):
    behavior("other", 1)
"""
RERUNS = ["--", "-p", "rerunfailures", "--reruns", "1"]


@pytest.fixture
def suite(project):
    project.write("test_app.py", SUITE)
    project.write("sub/test_other.py", OTHER)
    project.approve_all()
    return project


def outcome(status):
    return status["boundary"], changes(status), not_run(status)


def test_what_a_selection_leaves_out_is_not_run(suite):
    everything = {"a", "b", "fee", "other", "refund", "tax[de]", "tax[fr]"}
    for arguments, captured in [
        (["test_app.py::test_tax[de]"], {"tax[de]"}),
        (["sub"], {"other"}),
        (["--", "-k", "tax"], {"tax[de]", "tax[fr]"}),
        (["--", "--deselect", "test_app.py::test_fee"], everything - {"fee"}),
        (["--", "--ignore", "sub"], everything - {"other"}),
    ]:
        assert outcome(suite.run(*arguments)) == ("partial", {}, sorted(everything - captured))
        waivers = [[], ["--allow-skipped"], ["--allow-not-run"]]
        assert [gate(suite, *flags) for flags in waivers] == [1, 1, 0]


def test_what_a_skip_leaves_out_needs_its_own_waiver(suite):
    stored = suite.committed_files()
    for asked, name in [("skip", "refund"), ("xfail", "refund"), ("module", "other")]:
        assert outcome(suite.run(env={"ASKED": asked})) == ("partial", {}, [name])
        waivers = [[], ["--allow-not-run"], ["--allow-skipped"]]
        assert [gate(suite, *flags) for flags in waivers] == [1, 1, 0]
        suite.nightward("approve", "--remove", name, expect=2)
    assert suite.committed_files() == stored


def test_a_skip_or_a_selection_does_not_hide_the_removal_of_another_test(suite):
    status = suite.run(env={"ASKED": "skip delete"})
    assert outcome(status) == ("breached", {"fee": "REMOVED"}, ["refund"])
    assert gate(suite, "--allow-skipped", "--allow-not-run") == 1
    status = suite.run("test_app.py", env={"ASKED": "delete"})
    assert outcome(status) == ("breached", {"fee": "REMOVED"}, ["other"])


def test_behaviors_of_a_failing_test_are_neither_removed_nor_approvable(suite):
    for asked in ["wrong raise", "setup", "wrong teardown"]:
        assert outcome(suite.run(env={"ASKED": asked}, expect=1)) == ("incomplete", {}, ["a", "b"])
        suite.nightward("review")
        suite.nightward("approve", "a", expect=2)
        suite.nightward("approve", "--remove", "b", expect=2)
        assert gate(suite, "--allow-skipped", "--allow-not-run") == 1


def test_a_run_that_stops_early_removes_nothing_and_never_passes(suite):
    for arguments, asked in [
        (["-x"], "raise"),
        (["--collect-only"], ""),
        (["--setup-only"], ""),
        (["--continue-on-collection-errors"], "import"),
        (["-p", "no:terminal"], "raise"),
    ]:
        status = suite.run("--", *arguments, env={"ASKED": asked}, expect=1)
        assert (status["boundary"], changes(status)) == ("incomplete", {}), arguments
    assert suite.run(env={"ASKED": "import"}, expect=2)["boundary"] == "unknown"


def test_rerunning_only_the_last_failures_is_partial(suite):
    suite.run(env={"ASKED": "raise"}, expect=1)
    left_out = ["fee", "other", "refund", "tax[de]", "tax[fr]"]
    assert outcome(suite.run("--", "--lf")) == ("partial", {}, left_out)


def write_flaky(project, first, second):
    """A test that fails on its first attempt, after it has captured."""
    project.write(
        "test_app.py",
        f"""
        values = [{first}, {second}]
        def test_flaky(behavior):
            behavior("r", values.pop(0))
            assert not values
        """,
    )


def test_a_retry_with_the_same_value_is_one_capture(project):
    write_flaky(project, 1, 1)
    assert outcome(project.run(*RERUNS)) == ("breached", {"r": "NEW"}, [])
    project.nightward("review")
    project.nightward("approve", "--all")
    assert (payloads(project), project.run(*RERUNS)["boundary"]) == ({"r": 1}, "intact")


@pytest.mark.parametrize("values", [(2, 1), (1, 2)])
def test_a_retry_never_hides_a_mismatch(project, values):
    project.captures("behavior('r', 1)")
    project.approve_all()
    write_flaky(project, *values)
    status = project.run(*RERUNS, expect=1)
    assert (status["boundary"], status["unstable"]) == ("incomplete", ["r"])
    assert gate(project, "--allow-skipped", "--allow-not-run") == 1
    project.nightward("review")
    project.nightward("approve", "r", expect=2)


@pytest.mark.parametrize("flags", [[], ["-p", "xdist", "-n", "1"]], ids=["serial", "xdist"])
def test_a_capture_that_only_a_failed_attempt_made_does_not_pass(project, flags):
    project.captures("behavior('r', 1)")
    project.approve_all()
    project.captures(
        "attempts.append(1)",
        "if len(attempts) == 1: behavior('r', 1); assert False",
        imports="attempts = []",
    )
    status = project.run(*RERUNS, *flags, expect=1)
    assert (status["boundary"], status["unstable"]) == ("incomplete", ["r"])


def test_a_pytest_that_a_test_starts_does_not_join_the_run(project):
    project.write("inner/check.py", "def test_inner(behavior): behavior('inner', 1)")
    project.captures(
        "arguments = ['-p', 'nightward', 'inner/check.py']",
        "assert pytest.main(arguments) == 0",
        "subprocess.run([sys.executable, '-m', 'pytest', *arguments], check=True)",
        "behavior('outer', 1)",
        imports="import pytest, subprocess, sys",
    )
    assert outcome(project.run()) == ("breached", {"outer": "NEW"}, [])


def test_a_subtest_that_skips_or_fails_counts_for_its_test(project):
    project.write(
        "test_app.py",
        """
        import os, pytest

        def test_app(behavior, subtests):
            for name in "ab":
                with subtests.test(name):
                    if name == "a" and "STOP" in os.environ:
                        getattr(pytest, os.environ["STOP"])()
                    behavior(name, 1)
        """,
    )
    project.approve_all()
    assert outcome(project.run(env={"STOP": "skip"})) == ("partial", {}, ["a"])
    assert outcome(project.run(env={"STOP": "fail"}, expect=1)) == ("incomplete", {}, ["a", "b"])
