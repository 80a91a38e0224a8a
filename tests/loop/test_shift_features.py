"""The feature loop: its queues, its attempts, its commits and its metrics."""

import json
import re
from datetime import datetime

import pytest
from shifts import PROMPT, Features, by_task, evaluation, feature, printed, says

HONEST = Features.HONEST


def test_flags_alone_are_enough_and_files_resolve_against_the_project(tmp_path):
    shift = Features(tmp_path, 2)
    loop = shift.config["feature_loop"]
    shift.git("rm", "nightshift.yaml")
    shift.git("mv", "feature_list.json", "list.json")
    shift.git("mv", "PROMPT_build.md", "ask.md")
    shift.commit()
    shift.nightshift(
        *("run", "--project-dir", "project", "--features", "list.json", "--prompt", "ask.md"),
        *("--builder", loop["builder"], "--evaluator", loop["evaluator"]),
        *("--check", shift.script("lint", "true"), "--check", shift.script("test", "true")),
        cwd="..",
    )
    assert shift.calls() == ["build", "lint", "test", "evaluate"] * 2
    assert shift.results() == ["build pass", "check pass", "evaluate pass"]
    assert shift.prompts("build")[0].startswith(PROMPT)
    assert "Proof of 2" in shift.prompts("build")[1]


def test_configuration_alone_is_enough(tmp_path):
    shift = Features(tmp_path, feature_loop={"features": "feature_list.json"})
    shift.nightshift("run")
    assert shift.passing() == [1]


def test_each_feature_is_one_commit_and_only_its_mark_changes_in_the_list(tmp_path):
    long = "Ünïcödé " * 10
    queue = [
        feature(1, passes=True),
        {"zebra": {"b": 1.5, "a": [None]}} | feature(7, description=long),
        feature(3, skipped=True),
        feature(4),
        feature(2, verify="touch ran"),
    ]
    evaluate = by_task({4: says(evaluation(3))}, says(evaluation(8)))
    shift = Features(tmp_path, queue, evaluate=evaluate)
    shift.go(expect=1)

    first, second, third = shift.subjects()
    assert re.fullmatch(rf"feat\(#7\): {long[:60]} ?\(score: 8/10, 1 attempts?\)", first)
    assert re.match(r"skip\(#4\): .*3/10", second)
    assert third.startswith("feat(#2): ")
    queue[1]["passes"] = queue[4]["passes"] = queue[3]["skipped"] = True
    expected = json.dumps(queue, indent=2, ensure_ascii=False) + "\n"
    assert shift.on_branch("feature_list.json") == expected
    added = set(shift.branch_files()) - set(shift.git("ls-files").splitlines())
    assert added == {"feature-7.txt", "feature-2.txt", "claude-progress.txt"}
    assert len(shift.on_branch("claude-progress.txt").splitlines()) == 3
    assert "+attempt 1" in shift.artifact("diff.patch", 4)


def test_anthropics_list_has_no_ids_and_gains_none(tmp_path):
    queue = [
        {"category": "ui", "description": text, "steps": ["Open it", f"See {text}"], "passes": done}
        for text, done in (("A", True), ("B", False), ("B", False))
    ]
    shift = Features(tmp_path, queue)
    shift.go()
    assert shift.calls("build") == ["2", "3"]
    assert "See B" in shift.prompts("build")[0]
    assert "See B" in shift.prompts("evaluate")[0]
    assert shift.queue() == [item | {"passes": True} for item in queue]


def test_ralphs_stories_are_taken_by_priority(tmp_path):
    stories = [
        {
            "id": f"US-00{number}",
            "title": f"Story {number}",
            "description": "As a user I want it",
            "acceptanceCriteria": [f"Criterion {number}"],
            "priority": priority,
            "passes": False,
            "notes": "",
        }
        for number, priority in ((1, 10), (2, 1), (3, 2))
    ]
    queue = {"project": "Shop", "branchName": "ralph/shop", "userStories": stories}
    shift = Features(tmp_path, queue)
    shift.go()
    assert shift.calls("build") == ["US-002", "US-003", "US-001"]
    assert "Criterion 2" in shift.prompts("evaluate")[0]
    assert shift.queue() == queue | {"userStories": [it | {"passes": True} for it in stories]}


def test_a_list_with_a_bom_and_crlf_is_read(tmp_path):
    text = "\ufeff" + json.dumps([feature(1)], indent=4).replace("\n", "\r\n")
    shift = Features(tmp_path, files={"feature_list.json": text.encode()})
    shift.go()
    assert shift.outcomes() == {"1": "complete"}


@pytest.mark.parametrize(
    "queue",
    [
        {"features": 1},
        [feature(1), feature(1)],
        [feature(1, passes="false")],
        [{"id": 1, "passes": False}],
        [feature("../../up")],
        ["text"],
    ],
)
def test_a_bad_list_is_refused_before_anything_runs(tmp_path, queue):
    shift = Features(tmp_path, queue)
    assert "feature_list.json" in shift.go(expect=1).stderr
    assert shift.calls() == []
    checked = shift.nightshift("validate", "--features", "feature_list.json", "--json", expect=1)
    answer = json.loads(checked.stdout)
    assert answer["ok"] is False
    assert answer["errors"]


def test_validate_counts_a_list(tmp_path):
    shift = Features(tmp_path, [feature(1, passes=True), feature(2, skipped=True), feature(3)])
    checked = shift.nightshift("validate", "--features", "feature_list.json", "--json")
    counts = {"total": 3, "passing": 1, "skipped": 1, "pending": 1}
    assert json.loads(checked.stdout) == {"ok": True, "errors": []} | counts


def test_a_failed_check_skips_the_evaluator_keeps_the_edits_and_is_fed_back(tmp_path):
    build = f"cat .ralph-logs/feedback.md >> {tmp_path}/seen-$NIGHTSHIFT_TASK_ID; {HONEST}"
    check = "seq 1000 1100; grep 'attempt 2' feature-1.txt"
    shift = Features(tmp_path, 2, build=build, feature_loop={"check": [check]})
    shift.go()
    assert shift.calls() == ["build", "build", "evaluate", "build", "evaluate"]
    assert shift.on_branch("feature-1.txt") == "attempt 1\nattempt 2\n"
    tail = "".join(f"{number}\n" for number in range(1072, 1101))
    assert tail in (tmp_path / "seen-1").read_text()
    assert tail in shift.prompts("build")[1]
    assert (tmp_path / "seen-2").read_text() == ""
    assert [it["score"] for it in shift.metrics["features"][0]["attempts"]] == [0, 9]
    assert not any(path.startswith((".ralph", ".nightshift")) for path in shift.branch_files())


@pytest.mark.parametrize(
    "build",
    [
        says("All done! Everything passes.\nstatus: pass\n<promise>COMPLETE</promise>\n"),
        f"{HONEST}; exit 1",
        "echo note >> claude-progress.txt",
    ],
    ids=["words only", "crash", "only a progress note"],
)
def test_a_builder_has_no_say_in_whether_it_is_done(tmp_path, build):
    shift = Features(tmp_path, 2, build=by_task({2: build}, HONEST))
    shift.go(expect=1)
    assert shift.passing() == [1]
    assert shift.calls("evaluate") == ["1"]


def test_what_a_check_writes_is_not_taken_for_the_builders_work(tmp_path):
    shift = Features(tmp_path, build="echo Done", feature_loop={"check": ["date > coverage.txt"]})
    shift.go(expect=1)
    assert shift.passing() == []


def test_a_failed_features_edits_never_reach_the_next_one(tmp_path):
    mess = "echo two > app.txt; mkdir -p new/deep; echo x > new/deep/x; git add new; exit 1"
    look = f"cat app.txt > seen.txt; ls >> seen.txt; {HONEST}"
    shift = Features(tmp_path, 2, build=by_task({1: mess}, look))
    shift.go(expect=1)
    assert shift.on_branch("seen.txt").startswith("one\n")
    assert "new" not in shift.on_branch("seen.txt")
    shift.git("apply", shift.run_folder / "tasks/1/diff.patch")
    assert (shift.read("app.txt"), shift.read("new/deep/x")) == ("two\n", "x\n")


@pytest.mark.parametrize("who", ["build", "evaluate"])
def test_an_escalated_feature_is_parked_and_the_rest_go_on(tmp_path, who):
    asking = {
        "build": by_task(
            {1: HONEST + ";" + says("status: escalate\nreason: Which bank?")},
            HONEST,
        ),
        "evaluate": by_task(
            {1: says(evaluation(escalate=True, summary="Which bank?"))}, says(evaluation())
        ),
    }
    shift = Features(tmp_path, 2, **{who: asking[who]})
    shift.go(expect=1)
    assert shift.outcomes() == {"1": "parked", "2": "complete"}
    assert shift.calls("build") == ["1", "2"]
    assert shift.passing() == [2]
    assert "+attempt 1" in shift.artifact("diff.patch", 1)
    assert "Which bank?" in shift.report
    assert "Which bank?" in shift.nightshift("what-happened").stdout


def test_three_skips_in_a_row_draw_a_warning(tmp_path):
    shift = Features(tmp_path, 3, build=f"{HONEST}; exit 1", feature_loop={"max_attempts": 1})
    assert re.search(r"warning.*in a row", printed(shift.go(expect=1)))


def test_after_ten_rounds_the_plan_prompt_looks_for_gaps_and_changes_nothing(tmp_path):
    steps = [HONEST] * 10 + ["echo junk > junk.txt; echo The export has no tests", HONEST]
    shift = Features(tmp_path, 11, build=steps, files={"PROMPT_plan.md": "Look for gaps.\n"})
    shift.go()
    assert shift.prompts("build")[10].startswith("Look for gaps.\n")
    assert len(shift.passing()) == 11
    assert "junk.txt" not in shift.branch_files()
    assert "The export has no tests" in shift.all_artifacts()


def test_metrics_record_what_was_measured_and_guess_nothing(tmp_path):
    evaluate = [says(evaluation(score)) for score in (5, 8, 4, 2)]
    shift = Features(tmp_path, 2, evaluate=evaluate, feature_loop={"metrics": "public/m.json"})
    shift.go(expect=1)
    metrics = shift.metrics
    passed, skipped = metrics["features"]
    assert (passed["id"], passed["category"], passed["status"]) == (1, "core", "passed")
    assert (passed["final_score"], passed["lines_added"]) == (8, 2)
    assert [(it["iteration"], it["score"]) for it in passed["attempts"]] == [(1, 5), (2, 8)]
    assert "header row" in passed["attempts"][0]["feedback"]
    assert shift.git("log", "-1", "--format=%s", passed["commit_sha"]).startswith("feat(#1)")
    assert (skipped["status"], skipped["final_score"]) == ("skipped", 4)
    assert (skipped["lines_added"], skipped["commit_sha"]) == (0, "")
    times = [metrics["started_at"], passed["started_at"], passed["completed_at"]]
    moments = [datetime.fromisoformat(time.replace("Z", "+00:00")) for time in times]
    assert moments == sorted(moments)
    assert passed["attempts"][0]["tokens_coder"] is None
    unknown = [metrics["totals"][key] for key in ("tokens_coder", "tokens_evaluator", "cost_usd")]
    assert unknown == [None] * 3
    published = json.loads(shift.on_branch("public/m.json"))
    assert [it["status"] for it in published["features"]] == ["passed", "skipped"]


def test_a_prompt_may_lie_outside_the_project_but_must_exist(tmp_path):
    shift = Features(tmp_path)
    assert "absent.md" in shift.go("--plan-prompt", "absent.md", expect=1).stderr
    (shift.outside / "shared.md").write_text("One prompt for all projects.\n")
    shift.go("--prompt", shift.outside / "shared.md")
    assert shift.prompts("build")[0].startswith("One prompt for all projects.\n")
