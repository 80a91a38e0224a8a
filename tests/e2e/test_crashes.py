"""`kill -9` at any point gives no wrong intact and no half approval, and needs no cleaning up."""

import random
import shutil
import signal
import sys
import time
from collections import Counter

import pytest
from processes import HOLDING_CONFTEST, folder_in_memory, has_ended, held_run, stepped, wait_until
from shop import approved, closed_gate, rerun, set_prices, template, verdict

from harness import NIGHTWARD, Project

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="needs dnotify and PDEATHSIG")

BEHAVIORS = 500


@pytest.fixture
def tmp_path():
    with folder_in_memory() as folder:
        yield folder


@template
def reviewed_changes(project):
    """500 behaviors have changed and been reviewed."""
    loop = f"for n in range({BEHAVIORS}): behavior(f'price{{n:03}}', {{'n': n, 'rate': RATE}})"
    project.captures(loop, imports="RATE = 1")
    project.approve_all()
    project.captures(loop, imports="RATE = 2")
    project.commit()
    project.nightward("run")
    project.nightward("review")


def baselines(project):
    return {file.name: file.read_bytes() for file in (project.store / "baseline").iterdir()}


def count_approved(project):
    return sum(b'"rate": 2' in content for content in baselines(project).values())


def kill_approve(project, phase, count):
    with stepped(project, "approve", "--all") as approve:
        run = project.store / "run"
        if phase == "replacing":
            assert approve.past(project.store / "baseline", count)
        elif phase == "committed":
            assert approve.until_exists(run / "journal")
        elif phase == "staging":
            shutil.rmtree(run / "staging", ignore_errors=True)
            assert approve.until_exists(run / "staging")
            assert approve.past(run / "staging", count)
        else:
            # The seal, the manifest and the report, after the last baseline.
            assert approve.until_exists(run / "journal")
            approve.past(run, 1 + count % 4)


@pytest.mark.parametrize("seed", range(2))
def test_70_kills_of_approve_leave_all_of_it_or_none(project, tmp_path, seed):
    chance = random.Random(seed)
    before = baselines(reviewed_changes(project))
    unharmed = reviewed_changes(Project(tmp_path / "unharmed"))
    pending = {file: file.read_bytes() for file in project.store.rglob("*") if file.is_file()}
    unharmed.nightward("approve", "--all")
    after = baselines(unharmed)
    found = Counter()

    for _ in range(70):
        phase = chance.choice(["staging", "committed", "replacing", "replacing", "finishing"])
        kill_approve(project, phase, chance.randint(1, BEHAVIORS))
        found["torn"] += 0 < count_approved(project) < BEHAVIORS

        status = project.status()
        outcome = (status["boundary"], status["unapproved"], baselines(project))
        if phase == "staging":
            assert outcome == ("breached", BEHAVIORS, before)
        else:
            assert outcome == ("intact", 0, after)
            for file, content in pending.items():
                file.write_bytes(content)
        found[status["boundary"]] += 1

    assert min(found["torn"], found["breached"], found["intact"]) >= 8, found
    kill_approve(project, "staging", 250)
    project.nightward("approve", "--all")
    assert verdict(project) == ("intact", {})
    assert project.committed_files() == unharmed.committed_files()


def test_60_kills_of_run_never_open_the_gate_on_a_regression(project):
    chance = random.Random(0)
    before = approved(project).committed_files()
    run = project.store / "run"
    # The regression is in the environment, so that no edited file closes the gate for the run.
    project.write("pricing.py", "import os\nTOTAL = int(os.environ.get('TOTAL', 10))\n")
    started = time.monotonic()
    assert rerun(project) == ("intact", {})
    # The kills must fall both before and after a run's end, however fast this machine is.
    latest = 3 * (time.monotonic() - started)
    intact = shutil.copytree(run, project.root.parent / "intact")
    project.env["TOTAL"] = "99"
    found = Counter()

    for _ in range(60):
        shutil.rmtree(run)
        shutil.copytree(intact, run)
        with stepped(project, "run") as process:
            # This is the point at which the run takes the last verdict away.
            assert process.until_exists(run / "journal")
            if chance.random() < 0.65:
                process.past(run, chance.randint(0, 9))
            else:
                process.resume()
                time.sleep(chance.uniform(0, latest))
        found["in a commit"] += (run / "journal").exists()

        boundary, moved = verdict(project)
        assert (boundary, moved) in [("stale", {}), ("breached", {"total": "CHANGED"})]
        assert project.committed_files() == before
        found[boundary] += 1
        if chance.random() < 0.15:
            assert rerun(project) == ("breached", {"total": "CHANGED"})
        else:
            assert "lock" not in project.nightward("report", expect=None).stderr

    assert min(found["in a commit"], found["stale"], found["breached"]) >= 8, found


def test_a_kill_of_the_command_that_finishes_an_approval_loses_nothing(project):
    kill_approve(reviewed_changes(project), "replacing", 100)
    with stepped(project, "gate") as gate:
        assert gate.past(project.store / "baseline", 100)
    assert count_approved(project) == 200

    assert verdict(project) == ("intact", {})
    assert count_approved(project) == BEHAVIORS


def test_undoing_a_killed_approval_with_git_does_not_leave_the_other_half(project):
    kill_approve(reviewed_changes(project), "replacing", 200)
    project.git("checkout", "--", ".nightward")

    boundary, _ = verdict(project)
    assert (count_approved(project), boundary) in [(0, "breached"), (BEHAVIORS, "intact")]


def test_half_an_approval_whose_journal_is_damaged_is_never_intact(project):
    kill_approve(reviewed_changes(project), "replacing", 200)
    project.write(".nightward/run/journal", b"\xff" * 40)

    assert verdict(project)[0] == "stale"
    boundary, moved = rerun(project)
    assert (boundary, len(moved)) == ("breached", BEHAVIORS - count_approved(project))


def test_a_gate_asked_in_the_middle_of_an_approval_waits_for_all_of_it(project):
    with stepped(reviewed_changes(project), "approve", "--all") as approve:
        assert approve.past(project.store / "baseline", 250)
        with stepped(project, "gate") as gate:
            gate.resume()
            with open("/proc/locks") as locks:
                wait_until(lambda: locks.seek(0) or f" {gate.process.pid} " in locks.read())
            approve.resume()
            assert (approve.process.wait(), gate.process.wait()) == (0, 0)


@pytest.mark.parametrize("stop", [signal.SIGKILL, signal.SIGTERM, signal.SIGINT])
def test_a_stopped_run_takes_its_tests_with_it_and_leaves_no_lock(project, stop):
    approved(project).write("conftest.py", HOLDING_CONFTEST)
    with held_run(project) as (run, tests):
        run.send_signal(stop)
        assert run.wait() != 0
        wait_until(lambda: has_ended(tests))

    assert "did not finish" in closed_gate(project)
    assert rerun(project) == ("intact", {})


@pytest.mark.parametrize("stop", [signal.SIGKILL, signal.SIGTERM])
def test_a_run_names_the_signal_that_ended_its_tests(project, stop):
    approved(project).captures(f"os.kill(os.getpid(), {stop.value})", imports="import os")

    assert stop.name in project.nightward("run", expect=2).stderr
    assert project.status()["boundary"] == "unknown"


def test_a_forked_child_of_a_killed_recording_holds_no_lock_and_records_nothing(project, tmp_path):
    approved(project).write("conftest.py", HOLDING_CONFTEST)
    hold, done = tmp_path / "child-hold", tmp_path / "child-done"
    hold.touch()
    forking = f"""
        import os
        import time

        def test_fork(behavior):
            if os.fork() == 0:
                while os.path.exists({str(hold)!r}):
                    time.sleep(0.01)
                try:
                    behavior("late", "x" * 2_000_000)
                finally:
                    open({str(done)!r}, "w").close()
                    os._exit(0)
    """
    test = project.write("test_a.py", forking)
    try:
        recording = (sys.executable, "-m", "pytest", "-p", "nightward", "--nightward-record")
        with held_run(project, *recording) as (process, _):
            process.kill()
        test.unlink()
        set_prices(project, total=99)
        assert rerun(project) == ("breached", {"total": "CHANGED"})
    finally:
        hold.unlink()
    wait_until(done.exists)
    assert verdict(project) == ("breached", {"total": "CHANGED"})


def test_two_writers_never_interleave(project):
    approved(project).write("conftest.py", HOLDING_CONFTEST)
    set_prices(project, total=99)
    project.nightward("run")
    project.nightward("review")
    before = project.committed_files()

    with held_run(project, NIGHTWARD, "run") as (first, _):
        for second in ["run", "approve total", "reject total", "report", "gate --run", "sign"]:
            assert "holds the lock" in project.nightward(*second.split(), expect=2).stderr
        assert "holds the lock" in project.pytest("--nightward-record", expect=4).stderr

    assert first.returncode == 0
    assert verdict(project) == ("breached", {"total": "CHANGED"})
    assert project.committed_files() == before
