"""Workers and CI jobs give the verdict of one serial run."""

import shutil

import pytest
from capturing import gate, not_run

from harness import Project, changes

XDIST = ["--", "-p", "xdist", "-n", "2"]
# Each job had an environment of its own, so a merge records none.
MERGED = {"packages": None}
SUITE = """
import os, pytest
from nightward import capture
ASKED = os.environ.get("ASKED", "").split()

@pytest.mark.parametrize("i", range(200))
def test_case(behavior, i):
    if i == 7 and "delete" in ASKED:
        return
    if i == 8 and "skip" in ASKED:
        pytest.skip()
    n = -i if i == 150 and "wrong" in ASKED else i
    behavior(f"c{i}", {"n": n, "tags": {"a", "b", "c"}, "pid": os.getpid()}, group="g")
    if i == 9 and "crash" in ASKED:
        os._exit(1)
    assert not (i == 9 and "fail" in ASKED)

@pytest.mark.xdist_group("together")
class TestA:
    @capture
    def test_sum(self): return 1

class TestB:
    @capture
    def test_sum(self): return 2
"""


def write_suite(project):
    project.write("pytest.ini", "[pytest]\nmarkers = xdist_group\n")
    project.write("conftest.py", "from nightward import scrub\nscrub.register_field('pid')\n")
    project.write("test_app.py", SUITE)


@pytest.fixture
def suite(project):
    write_suite(project)
    project.approve_all()
    return project


def verdict(status):
    return {key: value for key, value in status.items() if key not in ("generated_at", "narrowed")}


def run_job(project, job, *flags, of=2, **options):
    """Run one job of a matrix in a checkout of its own, and return the folder that it exports."""
    checkout = Project(project.root.with_name(f"job{job}"))
    checkout.env = project.env
    shutil.copytree(project.root, checkout.root, dirs_exist_ok=True)
    folder = project.root.with_name(f"shard{job}")
    split = ["-p", "pytest-split", "--splits", of, "--group", job]
    checkout.nightward("run", "--shard-out", folder, *flags, "--", *split, **options)
    return folder


def merge(project, *folders, expect=0):
    project.nightward("merge", *folders, expect=expect)
    return project.status()


def test_workers_give_the_store_of_a_serial_run(suite, tmp_path):
    parallel = Project(tmp_path / "parallel")
    write_suite(parallel)
    del parallel.env["PYTEST_DISABLE_PLUGIN_AUTOLOAD"]
    parallel.nightward("run", "--", "-n", "4")
    parallel.nightward("review")
    parallel.nightward("approve", "--all")
    assert len(suite.committed_files()) == 203
    assert parallel.committed_files() == suite.committed_files()
    assert verdict(parallel.status()) == verdict(suite.status())


def test_workers_give_the_verdict_of_a_serial_run(suite):
    suite.env["ASKED"] = "wrong delete skip"
    serial = suite.run()
    assert (changes(serial), not_run(serial)) == ({"c150": "CHANGED", "c7": "REMOVED"}, ["c8"])
    assert verdict(suite.run(*XDIST, "--dist", "loadgroup")) == verdict(serial)
    suite.pytest("--nightward-record", "-p", "xdist", "--dist", "load", "--tx", "2*popen")
    assert verdict(suite.status()) == verdict(serial)


def test_a_crashed_worker_costs_only_the_test_that_it_was_running(suite):
    status = suite.run(*XDIST, env={"ASKED": "crash"}, expect=1)
    assert (status["boundary"], changes(status), not_run(status)) == ("incomplete", {}, ["c9"])
    assert gate(suite, "--allow-not-run", "--allow-skipped") == 1


def test_one_name_on_two_workers_is_an_error_that_names_both_tests(project):
    for name in "ab":
        project.captures("behavior('sum', 1)", path=f"test_{name}.py")
    status = project.run(*XDIST, "--dist", "loadfile", expect=1)
    assert "both test_a.py::test_app and test_b.py::test_app" in str(status["incomplete_because"])
    project.nightward("review")
    project.nightward("approve", "--all", expect=None)
    assert gate(project) == 1


def test_a_retry_on_another_worker_never_hides_a_mismatch(project):
    project.captures("behavior('r', 1)")
    project.approve_all()
    project.captures(
        "marker = tmp / 'crashed'",
        "behavior('r', 1 if marker.exists() else 2)",
        "if not marker.exists(): marker.touch(); os._exit(1)",
        imports=f"import os, pathlib\ntmp = pathlib.Path({str(project.root.parent)!r})",
    )
    status = project.run(*XDIST, "-p", "rerunfailures", "--reruns", "1", expect=1)
    assert (status["boundary"], changes(status), not_run(status)) == ("incomplete", {}, ["r"])


def test_jobs_are_partial_alone_and_intact_together(suite):
    serial = verdict(suite.status())
    first, second = (run_job(suite, job) for job in (1, 2))
    assert Project(suite.root.with_name("job1")).status()["boundary"] == "partial"
    for folders in [(first, second), (second, first, first)]:
        assert verdict(merge(suite, *folders)) == serial | MERGED
    assert gate(suite) == 0

    alone = merge(suite, first)
    assert (alone["boundary"], changes(alone), len(alone["not_run"])) == ("partial", {}, 101)
    assert gate(suite) == 1


def test_a_merged_breach_is_the_serial_one_and_can_be_approved(suite):
    suite.env["ASKED"] = "wrong delete"
    serial = verdict(suite.run())
    folders = [run_job(suite, job, "--shard", f"{job}/2") for job in (1, 2)]
    assert verdict(merge(suite, *folders)) == serial | MERGED
    suite.nightward("review")
    suite.nightward("approve", "c150")
    suite.nightward("approve", "--remove", "c7")
    assert suite.run()["boundary"] == "intact"


def test_a_missing_numbered_job_is_named_and_cannot_be_waived(suite):
    status = merge(suite, run_job(suite, 1, "--shard", "1/2"), expect=1)
    assert (status["boundary"], changes(status)) == ("incomplete", {})
    assert "missing shards: 2/2" in status["incomplete_because"]
    assert gate(suite, "--allow-not-run", "--allow-skipped") == 1


def test_a_missing_job_is_noticed_even_if_it_holds_no_approved_behavior(project):
    project.captures("behavior('a', 1)")
    project.approve_all()
    project.captures("behavior('b', 1)", path="test_new.py")
    assert merge(project, run_job(project, 1))["boundary"] == "partial"


def test_a_job_with_no_tests_is_part_of_the_whole(project):
    project.captures("behavior('a', 1)")
    project.approve_all()
    folders = [run_job(project, job, "--shard", f"{job}/2") for job in (1, 2)]
    assert merge(project, *folders)["boundary"] == "intact"


def test_a_failed_damaged_or_foreign_job_is_never_intact(suite):
    second = run_job(suite, 2)
    failed = run_job(suite, 1, env={"ASKED": "fail"}, expect=1)
    assert merge(suite, failed, second, expect=1)["boundary"] == "incomplete"

    first = run_job(suite, 1)
    (shard,) = first.glob("*.jsonl")
    lines = shard.read_bytes().splitlines(keepends=True)
    shard.write_bytes(b"".join(lines[:-1]))
    assert merge(suite, first, second, expect=1)["boundary"] == "incomplete"
    shard.write_bytes(b"".join(lines))
    assert merge(suite, first, second)["boundary"] == "intact"
    assert merge(suite, first, second.with_name("absent"), expect=2)["boundary"] == "unknown"

    suite.write("rates.py", "RATE = 2\n")
    status = merge(suite, first, run_job(suite, 2), expect=1)
    assert status["incomplete_because"] == [f"{first} was captured from other code: rates.py"]


def test_a_complete_merge_sees_the_policy_of_the_whole_project(project):
    project.write("old/conftest.py", "from nightward import scrub\nscrub.register_field('x')\n")
    for name in "ab":
        project.captures(f"behavior('{name}', 1)", path=f"old/test_{name}.py")
    project.approve_all()
    (project.root / "old/conftest.py").unlink()
    serial = project.run()
    assert changes(serial) == {":policy": "POLICY"}
    folders = [run_job(project, job) for job in (1, 2)]
    assert verdict(merge(project, *folders)) == verdict(serial) | MERGED


def test_a_behavior_that_one_jobs_passing_test_no_longer_captures_closes_the_merge(project):
    project.captures(
        'behavior("other", 1)',
        'if os.environ.get("JOB") != "2": behavior("export", 1)',
        imports="import os",
    )
    project.approve_all()
    folders = [project.root.with_name(f"shard{job}") for job in (1, 2)]
    for job, folder in enumerate(folders, 1):
        project.nightward(
            "run", "--shard-out", folder, "--shard", f"{job}/2", env={"JOB": str(job)}
        )
    status = merge(project, *folders, expect=1)
    assert status["boundary"] == "incomplete"
    assert "export" in status["incomplete_because"][0]


def test_a_file_that_every_job_ignores_is_no_sign_of_a_missing_job(project):
    project.captures('behavior("fee", 1)')
    project.write("test_windows.py", "def test_registry(): pass")
    project.write(
        "conftest.py",
        """
        def pytest_ignore_collect(collection_path):
            return collection_path.name == "test_windows.py" or None
        """,
    )
    project.approve_all()
    assert merge(project, run_job(project, 1), run_job(project, 2))["boundary"] == "intact"
