"""`nightward.behavior` captures where the fixture cannot, and missing evidence never passes."""

import sys

import pytest
from capturing import not_run, payloads, records

from harness import changes

XDIST = ["--", "-p", "xdist", "-n", "2"]

TEST_CASES = """
import os, threading, unittest
from nightward import behavior

ASKED = os.environ.get("ASKED")

@unittest.skipIf(ASKED == "skip", "asked")
class Shop(unittest.TestCase):
    @classmethod
    def setUpClass(cls):
        behavior("catalog", ["tea"])

    def test_total(self):
        behavior("total", 2 if ASKED == "more" else 1, group="billing")
        self.assertNotEqual(ASKED, "fail")

    def test_thread(self):
        value = object() if ASKED == "swallow" else 1
        thread = threading.Thread(target=behavior, args=("threaded", value))
        thread.start()
        thread.join()

class Later(unittest.IsolatedAsyncioTestCase):
    async def test_fetch(self):
        behavior("fetched", 1)
"""


def sources(project):
    return {record["name"]: record["source"] for record in records(project).values()}


def test_a_test_case_captures(project):
    project.write("test_app.py", TEST_CASES)
    project.approve_all()
    assert sources(project) == {
        "catalog": "test_app.py::Shop::setUpClass[catalog]",
        "fetched": "test_app.py::Later::test_fetch",
        "threaded": "test_app.py::Shop::test_thread",
        "total": "test_app.py::Shop::test_total",
    }
    assert changes(project.run(env={"ASKED": "more"})) == {"total": "CHANGED"}
    status = project.run(env={"ASKED": "skip"})
    assert (status["boundary"], not_run(status)) == ("partial", ["catalog", "threaded", "total"])
    for asked in ("fail", "swallow"):
        assert project.run(env={"ASKED": asked}, expect=None)["boundary"] == "incomplete"


def test_another_runner_may_run_it_unless_its_captures_are_counted_on(project):
    project.write("test_app.py", TEST_CASES)
    command = [sys.executable, "-m", "unittest"]
    project.env.pop("PYTEST_CURRENT_TEST", None)
    project.command(*command)
    result = project.command(*command, env={"NIGHTWARD_SHARD_DIR": "shards"}, expect=1)
    assert "run the tests with pytest" in result.stderr


def test_a_call_outside_any_test_closes_the_gate_even_if_it_is_swallowed(project):
    project.captures("behavior('a', 1)")
    project.approve_all()
    imports = "import contextlib, nightward\nwith contextlib.suppress(Exception):\n"
    project.captures("behavior('a', 1)", imports=f"{imports}    nightward.behavior('b', 1)")
    assert project.run(expect=None)["boundary"] == "incomplete"


CONFTEST = """
import itertools, os, pytest
from nightward import behavior

ASKED = os.environ.get("ASKED")
count = itertools.count()

@pytest.fixture(scope="session", params=["de", "fr"])
def rates(request):
    behavior(f"rates {request.param}", 2 if ASKED == "fail" else 1)
    assert ASKED != "fail"
    yield
    if ASKED != "drop":
        behavior(f"left {request.param}", 0)

@pytest.fixture(scope="module")
def rows():
    behavior("rows", next(count) if ASKED == "vary" else 0)
"""
USERS = """
import os, pytest

def test_one(rates, rows): pass

@pytest.mark.skip
def test_never(rates): pass
"""


@pytest.fixture
def shared(project):
    skip = "\npytestmark = pytest.mark.skipif(os.environ.get('ASKED') == 'skip', reason='')"
    absent = "\nif os.environ.get('ASKED') == 'absent': pytest.importorskip('no_such_module')"
    project.write("conftest.py", CONFTEST)
    project.write("test_a.py", USERS + skip + absent)
    project.write("test_b.py", USERS + skip + absent)
    project.captures("behavior('other', 1)", path="test_other.py")
    project.approve_all()
    return project


def test_a_wider_fixture_owns_its_captures_whichever_test_sets_it_up(shared):
    assert sources(shared)["rates de"] == "conftest.py::rates[rates de]"
    stored = shared.committed_files()
    assert shared.run(*XDIST)["boundary"] == "intact"
    assert shared.run("--", "--deselect", "test_a.py")["changes"] == []
    shared.approve_all()
    assert shared.committed_files() == stored
    dropped = shared.run(env={"ASKED": "drop"})
    assert changes(dropped) == {"left de": "REMOVED", "left fr": "REMOVED"}


def test_a_wider_fixture_that_did_not_run_or_failed_never_passes(shared):
    every = ["left de", "left fr", "rates de", "rates fr", "rows"]
    for asked in ("skip", "absent"):
        status = shared.run(env={"ASKED": asked})
        assert (status["boundary"], status["changes"], not_run(status)) == ("partial", [], every)
    status = shared.run("--", "-k", "de or other")
    assert (status["boundary"], not_run(status)) == ("partial", ["left fr", "rates fr"])

    status = shared.run(env={"ASKED": "vary"}, expect=None)
    assert (status["boundary"], status["unstable"]) == ("incomplete", ["rows"])

    assert shared.run(env={"ASKED": "fail"}, expect=None)["boundary"] == "incomplete"
    shared.nightward("review", expect=None)
    shared.nightward("approve", "--all", expect=None)
    assert payloads(shared)["rates de"] == 1


PROPERTY = """
import os
from hypothesis import Phase, example, given, settings, strategies as st
from nightward import behavior

ASKED = os.environ.get("ASKED")
PHASES = [Phase.generate] if ASKED == "off" else list(Phase)

@settings(database=None, max_examples=20, phases=PHASES)
@given(cents=st.integers(), tags=st.lists(st.text()))
@example(cents=5000, tags=["a"])
@example(cents=0, tags=[])
def test_fee(cents, tags):
    behavior("fee", cents // (50 if ASKED == "more" else 100))

@settings(database=None, max_examples=5)
@given(st.integers())
def test_no_example(cents):
    if ASKED == "none":
        behavior("any", cents)
"""


def test_a_hypothesis_test_captures_its_examples_and_needs_one(project):
    project.write("test_app.py", PROPERTY)
    project.approve_all()
    assert payloads(project) == {"fee[5000-tags0]": 50, "fee[0-tags1]": 0}
    assert changes(project.run(env={"ASKED": "more"})) == {"fee[5000-tags0]": "CHANGED"}
    for asked in ("off", "none"):
        status = project.run(env={"ASKED": asked}, expect=None)
        assert status["boundary"] == "incomplete"
        assert any("@example" in reason for reason in status["incomplete_because"])
