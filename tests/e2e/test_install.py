"""The wheel in dist/, in a new virtualenv outside the checkout."""

import json
import os
import re
import sys
from pathlib import Path

import pytest
from environments import make_virtualenv, pip
from transcripts import play, readme_steps

from harness import NIGHTWARD, REPOSITORY, Project

DIST = Path(os.environ.get("NIGHTWARD_DIST") or REPOSITORY / "dist")


@pytest.fixture(scope="module")
def virtualenv(tmp_path_factory):
    (wheel,) = DIST.glob("nightward_gate-*.whl")
    folder = tmp_path_factory.mktemp("install") / ".venv"
    make_virtualenv(folder, f"{wheel}[judge,mcp]")
    return folder


def as_a_new_user(project):
    project.env = {"PATH": os.defpath, "HOME": str(project.root.parent)}
    return project


@pytest.mark.slow
@pytest.mark.packages
def test_the_gate_works_as_the_readme_says(project, virtualenv):
    as_a_new_user(project).env["PATH"] = f"{virtualenv / 'bin'}{os.pathsep}{os.defpath}"
    play(project, readme_steps(1, 3))


@pytest.mark.slow
@pytest.mark.packages
def test_the_module_is_the_same_program_and_needs_no_activation(project, virtualenv):
    module = (virtualenv / "bin" / "python", "-m", "nightward")
    as_a_new_user(project).captures(
        f"assert sys.prefix == {str(virtualenv)!r}", "behavior('total', 1)", imports="import sys"
    )
    printed = project.command(*module, "--version").stdout
    version = project.command(module[0], "-c", "import nightward; print(nightward.__version__)")
    assert printed == f"nightward {version.stdout}"
    project.command(*module, "run")
    project.command(*module, "gate", expect=1)
    project.command(*module, "no-such-command", expect=2)


@pytest.mark.slow
@pytest.mark.packages
def test_the_tests_run_in_the_projects_own_python(virtualenv):
    project = as_a_new_user(Project(virtualenv.parent))
    project.captures(
        "assert sys.prefix == os.environ['EXPECTED']",
        "behavior('total', 1)",
        imports="import os, sys",
    )
    ours, its_own = {"EXPECTED": sys.prefix}, {"EXPECTED": str(virtualenv)}
    ours["PYTEST_DISABLE_PLUGIN_AUTOLOAD"] = "1"
    project.command(NIGHTWARD, "run", env=its_own)
    project.command(NIGHTWARD, "run", env=ours | {"VIRTUAL_ENV": sys.prefix})
    project.command(NIGHTWARD, "run", env=ours | {"NIGHTWARD_PYTHON": sys.executable})
    project.command(sys.executable, "-m", "nightward", "run", env=ours)


@pytest.mark.slow
@pytest.mark.packages
def test_a_type_checker_sees_the_packages_types(project, virtualenv):
    project.write("wrong.py", "from nightward import scrub\n\nscrub.register_field(7)\n")
    options = ("--python-executable", virtualenv / "bin" / "python", "--cache-dir", os.devnull)
    (error, _) = project.command(
        sys.executable, "-m", "mypy", *options, "wrong.py", expect=1
    ).stdout.splitlines()
    assert error.startswith("wrong.py:3:") and 'expected "str"' in error


@pytest.mark.slow
@pytest.mark.packages
def test_beside_the_old_package_a_run_says_which_to_uninstall(project, tmp_path):
    (wheel,) = DIST.glob("nightward_gate-*.whl")
    both = tmp_path / "both"
    make_virtualenv(both, "--no-deps", "--no-compile", "nightward==0.3.4")
    pip("--python", both / "bin" / "python", "install", "--no-deps", "--no-compile", wheel)
    as_a_new_user(project).captures("behavior('total', 1)")
    # pytest alone is borrowed, from behind the virtualenv's own packages.
    (site,) = both.glob("lib/*/site-packages")
    (site / "pytest.pth").write_text(str(Path(pytest.__file__).parent.parent))
    env = {"PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1"}
    result = project.command(both / "bin" / "nightward", "run", env=env)
    assert "pip uninstall nightward`" in result.stdout + result.stderr


def test_a_python_without_the_package_gives_no_verdict(project, tmp_path):
    project.command(sys.executable, "-m", "venv", "--without-pip", tmp_path / "bare")
    project.captures("behavior('total', 1)")
    chosen = {"NIGHTWARD_PYTHON": str(tmp_path / "bare" / "bin" / "python")}
    assert "nightward-gate" in project.nightward("run", env=chosen, expect=2).stderr
    assert project.status()["boundary"] == "unknown"


def test_the_plugins_launcher_follows_the_ways_of_windows_and_macos(project):
    launch = ("sh", REPOSITORY / "hosts/claude/scripts/launch.sh", "mcp")
    as_a_new_user(project).write(".VENV/bin/nightward", "#!/bin/sh\necho cloned\n").chmod(0o755)
    project.commit()
    # As a disk that ignores case would show it.
    (project.root / ".venv").symlink_to(".VENV")
    project.write("venv/Scripts/nightward", "#!/bin/sh\necho installed\n").chmod(0o755)
    assert project.command(*launch).stdout == "installed\n"


@pytest.mark.parametrize("tool", ["Bash", "PowerShell"])
def test_the_plugin_asks_about_the_shell_of_each_system(tool):
    hooks = json.loads((REPOSITORY / "hosts/claude/hooks/hooks.json").read_bytes())["hooks"]
    assert any(re.fullmatch(hook["matcher"], tool) for hook in hooks["PreToolUse"])
