"""A project that nightward 0.3.4 approved keeps its verdicts, its reports and its bytes."""

import json
import shutil

import pytest

from harness import REPOSITORY, changes

FIXTURES = REPOSITORY / "tests" / "fixtures"
REGRESSION = {"BOOKSHOP_VARIANT": "regression"}
# Times, wording, and what depends on the machine.
FREE_KEYS = {"generated_at", "judge_reason", "env_mismatch"}


@pytest.fixture
def bookshop(project):
    shutil.copytree(FIXTURES / "store-0.3.4", project.root, dirs_exist_ok=True)
    project.commit()
    project.write(".git/info/exclude", "__pycache__/\n")
    return project


def comparable(value):
    if isinstance(value, dict):
        return [(key, key in FREE_KEYS or comparable(item)) for key, item in value.items()]
    return [comparable(item) for item in value] if isinstance(value, list) else value


def assert_extends(bookshop, text, expected_file):
    """The keys of 0.3.4 come first, in its order and with its values."""
    expected = comparable(json.loads((bookshop.root / "expected" / expected_file).read_bytes()))
    assert comparable(json.loads(text))[: len(expected)] == expected


def assert_outputs(bookshop, name, report=True):
    assert_extends(bookshop, bookshop.nightward("status", "--json").stdout, f"status-{name}.json")
    if report:
        assert_extends(
            bookshop, (bookshop.store / "report.json").read_bytes(), f"report-{name}.json"
        )
    assert bookshop.git("status", "--porcelain") == ""


def test_the_old_store_is_intact_and_untouched(bookshop):
    printed = bookshop.nightward("run").stdout
    assert "Boundary: intact" in printed
    assert "unchanged=24 changed=0 new=0 removed=0" in printed
    bookshop.nightward("gate")
    assert_outputs(bookshop, "default")
    assert bookshop.status()["policy"]["pinned"] is False


def test_an_old_rejection_still_stands(bookshop):
    bookshop.nightward("run", env=REGRESSION)
    bookshop.nightward("gate", expect=1)
    assert_outputs(bookshop, "regression")

    before = bookshop.committed_files()
    bookshop.nightward("review")
    bookshop.nightward("approve", "--all")
    assert changes(bookshop.status()) == {"billing.member_discount": "CHANGED"}
    after = bookshop.committed_files()
    assert after.pop("policy.json")
    assert after == before


def test_a_filtered_run_is_partial(bookshop):
    bookshop.nightward("run", "--", "-k", "not test_numbers")
    bookshop.nightward("gate", expect=1)
    bookshop.nightward("gate", "--allow-not-run")
    assert_outputs(bookshop, "partial", report=False)


def test_recording_with_plain_pytest_gives_the_same_report(bookshop):
    bookshop.pytest("tests", "--nightward-record")
    bookshop.nightward("report")
    assert_outputs(bookshop, "default")


def test_every_canonical_text_is_stored_as_it_was(project):
    lines = [json.loads(line) for line in (FIXTURES / "canonical.jsonl").read_bytes().splitlines()]
    accepted = [line for line in lines if "error" not in line]
    assert len(accepted) == 141
    project.captures(
        f"for index, line in enumerate({accepted!a}):",
        "    behavior(str(index), json.loads(line['input']), scrub=line['scrub'])",
        imports="import json",
    )
    project.approve_all()

    def stored(index):
        record = (project.store / "baseline" / f"{index}.approved.json").read_bytes().decode()
        payload = record.split('\n  "payload": ')[1].split(',\n  "s')[0]
        return payload.replace("\n  ", "\n")

    assert [stored(index) for index in range(141)] == [line["stored"] for line in accepted]
