"""Runs pytest with a request, and reads what its shards say."""

import json
import shutil
import sys
from typing import NamedTuple

from harness import Project


class Shards(NamedTuple):
    tests: dict
    """By the last part of each id."""
    ends: list
    captures: dict
    output: str

    @property
    def end(self):
        (end,) = self.ends
        return end

    def needs(self, test, key):
        return self.tests[test]["needs"].get(key, [])

    def shared(self, changer, user):
        return set(self.needs(changer, "changes")) & set(self.needs(user, "uses"))


def make(folder, files):
    project = Project(folder / "project")
    project.env.pop("PYTHONDONTWRITEBYTECODE", None)
    for path, content in {"pytest.ini": "[pytest]\n", **files}.items():
        project.write(path, content)
    return project


def trace(project, request, *arguments, expect=0):
    folder = project.root.parent / "shards"
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir()
    if request is not None:
        (folder / "request.json").write_text(json.dumps(request))
    command = [sys.executable, "-m", "pytest", "-q", "-p", "nightward", "--nightward-record"]
    environment = {"NIGHTWARD_SHARD_DIR": str(folder)}
    result = project.command(*command, *arguments, env=environment, expect=expect)
    lines = [line for file in folder.glob("*.jsonl") for line in file.read_text().splitlines()]
    records = list(map(json.loads, lines))
    return Shards(
        {it["id"].rpartition("::")[2]: it for it in records if it["type"] == "test"},
        [it for it in records if it["type"] == "end"],
        {it["name"]: it["payload"] for it in records if it["type"] == "capture"},
        result.stdout + result.stderr,
    )
