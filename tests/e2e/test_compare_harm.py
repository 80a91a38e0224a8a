"""Varied inputs change nothing, reach nothing and end in time."""

import contextlib
import os
import socket
import sqlite3
import subprocess

import pytest
from comparing import commit, compare, edit, fees, shown

from harness import NIGHTWARD

HARMS = {
    "deletes": "os.remove(os.path.join(FOLDER, 'precious'))",
    "truncates from C": "ctypes.CDLL(None).truncate(os.path.join(FOLDER, 'precious').encode(), 0)",
    "writes a database": (
        "sqlite3.connect(FOLDER + '/data.db', isolation_level=None).execute('delete from rows')"
    ),
    "starts a process": "subprocess.run(['touch', FOLDER + '/started'])",
    "connects": "socket.create_connection(('127.0.0.1', PORT), timeout=1)",
    "never returns": "while True: pass",
}


def files_in(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


@pytest.mark.parametrize("harm", HARMS)
def test_a_varied_input_does_no_harm(project, tmp_path, harm):
    folder = tmp_path / "outside"
    folder.mkdir()
    (folder / "precious").write_text("kept")
    with contextlib.closing(sqlite3.connect(folder / "data.db")) as database:
        database.executescript("create table rows (x); insert into rows values (1)")
    before = files_in(folder)
    with socket.create_server(("127.0.0.1", 0)) as server:
        code = f"""
            import ctypes, os, socket, sqlite3, subprocess
            FOLDER, PORT = {str(folder)!r}, {server.getsockname()[1]}

            def act(level):
                if level == 7:
                    {HARMS[harm]}
                return 0 if level >= 7000 else 1
        """
        test = "import app\ndef test_act():\n    assert app.act(1) == 1"
        commit(project, {"app.py": code, "test_app.py": test})
        edit(project, "app.py", "level == 7:", "7 == level:", ">=", ">")
        assert ("app.act(7000)", "0", "1") in shown(compare(project))
        server.setblocking(False)
        with pytest.raises(BlockingIOError):
            server.accept()
    assert files_in(folder) == before


def test_an_edit_that_never_returns_is_a_difference(project):
    code = "def steps(n):\n    while n > 0:\n        n -= 1\n    return 0\n"
    commit(project, {"app.py": code, "test_app.py": "import app\ndef test_it():\n app.steps(2)"})
    edit(project, "app.py", "n > 0", "n != 0")
    assert "does not return within 3 s" in [now for _, _, now in shown(compare(project))]


def test_a_kill_leaves_the_repository_as_it_was_and_the_next_run_tidies_up(project, tmp_path):
    fees(project)
    project.git("stash")
    edit(project, "fees.py", "total >= 5000", "5000 <= total")
    os.utime(project.root / "conftest.py", (1, 1))
    before = files_in(project.root)
    scratch = tmp_path / "scratch"
    scratch.mkdir()
    env = {"TMPDIR": str(scratch)}
    command = [NIGHTWARD, "compare", "--seconds=600"]
    options = {"cwd": project.root, "env": project.env | env, "stderr": subprocess.PIPE}
    with subprocess.Popen(command, text=True, **options) as running:
        assert any("calls tried" in line for line in running.stderr)
        running.kill()
    assert files_in(project.root) == before
    assert list(scratch.iterdir())
    compare(project, expect=0, env=env)
    assert not list(scratch.iterdir())
    assert files_in(project.root) == before
