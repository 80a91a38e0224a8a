"""Signed decisions pass against the base, through the ways in which teams use git."""

import json
import os
import re
import subprocess
import tempfile

import pexpect
import pytest
from processes import started, wait_until
from shop import TAX, TOTAL, approved, configure, replace_in, rerun, set_prices, verdict
from signers import (
    KEY,
    SIGNERS,
    VERIFIED,
    alter_statement,
    approve_signed,
    audit,
    clone_of,
    decide,
    guarded,
    make_key,
    merge,
    on_main,
    signature_files,
    signed,
    signed_bytes,
)

from harness import NIGHTWARD

BY_REVIEWER = "signed by reviewer@example.com"
SIGNED_TOTAL = f"changed baseline/total.approved.json {BY_REVIEWER}"
SIGNED_TAX = f"changed baseline/tax.approved.json {BY_REVIEWER}"


@pytest.mark.parametrize("kind", ["ed25519", "ecdsa", "rsa"])
def test_a_branch_signed_with_a_listed_key_passes(project, kind):
    key, line = make_key(guarded(project), kind, kind)
    on_main(project, {SIGNERS: line})
    decide(project, "approve", "total", "--sign", "--key", key, total=11)

    assert project.nightward("gate", "--base", "main").stdout.splitlines() == [
        "Boundary: intact",
        "unchanged=2 changed=0 new=0 removed=0",
        "reach: 1 of 1 changed line ran in a capture",
        "Against main: the branch edits 1 store file",
        f"  changed baseline/total.approved.json  signed by {kind}@example.com",
        VERIFIED,
    ]


def test_ssh_keygen_verifies_the_statement_under_our_namespace_only(project):
    (file,) = signature_files(signed(project))
    content = json.loads(file.read_text())
    signature = project.write(".git/signature", content["signature"])
    statement = signed_bytes(content["statement"])

    def verifies(namespace):
        command = ["ssh-keygen", "-Y", "verify", "-f", SIGNERS, "-I", "reviewer@example.com"]
        command += ["-n", namespace, "-s", signature]
        options = {"cwd": project.root, "input": statement, "capture_output": True}
        return subprocess.run(command, check=False, **options).returncode == 0

    assert (verifies("nightward"), verifies("git")) == (True, False)


def test_verify_needs_no_run_and_starts_none_of_the_branch_s_code(project):
    signed(project).write("conftest.py", "open('ran', 'w').close()\n")
    project.commit()
    clone = clone_of(project)

    assert audit(clone, passes=True, base="origin/main") == [SIGNED_TOTAL]
    assert clone.git("status", "--porcelain", "--ignored") == ""


def test_a_good_signature_does_not_open_a_closed_gate(project):
    set_prices(signed(project), total=99)
    assert VERIFIED in project.nightward("gate", "--base", "main", expect=1).stdout


def test_the_report_of_an_intact_branch_fails_while_its_approval_is_not_signed(project):
    def heading():
        report = project.nightward("status", "--format", "markdown", "--base", "main")
        return report.stdout.splitlines()[1]

    decide(guarded(project), "approve", "total", total=11)
    assert heading() == "## ❌ nightward: intact"
    project.nightward("sign")
    assert heading() == "## ✅ nightward: intact"


def test_every_kind_of_decision_can_be_signed(project):
    guarded(project).captures("behavior('fee', 1)", "behavior('wrong', 2)", path="test_tax.py")
    configure(project, 'watch = ["*.bin"]')
    decide(project, "reject", "wrong", "--sign")
    project.nightward("approve", "--all", "--sign")
    project.nightward("approve", "--remove", "tax", "--sign")
    assert audit(project, passes=True) == [
        f"added baseline/fee.approved.json {BY_REVIEWER}",
        f"deleted baseline/tax.approved.json {BY_REVIEWER}",
        f"changed policy.json {BY_REVIEWER}",
        f"added rejected/wrong.rejected.json {BY_REVIEWER}",
    ]

    project.commit()
    merge(project)
    project.git("checkout", "-b", "lift")
    project.nightward("approve", "wrong", "--sign")
    assert audit(project, passes=True) == [
        f"added baseline/wrong.approved.json {BY_REVIEWER}",
        f"deleted rejected/wrong.rejected.json {BY_REVIEWER}",
    ]


def test_several_approvals_survive_a_rebase_and_a_squash(project):
    approve_signed(signed(project), total=12)
    project.git("checkout", "main")
    approve_signed(project, tax=21)
    project.git("checkout", "work")
    assert audit(project, passes=True) == [SIGNED_TOTAL]

    project.git("rebase", "main")
    assert audit(project, passes=True) == [SIGNED_TOTAL]
    project.git("checkout", "main")
    project.git("merge", "--squash", "work")
    project.commit()
    assert audit(project, passes=True, base="HEAD~") == [SIGNED_TOTAL]

    project.git("checkout", "-b", "next")
    approve_signed(project, total=10, tax=21)
    assert audit(project, passes=True) == [SIGNED_TOTAL]


@pytest.mark.parametrize("has_id", [True, False], ids=["with-id", "from-0.3.4"])
def test_two_branches_that_approve_different_behaviors_merge_without_conflict(project, has_id):
    guarded(project)
    if not has_id:
        (project.store / "project-id").unlink()
        on_main(project, {})
    start = project.git("rev-parse", "main")
    approve_signed(project, total=11)
    project.git("checkout", "-b", "other", "main")
    approve_signed(project, tax=21)

    merge(project, "work")
    project.git("checkout", "other")
    assert audit(project, passes=True) == [SIGNED_TAX]
    merge(project, "other")
    assert audit(project, passes=True, base=start) == [SIGNED_TAX, SIGNED_TOTAL]
    assert rerun(project) == ("intact", {})


def test_a_checkout_with_crlf_verifies(project):
    clone = clone_of(signed(project), "--config", "core.autocrlf=true")
    assert b"\r\n" in signature_files(clone)[0].read_bytes()
    assert audit(clone, passes=True, base="origin/main") == [SIGNED_TOTAL]


def test_a_shallow_clone_verifies_the_merge(project):
    merge(signed(project))
    assert audit(clone_of(project, "--depth=2"), passes=True, base="HEAD~") == [SIGNED_TOTAL]


def test_sign_shows_and_covers_approvals_rulings_and_a_new_signer(project):
    configure(guarded(project), 'judge = "persona:editor"')
    project.captures("behavior('reply', 'Hello there.', semantic=True)")
    decide(project, "approve", "--all", total=11)
    project.captures("behavior('reply', 'hello there', semantic=True)")
    project.nightward("run")
    _, line = make_key(project, "second")
    project.write(SIGNERS, (project.root / SIGNERS).read_text() + line)
    (ruling,) = (project.store / "judge").iterdir()
    edits = [
        "changed allowed_signers",
        "added baseline/reply.approved.json",
        "changed baseline/total.approved.json",
        f"added judge/{ruling.name} (reply) ruled SAME by persona:editor",
        "changed policy.json",
    ]
    assert audit(project, passes=False) == [f"{edit} not signed" for edit in edits]

    shown = project.nightward("sign").stdout
    for text in [line.strip(), "Hello there.", "hello there", "10 → 11", "persona:editor"]:
        assert text in shown
    assert audit(project, passes=True) == [f"{edit} {BY_REVIEWER}" for edit in edits]
    assert verdict(project, "--base", "main") == ("intact", {})

    before = project.committed_files()
    assert "nothing that this branch changed" in project.nightward("sign").stdout
    assert project.committed_files() == before


@pytest.mark.parametrize(("answer", "code"), [("", 1), ("y", 0)])
def test_sign_asks_first_on_a_terminal(project, answer, code):
    replace_in(guarded(project), TOTAL, ": 10", ": 11")
    terminal = pexpect.spawn(NIGHTWARD, ["sign"], cwd=project.root, env=project.env, timeout=120)
    terminal.expect_exact("[y/N]")
    terminal.sendline(answer)
    terminal.read()
    assert (terminal.wait(), len(signature_files(project))) == (code, 1 - code)


def test_an_edit_made_while_sign_waits_for_the_answer_is_not_covered(project):
    replace_in(guarded(project), TOTAL, ": 10", ": 11")
    terminal = pexpect.spawn(NIGHTWARD, ["sign"], cwd=project.root, env=project.env, timeout=120)
    terminal.expect_exact("[y/N]")
    replace_in(project, TOTAL, ": 11", ": 99")
    terminal.sendline("y")
    terminal.read()
    terminal.wait()
    (line,) = audit(project, passes=False)
    assert line == "changed baseline/total.approved.json edited after it was signed"


def test_a_key_held_by_an_agent_signs(project):
    public = (guarded(project).root / f"{KEY}.pub").read_text().strip()
    with tempfile.TemporaryDirectory() as folder:
        socket = project.env["SSH_AUTH_SOCK"] = f"{folder}/agent"
        with started(project, "ssh-agent", "-D", "-a", socket):
            wait_until(lambda: os.path.exists(socket))
            project.command("ssh-add", KEY)
            (project.root / KEY).unlink()
            project.git("config", "user.signingkey", f"key::{public}")
            approve_signed(project, total=11)
    assert audit(project, passes=True) == [SIGNED_TOTAL]


def test_an_approval_that_cannot_be_signed_changes_nothing(project):
    before = approved(project).committed_files()
    set_prices(project, total=11)
    project.nightward("run")
    project.nightward("review")

    for key in [[], ["--key", "missing"], ["--key", "pricing.py"]]:
        refusal = project.nightward("approve", "total", "--sign", *key, expect=2).stderr
        assert "nothing was changed" in refusal
    assert project.committed_files() == before


def test_without_signers_the_base_check_lists_every_store_edit_and_passes(project):
    approved(project).git("checkout", "-b", "work")
    project.captures("behavior('fee', 1)", "behavior('wrong', 2)", path="test_tax.py")
    configure(project, 'watch = ["*.bin"]')
    decide(project, "reject", "wrong", total=11)
    project.nightward("approve", "--all")
    (project.root / TAX).unlink()
    project.write(".nightward/judge/a.json", '{"key": "a"}')

    assert project.nightward("verify", "--base", "main").stdout.splitlines() == [
        "Against main: the branch edits 6 store files",
        "  added   baseline/fee.approved.json",
        "  deleted baseline/tax.approved.json",
        "  changed baseline/total.approved.json",
        "  added   judge/a.json",
        "  changed policy.json",
        "  added   rejected/wrong.rejected.json",
        "signatures are not required: main has no allowed_signers in the store",
    ]


def test_log_tells_who_decided_what_and_when(project):
    decide(signed(project), "reject", "total", "--sign", total=99)
    log = project.nightward("log", "total").stdout
    log = re.sub(r"\b[0-9a-f]{7,8}\b", "HASH", re.sub(r"\d{4}-\S+", "TIME", log))

    assert log.splitlines() == [
        "Signed decisions",
        f"TIME  Reviewer approved HASH  {BY_REVIEWER}",
        f"TIME  Reviewer rejected HASH  {BY_REVIEWER}",
        "",
        "Commits that touched its files (git does not prove their authors)",
        "TIME  Reviewer  HASH Start",
        "TIME  Reviewer  HASH Change",
        "TIME  Reviewer  HASH Change",
    ]
    assert project.nightward("log", "tax").stdout.startswith("No signed decisions\n")
    assert "nothing was ever decided" in project.nightward("log", "totl", expect=2).stderr


def test_log_does_not_vouch_for_an_altered_statement(project):
    alter_statement(signed(project))
    assert "the signature does not verify" in project.nightward("log", "total").stdout
