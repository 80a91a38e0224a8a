"""Holds and kills a `nightward` process at a chosen point."""

import contextlib
import fcntl
import os
import signal
import subprocess
import tempfile
import time
from pathlib import Path

from harness import NIGHTWARD

# The tests wait here until the file named by HOLD is gone. It tells who is waiting.
HOLDING_CONFTEST = """
    import os
    import time
    from pathlib import Path

    def pytest_runtest_teardown():
        if hold := os.environ.pop("HOLD", None):
            Path(hold + ".draft").write_text(str(os.getpid()))
            os.rename(hold + ".draft", hold)
            while os.path.exists(hold):
                time.sleep(0.005)
"""


@contextlib.contextmanager
def folder_in_memory():
    """Where possible. A kill loses no written page, so flushing to a disk only takes time."""
    memory = "/dev/shm" if os.access("/dev/shm", os.W_OK) else None
    with tempfile.TemporaryDirectory(dir=memory) as folder:
        yield Path(folder)


def wait_until(condition):
    deadline = time.monotonic() + 120
    while not condition():
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.005)


def has_ended(pid):
    state = subprocess.run(["ps", "-o", "stat=", "-p", str(pid)], capture_output=True, check=False)
    return state.stdout.strip()[:1] in (b"", b"Z")


@contextlib.contextmanager
def started(project, *command, env=None):
    """A process that is killed, if need be, at the end of the block."""
    process = subprocess.Popen(
        command,
        cwd=project.root,
        env=project.env | (env or {}),
        stdin=subprocess.DEVNULL,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
    )
    try:
        yield process
    finally:
        process.kill()
        process.wait()


@contextlib.contextmanager
def held_run(project, *command):
    """A run whose first test has captured. It goes on at the end of the block.

    The project needs `HOLDING_CONFTEST`. Yields the process and the id of pytest's.
    """
    hold = project.root.parent / "hold"
    with started(project, *(command or (NIGHTWARD, "run")), env={"HOLD": str(hold)}) as process:
        wait_until(lambda: hold.exists() or process.poll() is not None)
        try:
            yield process, int(hold.read_text())
        finally:
            hold.unlink()
        process.wait()


class Stepper:
    """Steps a process from one new file to the next. The kernel stops it, so none is missed."""

    def __init__(self, process):
        self.process = process
        self._wait()

    def past(self, folder, count=1):
        """Run until `count` entries have appeared in `folder`. False if the process ended first."""
        if self.process.returncode is not None:
            return False
        watch = os.open(folder, os.O_RDONLY)
        try:
            fcntl.fcntl(watch, fcntl.F_SETSIG, signal.SIGSTOP)
            fcntl.fcntl(watch, fcntl.F_NOTIFY, fcntl.DN_CREATE | fcntl.DN_MULTISHOT)
            fcntl.fcntl(watch, fcntl.F_SETOWN, self.process.pid)
            return all(self._step() for _ in range(count))
        finally:
            os.close(watch)

    def until_exists(self, path):
        while not path.exists():
            if not self.past(path.parent):
                return False
        return True

    def resume(self):
        os.kill(self.process.pid, signal.SIGCONT)

    def _step(self):
        self.resume()
        return self._wait()

    def _wait(self):
        event = os.waitid(os.P_PID, self.process.pid, os.WSTOPPED | os.WEXITED | os.WNOWAIT)
        if event.si_code != os.CLD_STOPPED:
            self.process.wait()
        return event.si_code == os.CLD_STOPPED


@contextlib.contextmanager
def stepped(project, *arguments):
    """`nightward`, stopped before it starts. It gets `kill -9` at the end of the block."""
    with started(project, "sh", "-c", 'kill -STOP $$; exec "$@"', "-", NIGHTWARD, *arguments) as it:
        yield Stepper(it)
