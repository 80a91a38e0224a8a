"""install.md starts with an empty virtualenv, Node, and a packaged checkout beside the project."""

import os
import shlex
import sys
import venv

import pytest
from javascript import DIST, ensure_node

MARKS = [pytest.mark.slow, pytest.mark.packages]


def set_up(project, request):
    checkout = project.root.parent / "nightward"
    checkout.mkdir()
    (checkout / "dist").symlink_to(DIST)

    virtualenv = project.root.parent / "virtualenv"
    programs = virtualenv / "bin"
    venv.create(virtualenv, symlinks=True)
    # Borrowing pip takes less time than installing it.
    pip = shlex.join([sys.executable, "-m", "pip", "--python", str(programs / "python")])
    project.write(programs / "pip", f'#!/bin/sh\nexec {pip} "$@"\n').chmod(0o755)

    project.env["PATH"] = os.pathsep.join([str(programs), str(ensure_node()), os.defpath])
    project.env["VIRTUAL_ENV"] = str(virtualenv)
    project.env["npm_config_offline"] = "true"
    del project.env["PYTEST_DISABLE_PLUGIN_AUTOLOAD"]
    project.write("package.json", "{}")
