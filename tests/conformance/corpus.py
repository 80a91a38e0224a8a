"""Reads the cases, and plays one out in a project on disk. README.md has their form."""

import json
from pathlib import Path

from nightward._engine import Project

CASES = sorted(Path(__file__).with_name("cases").glob("*.json"))
assert CASES


def write_files(root, files):
    for path, text in files.items():
        file = root / path
        if text is None:
            file.unlink()
        else:
            file.parent.mkdir(parents=True, exist_ok=True)
            file.write_bytes(text.encode() if isinstance(text, str) else bytes(text))


def shard_text(records):
    return "".join(
        (record if isinstance(record, str) else json.dumps(record)) + "\n" for record in records
    )


def play(case, root):
    """Only generated cases have a `fate`, which is what becomes of the run."""
    write_files(root, case["files"])
    fate = case.get("fate", "finished")
    if fate == "never begun":
        return
    run = Project(str(root), ".nightward").begin("conformance")
    shards = {f"{index}.jsonl": shard_text(shard) for index, shard in enumerate(case["shards"])}
    write_files(Path(run.shard_folder), shards)
    if fate == "finished":
        run.finish(case["exit_code"])
    elif fate == "abandoned":
        run.abandon("the tests could not be collected")
    write_files(root, case.get("then", {}))


def read_status(root):
    return json.loads(Project(str(root), ".nightward").status_json())
