"""The corpus through the Python binding. Run as a script, it records each case's digest anew."""

import json
import re
import tempfile
from pathlib import Path

import pytest
from corpus import CASES, play, read_status

from nightward.errors import NightwardError


def status_of(case, root):
    play(case, root)
    return read_status(root)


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
