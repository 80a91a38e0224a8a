#!/usr/bin/env python3
"""Builds, tests and packages nightward. Run `./x --help`."""

import sys

from tools.tasks import main

if __name__ == "__main__":
    sys.exit(main())
