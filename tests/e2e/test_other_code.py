"""A run in which the project's code came from another place that differs is incomplete."""

import os
import sys
from pathlib import Path

import pytest
from shards import records

from harness import Project

TAX = "def tax(cents):\n    return cents * {} // 100\n"
IN_PROCESS = "import shop\ndef test_tax(behavior): behavior('tax', shop.tax(1000))\n"
IN_SUBPROCESS = """
import subprocess, sys
def test_tax(behavior):
    program = "import shop; print(shop.tax(1000))"
    behavior("tax", int(subprocess.check_output([sys.executable, "-c", program])))
"""
IN_SCRIPT = """
import subprocess, sys
def test_tax(behavior):
    behavior("tax", int(subprocess.check_output(["sh", "tax.sh", sys.executable])))
"""


@pytest.fixture
def task(project):
    """A worktree inside the main checkout, whose `src` is installed."""
    project.write("src/shop/__init__.py", TAX.format(7))
    project.write("tests/test_tax.py", IN_PROCESS)
    project.write(".gitignore", ".claude\n__pycache__\n")
    project.env["PYTHONPATH"] = str(project.root / "src")
    project.approve_all()
    project.commit()
    project.git("worktree", "add", "--quiet", ".claude/worktrees/task")
    task = Project(project.root / ".claude/worktrees/task")
    task.env = project.env
    return task


def copies(project):
    return {
        (copy["source"], copy["loaded"])
        for end in records(project, "end")
        for copy in end["copies"]
    }


def test_another_checkout_closes_the_gate_once_it_differs(project, task):
    assert task.run()["boundary"] == "intact"
    task.write("src/shop/__init__.py", TAX.format(99))
    task.write("tax.sh", '"$1" -c "import shop; print(shop.tax(1000))"')
    paths = ("src/shop/__init__.py", str(project.root / "src/shop/__init__.py"))
    for test, flags in [
        (IN_PROCESS, []),
        (IN_PROCESS, ["-p", "xdist", "-n", "1"]),
        (IN_SUBPROCESS, []),
        (IN_SCRIPT, []),
    ]:
        task.write("tests/test_tax.py", test)
        status = task.run("--", *flags, expect=None)
        assert copies(task) == {paths}
        assert status["boundary"] == "incomplete"
        assert all(text in str(status["incomplete_because"]) for text in [*paths, "PYTHONPATH"])


def test_a_copy_that_the_tests_did_not_take_is_of_no_concern(task):
    task.write("src/shop/__init__.py", TAX.format(99))
    task.write("pytest.ini", "[pytest]\npythonpath = src\n")
    task.captures("subprocess.run(['git', 'status'])", imports="import subprocess")
    status = task.run("--", "-p", "xdist", "-n", "1")
    assert (status["boundary"], copies(task)) == ("breached", set())


def test_data_that_a_copy_reads_beside_its_package_counts(project, task):
    reader = """
        from pathlib import Path
        def tax(cents): return int((Path(__file__).parents[2] / "tax.txt").read_text())
        """
    for checkout, tax in [(project, "70"), (task, "990")]:
        checkout.write("src/shop/__init__.py", reader)
        checkout.write("tax.txt", tax)
    status = task.run(expect=None)
    assert ("tax.txt", str(project.root / "tax.txt")) in copies(task)
    assert status["boundary"] == "incomplete"


def test_the_header_names_the_interpreter_and_its_packages(project, tmp_path):
    (tmp_path / "target/lib3-1.dist-info").mkdir(parents=True)
    project.captures("behavior('a', 1)")
    project.run(env={"PYTHONPATH": f"{tmp_path / 'target'}{os.pathsep}{tmp_path}"})
    (header,) = records(project, "header")
    interpreter = header["interpreter"]
    assert (interpreter["name"], interpreter["version"]) == ("python", sys.version.split()[0])
    assert Path(interpreter["path"]).parent == Path(sys.executable).parent
    assert interpreter["packages"] == [
        str(tmp_path / "target"),
        str(Path(pytest.__file__).parents[1]),
    ]
