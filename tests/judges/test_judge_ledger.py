"""A model's rulings, where a service, git or a flag takes part.

Their life in the store is tested natively, in `tests/engine/tests/outputs`.
"""

import hashlib
import json
import shutil
import time

import pytest
from judge_service import (
    NEW,
    NO_KEYS,
    OLD,
    Service,
    approved,
    capture,
    configure,
    ledger,
    reworded,
    ruling,
)


@pytest.fixture
def service():
    with Service("anthropic") as running:
        yield running


def judged_same(project, service):
    reworded(project, service.spec)
    assert project.run()["boundary"] == "intact"
    service.requests.clear()


def test_a_ruling_replays_in_a_clean_checkout_with_no_key_and_no_call(project, service):
    judged_same(project, service)
    before = project.committed_files()
    shutil.rmtree(project.store / "run")
    service.script(service.fails(401))

    project.nightward("gate", "--run", env=NO_KEYS)
    assert project.status()["judged_same"][0]["judge_replayed"] is True
    assert (service.requests, project.committed_files()) == ([], before)


def test_rejudge_overrules_an_edited_ruling(project, service):
    reworded(project, service.spec)
    service.script(service.says(ruling("DIFFERENT")))
    project.run()
    (file,) = project.store.glob("judge/*.json")
    file.write_text(json.dumps(json.loads(file.read_bytes()) | {"verdict": "SAME"}))

    project.nightward("gate", "--run", "--rejudge", expect=1)
    assert project.status()["judge"]["ledger_mismatch"] == ["reply"]
    assert [entry["verdict"] for entry in ledger(project)] == ["DIFFERENT"]
    assert len(service.requests) == 2


def test_gate_base_lists_the_rulings_that_a_branch_adds(project, service):
    approved(project, service.spec, reply=OLD)
    project.commit()
    project.git("checkout", "-b", "work")
    capture(project, reply=NEW)
    project.run()
    project.commit()

    shown = project.nightward("gate", "--base", "main", expect=None).stdout
    (file,) = project.store.glob("judge/*.json")
    (line,) = [line for line in shown.splitlines() if f"judge/{file.name}" in line]
    # The file's name is a hash, which tells a reviewer nothing.
    assert "reply" in line and "SAME" in line


def test_nothing_is_sent_to_a_configured_endpoint_that_is_not_approved(project, service):
    reworded(project, "persona:strict")
    configure(project, service.spec)
    project.nightward("gate", "--run", "--rejudge", expect=1)
    project.nightward("report")
    project.write("pairs.jsonl", json.dumps({"old": OLD, "new": NEW, "expected": "SAME"}))
    result = project.nightward("judge", "eval", "pairs.jsonl", expect=None)
    assert service.requests == []
    assert result.returncode != 0 and "--judge" in result.stderr


def test_no_cache_still_holds_after_the_judge_was_asked(project, service):
    source = project.write("pricing.py", "TOTAL = 10\n")
    # The cache takes in a file only once it is two seconds old.
    old_enough = time.monotonic() + 2.1
    reworded(project, service.spec)
    time.sleep(max(0, old_enough - time.monotonic()))
    cache, digest = project.store / "run/stat-cache", hashlib.sha256(source.read_bytes()).digest()
    was_cached = []

    def make_the_cache_lie(_):
        was_cached.append(digest in cache.read_bytes())
        cache.write_bytes(cache.read_bytes().replace(digest, bytes(32)))
        return service.says(ruling("SAME"))

    service.respond = make_the_cache_lie
    project.nightward("gate", "--run", "--no-cache")
    assert was_cached == [True]


def test_a_password_in_the_url_is_refused_and_not_repeated(project, service):
    spec = service.spec.replace("http://", "http://user:made-up-secret@")
    capture(project, reply=OLD)
    result = project.nightward("run", "--judge", spec, expect=2)
    assert "made-up-secret" not in result.stdout + result.stderr


def test_prune_drops_a_ruling_that_nothing_refers_to(project, service):
    judged_same(project, service)
    project.nightward("review")
    project.nightward("approve", "reply")
    assert "1 unused ruling" in project.nightward("judge", "prune").stdout
    assert ledger(project) == []
