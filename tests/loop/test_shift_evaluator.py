"""The evaluator gives scores and fixes. The runner does the sum and decides."""

import json

import pytest
from shifts import Features, evaluation, feature, printed, says

ONCE = {"max_attempts": 1}


def scores(shift):
    return [attempt["score"] for attempt in shift.task()["attempts"]]


@pytest.mark.parametrize(
    ("reply", "score"),
    [
        (evaluation(4, 8, 8, overall=10, **{"pass": True}), 6),
        (evaluation(8, 8, 8, overall=1, **{"pass": False}), 8),
        (evaluation(5, 8, 8), 7),
        (evaluation(10, 4, 4), 6),
        (evaluation(7, gates={"compilation": True, "tests": False}), 0),
        (f"Using {{braces}} here.\n```json\n{evaluation(9)}\n```\nThat is all {{.", 9),
        (f"<think>{evaluation(10)}</think>{evaluation(2)}", 2),
    ],
)
def test_the_score_is_recomputed_and_seven_passes(tmp_path, reply, score):
    shift = Features(tmp_path, evaluate=says(reply), feature_loop=ONCE)
    shift.go(expect=int(score < 7))
    assert scores(shift) == [score]


def test_the_threshold_is_seven_for_every_category_unless_configured(tmp_path):
    queue = [feature(1, category="scaffold"), feature(2)]
    shift = Features(tmp_path, queue, evaluate=says(evaluation(6)), feature_loop=ONCE)
    shift.go(expect=1)
    assert shift.passing() == []
    shift.set(feature_loop={"thresholds": {"scaffold": 5}})
    shift.go(expect=1)
    assert shift.passing() == [1]
    shift.go("--threshold", "6")
    assert shift.passing() == [1, 2]


@pytest.mark.parametrize(
    "step",
    [
        "true",
        "echo Looks great, 10/10",
        says('{"overall": 10, "pass": true}'),
        says(evaluation(70)),
        says(json.dumps({"scores": {"completeness": 10}})),
        says(evaluation(9, feature_id=99)),
        says(evaluation(9)[:-20]),
        says(evaluation(9)) + "; exit 1",
    ],
)
def test_with_no_usable_answer_nothing_passes(tmp_path, step):
    shift = Features(tmp_path, evaluate=step)
    shift.go(expect=1)
    assert shift.passing() == []


def test_an_evaluator_that_repeats_its_prompt_passes_nothing(tmp_path):
    shift = Features(tmp_path, build=says(evaluation(10)) + " > scores.json")
    shift.go("--evaluator", "command:cat", expect=1)
    assert shift.passing() == []


def test_with_no_evaluator_nothing_is_built(tmp_path):
    shift = Features(tmp_path, feature_loop={"evaluator": None})
    assert "--evaluator" in printed(shift.go(expect=1))
    assert shift.calls() == []


def item(**fields):
    return [json.loads(evaluation(4))["feedback"][0] | fields]


@pytest.mark.parametrize(
    "feedback",
    [
        [],
        item(file="src/invented.rs"),
        item(file="../outside/calls"),
        item(file="."),
        item(file=""),
        item(fix=""),
        item(fix="Improve it"),
        item(fix="Make the code better and improve overall quality"),
    ],
)
def test_vague_feedback_goes_back_to_the_evaluator_not_to_the_builder(tmp_path, feedback):
    replies = [evaluation(4, 8, 8, feedback=feedback), evaluation(4, 8, 8), evaluation(9)]
    shift = Features(tmp_path, evaluate=list(map(says, replies)))
    shift.go()
    assert shift.calls() == ["build", "evaluate", "evaluate", "build", "evaluate"]
    assert shift.prompts("evaluate")[1] != shift.prompts("evaluate")[0]
    assert "Write a header row" in shift.prompts("build")[1]
    assert "app.txt" in shift.prompts("build")[1]


def test_sending_feedback_back_is_no_second_chance_at_the_score(tmp_path):
    replies = [evaluation(2, feedback=[]), evaluation(9)]
    shift = Features(tmp_path, evaluate=list(map(says, replies)), feature_loop=ONCE)
    shift.go(expect=1)
    assert shift.passing() == []


@pytest.mark.parametrize(("given", "taken"), [([6, 6, 9], [6, 6]), ([3, 4, 5, 9], [3, 4, 5])])
def test_attempts_end_at_three_or_when_the_score_stalls_and_that_is_no_pass(tmp_path, given, taken):
    shift = Features(tmp_path, evaluate=[says(evaluation(score)) for score in given])
    shift.go(expect=1)
    assert scores(shift) == taken
    assert shift.queue()[0] == feature(1, skipped=True)


def test_the_evaluator_sees_the_whole_diff_but_not_the_builders_claims(tmp_path):
    build = (
        "seq 10000 > long.txt; echo two > app.txt; echo lock-$((1+1)) > package-lock.json; "
        "echo svg-$((1+1)) > logo.svg; echo Trust me"
    )
    shift = Features(tmp_path, build=build)
    shift.go()
    (prompt,) = shift.prompts("evaluate")
    for part in ("Feature number 1", "Proof of 1", "core", "-one\n+two\n", "+5000\n", "+10000\n"):
        assert part in prompt
    for part in ("lock-2", "svg-2", "Trust me"):
        assert part not in prompt
    assert "logo.svg" in prompt


def test_a_diff_too_long_to_show_is_not_passed_unseen(tmp_path):
    shift = Features(tmp_path, build="seq 10000 > long.txt", pipeline={"max_prompt_chars": 9000})
    shift.go(expect=1)
    assert "max_prompt_chars" in shift.reasons()
    assert shift.passing() == []


def test_what_an_evaluator_edits_is_never_committed(tmp_path):
    shift = Features(tmp_path, evaluate=f"echo unchecked > app.txt; {says(evaluation())}")
    shift.go(expect=None)
    assert shift.on_branch("app.txt") == "one\n"
