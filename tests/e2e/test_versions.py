"""The packages of dist/, with the oldest and the newest Python, pytest, Vitest and Jest."""

import json
import os
import re
import shutil
import subprocess
from pathlib import Path
from typing import NamedTuple

import pytest
from comparing import compare, shown
from editing import edit, places
from environments import cached
from javascript import DIST, JEST, MODULES, VITEST, Installation, JavaScriptProject, Runner, verdict

from harness import REPOSITORY, Project, changes

pytestmark = [pytest.mark.slow, pytest.mark.packages]


class Stack(NamedTuple):
    python: str
    requirements: tuple[str, ...]


OLDEST_STACK = Stack("3.10", ("pytest==7.0.0", "time-machine==2.16.0"))
NEWEST_STACK = Stack("3.15", ("pytest==9.2.0", "time-machine"))
# Each with a day soon after its release: the parts of Jest ask for one another by a range.
# The newest of each is the workspace's.
OLDEST_RUNNERS = {"jest": ("29.0.0", "2022-08-26"), "vitest": ("4.1.0", None)}

SHOP_PY = """
    def shipping(total):
        if total >= 5000:
            return 0
        return 400

    def tax(cents):
        if cents < 0:
            return -1
        return cents * 7 // 100
"""
TESTS_PY = {
    "test_shipping.py": """
        import shop

        def test_shipping():
            assert shop.shipping(100) > shop.shipping(9000)
    """,
    "test_tax.py": """
        import shop

        def test_tax(behavior):
            behavior("tax", {"due": shop.tax(100)})
    """,
}
SHOP_JS = """
    export function tax(cents) {
      if (cents < 0) {
        return -1;
      }
      return (cents * 7) / 100;
    }
"""
TESTS_JS = """
    test("tax", () => behavior("tax", { due: tax(100) }));
    test("receipt", () => expect({ due: tax(200) }).toMatchSnapshot());
"""


def test_the_oldest_versions_here_are_the_declared_ones() -> None:
    def assert_lowest(version: str, bound: str) -> None:
        assert re.fullmatch(rf"{re.escape(bound.removeprefix('>='))}(\.0)*", version)

    declared = (REPOSITORY / "pyproject.toml").read_text()
    assert f'requires-python = ">={OLDEST_STACK.python}"' in declared
    for name, _, version in (it.partition("==") for it in OLDEST_STACK.requirements):
        assert_lowest(version, *re.findall(rf'"{name}(>=[\d.]+)"', declared))
    peers = json.loads((REPOSITORY / "hosts/js/package.json").read_bytes())["peerDependencies"]
    for name, (version, _) in OLDEST_RUNNERS.items():
        assert_lowest(version, peers[name])


def python_of(stack: Stack) -> Path:
    def install(folder: Path) -> None:
        if shutil.which("micromamba"):
            command = ["micromamba", "create", "-qy", "-c", "conda-forge", "-p", str(folder)]
            subprocess.run([*command, f"python={stack.python}", "pip"], check=True)
        else:
            own = shutil.which(f"python{stack.python}")
            assert own, f"put python{stack.python} or micromamba on the PATH"
            subprocess.run([own, "-m", "venv", folder], check=True)
        pip = [str(folder / "bin/python"), "-m", "pip", "install", "--quiet"]
        subprocess.run([*pip, *stack.requirements], check=True)

    return cached("-".join(["python", stack.python, *stack.requirements]), install) / "bin/python"


class PythonProject(Project):
    """The wheel is in a virtualenv of its own, so that no build stays in the cache."""

    def __init__(self, folder: Path, stack: Stack) -> None:
        super().__init__(folder / "project")
        base, self.virtualenv = python_of(stack), folder / "venv"
        self.command(base, "-m", "venv", "--without-pip", self.virtualenv)
        (site,) = self.virtualenv.glob("lib/*/site-packages")
        (site / "base.pth").write_text(
            str(base.parent.parent / "lib" / f"python{stack.python}" / "site-packages")
        )
        (wheel,) = DIST.glob("nightward_gate-*.whl")
        install = ["-m", "pip", "install", "--no-index", "--disable-pip-version-check", wheel]
        self.command(self.virtualenv / "bin/python", *install)
        self.env["VIRTUAL_ENV"] = str(self.virtualenv)
        # Python would trust its bytecode after an edit of the same size within one second.
        self.env["PYTHONDONTWRITEBYTECODE"] = "1"
        del self.env["PYTEST_DISABLE_PLUGIN_AUTOLOAD"]

    def nightward(self, *arguments: str, **options: object) -> subprocess.CompletedProcess[str]:
        return self.command(self.virtualenv / "bin/nightward", *arguments, **options)


@pytest.mark.parametrize("stack", [OLDEST_STACK, NEWEST_STACK], ids=lambda stack: stack.python)
def test_the_wheel_gates_and_compares(tmp_path: Path, stack: Stack) -> None:
    project = PythonProject(tmp_path, stack)
    files = {"shop.py": SHOP_PY, "nightward.toml": 'record = ["shop.shipping"]\n', **TESTS_PY}
    for path, text in files.items():
        project.write(path, text)
    project.commit()
    project.nightward("init")
    project.approve_all()
    project.commit()
    status = project.run("--changed")
    assert (status["boundary"], status["carried"]) == ("intact", 0)

    line = edit(project, "shop.py", "return -1", "return 0")
    edit(project, "shop.py", "* 7", "* 8")
    status = project.run("--changed")
    assert (status["boundary"], changes(status)) == ("breached", {"tax": "CHANGED"})
    assert status["carried"] == 1
    assert places(status["unreached"]) == [("shop.py", line, "tax")]
    project.nightward("gate", expect=1)

    project.write("shop.py", SHOP_PY.replace("400", "450"))
    ((name, kind),) = changes(project.run()).items()
    assert (name.partition(" #")[0], kind) == ("shop.shipping(100)", "CHANGED")

    project.write("shop.py", SHOP_PY.replace(">=", ">"))
    assert shown(compare(project)) == [("shop.shipping(5000)", "0", "400")]


def oldest_modules(runner: Runner, installation: Installation) -> Path:
    version, day = OLDEST_RUNNERS[runner.name]

    def install(folder: Path) -> None:
        flags = ["--no-audit", "--no-fund", "--ignore-scripts", f"--prefix={folder}"]
        flags += [f"--before={day}"] if day else []
        command = ["npm", "install", *flags, f"{runner.name}@{version}"]
        subprocess.run(command, env=os.environ | {"PATH": str(installation.tools)}, check=True)

    return cached(f"{runner.name}=={version}", install) / "node_modules"


@pytest.fixture(scope="module")
def installation(tmp_path_factory: pytest.TempPathFactory) -> Installation:
    return Installation(tmp_path_factory.mktemp("installation"))


@pytest.mark.parametrize("age", ["oldest", "newest"])
@pytest.mark.parametrize("runner", [JEST, VITEST], ids=lambda runner: runner.name)
def test_the_npm_package_gates(
    tmp_path: Path, installation: Installation, runner: Runner, age: str
) -> None:
    modules = oldest_modules(runner, installation) if age == "oldest" else MODULES
    project = JavaScriptProject(tmp_path / "project", installation, runner)
    link = project.root / "node_modules" / runner.name
    link.unlink()
    link.symlink_to(modules / runner.name)
    project.use_runner_as_suite()
    project.skip_launcher()
    ((config, text),) = runner.config.items()
    text = text.replace("jest-runner", "jest-runner/snapshots")
    project.write(config, text.replace("nightward()", "nightward({ snapshots: true })"))
    project.write(".gitignore", "node_modules\n")
    if runner is JEST:
        project.write("shop.js", SHOP_JS.replace("export", "exports.tax ="))
        project.tests(f'const {{ tax }} = require("./shop.js");{TESTS_JS}')
    else:
        project.write("shop.js", SHOP_JS)
        imports = 'import { expect } from "vitest"; import { tax } from "./shop.js";'
        project.tests(imports + TESTS_JS)
    project.commit()
    project.approve_all()
    project.commit()

    line = edit(project, "shop.js", "return -1", "return 0")
    status = project.run()
    assert verdict(status) == ("intact", {}, {})
    if runner is JEST:
        assert (status["unreached"], status["reach"]["unknown"]) == (None, ["shop.js"])
    else:
        assert places(status["unreached"]) == [("shop.js", line, "tax")]

    edit(project, "shop.js", "* 7", "* 8")
    moved = {"tax": "CHANGED", "a.test.js::receipt#1": "CHANGED"}
    assert verdict(project.run()) == ("breached", moved, {})
    project.nightward("gate", expect=1)
