"""A committed project with an uncommitted edit, for `nightward compare`."""

import json

import jsonschema

from harness import REPOSITORY

SCHEMA = json.loads((REPOSITORY / "docs/schemas/compare.json").read_text())

FEES = """
    def shipping(total, express=False):
        if total >= 5000:
            return 0
        return 900 if express else 400
"""
FEE_TESTS = """
    from fees import shipping

    def test_small():
        assert shipping(100) == 400

    def test_large():
        assert shipping(9000) == 0
"""


def commit(project, files):
    project.write("conftest.py", "")
    for path, text in files.items():
        project.write(path, text)
    project.commit()


def edit(project, path, *replacements):
    file = project.root / path
    text = file.read_text()
    for old, new in zip(replacements[::2], replacements[1::2], strict=True):
        assert old in text
        text = text.replace(old, new)
    file.write_text(text)


def fees(project):
    commit(project, {"fees.py": FEES, "tests/test_fees.py": FEE_TESTS})
    edit(project, "fees.py", ">=", ">")


def compare(project, *arguments, expect=1, seconds=None, **options):
    """A search that must find something has time to spare on a busy machine, and ends early."""
    seconds = f"--seconds={seconds or (60 if expect == 1 else 2)}"
    result = project.nightward("compare", "--json", seconds, *arguments, expect=expect, **options)
    answer = json.loads(result.stdout)
    jsonschema.validate(answer, SCHEMA)
    return answer


def shown(answer):
    return [(found["call"], found["before"], found["now"]) for found in answer["differences"]]


def assert_kept_tests_breach(project):
    """Approve on the base what `--keep tests/test_kept.py` wrote, then bring the edit back."""
    project.git("stash")
    project.nightward("init")
    project.approve_all()
    project.git("stash", "pop")
    kinds = [change["kind"] for change in project.run()["changes"]]
    kept = (project.root / "tests/test_kept.py").read_text().count("@nightward.example")
    assert kept > 0
    assert kinds == ["CHANGED"] * kept
