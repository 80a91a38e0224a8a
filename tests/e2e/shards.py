"""Reads what the pytest plugin wrote in the last run."""

import json


def records(project, kind):
    files = sorted((project.store / "run/shards").rglob("*.jsonl"))
    lines = (json.loads(line) for file in files for line in file.read_bytes().splitlines())
    return [line for line in lines if line["type"] == kind]


def refusals(project):
    return {test["id"]: test["refused"] for test in records(project, "test") if "refused" in test}
