"""`python -m nightshift.cli` starts the native program, which then gates with this Python."""

import sys

from nightward.__main__ import start


def main() -> int:
    return start("nightshift")


if __name__ == "__main__":
    sys.exit(main())
