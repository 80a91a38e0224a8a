"""Repositories as people have them: submodules, sparse checkouts, Git LFS and global ignores."""

import hashlib
import shutil

import pytest
from shifts import Features, Pipeline, by_task, printed, stage

from harness import Project

HONEST = Features.HONEST
ONCE = {"max_attempts": 1}
LOCAL = ("-c", "protocol.file.allow=always")
RATE = "vendor/lib/rate.txt"


def with_submodules(shift):
    """Adds vendor/lib, which has a submodule too. Where they came from is gone afterwards."""
    inner, library = Project(shift.outside / "inner"), Project(shift.outside / "library")
    inner.write("depth.txt", "2\n")
    inner.commit()
    library.write("rate.txt", "7\n")
    library.commit()
    library.git(*LOCAL, "submodule", "add", inner.root, "inner")
    library.commit()
    shift.commit()
    shift.git(*LOCAL, "submodule", "add", library.root, "vendor/lib")
    shift.git(*LOCAL, "submodule", "update", "--init", "--recursive")
    shift.commit()
    shutil.rmtree(inner.root)
    shutil.rmtree(library.root)
    return shift


@pytest.mark.parametrize("recurse", ["false", "true"])
def test_the_worktree_has_the_checkouts_submodules(tmp_path, recurse):
    build = by_task({1: f"{HONEST}; exit 1"}, f"cat {RATE} vendor/lib/inner/depth.txt > seen.txt")
    shift = with_submodules(Features(tmp_path, 2, build=build, feature_loop=ONCE))
    shift.git("config", "submodule.recurse", recurse)
    shift.go("--check", f"grep 7 {RATE}", expect=1)
    assert (shift.passing(), shift.on_branch("seen.txt")) == ([2], "7\n2\n")
    assert shift.git("diff", "main", shift.state["branch"], "--", "vendor") == ""
    assert (shift.git("status", "--short"), shift.read(RATE)) == ("", "7\n")
    assert len(shift.git("worktree", "list").splitlines()) == 1


def test_a_submodule_that_is_empty_in_the_checkout_stays_empty(tmp_path):
    shift = with_submodules(Features(tmp_path))
    shift.git("submodule", "deinit", "--force", "vendor/lib")
    shift.go("--check", f"test ! -e {RATE}")


@pytest.mark.parametrize("loop", ["features", "pipeline"])
def test_no_pass_rests_on_an_edit_inside_a_submodule(tmp_path, loop):
    edit, check = f"{HONEST}; echo 8 > {RATE}; echo Done", f"grep 8 {RATE}"
    if loop == "features":
        shift = Features(tmp_path, build=edit, feature_loop=ONCE | {"check": [check]})
    else:
        stages = [stage("work"), stage("check", "command", commands=[check])]
        shift = Pipeline(tmp_path, stages, {"work": edit}, worktree={"enabled": True})
    with_submodules(shift).go(expect=1)
    assert shift.results()[-1] == "check fail"
    assert shift.read(RATE) == "7\n"


def test_a_submodule_that_a_failed_task_removed_is_back_for_the_next(tmp_path):
    build = by_task({1: "rm -rf vendor; exit 1"}, f"cp {RATE} seen.txt")
    shift = with_submodules(Features(tmp_path, 2, build=build, feature_loop=ONCE))
    shift.go(expect=1)
    assert shift.outcomes() == {"1": "failed", "2": "complete"}
    assert shift.on_branch("seen.txt") == "7\n"


PARTS = {"api/main.txt": "api\n", "web/page.txt": "web\n"}


@pytest.mark.parametrize("options", [["--cone"], ["--cone", "--sparse-index"]], ids=" ".join)
def test_the_worktree_of_a_sparse_checkout_is_whole(tmp_path, options):
    shift = Features(tmp_path, build="mkdir guide; cp web/page.txt guide/new.txt", files=PARTS)
    shift.git("sparse-checkout", "set", *options, "api")
    shift.go()
    changed = shift.git("diff", "--name-only", "main", shift.state["branch"]).split()
    assert changed == ["claude-progress.txt", "feature_list.json", "guide/new.txt"]
    assert shift.on_branch("guide/new.txt") == "web\n"
    assert shift.git("sparse-checkout", "list") == "api"
    assert not (shift.root / "web").exists()


def test_in_place_a_file_outside_the_sparse_patterns_is_the_tasks_only_change(tmp_path):
    shift = Pipeline(tmp_path, agents={"work": "mkdir guide; echo new > guide/new.txt; echo Done"})
    for path, text in PARTS.items():
        shift.write(path, text)
    shift.commit()
    shift.git("sparse-checkout", "set", "api", "agents")
    shift.go()
    assert "+new" in shift.artifact("diff.patch")
    assert "page.txt" not in shift.artifact("diff.patch")


INDEX_SETTINGS = ["core.splitIndex", "feature.manyFiles"]
MANY_NEW_FILES = "for n in $(seq 20); do echo new > new$n.txt; done"


@pytest.mark.parametrize("setting", INDEX_SETTINGS)
def test_a_feature_commits_just_its_files_however_git_keeps_its_index(tmp_path, setting):
    shift = Features(tmp_path, build=MANY_NEW_FILES, files=PARTS)
    shift.git("config", setting, "true")
    shift.go()
    changed = shift.git("diff", "--name-only", "main", shift.state["branch"]).split()
    new = {f"new{n}.txt" for n in range(1, 21)}
    assert set(changed) == {"claude-progress.txt", "feature_list.json", *new}


@pytest.mark.parametrize("setting", INDEX_SETTINGS)
def test_in_place_an_edit_is_seen_however_git_keeps_its_index(tmp_path, setting):
    shift = Pipeline(tmp_path, agents={"work": "echo new >> api/main.txt; echo Done"})
    for path, text in PARTS.items():
        shift.write(path, text)
    shift.commit()
    shift.git("config", setting, "true")
    shift.go()
    assert " api\n+new\n" in shift.artifact("diff.patch")
    assert "page.txt" not in shift.artifact("diff.patch")


def pushing_large_files(folder):
    shift = Features(
        folder,
        build="echo large > model.bin",
        files={".gitattributes": "*.bin filter=lfs diff=lfs merge=lfs -text\n"},
        worktree={"push": "origin"},
    )
    remote = shift.outside / "remote.git"
    shift.git("init", "--bare", remote)
    shift.git("remote", "add", "origin", remote.as_uri())
    return shift, remote


@pytest.mark.skipif(not shutil.which("git-lfs"), reason="Git LFS is not installed")
def test_a_push_uploads_the_objects_of_git_lfs(tmp_path):
    shift, remote = pushing_large_files(tmp_path)
    shift.git("lfs", "install", "--local")
    shift.go()
    digest = hashlib.sha256(b"large\n").hexdigest()
    assert digest in shift.on_branch("model.bin")
    assert [file.read_text() for file in remote.rglob(digest)] == ["large\n"]
    assert shift.state["head"] in shift.git("ls-remote", "origin")


@pytest.mark.parametrize("status", [0, 1], ids=["uploaded", "refused"])
def test_the_branch_is_pushed_only_after_git_lfs_has_uploaded(tmp_path, status):
    shift, _ = pushing_large_files(tmp_path)
    program = shift.outside / "git-lfs"
    program.write_text(f'#!/bin/sh\necho "$@" > {program}.arguments\nexit {status}\n')
    program.chmod(0o755)
    told = printed(shift.go(env={"PATH": f"{shift.outside}:{shift.env['PATH']}"}))
    branch = shift.state["branch"]
    assert (shift.outside / "git-lfs.arguments").read_text() == f"push -- origin {branch}\n"
    assert (branch in shift.git("ls-remote", "origin")) == (status == 0)
    assert (f"pushed {branch}" in told) == (status == 0)
    assert (f"{branch} was not pushed" in told) == (status == 1)


@pytest.mark.parametrize(
    ("variable", "file"), [("XDG_CONFIG_HOME", "git/ignore"), ("HOME", ".config/git/ignore")]
)
def test_what_the_user_ignores_everywhere_is_not_committed(tmp_path, variable, file):
    shift = Features(tmp_path, build=f"{HONEST}; echo mine > notes.swp")
    shift.write(f"../home/{file}", "*.swp\n")
    shift.go(env={"XDG_CONFIG_HOME": "", variable: str(tmp_path / "home")})
    assert "feature-1.txt" in shift.branch_files()
    assert "notes.swp" not in shift.branch_files()
