"""A capture that was refused, never collected or repeated is never taken for something else."""

import pytest
from capturing import gate, not_run
from shards import records, refusals

from harness import changes

XDIST = ["-p", "xdist", "-n", "2"]
SWALLOWING = """
import atexit, os, pytest
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from threading import Lock
from nightward import capture, scrub

def test_thread(behavior):
    with ThreadPoolExecutor(1) as pool:
        for cents in (100, 99999):
            pool.submit(behavior, "charge", cents)

BAD = [("v", Lock()), (7, 1), ("a",)]
@pytest.mark.parametrize("arguments", BAD, ids=["value", "name", "call"])
def test_bad(behavior, arguments):
    with suppress(Exception):
        behavior(*arguments)

def test_fork(behavior):
    if os.fork() == 0:
        with suppress(Exception):
            behavior("forked", 1, group=7)
        os._exit(0)
    os.wait()

@pytest.fixture
def till(behavior):
    yield
    with suppress(Exception):
        behavior("", 1)

def test_fixture(till): pass

attempts = []
@pytest.mark.flaky(reruns=1)
def test_retry(behavior):
    attempts.append(1)
    behavior("retried", 1 if len(attempts) > 1 else Lock())

@pytest.mark.xfail
@capture(name=7)
def test_returned(): return 1

def test_late(behavior):
    atexit.register(behavior, "late", 1)

def test_rule():
    with suppress(Exception):
        scrub.register("(", "")

def test_fine(behavior):
    behavior("fine", 1)
"""


@pytest.mark.parametrize("flags", [[], XDIST], ids=["serial", "xdist"])
def test_a_refusal_is_recorded_whatever_swallows_it(project, flags):
    project.write("test_app.py", SWALLOWING)
    output = project.nightward("run", "--", "-p", "rerunfailures", *flags, expect=1).stdout
    assert "10 passed, 1 xfailed" in output
    expected = {
        "::test_thread": "`charge` is captured twice",
        "::test_bad[value]": "`v`",
        "::test_bad[name]": "name must be a str",
        "::test_bad[call]": "takes a name, a value",
        "::test_fork": "group must be a str",
        "::test_fixture": "cannot name a behavior",
        "::test_retry": "`retried`",
        "::test_returned": "name must be a str",
        "::test_late": "pytest had already finished",
        "": "cannot replace '('",
    }
    found = {test.removeprefix("test_app.py"): text for test, text in refusals(project).items()}
    assert found.keys() == expected.keys()
    assert [test for test, text in expected.items() if text not in found[test]] == []
    assert "test_app.py::test_bad" in str(project.status()["incomplete_because"])


WITHHOLDING = """
import os, pytest
ON = "WITHHOLD" in os.environ
collect_ignore = ["retired"]
if ON:
    collect_ignore.append("listed")

def pytest_ignore_collect(collection_path):
    return (ON and collection_path.name == "test_ignored.py") or None

@pytest.hookimpl(wrapper=True)
def pytest_collect_file(file_path):
    found = yield
    return [] if ON and file_path.name == "test_dropped.py" else found

@pytest.hookimpl(tryfirst=True)
def pytest_pycollect_makeitem(name):
    return [] if ON and name in ("test_unmade", "test_method") else None

@pytest.hookimpl(wrapper=True)
def pytest_make_collect_report():
    report = yield
    report.result = [node for node in report.result if not (ON and node.name == "test_each[b]")]
    return report

def pytest_collection_modifyitems(items):
    items[:] = [item for item in items if not (ON and item.name == "test_each[c]")]
"""
MEMBERS = """
import pytest
def test_unmade(behavior): behavior("unmade", 1)
class TestClass:
    def test_method(self, behavior): behavior("method", 1)
@pytest.mark.parametrize("name", "abc")
def test_each(behavior, name): behavior(name, 1)
"""


def test_tests_that_a_hook_withholds_are_not_run_and_deleted_ones_are_removed(project):
    project.write("conftest.py", WITHHOLDING)
    project.write("test_members.py", MEMBERS)
    files = ["test_ignored", "test_dropped", "listed/test_kept", "listed/test_gone", "test_deleted"]
    for file in [*files, "retired/test_old"]:
        project.captures(f"behavior({file.partition('_')[2]!r}, 1)", path=f"{file}.py")
    project.approve_all()
    assert {test["outcome"] for test in records(project, "test")} == {"passed"}

    project.env["WITHHOLD"] = "1"
    withheld = ["b", "c", "dropped", "ignored", "kept", "method", "unmade"]
    status = project.run("--", *XDIST)
    assert (status["boundary"], not_run(status)) == ("partial", sorted([*withheld, "gone"]))
    assert status["narrowed"]
    assert gate(project, "--allow-not-run") == 0
    for file in files[-2:]:
        (project.root / f"{file}.py").unlink()
    status = project.run()
    assert changes(status) == {"deleted": "REMOVED", "gone": "REMOVED"}
    assert not_run(status) == withheld


def test_a_folder_that_its_conftest_skips_is_skipped_and_not_withheld(project):
    project.captures("behavior('a', 1)")
    project.captures("behavior('b', 1)", path="sub/test_b.py")
    project.approve_all()
    project.write("sub/conftest.py", "import pytest\npytest.importorskip('missing')\n")
    assert not_run(project.run()) == ["b"]
    assert [gate(project, flag) for flag in ("--allow-not-run", "--allow-skipped")] == [1, 0]


REPEATED = """
import itertools, os, pytest, unittest
from nightward import capture
ASKED = os.environ.get("ASKED", "")
counts = [itertools.count() for _ in range(2)]

def test_fee(behavior, request):
    behavior("fee", 30 + (next(counts[0]) if ASKED == "vary" else 0))
    behavior(request.node.name, 1)

def test_once(behavior):
    if ASKED != "late" or next(counts[1]):
        behavior("once", 1)

@capture
@pytest.mark.parametrize("span", ["0", "1-2", "2-2"])
def test_rate(span): return span

class Old(unittest.TestCase):
    @pytest.fixture(autouse=True)
    def keep(self, behavior): self.behavior = behavior
    def test_old(self): self.behavior("old", 1)
"""
REPEAT = ["-p", "pytest_repeat", "--count=2"]
FLAKE_FINDER = ["-p", "pytest_flakefinder", "--flake-finder", "--flake-runs=2"]


def test_repeats_of_a_test_are_one_capture_unless_they_differ(project):
    project.write("test_app.py", REPEATED)
    project.approve_all()
    usual = project.status()["verdict_digest"]
    tests = {test["id"] for test in records(project, "test")}
    for flags in [REPEAT, FLAKE_FINDER, [*REPEAT, *FLAKE_FINDER, *XDIST]]:
        status = project.run("--", *flags)
        assert (status["boundary"], status["verdict_digest"]) == ("intact", usual), flags
        assert {test["id"] for test in records(project, "test")} == tests

    status = project.run("--", *REPEAT, env={"ASKED": "vary"}, expect=1)
    assert (status["boundary"], status["unstable"]) == ("incomplete", ["fee"])
    status = project.run("--", *FLAKE_FINDER, env={"ASKED": "late"}, expect=1)
    assert status["boundary"] == "incomplete"
    assert "`once` is captured by only some" in refusals(project)["test_app.py::test_once"]


def test_a_run_of_less_than_the_project_says_that_it_is_narrowed(project):
    project.captures("behavior('a', 1)")
    project.captures("pass", path="sub/test_other.py")
    project.write("few.ini", "[pytest]\npython_files = test_app.py\n")
    for arguments, is_narrowed in [
        (". test_app.py -x -p xdist -n 1", False),
        ("test_app.py", True),
        ("test_app.py -p xdist -n 1", True),
        ("--ignore sub", True),
        ("-o python_files=test_app.py", True),
        ("-c few.ini", True),
    ]:
        project.pytest("--nightward-record", *arguments.split())
        assert project.status()["narrowed"] == is_narrowed, arguments


def test_a_selection_does_not_remove_the_behaviors_of_a_moved_file(project):
    tests = [f"def test_{name}(behavior): behavior({name!r}, 1)" for name in ("login", "cart")]
    project.write("test_old.py", "\n".join(tests))
    project.approve_all()
    (project.root / "test_old.py").rename(project.root / "test_new.py")
    assert project.run()["boundary"] == "intact"
    status = project.run("--", "-k", "login")
    assert (status["boundary"], status["changes"], not_run(status)) == ("partial", [], ["cart"])


def test_a_narrower_run_does_not_erase_a_file_that_could_not_be_imported(project):
    project.captures('behavior("fee", 1)')
    project.approve_all()
    project.write("test_unit.py", "def test_unit(: pass")
    project.nightward("run", expect=2)
    (reason,) = project.run("test_app.py", expect=1)["incomplete_because"]
    assert "test_unit.py" in reason
    project.write("test_unit.py", "def test_unit(): pass")
    assert project.run("test_unit.py", "--", "test_app.py")["boundary"] == "intact"
