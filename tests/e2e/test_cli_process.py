"""`nightward` as a process: its terminal, its pipes, its children and its lock."""

import os
import select
import signal
import subprocess

import pexpect
import pytest
from processes import HOLDING_CONFTEST, wait_until

from harness import NIGHTWARD

PATIENCE = 120
# The test and its stubborn child hold a named pipe open, so the pipe ends when both have died.
HANGING_TEST = """
    import os, subprocess, sys, time

    CHILD = "import signal, time; signal.signal(2, signal.SIG_IGN)"
    CHILD += "; print(flush=True); time.sleep(300)"

    def test_app(behavior):
        behavior("a", 1)
        if "PIPE" in os.environ:
            pipe = open(os.environ["PIPE"], "w")
            subprocess.Popen([sys.executable, "-c", CHILD], stdout=pipe)
            time.sleep(300)
"""


@pytest.fixture
def breached(project):
    project.captures("behavior('a', 1)")
    project.nightward("run")
    return project


def test_colour_is_for_a_terminal_that_has_not_declined_it(breached):
    def on_terminal(**variables):
        env = {key: value for key, value in breached.env.items() if key != "NO_COLOR"}
        env |= {"TERM": "xterm"} | variables
        return pexpect.run(f"{NIGHTWARD} review", cwd=breached.root, env=env, timeout=PATIENCE)

    piped = breached.nightward("review", env={"TERM": "xterm"}).stdout
    assert "\x1b" not in piped
    assert b"\x1b[" in on_terminal()
    assert on_terminal(NO_COLOR="1").decode().replace("\r\n", "\n") == piped


@pytest.mark.parametrize(
    ("command", "code"), [("gate", 1), ("status", 0), ("status --json", 0), ("review", 0)]
)
def test_a_closed_pipe_leaves_the_exit_code_alone_and_marks_nothing(breached, command, code):
    reader, writer = os.pipe()
    os.close(reader)
    with open(writer, "wb") as closed:
        result = subprocess.run(
            [NIGHTWARD, *command.split()],
            cwd=breached.root,
            env=breached.env,
            stdout=closed,
            stderr=subprocess.PIPE,
            check=False,
        )
    assert (result.returncode, result.stderr) == (code, b"")
    breached.nightward("approve", "a", expect=2)


def test_output_is_utf8_whatever_the_locale(project):
    project.captures("behavior('가격', '₩')")
    printed = project.nightward("run", env={"LC_ALL": "C"}).stdout
    assert printed.index("1 passed") < printed.index("가격")


def test_pytests_progress_arrives_while_the_tests_still_run(project, tmp_path):
    project.captures("behavior('a', 1)")
    project.write("conftest.py", HOLDING_CONFTEST)
    hold = tmp_path / "hold"
    env = project.env | {"HOLD": str(hold)}
    run = pexpect.spawn(NIGHTWARD, ["run", "--", "-vv"], cwd=project.root, env=env)
    with run:
        run.expect("test_app.py::test_app", timeout=PATIENCE)
        wait_until(hold.exists)
        hold.unlink()
        run.expect("1 passed", timeout=PATIENCE)


def read_when_ready(pipe):
    assert select.select([pipe], [], [], PATIENCE)[0], "the tests' processes are still there"
    return os.read(pipe, 100)


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGTERM, signal.SIGHUP])
def test_an_interrupted_run_stops_its_children_and_leaves_the_gate_closed(project, tmp_path, stop):
    project.write("test_app.py", HANGING_TEST)
    project.approve_all()
    os.mkfifo(tmp_path / "pipe")
    pipe = os.open(tmp_path / "pipe", os.O_RDONLY | os.O_NONBLOCK)
    env = project.env | {"PIPE": str(tmp_path / "pipe")}
    with subprocess.Popen([NIGHTWARD, "run"], cwd=project.root, env=env) as run:
        try:
            assert read_when_ready(pipe) == b"\n"
            project.nightward("run", expect=2)
            assert project.status()["boundary"] == "stale"
        finally:
            run.send_signal(stop)
    assert run.returncode == 2
    assert read_when_ready(pipe) == b""
    os.close(pipe)
    project.nightward("gate", expect=1)
    project.nightward("gate", "--run")


@pytest.mark.skipif(not os.path.exists("/dev/full"), reason="needs a device that is always full")
def test_a_report_that_cannot_be_written_is_an_error(breached):
    command = '"$0" status --format junit > /dev/full'
    assert "space" in breached.command("sh", "-c", command, NIGHTWARD, expect=2).stderr


def test_no_line_of_output_starts_a_workflow_command(project):
    project.captures('behavior("v", 1, group="::stop-commands::x")')
    for command in ("run", "gate", "review"):
        lines = project.nightward(command, expect=None).stdout.splitlines()
        assert any("stop-commands" in line for line in lines)
        assert not any(line.lstrip().startswith("::") for line in lines)


def test_a_limit_on_address_space_is_named_if_the_engine_cannot_start(breached):
    result = breached.command("sh", "-c", 'ulimit -v 4000000; "$0" gate', NIGHTWARD, expect=None)
    assert (result.returncode, "ulimit" in result.stderr) in [(1, False), (2, True)]


def test_what_the_project_leaves_for_the_exit_is_still_done(project):
    conftest = """
        import atexit, pathlib, tempfile
        LOG = open("unclosed.log", "w")
        SCRATCH = tempfile.TemporaryDirectory(prefix="scratch", dir=".")
        atexit.register(pathlib.Path("exit.log").write_text, "done")
        def pytest_sessionfinish():
            LOG.write("buffered")
    """
    project.write("conftest.py", conftest)
    project.captures("behavior('a', 1)")
    project.nightward("run")
    assert (project.root / "unclosed.log").read_text() == "buffered"
    assert (project.root / "exit.log").read_text() == "done"
    assert list(project.root.glob("scratch*")) == []
