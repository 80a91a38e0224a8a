"""Runs pytest on a project with a `record` list, and reads the calls in its shards."""

import json
import shutil
import sys
from typing import NamedTuple

from harness import Project


class Recorded(NamedTuple):
    records: list
    end: dict

    @property
    def names(self):
        return {each["name"] for each in self.records}

    def of(self, test):
        """The values of one test's calls, in the order in which they ended."""
        return [each["payload"] for each in self.records if each["test"].endswith(f"::{test}")]

    def results(self, test):
        return [value.get("result", value.get("raises")) for value in self.of(test)]


def make(folder, files, record=("shop",)):
    project = Project(folder / "project")
    project.write("pytest.ini", "[pytest]\npythonpath = .\n")
    project.write("nightward.toml", f"record = {json.dumps(list(record))}\n")
    for path, content in files.items():
        project.write(path, content)
    return project


def record(project, *arguments, **variables):
    folder = project.root.parent / "shards"
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir()
    command = [sys.executable, "-m", "pytest", "-q", "-p", "nightward", "--nightward-record"]
    project.command(*command, *arguments, env={"NIGHTWARD_SHARD_DIR": str(folder), **variables})
    lines = [line for file in folder.glob("*.jsonl") for line in file.read_text().splitlines()]
    records = list(map(json.loads, lines))
    end = next(each for each in records if each["type"] == "end")
    return Recorded([each for each in records if each["type"] == "capture"], end)


def propose(project, *arguments):
    file = project.root.parent / "proposal.json"
    project.pytest(*arguments, env={"NIGHTWARD_PROPOSE": str(file)})
    return json.loads(file.read_text())
