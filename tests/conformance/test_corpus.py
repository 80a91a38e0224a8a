"""The corpus through the Python binding. Run as a script, it records each case's digest anew."""

import json
import re
import tempfile
from pathlib import Path

import pytest

from nightward._engine import Project
from nightward.errors import NightwardError

CASES = sorted(Path(__file__).with_name("cases").glob("*.json"))
assert CASES


def write_files(root, files):
    for path, text in files.items():
        file = root / path
        if text is None:
            file.unlink()
        else:
            file.parent.mkdir(parents=True, exist_ok=True)
            file.write_bytes(text.encode())


def shard_text(records):
    return "".join(
        (record if isinstance(record, str) else json.dumps(record)) + "\n" for record in records
    )


def status_of(case, root):
    write_files(root, case["files"])
    project = Project(str(root), ".nightward")
    run = project.begin("conformance")
    shards = {f"{index}.jsonl": shard_text(shard) for index, shard in enumerate(case["shards"])}
    write_files(Path(run.shard_folder), shards)
    run.finish(case["exit_code"])
    write_files(root, case.get("then", {}))
    return json.loads(project.status_json())


@pytest.mark.parametrize("path", CASES, ids=lambda path: path.stem)
def test_the_case_gives_its_verdict(path, tmp_path):
    case = json.loads(path.read_bytes())
    if "error" in case["expect"]:
        with pytest.raises(NightwardError, match=re.escape(case["expect"]["error"])):
            status_of(case, tmp_path)
        return
    status = status_of(case, tmp_path)
    assert {
        "boundary": status["boundary"],
        "changes": {change["name"]: change["kind"] for change in status["changes"]},
        "not_run": [behavior["name"] for behavior in status["not_run"]],
        "verdict_digest": status["verdict_digest"],
    } == case["expect"]


def record_digest(path):
    text = path.read_text(encoding="utf-8")
    case = json.loads(text)
    if "error" in case["expect"]:
        return
    with tempfile.TemporaryDirectory() as root:
        digest = status_of(case, Path(root))["verdict_digest"]
    if digest != case["expect"]["verdict_digest"]:
        text = re.sub(r'(?<="verdict_digest": ")\w*', digest, text)
        path.write_bytes(text.encode())
        print(f"recorded {path.name}")


if __name__ == "__main__":
    for path in CASES:
        record_digest(path)
