"""`command:PROGRAM`, and `judge eval`."""

import json
import shlex
import sys

import pytest
from judge_service import NEW, OLD, approved, capture, evaluate, ledger, write_pairs

from harness import changes

PYTHON = shlex.quote(sys.executable)
SAME = """print('{"verdict": "SAME", "reason": "alike"}')"""
TWO = [(OLD, NEW, "SAME"), ("The shop is open.", "The shop is closed.", "DIFFERENT")]


def program(project, source):
    project.write("my judge.py", source)
    return f"command:{PYTHON} 'my judge.py' closed"


def watches_for_its_argument(project):
    return program(
        project,
        """
        import json, sys
        print("the judge has started", file=sys.stderr)
        for line in sys.stdin:
            question = json.loads(line)
            verdict = "DIFFERENT" if sys.argv[1] in question["new"] else "SAME"
            print(json.dumps({"verdict": verdict, "reason": question["old"]}))
        """,
    )


def test_a_program_is_started_once_in_the_root_and_answers_in_order(project):
    texts = {"reply": (OLD, NEW), "sign": ("Le café\nis open.", "Le café\nis closed.")}
    spec = watches_for_its_argument(project)
    approved(project, spec, **{name: old for name, (old, _) in texts.items()})
    capture(project, **{name: new for name, (_, new) in texts.items()})
    (project.root / "inner").mkdir()
    project.nightward("run")
    result = project.nightward("gate", "--run", "--rejudge", cwd="inner", expect=1)

    assert result.stderr.count("the judge has started") == 1
    assert changes(project.status()) == {"sign": "CHANGED"}
    reasons = {entry["behavior"]: entry["reason"] for entry in ledger(project)}
    assert reasons == {name: old for name, (old, _) in texts.items()}
    assert "has started" not in project.nightward("run").stderr


def test_more_questions_than_a_pipe_holds_are_all_answered(project):
    pairs = [(f"{OLD * 20} Take {n} now.", f"{NEW * 20} Take {n} now.", "SAME") for n in range(400)]
    report, _ = evaluate(project, watches_for_its_argument(project), write_pairs(project, pairs))
    assert report["same"] == {"pairs": 400, "accepted": 400}


@pytest.mark.parametrize(
    ("source", "said"),
    [
        (f"{SAME}; {SAME}; raise SystemExit('out of memory')", "out of memory"),
        (SAME, "for 2 questions"),
        (f"{SAME}; {SAME}; {SAME}", "for 2 questions"),
        ("print('SAME'); print('yes')", "unreadable"),
        ("import sys; sys.stdout.buffer.write(b'\\xff\\n\\xfe\\n')", "unreadable"),
    ],
    ids=["fails at the end", "too few", "too many", "not JSON", "not text"],
)
def test_a_program_that_breaks_the_protocol_rules_on_nothing(project, source, said):
    report, stderr = evaluate(
        project, program(project, source), write_pairs(project, TWO), expect=1
    )
    assert (report["unanswered"], report["same"]["accepted"], report["wrong"]) == (2, 0, [])
    assert said in stderr


def test_a_missing_program_is_named(project):
    _, said = evaluate(project, "command:./no-such-judge", write_pairs(project, TWO), expect=1)
    assert "no-such-judge" in said.splitlines()[-1]


def test_eval_counts_both_kinds_of_error_and_writes_nothing(project):
    pairs = write_pairs(
        project,
        [
            *TWO,
            ("The shop is shut.", "The shop is closed.", "SAME"),
            ("The loan was approved.", "The loan was denied.", "DIFFERENT"),
            ("It costs $5 now.", "It costs $6 now.", "DIFFERENT"),
        ],
    )
    spec = watches_for_its_argument(project)
    report, _ = evaluate(project, spec, pairs)
    assert report.pop("seconds_per_pair") > 0
    assert report == {
        "judge": spec,
        "pairs": 5,
        "same": {"pairs": 2, "accepted": 1},
        "different": {"pairs": 3, "wrong_same": 1},
        "unanswered": 0,
        "by_engine": 1,
        "calls": 4,
        "wrong": [4],
        "refused": [3],
    }
    shown = project.nightward("judge", "eval", pairs, "--judge", spec).stdout
    assert "wrong SAME: 1 of 3" in shown and "accepted: 1 of 2" in shown
    assert not project.store.exists()


LINE = json.dumps({"old": "Le café est prêt.", "new": "le café est prêt", "expected": "SAME"})
RAW = json.dumps(json.loads(LINE) | {"id": 7, "expected": "same"}, ensure_ascii=False)
AS_SAVED = {
    "no last newline": f"{LINE}\n{LINE}".encode(),
    "blank lines, more fields and lower case": f"\n{RAW}\n \n{LINE}\n\n".encode(),
    "Notepad": f"{RAW}\r\n{RAW}\r\n".encode("utf-8-sig"),
}


@pytest.mark.parametrize("content", AS_SAVED.values(), ids=AS_SAVED)
def test_eval_reads_a_file_as_people_save_it(project, content):
    report, _ = evaluate(project, "persona:editor", project.write("my pairs.jsonl", content))
    assert report["same"] == {"pairs": 2, "accepted": 2}


UNUSABLE = {
    "empty": (b"\n", "no pairs"),
    "torn": (f"{LINE}\n\n{LINE[:20]}\n".encode(), "line 3"),
    "unknown label": (f"{LINE}\n{LINE.replace('SAME', 'MAYBE')}".encode(), "line 2"),
    "no label": (b'{"old": "a b", "new": "a c"}', "expected"),
    "CSV": (b"old,new,expected\na b,a c,SAME\n", "line 1"),
    "array": (json.dumps([json.loads(LINE)] * 2, indent=2).encode(), "one pair a line"),
    "Latin-1": (RAW.encode("latin-1"), "UTF-8"),
    "UTF-16": (RAW.encode("utf-16"), "UTF-8"),
}


@pytest.mark.parametrize(("content", "said"), UNUSABLE.values(), ids=UNUSABLE)
def test_eval_says_what_is_wrong_with_a_file_and_gives_no_figure(project, content, said):
    file = project.write("pairs.jsonl", content)
    result = project.nightward("judge", "eval", file, "--judge", "persona:editor", expect=2)
    assert said in result.stderr
    assert result.stdout == ""


def test_eval_uses_the_configured_judge_and_asks_for_one_if_there_is_none(project):
    project.write("inner/pairs.jsonl", LINE)
    command = ("judge", "eval", "pairs.jsonl")
    assert "--judge" in project.nightward(*command, cwd="inner", expect=2).stderr
    approved(project, "persona:editor", reply=OLD)
    assert "accepted: 1 of 1" in project.nightward(*command, cwd="inner").stdout
