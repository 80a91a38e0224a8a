"""Runs one step of action.yml. It needs only the standard library."""

import io
import sys

from nightward_action import comment, compare, gate, install, runner

STEPS = {
    "install": install.main,
    "compare": compare.main,
    "gate": gate.main,
    "comment": comment.main,
}


def main() -> int:
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8", errors="replace", line_buffering=True)
    try:
        return STEPS[sys.argv[1]]()
    except runner.ActionError as error:
        runner.annotate("error", str(error))
        return 2


if __name__ == "__main__":
    sys.exit(main())
