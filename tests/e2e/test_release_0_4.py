"""What release 0.4.0 wrote still opens, and gives the verdicts that it gave."""

import json
import os
import shutil
import zipfile
from pathlib import Path

import pytest

from harness import NIGHTWARD, REPOSITORY

FIXTURES = REPOSITORY / "tests" / "fixtures" / "0.4.0"
NIGHTSHIFT = Path(NIGHTWARD).with_name("nightshift")
VARIANTS = {"intact": {}, "breached": {"SHOP_VARIANT": "edited"}}
# Times, wording, and what depends on the machine.
FREE_KEYS = {"generated_at", "judge_reason", "summary", "next", "env_mismatch"}


def narrowed(given, expected):
    """`given`, less the keys that were added since, and with the free values of `expected`."""
    if isinstance(given, dict) and isinstance(expected, dict) and expected:
        return {
            key: expected[key] if key in FREE_KEYS else narrowed(value, expected[key])
            for key, value in given.items()
            if key in expected
        }
    if isinstance(given, list) and isinstance(expected, list) and len(given) == len(expected):
        return [narrowed(*pair) for pair in zip(given, expected, strict=True)]
    return given


def assert_status(project, name, *options):
    expected = json.loads((FIXTURES / "expected" / f"{name}.json").read_bytes())
    given = json.loads(project.nightward("status", "--json", *options).stdout)
    assert narrowed(given, expected) == expected
    project.nightward("gate", *options, expect=int(expected["boundary"] != "intact"))


@pytest.fixture
def shop(project):
    shutil.copytree(FIXTURES / "shop", project.root, dirs_exist_ok=True)
    project.commit()
    return project


def restore_run(shop, name):
    shutil.copytree(FIXTURES / "runs" / name, shop.store / "run")


@pytest.mark.parametrize("name", VARIANTS)
def test_its_last_run_gives_the_same_status_and_so_does_a_new_run(shop, name):
    restore_run(shop, name)
    assert_status(shop, name)
    assert_status(shop, name, "--no-cache")
    shop.nightward("run", env=VARIANTS[name])
    assert_status(shop, name)
    assert shop.git("status", "--porcelain") == ""


def test_its_last_run_goes_stale_with_an_edit(shop):
    restore_run(shop, "intact")
    shop.write("shop.py", "")
    status = shop.status()
    assert (status["boundary"], status["stale_because"]) == ("stale", ["shop.py"])


def test_approving_nothing_rewrites_no_file(shop):
    before = shop.committed_files()
    shop.nightward("run")
    shop.nightward("approve", "--all")
    assert shop.committed_files() == before

    # 0.4.0 pinned no encoder, so the first approval after a review may add it to the policy.
    shop.nightward("review")
    shop.nightward("approve", "--all")
    after = shop.committed_files()
    old, new = (json.loads(files.pop("policy.json")) for files in (before, after))
    assert (after, narrowed(new, old)) == (before, old)
    shop.nightward("gate", "--run")


def test_what_was_reviewed_under_it_can_be_approved_but_not_what_was_rejected(shop):
    restore_run(shop, "breached")
    shop.nightward("approve", "--all")
    assert [change["name"] for change in shop.status()["changes"]] == ["greeting", "fee"]


@pytest.mark.parametrize("name", VARIANTS)
def test_its_bundle_gives_the_same_status(project, name):
    assert_status(project, f"{name}-bundle", "--bundle", FIXTURES / f"{name}.zip")


def test_its_exported_shards_merge(shop):
    shop.nightward("merge", FIXTURES / "shards")
    assert_status(shop, "merged")


def test_its_signatures_cover_the_store_and_no_edit_of_it(project):
    for name in ("allowed_signers", "project-id"):
        project.write(f".nightward/{name}", (FIXTURES / "shop/.nightward" / name).read_bytes())
    project.commit()
    project.git("switch", "--create", "work")
    shutil.copytree(FIXTURES / "shop", project.root, dirs_exist_ok=True)
    project.commit()
    verify = ("verify", "--base", "main", "--require-signers")
    assert project.nightward(*verify).stdout.count("signed by reviewer@example.com") == 27

    fee = project.store / "baseline" / "fee.approved.json"
    fee.write_bytes(fee.read_bytes().replace(b"250", b"251"))
    project.commit()
    project.nightward(*verify, expect=1)


def with_length(text):
    """A text of under 16 KiB as postcard writes it, which is how the guard's file starts."""
    high, low = divmod(len(text), 128)
    return bytes([low + 128, high] if high else [low]) + text


def unpack_night(project, name):
    """Returns the folder of the run."""
    here, root = os.fsencode(project.root.parent), os.fsencode(project.root)
    with zipfile.ZipFile(FIXTURES / f"night-{name}.zip") as archive:
        for path in archive.namelist():
            content = archive.read(path)
            if path.endswith("/guard"):
                content = with_length(root) + content.removeprefix(with_length(b"/HERE/project"))
            project.write(f"../{path}", content.replace(b"/HERE", here))
    project.env["XDG_CACHE_HOME"] = str(project.root.parent / "cache")
    (run,) = project.root.glob(".nightshift/runs/*")
    return run


def test_its_finished_night_is_read(project):
    run = unpack_night(project, "finished")
    status = project.command(NIGHTSHIFT, "status").stdout
    for part in ("2 done, 1 pending", "next: N-3", run.name):
        assert part in status
    told = project.command(NIGHTSHIFT, "what-happened").stdout
    for part in (
        "2 of the 3 tasks",
        "N-1 `Raise the fee`",
        "CHANGED `fee`, by task N-1",
        "attempt 2, test: fail",
        "`test -s N-3.txt` exited with code 1",
    ):
        assert part in told


def test_its_interrupted_night_goes_on(project):
    run = unpack_night(project, "interrupted")
    before = json.loads((run / "state.json").read_bytes())
    assert "--resume" in project.command(NIGHTSHIFT, "status").stdout
    project.command(NIGHTSHIFT, "run", "--resume", expect=1)

    state = json.loads((run / "state.json").read_bytes())
    assert [(task["id"], task["state"], task["tampering"]) for task in state["tasks"]] == [
        ("N-1", "complete", []),
        ("N-2", "complete", []),
        ("N-3", "failed", []),
    ]
    assert state["tasks"][0]["finished_at"] == before["tasks"][0]["finished_at"]
    assert (
        narrowed(state["awaiting_review"], before["awaiting_review"]) == before["awaiting_review"]
    )
