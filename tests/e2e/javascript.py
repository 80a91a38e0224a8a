"""Projects that have the npm package installed from dist/, and no Python on their PATH."""

import json
import os
import shutil
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

from harness import REPOSITORY, Project

sys.path.append(str(REPOSITORY))
from tools.javascript import MODULES, ensure_node

DIST = Path(os.environ.get("NIGHTWARD_DIST") or REPOSITORY / "dist")


@dataclass(frozen=True)
class Runner:
    name: str
    script: str
    config: dict[str, str]
    imports: str
    name_filter: str


RUNNERS = [
    Runner(
        "vitest",
        "vitest run",
        {
            "vitest.config.mjs": """
                import { nightward } from "nightward-gate/vitest";
                export default { plugins: [nightward()] };
            """
        },
        'import { afterEach, beforeAll, beforeEach, describe, test } from "vitest"; '
        'import { behavior } from "nightward-gate/vitest";',
        "--testNamePattern",
    ),
    Runner(
        "jest",
        "jest",
        {"jest.config.js": 'module.exports = { testRunner: "nightward-gate/jest-runner" };'},
        'const { behavior } = require("nightward-gate/jest");',
        "--testNamePattern",
    ),
    Runner(
        "node-test",
        "node --test",
        {},
        "const { afterEach, before: beforeAll, beforeEach, describe, test } = "
        'require("node:test"); const { behavior } = require("nightward-gate/node-test");',
        "--test-name-pattern",
    ),
]
VITEST, JEST, NODE_TEST = RUNNERS


class Installation:
    """The .tgz, installed in an empty folder. The runners are the workspace's, by link."""

    def __init__(self, folder):
        node = ensure_node()
        self.tools = folder / "tools"
        self.tools.mkdir()
        for name in ("node", "npm", "npx", "sh", "git"):
            found = shutil.which(name, path=os.pathsep.join([str(node), os.environ["PATH"]]))
            (self.tools / name).symlink_to(found)
        archives = list(DIST.glob("nightward-gate-*.tgz"))
        assert len(archives) == 1, "run `./x package` first"
        command = ["npm", "install", "--offline", "--prefix", folder, *archives]
        subprocess.run(command, env=os.environ | {"PATH": str(self.tools)}, check=True)
        self.modules = folder / "node_modules"
        for name, program in (("vitest", "vitest.mjs"), ("jest", "bin/jest.js")):
            (self.modules / name).symlink_to(MODULES / name)
            (self.modules / ".bin" / name).symlink_to(f"../{name}/{program}")

    def fetch(self, name, version):
        """The folder of a package that only some tests need, and that has no dependencies."""
        folder = self.modules.parent / name
        if not folder.exists():
            flags = ["--prefer-offline", "--no-audit", "--ignore-scripts", "--prefix", folder]
            command = ["npm", "install", *flags, f"{name}@{version}"]
            subprocess.run(command, env=os.environ | {"PATH": str(self.tools)}, check=True)
        return folder / "node_modules" / name

    def add_to(self, project):
        modules = project.root / "node_modules"
        shutil.copytree(self.modules, modules, symlinks=True, copy_function=os.link)


class JavaScriptProject(Project):
    def __init__(self, root, installation, runner):
        super().__init__(root)
        self.runner = runner
        self.program = "node_modules/.bin/nightward"
        installation.add_to(self)
        for variable in ("VIRTUAL_ENV", "CI", "NODE_OPTIONS"):
            self.env.pop(variable, None)
        self.env["PATH"] = str(installation.tools)
        self.write("package.json", json.dumps({"scripts": {"test": runner.script}}))
        for path, text in runner.config.items():
            self.write(path, text)

    def nightward(self, *arguments, **options):
        return self.command(self.program, *arguments, **options)

    def use_runner_as_suite(self):
        """With no npm in between, which is quicker."""
        command = json.dumps(self.runner.script.split())
        self.write("nightward.toml", f'[[suite]]\nname = "js"\ncommand = {command}\n')

    def skip_launcher(self):
        """Start the carried command with no Node in between, which is quicker."""
        (self.program,) = self.root.glob("node_modules/nightward-gate/native/*-*/nightward")

    def tests(self, body, path="a.test.js"):
        """The first line of `body` is the file's second."""
        self.write(path, f"{self.runner.imports}\n{body.strip()}\n".encode())


def baseline(project):
    records = [json.loads(file.read_bytes()) for file in project.store.glob("baseline/*.json")]
    return {record["name"]: record for record in records}


def payloads(project):
    return {name: record["payload"] for name, record in baseline(project).items()}


def sources(project):
    return {name: record["source"] for name, record in baseline(project).items()}


def records(project, kind):
    """The last run's shard records of one type."""
    shards = project.store.glob("run/shards/**/*.jsonl")
    found = [json.loads(line) for shard in shards for line in shard.read_bytes().splitlines()]
    return [record for record in found if record["type"] == kind]


def captures(project):
    """The capture records of the last run, by name."""
    return {record["name"]: record for record in records(project, "capture")}


def verdict(status):
    """The boundary, the kind of each change, and the reason for each behavior that did not run."""
    reasons = {name: reason for reason in ("skipped", "failed") for name in status[reason]}
    return (
        status["boundary"],
        {change["name"]: change["kind"] for change in status["changes"]},
        {behavior["name"]: "deselected" for behavior in status["not_run"]} | reasons,
    )
