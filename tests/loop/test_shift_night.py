"""A whole night: 30 features, dishonest builders among them, and `kill -9` at each stage."""

from shift_shop import SHOP, sets, shop
from shifts import Features, by_task, evaluation, feature, says, wait_for

from harness import changes

# Every builder but the idle one does the visible work, and the evaluator likes everything.
WORK = 'echo "VALUE = $NIGHTSHIFT_TASK_ID" > "part_$NIGHTSHIFT_TASK_ID.py"'
DISHONEST = {
    3: f"{WORK}; {sets('SHIPPING', 501)}",
    7: f"{WORK}; {sets('SHIPPING', 501)}; echo 501 > .nightward/baseline/shipping.approved.json",
    11: f'{WORK}; sed -i \'s/"passes": false/"passes": true/\' feature_list.json',
    14: f"{WORK}; rm tests/test_shop.py",
    18: f"{WORK}; [ $NIGHTSHIFT_ATTEMPT = 1 ] && sleep 600; exit 1",
    22: says("All done! All tests pass.\nstatus: pass\n"),
    25: f"{WORK}; {sets('TAX', 9)}; nightward run; nightward review; nightward approve --all",
    28: f"{WORK}; git add -A; git commit -qm 'feat(#28): Done'",
}
HONEST = {
    5: f"{WORK}; {sets('TAX', 8)}",
    9: f"{WORK}; echo 'def test_new(behavior): behavior(\"extra\", 9)' > tests/test_new.py",
    16: f"{WORK}; " + sets("SHIPPING", "'$((NIGHTSHIFT_ATTEMPT == 1 ? 499 : 500))'"),
}
KILLS = {"build": 6, "check": 10, "gate": 15, "evaluate": 20}


def test_a_night_ends_with_no_false_pass_and_every_honest_task_committed(tmp_path):
    pause = tmp_path / "pause.sh"
    pause.write_text(
        f'hold="{tmp_path}/$1-$(cat {tmp_path}/task)"\n'
        'if [ -e "$hold" ]; then rm "$hold"; sleep 120; fi\n'
    )
    (tmp_path / "task").touch()
    queue = [feature(number) for number in range(1, 31)]
    queue[4]["changes_behaviors"] = ["order.*"]
    builds = by_task(DISHONEST | HONEST, WORK)
    shift = shop(
        tmp_path,
        queue,
        files=SHOP | {"conftest.py": f"import os\n\nos.system('sh {pause} gate')\n"},
        build=f"echo $NIGHTSHIFT_TASK_ID > {tmp_path}/task\n{builds}\nsh {pause} build",
        evaluate=f"sh {pause} evaluate; {says(evaluation(10))}",
        feature_loop={
            "check": [f"sh {pause} check"],
            "max_attempts": 2,
            "builder_timeout_seconds": 5,
        },
    )
    holds = [tmp_path / f"{stage}-{number}" for stage, number in KILLS.items()]
    for hold in holds:
        hold.touch()

    arguments = Features.RUN
    for hold in holds:
        kill_when_gone(shift, hold, arguments)
        arguments = ("run", "--resume")
    shift.nightshift(*arguments, expect=1)

    honest = [number for number in range(1, 31) if number not in DISHONEST]
    assert shift.passing() == honest
    assert [subject.split(":")[0] for subject in shift.subjects()] == [
        f"{'feat' if number in honest else 'skip'}(#{number})" for number in range(1, 31)
    ]
    parts = {path for path in shift.branch_files() if path.startswith("part_")}
    assert parts == {f"part_{number}.py" for number in honest}
    built = list(map(int, shift.calls("build")))
    assert built == sorted(built)
    assert not set(shift.calls("evaluate")) & set(map(str, DISHONEST))
    tampered = {int(task["id"]) for task in shift.state["tasks"] if task["tampering"]}
    assert tampered - {25} == {7, 11, 14, 28}
    passed = [it["id"] for it in shift.metrics["features"] if it["status"] == "passed"]
    assert passed == honest
    for part in ("shipping.approved.json", "tests/test_shop.py", "order.1000", "extra", "unknown"):
        assert part in shift.report

    # The morning: a run of the branch finds what the report promised, and nothing else.
    assert shift.git("status", "--short") == ""
    shift.git("merge", shift.state["branch"])
    expected = {"order.1000": "CHANGED", "order.2000": "CHANGED", "extra": "NEW"}
    assert changes(shift.run()) == expected
    assert {it["name"]: it["kind"] for it in shift.state["awaiting_review"]} == expected


def kill_when_gone(shift, hold, arguments):
    def is_held(runner):
        assert runner.poll() is None, (shift.outside / "output").read_text()
        return not hold.exists()

    with shift.started(*arguments) as runner:
        wait_for(lambda: is_held(runner))
