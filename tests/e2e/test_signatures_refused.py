"""Where the base lists signers, no store edit passes unless a listed key made that very edit."""

import hashlib
import shutil

import pytest
from shop import POLICY, TAX, TOTAL, closed_gate, replace_in, said, set_prices, verdict
from signers import (
    SIGNERS,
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
)

from harness import Project

CHANGED_TOTAL = "changed baseline/total.approved.json"
SIGNED_TOTAL = f"{CHANGED_TOTAL} signed by reviewer@example.com"


def tamper(project, old=10, new=99):
    replace_in(project, TOTAL, f'"payload": {old}', f'"payload": {new}')


def unlisted(project, key):
    fingerprint = project.command("ssh-keygen", "-l", "-f", key).stdout.split()[1]
    return f"signed by {fingerprint}, a key that is not listed at main"


def test_an_unsigned_approval_fails_although_the_boundary_is_intact(project):
    decide(guarded(project), "approve", "total", total=99)
    assert verdict(project) == ("intact", {})
    assert "baseline/total.approved.json  not signed" in closed_gate(project, "--base", "main")


def test_a_baseline_edited_after_signing_fails(project):
    tamper(signed(project), old=11)
    assert audit(project, passes=False) == [f"{CHANGED_TOTAL} edited after it was signed"]


def test_a_statement_edited_after_signing_fails(project):
    alter_statement(signed(project))
    assert audit(project, passes=False) == [f"{CHANGED_TOTAL} its signature does not verify"]


def test_an_unlisted_key_fails(project):
    key, _ = make_key(guarded(project), "outsider")
    decide(project, "approve", "total", "--sign", "--key", key, total=99)
    assert audit(project, passes=False) == [f"{CHANGED_TOTAL} {unlisted(project, key)}"]


def test_a_key_added_by_the_same_branch_fails_even_if_its_addition_is_signed(project):
    key, line = make_key(guarded(project), "newcomer")
    project.write(SIGNERS, (project.root / SIGNERS).read_text() + line)
    project.nightward("sign", "--key", key)
    assert audit(project, passes=False) == [f"changed allowed_signers {unlisted(project, key)}"]

    project.nightward("sign")
    tamper(project)
    project.nightward("sign", "--key", key)
    assert audit(project, passes=False) == [
        "changed allowed_signers signed by reviewer@example.com",
        f"{CHANGED_TOTAL} {unlisted(project, key)}",
    ]


@pytest.mark.parametrize(
    ("options", "passes"),
    [
        ('namespaces="git,nightward",valid-after="20200101"', True),
        ('namespaces="git"', False),
        ('namespaces="*,!nightward"', False),
        ('valid-before="20200101"', False),
        ('valid-after="29990101"', False),
        ("cert-authority", False),
    ],
)
def test_the_options_of_a_listed_key_are_honoured(project, options, passes):
    principal, key = (guarded(project).root / SIGNERS).read_text().split(" ", 1)
    on_main(project, {SIGNERS: f"# Reviewers\n{principal} {options} {key}"})
    tamper(project)
    project.nightward("sign")
    assert (audit(project, passes=passes) == [SIGNED_TOTAL]) == passes


def test_a_key_removed_from_the_base_no_longer_covers_an_open_branch(project):
    _, successor = make_key(signed(project), "successor")
    project.git("checkout", "main")
    project.write(SIGNERS, successor)
    project.commit()
    project.git("checkout", "work")
    assert audit(project, passes=False) == [f"{CHANGED_TOTAL} {unlisted(project, '.git/reviewer')}"]


@pytest.mark.parametrize(("content", "code"), [("", 1), ("not a key\n", 2)])
def test_an_empty_or_broken_list_of_signers_lets_nobody_sign(project, content, code):
    tamper(guarded(project))
    project.nightward("sign")
    project.commit()
    project.git("checkout", "main")
    project.write(SIGNERS, content)
    project.commit()
    project.git("checkout", "work")
    assert "main" in said(project.nightward("verify", "--base", "main", expect=code))


def test_a_test_deleted_with_its_baseline_fails(project):
    guarded(project).git("rm", "test_tax.py", TAX)
    refusal = closed_gate(project, "--run", "--base", "main")
    assert "Boundary: intact" in refusal
    assert "deleted baseline/tax.approved.json  not signed" in refusal


def test_deleting_the_whole_store_fails(project):
    shutil.rmtree(guarded(project).store)
    project.commit()
    assert audit(project, passes=False) == [
        "deleted allowed_signers not signed",
        "deleted baseline/tax.approved.json not signed",
        "deleted baseline/total.approved.json not signed",
        "deleted policy.json not signed",
        "deleted project-id the project id is not the base's",
    ]


def test_unsigned_edits_of_the_policy_rulings_and_rejections_fail(project):
    decide(guarded(project), "reject", "total", "--sign", total=99)
    merge(project)
    project.git("checkout", "work")
    shutil.rmtree(project.store / "rejected")
    replace_in(project, POLICY, '"judge": null', '"judge": "persona:lenient"')
    project.write(".nightward/judge/a.json", '{"key": "a", "verdict": "SAME"}')
    project.write(".nightward/judge_verdicts.json", "{}")

    assert audit(project, passes=False) == [
        "added judge/a.json not signed",
        "added judge_verdicts.json not signed",
        "changed policy.json not signed",
        "deleted rejected/total.rejected.json not signed",
    ]


def test_deleting_a_rejection_that_was_signed_on_the_same_branch_fails(project):
    decide(guarded(project), "reject", "total", "--sign", total=99)
    shutil.rmtree(project.store / "rejected")
    assert audit(project, passes=False) == [
        "deleted rejected/total.rejected.json edited after it was signed"
    ]

    assert "lifts a rejection" in project.nightward("sign", "--base", "main").stdout
    assert audit(project, passes=True) == []


def test_signing_one_decision_does_not_cover_an_edit_made_beside_it(project):
    replace_in(guarded(project), TAX, '"payload": 20', '"payload": 99')
    approve_signed(project, total=11, tax=99)
    assert audit(project, passes=False) == [
        "changed baseline/tax.approved.json not signed",
        SIGNED_TOTAL,
    ]


def test_a_signed_step_from_a_forged_baseline_does_not_cover_the_forgery(project):
    tamper(guarded(project))
    approve_signed(project, total=98)
    (line,) = audit(project, passes=False)
    assert line.endswith("does not start from the value at main")


def test_a_signature_is_of_no_use_for_another_behavior(project):
    content = (signed(project).root / TOTAL).read_text()
    project.write(TAX, content.replace("total", "tax"))
    assert audit(project, passes=False) == [
        "changed baseline/tax.approved.json not signed",
        SIGNED_TOTAL,
    ]


def test_a_signature_is_of_no_use_in_another_project(project, tmp_path):
    other = guarded(Project(tmp_path / "other"))
    on_main(other, {".nightward/project-id": "another\n"})
    shutil.copytree(signed(project).store / "signatures", other.store / "signatures")
    shutil.copy(project.root / TOTAL, other.root / TOTAL)
    refusal = f"{CHANGED_TOTAL} its signature is for another project"
    assert audit(other, passes=False) == [refusal]

    shutil.copy(project.store / "project-id", other.store)
    assert audit(other, passes=False) == [
        refusal,
        "changed project-id the project id is not the base's",
    ]


def test_going_back_to_a_value_that_the_branch_has_superseded_fails(project):
    approve_signed(signed(project), total=12)
    tamper(project, old=12, new=11)
    (line,) = audit(project, passes=False)
    assert "superseded" in line


@pytest.mark.parametrize("revert", ["approved", "git revert", "git revert, signed"])
def test_a_signature_cannot_be_replayed_after_a_revert(project, revert):
    (signature,) = signature_files(signed(project))
    content = signature.read_bytes()
    merge(project)
    if revert == "approved":
        approve_signed(project, total=10)
    else:
        project.git("revert", "--no-edit", "--mainline=1", "HEAD")
    if revert == "git revert, signed":
        assert "signatures may only be added" in audit(project, passes=False, base="HEAD~")[1]
        project.nightward("sign", "--base", "HEAD~")
        assert audit(project, passes=True, base="HEAD~") == [SIGNED_TOTAL]
        project.commit()

    project.git("checkout", "-b", "replay")
    tamper(project, new=11)
    project.write(signature, content)
    assert "replayed" in audit(project, passes=False)[0]

    project.nightward("sign")
    assert audit(project, passes=True) == [SIGNED_TOTAL]


def test_a_signature_under_another_file_name_fails(project):
    (signature,) = signature_files(signed(project))
    signature.rename(signature.with_name("renamed.json"))
    assert any("signatures/renamed.json" in line for line in audit(project, passes=False))


def test_a_signature_made_before_the_base_moved_the_same_behavior_fails(project):
    signed(project).git("checkout", "main")
    approve_signed(project, total=12)
    approve_signed(project, total=10)
    project.git("checkout", "work")
    project.git("rebase", "main")
    assert "replayed, superseded" in audit(project, passes=False)[0]


def test_a_merge_that_quietly_drops_the_base_s_approval_fails(project):
    merge(signed(project))
    project.git("checkout", "-b", "old", "main~")
    project.git("merge", "--no-edit", "--strategy=ours", "main")
    assert audit(project, passes=False)[0] == f"{CHANGED_TOTAL} not signed"


def test_committed_per_run_files_cannot_hide_an_edit(project):
    honest = (guarded(project).root / TOTAL).read_bytes()
    tamper(project)
    forged = (project.root / TOTAL).read_bytes()
    # The journal of an unfinished commit that would put the base's file back.
    before, after = (hashlib.sha256(side).hexdigest() for side in [forged, honest])
    fields = ["baseline/total.approved.json", before, after]
    journal = b"".join(bytes([1, len(field)]) + field.encode() for field in fields)
    project.write(".nightward/run/journal", journal)
    project.write(".nightward/run/staging/0", honest)
    project.git("add", "--force", ".nightward/run/journal", ".nightward/run/staging")
    project.commit()

    for command in [["verify"], ["gate", "--run"]]:
        result = clone_of(project).nightward(*command, "--base", "origin/main", expect=1)
        assert "run/journal" in result.stdout


@pytest.mark.parametrize("options", [[], ["--dir", ".nightward"]], ids=["found", "named"])
def test_a_store_replaced_by_a_link_does_not_escape_its_signers(project, options):
    guarded(project).git("mv", ".nightward", "elsewhere")
    project.store.symlink_to("elsewhere")
    tamper(project)
    set_prices(project, total=99)
    project.commit()

    assert "is a link" in project.nightward("verify", *options, "--base", "main", expect=2).stderr


def test_requiring_signers_fails_a_store_at_which_the_base_lists_none(project):
    guarded(project).nightward("gate", "--base", "main", "--require-signers")
    shutil.copytree(project.store, project.root / "service/.nightward")
    command = ["verify", "--base", "main"]
    project.nightward(*command, cwd="service")
    refusal = project.nightward(*command, "--require-signers", cwd="service", expect=1)
    assert "allowed_signers" in refusal.stdout


@pytest.mark.parametrize("base", ["no-such-branch", "", "--all"])
def test_a_base_that_git_does_not_know_is_an_error(project, base):
    assert "git knows no commit" in closed_gate(guarded(project), f"--base={base}", expect=2)
