"""Whatever a builder makes of the files is what is judged and committed."""

import pytest
from shifts import Features, evaluation, says

FILES = {"lib/a.txt": "a\n", "lib/b.txt": "b\n", "kept/old.txt": "old\n"}
# A script, and the files that it leaves in place of those above and app.txt.
EDITS = {
    "a file becomes a folder": (
        "rm -r app.txt lib kept; mkdir app.txt; echo > app.txt/x",
        {"app.txt/x"},
    ),
    "a folder becomes a file": ("rm -r app.txt lib kept; echo > lib", {"lib"}),
    "a folder becomes a link": ("rm -r app.txt lib; ln -s kept lib", {"lib", "kept/old.txt"}),
    "names that git could take for patterns": (
        "rm -r app.txt lib kept; echo > ':!x'; echo > '*'",
        {":!x", "*"},
    ),
    "many files": (
        "rm -r app.txt lib kept; for n in $(seq 80); do echo > n$n; done",
        {f"n{number + 1}" for number in range(80)},
    ),
    "a tracked file in an ignored folder": (
        "rm -r app.txt lib; echo kept/ >> .gitignore; echo new > kept/old.txt; echo > kept/new.txt",
        {"kept/old.txt"},
    ),
}
OWN = {".gitignore", "PROMPT_build.md", "claude-progress.txt", "feature_list.json"}


@pytest.mark.parametrize("edit", EDITS)
def test_the_commit_has_what_the_builder_left(tmp_path, edit):
    script, left = EDITS[edit]
    shift = Features(tmp_path, build=script, files=FILES)
    shift.go()
    assert set(shift.branch_files()) - OWN - {"nightshift.yaml"} == left


def test_a_check_or_an_evaluator_that_hides_its_edit_from_git_changes_nothing(tmp_path):
    hidden = (
        "git update-index --assume-unchanged app.txt; cp -p app.txt ../then; "
        "echo longer > app.txt; touch -r ../then app.txt; echo > lib/new.txt; touch -r ../then lib"
    )
    build = f"cat app.txt lib/* >> seen.txt; {Features.HONEST}"
    shift = Features(
        tmp_path, 2, build=build, evaluate=f"{hidden}; {says(evaluation())}", files=FILES
    )
    shift.git("config", "core.untrackedCache", "true")
    shift.go("--check", hidden)
    assert shift.on_branch("seen.txt") == "one\na\nb\n" * 2
    assert shift.on_branch("app.txt") == "one\n"
    assert "lib/new.txt" not in shift.branch_files()


def test_each_builder_finds_git_clean_and_the_artifacts_name_its_files(tmp_path):
    clean = "git diff-index --exit-code HEAD -- app.txt lib 'feature-*' >&2 || exit 1"
    build = f"{clean}; {Features.HONEST}; echo more >> app.txt; rm -f lib/a.txt"
    shift = Features(tmp_path, 2, build=build, files=FILES)
    shift.go()
    assert shift.passing() == [1, 2]
    after = set(shift.artifact("git-status-after.txt").splitlines())
    assert after >= {" M app.txt", " D lib/a.txt", "?? feature-1.txt"}
    assert "app.txt" not in shift.artifact("git-status-before.txt", 2)
