"""A model's rulings over time: replayed, asked again, rejected, listed and pruned."""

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

from harness import changes

NEWER = "Your shipment has left the depot."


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


def test_a_ruling_is_about_one_pair_of_texts(project, service):
    judged_same(project, service)
    capture(project, reply=NEWER)
    service.script(service.says(ruling("DIFFERENT")))
    assert changes(project.run()) == {"reply": "CHANGED"}
    assert [request.texts for request in service.requests] == [(OLD, NEWER)]


@pytest.mark.parametrize("options", [[], ["--rejudge"]])
def test_a_no_is_remembered_so_that_running_again_is_no_lottery(project, service, options):
    reworded(project, service.spec)
    service.script(service.says(ruling("DIFFERENT")), service.says(ruling("SAME")))
    project.nightward("gate", "--run", *options, expect=1)
    project.nightward("gate", "--run", *options, expect=1)
    assert len(service.requests) == 1
    assert [entry["verdict"] for entry in ledger(project)] == ["DIFFERENT"]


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


def test_rejudge_that_agrees_rewrites_no_file(project, service):
    judged_same(project, service)
    before = project.committed_files()
    service.script(service.says(ruling("SAME", "said in other words this time")))
    status = project.run("--rejudge")
    assert status["boundary"] == "intact"
    assert not status["judged_same"][0].get("judge_replayed")
    assert (len(service.requests), project.committed_files()) == (1, before)


def test_rejudge_in_an_outage_does_not_fall_back_on_the_file(project, service):
    judged_same(project, service)
    before = project.committed_files()
    service.script(service.fails(503, headers={"retry-after": 3600}))
    project.nightward("gate", "--run", "--rejudge", expect=1)
    project.nightward("gate", expect=1)
    assert "503" in project.status()["judge"]["unavailable"]
    assert project.committed_files() == before


def test_a_person_can_reject_what_the_judge_let_through(project, service):
    judged_same(project, service)
    assert "JUDGED SAME" in project.nightward("review").stdout
    project.nightward("reject", "reply")
    project.nightward("gate", expect=1)
    (change,) = project.run("--rejudge")["changes"]
    assert (change["name"], change["rejected"]) == ("reply", True)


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


def test_an_edited_endpoint_gets_nothing_until_a_person_approves_it(project, service):
    reworded(project, service.spec)
    with Service("anthropic") as elsewhere:
        configure(project, elsewhere.spec)
        assert changes(project.run()) == {":policy": "POLICY", "reply": "CHANGED"}
        project.nightward("report")
        project.nightward("gate", "--run", "--rejudge", expect=1)
        assert elsewhere.requests == []

        assert elsewhere.url in project.nightward("review").stdout
        project.nightward("approve", ":policy")
        project.nightward("gate", "--run")
        assert len(elsewhere.requests) == 1


def test_deleting_the_pinned_policy_does_not_approve_an_endpoint(project, service):
    reworded(project, "persona:strict")
    (project.store / "policy.json").unlink()
    configure(project, service.spec)
    project.nightward("gate", "--run", expect=1)
    assert service.requests == []


def test_eval_sends_nothing_to_a_configured_endpoint_that_is_not_approved(project, service):
    reworded(project, "persona:strict")
    configure(project, service.spec)
    project.write("pairs.jsonl", json.dumps({"old": OLD, "new": NEW, "expected": "SAME"}))
    result = project.nightward("judge", "eval", "pairs.jsonl", expect=None)
    assert service.requests == []
    assert result.returncode != 0 and "--judge" in result.stderr


def test_a_judge_named_by_the_flag_is_asked_but_cannot_open_the_gate(project, service):
    reworded(project, "persona:strict")
    status = project.run("--judge", service.spec)
    assert changes(status) == {":policy": "POLICY", "reply": "CHANGED"}
    assert len(service.requests) == 1


@pytest.mark.parametrize("chosen_by", ["flag", "variable"])
@pytest.mark.parametrize("kind", ["service", "program"])
def test_a_judge_chosen_for_one_run_cannot_open_an_unpinned_store(
    project, service, kind, chosen_by
):
    project.write("judge.sh", f"cat > /dev/null; echo '{ruling('SAME')}'\n")
    spec = {"service": service.spec, "program": "command:sh judge.sh"}[kind]
    options = ["--judge", spec] if chosen_by == "flag" else []
    env = {} if options else {"NIGHTWARD_JUDGE": spec}
    reworded(project, "persona:strict")
    (project.store / "policy.json").unlink()
    shutil.rmtree(project.store / "run")
    assert changes(project.run()) == {"reply": "CHANGED"}

    project.nightward("gate", "--run", *options, env=env, expect=1)
    assert changes(project.status()) == {":policy": "POLICY", "reply": "CHANGED"}
    project.nightward("review")
    project.nightward("approve", "policy")
    project.nightward("gate", "--run", *options, env=env)


def test_no_cache_still_holds_after_the_judge_was_asked(project, service):
    source = project.write("pricing.py", "TOTAL = 10\n")
    reworded(project, service.spec)
    time.sleep(2.1)  # The cache takes in a file only once it is two seconds old.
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


def test_prune_drops_only_the_rulings_that_nothing_refers_to(project, service):
    judged_same(project, service)
    capture(project, reply=NEWER)
    project.run()
    assert len(ledger(project)) == 2

    assert "1 unused ruling" in project.nightward("judge", "prune").stdout
    assert [entry["new"] for entry in ledger(project)] == [NEWER]
    project.nightward("gate")

    project.nightward("review")
    project.nightward("approve", "reply")
    project.nightward("judge", "prune")
    assert ledger(project) == []


def test_prune_keeps_the_rulings_of_behaviors_that_did_not_run(project, service):
    project.captures("behavior('other', 1)", path="test_other.py")
    judged_same(project, service)
    project.nightward("run", "test_other.py")
    project.nightward("judge", "prune")
    assert len(ledger(project)) == 1


def test_prune_does_not_go_by_a_stale_run(project, service):
    judged_same(project, service)
    capture(project, reply=OLD)
    project.run()
    capture(project, reply=NEW)
    assert project.nightward("judge", "prune", expect=None).returncode != 0
    assert len(ledger(project)) == 1
