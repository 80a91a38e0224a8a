"""The morning's files say what happened, in the words that fit."""

import pytest
from shift_shop import SHOP, approved, sets
from shifts import (
    Features,
    Pipeline,
    by_task,
    creation,
    evaluation,
    feature,
    hold,
    kill_when_held,
    printed,
    says,
    stage,
    task,
    verdict,
)

HONEST = Features.HONEST
GO_ON = {"continue_on_task_failure": True}


def test_a_run_with_nothing_to_do_leaves_the_last_night_as_the_newest(tmp_path):
    shift = Pipeline(tmp_path)
    shift.go("--all")
    night, report = shift.run_folder, shift.report
    assert "nothing to do" in shift.go("--all").stdout
    assert (shift.run_folder, shift.report) == (night, report)
    assert report in shift.nightshift("what-happened").stdout


def test_a_night_with_no_call_costs_zero_with_no_sign(tmp_path):
    shift = Pipeline(tmp_path, [stage("test", "command", commands=["true"])])
    shift.go()
    assert shift.section("Cost")[2] == "cost: $0.00"
    assert str(shift.metrics["totals"]["cost_usd"]) == "0.0"


def test_failed_parked_and_blocked_tasks_are_called_that(tmp_path):
    shift = Pipeline(
        tmp_path,
        [stage("look", "agent_review")],
        {"look": by_task({"T-5": verdict("escalate")}, verdict("fail"))},
        tasks="".join(task(f"T-{number}") for number in range(1, 6)) + task("T-6", "T-1"),
        pipeline=GO_ON,
    )
    shift.go("--all", expect=1)
    features = shift.metrics["features"]
    assert [it["state"] for it in features] == [*["failed"] * 4, "parked", "blocked"]
    assert {it["final_score"] for it in features} == {None}
    titles = ("Failed", "Parked for a person", "Blocked")
    assert [len(shift.section(title)) for title in titles] == [4, 1, 1]
    assert "skipped" not in shift.report


def test_a_feature_that_was_never_scored_has_no_score_and_its_skip_has_a_commit(tmp_path):
    shift = Features(
        tmp_path,
        3,
        build=by_task({1: f"{HONEST}; exit 1"}, HONEST),
        evaluate=by_task({2: says(evaluation(2))}, says(evaluation())),
        feature_loop={"max_attempts": 1},
    )
    shift.go(expect=1)
    features = shift.metrics["features"]
    assert [it["final_score"] for it in features] == [None, 2, 9]
    assert [it["attempts"][0]["scored"] for it in features] == [False, True, True]
    commits = shift.git("rev-list", "--reverse", f"main..{shift.state['branch']}").split()
    assert [it["commit"] for it in features] == commits
    assert [it["commit_sha"] for it in features] == ["", "", commits[2]]


def test_an_evaluator_that_was_asked_before_a_kill_has_not_scored_the_new_start(tmp_path):
    shift = Features(
        tmp_path,
        build=[HONEST, f"{HONEST}; exit 1"],
        evaluate=hold(tmp_path),
        feature_loop={"max_attempts": 1},
    )
    kill_when_held(shift, *Features.RUN)
    shift.go("--resume", expect=1)
    assert shift.metrics["features"][0]["final_score"] is None


def test_outside_git_the_lines_of_a_patch_are_counted_and_others_are_unknown(tmp_path):
    stages = [stage("write", "code_writer"), stage("land", "patch_apply", mode="apply")]
    patched = Pipeline(tmp_path / "patch", stages, {"write": says(creation("a.txt", "a", "b"))})
    edited = Pipeline(tmp_path / "edit", agents={"work": "seq 5 > a.txt; echo Done"})
    for shift, lines in ((patched, 2), (edited, None)):
        shift.go()
        (entry,) = shift.metrics["features"]
        assert (entry["lines_added"], entry["commit"]) == (lines, None)


def test_a_dry_run_keeps_its_patch_as_what_it_changed(tmp_path):
    stages = [stage("write", "code_writer"), stage("land", "patch_apply")]
    shift = Pipeline(tmp_path, stages, {"write": says(creation("a.txt", "proposed"))})
    shift.commit()
    shift.go()
    assert not (shift.root / "a.txt").exists()
    shift.git("apply", shift.run_folder / "tasks/T-1/diff.patch")
    assert shift.read("a.txt") == "proposed\n"


def test_in_place_what_a_failed_task_moved_is_listed_as_still_there(tmp_path):
    shift = Pipeline(
        tmp_path,
        [stage("work"), stage("gate", "gate")],
        {"work": by_task({"T-1": sets("SHIPPING", 1)}, "") + "; echo Done"},
        tasks=task("T-1") + task("T-2"),
        pipeline=GO_ON,
    )
    for path, text in SHOP.items():
        shift.write(path, text)
    approved(shift).go("--all", expect=1)
    (moved,) = shift.section("Behavior changes that no task was allowed to make")
    assert moved.startswith("CHANGED `shipping`, by task T-1")
    assert "still there" in moved
    assert ["still there" in line for line in shift.section("Failed")] == [True, False]


def test_colours_are_dropped(tmp_path):
    coloured = r"printf '\033[31mred\033[0m\033[K alert\n'"
    stages = [stage("work", on_fail="work")]
    agents = {"work": f"{coloured}; {coloured} >&2; exit 1"}
    shift = Pipeline(tmp_path, stages, agents, retries=1)
    told = printed(shift.go(expect=1)) + shift.nightshift("what-happened").stdout
    for text in (told, shift.report, shift.all_artifacts(), shift.prompts("work")[1]):
        assert "red alert" in text
        assert not any(code in text for code in ("\x1b", "[31m", "[K"))


@pytest.mark.parametrize("loop", ["features", "pipeline"])
def test_a_key_in_a_title_is_masked_everywhere_but_in_the_queue(tmp_path, loop):
    key = "sk-" + "madeup" * 7
    if loop == "features":
        shift = Features(tmp_path, [feature(1, description=f"Use {key}")])
    else:
        tasks = task("T-1").replace("Title of T-1", f"Use {key}")
        shift = Pipeline(tmp_path, tasks=tasks, worktree={"enabled": True})
        shift.commit()
    told = [shift.nightshift("status"), shift.go(), shift.nightshift("what-happened")]
    for text in (*map(printed, told), shift.all_artifacts(), shift.subjects()[0]):
        assert "Use [secret]" in text
        assert "madeup" not in text
    assert key in shift.on_branch("feature_list.json" if loop == "features" else "tasks.md")


@pytest.mark.parametrize("command", ["web", "status", "what-happened"])
def test_a_configuration_that_was_named_must_exist(tmp_path, command):
    shift = Pipeline(tmp_path)
    assert "nope.yaml" in shift.nightshift(command, "--config", "nope.yaml", expect=1).stderr
