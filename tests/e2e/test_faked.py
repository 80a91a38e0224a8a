"""Capturing works whatever a test has faked."""

import pytest
from capturing import payloads

FAKING = """
import datetime, os, sys, pytest
from contextlib import ExitStack
from unittest import mock
from nightward import capture

NAMES = '''builtins.open io.open io.FileIO os.getpid os.getcwd os.stat os.lstat os.write os.urandom
    os.path.abspath os.path.realpath os.path.join os.fspath json.dumps json.loads time.time
    pathlib.Path threading.Lock hashlib.sha256'''.split()

def fake_everything():
    stack = ExitStack()
    for patch in [mock.patch(name, side_effect=AssertionError(name)) for name in NAMES]:
        stack.enter_context(patch)
    return stack

def test_functions(behavior):
    with fake_everything(), mock.patch("os.name", "nt"), mock.patch("os.sep", "\\\\"):
        behavior("functions/1", {"a": [1]})

def test_modules(behavior):
    with mock.patch.dict(sys.modules, {"optional": None}):
        behavior("modules", datetime.date(2024, 1, 2))

def test_no_modules(behavior):
    with mock.patch.dict(sys.modules, clear=True):
        behavior("no modules", 1)

def test_disk(fs, behavior):
    behavior("disk", datetime.date(2024, 1, 3))

@capture
def test_returned(fs):
    return 1

def test_later(behavior):
    behavior("later", datetime.date(2024, 1, 4))

def test_left_behind(behavior, tmp_path):
    os.chdir(tmp_path)
    for name in set(os.environ) - {"PYTEST_CURRENT_TEST"}:
        del os.environ[name]
    mock.patch("os.getpid", return_value=1).start()
    behavior("left behind", 1)
"""
PLUGIN = ["-p", "pyfakefs.pytest_plugin"]


@pytest.fixture
def faking(project):
    project.write("test_app.py", FAKING)
    return project


def test_a_plain_pytest_passes(faking):
    assert "7 passed" in faking.pytest(*PLUGIN).stdout


def test_every_capture_is_recorded(faking):
    faking.pytest("--nightward-record", *PLUGIN)
    faking.nightward("review")
    faking.nightward("approve", "--all")
    assert payloads(faking) == {
        "functions/1": {"a": [1]},
        "modules": {"!date": "2024-01-02"},
        "no modules": 1,
        "disk": {"!date": "2024-01-03"},
        "test_returned": 1,
        "later": {"!date": "2024-01-04"},
        "left behind": 1,
    }
    for first in ["test_disk", "test_no_modules"]:
        status = faking.run(f"test_app.py::{first}", "test_app.py", "--keep-duplicates", *PLUGIN)
        assert status["boundary"] == "intact"
