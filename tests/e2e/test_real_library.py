"""Upgrading a real library closes the gate on exactly the results that the upgrade moved."""

import json
import sys

import pytest
from environments import library

from harness import changes

pytestmark = pytest.mark.slow

CALLS = """
    import datetime

    import humanize

    NUMBERS = [0, 1, 2, 9, 11, 12, 21, 103, 999, 1000, 1023, 1024, 12_345, 999_949, 999_999]
    NUMBERS += [10**6, 1_200_000, 999_999_999, 10**12, 10**15, 10**27, 10**30, 10**100]
    NUMBERS += [-1, -1500, -(10**7), 0.3, 1.5, 1234.5678]
    NUMBERS += [float("inf"), float("nan"), "12", "x", None]
    SECONDS = [0, 0.004, 1, 30, 59, 60, 90, 119, 3599, 3600, 5400, 86_399, 86_400, 172_799]
    SECONDS += [days * 86_400 for days in (29, 31, 45, 65, 364, 365, 400, 500, 729, 4000, 400_000)]
    OF_NUMBERS = "apnumber fractional intcomma intword naturalsize ordinal scientific".split()


    def outcome(function, argument):
        try:
            return {"returns": getattr(humanize, function)(argument)}
        except Exception as error:
            return {"raises": type(error).__name__}


    def results():
        for function in OF_NUMBERS:
            for number in NUMBERS:
                yield f"{function}({number!r})", outcome(function, number)
        for function in ("naturaldelta", "naturaltime", "precisedelta"):
            for seconds in SECONDS:
                yield f"{function}({seconds} s)", outcome(function, datetime.timedelta(0, seconds))
"""


def test_the_gate_names_what_a_direct_comparison_finds(project):
    old, new = ({"PYTHONPATH": str(library(f"humanize=={v}"))} for v in ("3.14.0", "4.12.3"))
    project.write("calls.py", CALLS)
    project.captures(
        "for name, result in calls.results():",
        "    behavior(name, result, group=name.partition('(')[0])",
        imports="import calls",
    )
    dump = "import calls, json; print(json.dumps(dict(calls.results())))"
    before, after = (
        json.loads(project.command(sys.executable, "-c", dump, env=env).stdout)
        for env in (old, new)
    )
    moved = {name for name in before if before[name] != after[name]}
    assert len(before) == 313
    assert 20 < len(moved) < 200

    project.env |= old
    project.approve_all()
    project.nightward("gate", "--run")

    project.env |= new
    project.nightward("gate", "--run", expect=1)
    status = project.status()
    assert changes(status) == dict.fromkeys(moved, "CHANGED")
    assert status["counts"]["unchanged"] == len(before) - len(moved)

    project.nightward("review")
    project.nightward("approve", "--all")
    project.nightward("gate", "--run")
    records = [json.loads(file.read_bytes()) for file in (project.store / "baseline").iterdir()]
    assert {record["name"]: record["payload"] for record in records} == after
