"""`python -m nightward` starts the native program, which then tests with this Python."""

import os
import sys

from ._installation import find_program


def start(name: str) -> int:
    """Become the wheel's program `name`, with this process's arguments."""
    program = find_program(name)
    if program is None:
        print(
            f"error: the `{name}` program is missing from this installation\n"
            "hint: install the nightward-gate wheel again, with `--force-reinstall`",
            file=sys.stderr,
        )
        return 2
    command = [program, *sys.argv[1:]]
    environment = {**os.environ, "NIGHTWARD_PYTHON": sys.executable}
    if sys.platform == "win32":
        import signal
        import subprocess

        # Windows has no real exec. The program gets Ctrl-C too, and decides the exit code.
        signal.signal(signal.SIGINT, lambda *_: None)
        return subprocess.call(command, env=environment)
    os.execve(program, command, environment)


if __name__ == "__main__":
    sys.exit(start("nightward"))
