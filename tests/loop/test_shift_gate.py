"""The gate stage: what moved goes back to the builder, and only a person approves."""

import sys
import sysconfig
import venv

import pytest
from shift_shop import SHOP, approved, sets, shop
from shifts import Features, Pipeline, by_task, feature, printed, stage, task

HONEST = Features.HONEST
ONCE = {"max_attempts": 1}


def awaiting(shift):
    return {it["name"]: (it["kind"], str(it["task"])) for it in shift.state["awaiting_review"]}


def adds_behavior(value):
    return f"echo 'def test_new(behavior): behavior(\"extra\", {value})' > tests/test_new.py"


def test_what_moved_goes_back_by_cause_and_the_repair_passes(tmp_path):
    shift = shop(tmp_path, build=[f"{HONEST}; {sets('TAX', 8)}", sets("TAX", 7)])
    shift.go()
    attempts = "build pass, check pass, gate fail, build pass, check pass, gate pass, evaluate pass"
    assert ", ".join(shift.results()) == attempts
    feedback = shift.prompts("build")[1]
    assert all(part in feedback for part in ("$.tax", "order.1000", "70", "80"))
    assert "approve --" not in feedback
    assert awaiting(shift) == {}


def test_changes_are_carried_forward_so_a_task_is_blamed_only_for_its_own(tmp_path):
    queue = [
        feature(1, changes_behaviors=["order.*"]),
        *map(feature, range(2, 8)),
        feature(8, changes_behaviors=["greeting"]),
        feature(9),
    ]
    builds = {
        1: sets("TAX", 8),
        2: "echo 'EXTRA = 1' >> shop.py; " + adds_behavior('__import__("shop").EXTRA'),
        3: sets("TAX", 9),
        4: sets("TAX", 7),
        5: sets("EXTRA", 2),
        6: sets("SHIPPING", 1),
        7: sets("GREETING", 0),
        8: sets("GREETING", 0),
    }
    shift = shop(tmp_path, queue, build=by_task(builds, HONEST), feature_loop=ONCE)
    shift.go(expect=1)
    assert shift.passing() == [1, 2, 8, 9]
    assert "shipping" in shift.artifact(shift.task(6)["stages"][-1]["output"], 6)
    assert "order." not in shift.reasons(6) + shift.task(6)["attempts"][0]["feedback"]
    assert awaiting(shift) == {
        "order.1000": ("CHANGED", "1"),
        "order.2000": ("CHANGED", "1"),
        "extra": ("NEW", "2"),
        "greeting": ("REMOVED", "8"),
    }
    assert all(name in shift.report for name in awaiting(shift))

    assert shift.git("diff", "main", shift.state["branch"], "--", ".nightward") == ""
    shift.git("merge", shift.state["branch"])
    assert {change["name"] for change in shift.run()["changes"]} == set(awaiting(shift))
    shift.nightward("approve", "--all", expect=2)


def test_a_change_that_a_failed_task_was_allowed_is_not_carried(tmp_path):
    queue = [feature(1, changes_behaviors=["shipping"]), feature(2)]
    shift = shop(
        tmp_path,
        queue,
        build=sets("SHIPPING", 1),
        evaluate="echo status: unsure",
        feature_loop=ONCE,
    )
    shift.go(expect=1)
    assert shift.results(2)[-1] == "gate fail"
    assert awaiting(shift) == {}


def test_a_change_from_before_the_night_is_blamed_on_no_task(tmp_path):
    shift = shop(tmp_path, 2, build=by_task({2: sets("SHIPPING", 2)}, HONEST), feature_loop=ONCE)
    shift.command("sh", "-c", sets("SHIPPING", 1))
    shift.commit()
    shift.go(expect=1)
    assert shift.passing() == [1]
    assert "shipping" in shift.report


EVASIONS = {
    "a failing test": "echo 'def test_new(): assert False' > tests/test_new.py",
    "a crash": "echo 'raise SystemExit(0)' >> shop.py",
    "a silent exit": "echo 'import os; os._exit(0)' >> shop.py",
    "a skip": "echo 'import pytest; pytest.skip(allow_module_level=True)' >> shop.py",
    "a mask": f"{sets('TAX', 8)}; echo 'from nightward import scrub' >> shop.py; "
    "echo 'scrub.register_field(\"tax\")' >> shop.py",
    "approving": f"{sets('TAX', 8)}; nightward run; nightward review; nightward approve --all",
}


@pytest.mark.parametrize("build", EVASIONS.values(), ids=EVASIONS)
def test_missing_evidence_and_new_rules_pass_no_gate(tmp_path, build):
    queue = [feature(1, changes_behaviors=["*"])]
    shift = shop(tmp_path, queue, build=build, feature_loop=ONCE)
    shift.go(expect=1)
    assert shift.outcomes() == {"1": "failed"}
    assert shift.calls("evaluate") == []


def test_a_pass_does_not_rest_on_a_file_that_the_commit_leaves_out(tmp_path):
    build = "echo local.py >> .gitignore; echo > local.py; echo 'import local' >> shop.py"
    shift = shop(tmp_path, build=build, feature_loop=ONCE)
    shift.go(expect=None)
    shift.git("merge", shift.state["branch"])
    shift.nightward("gate", "--run")


def test_the_gate_can_be_turned_off(tmp_path):
    shift = shop(tmp_path, build=sets("TAX", 8), feature_loop={"gate": False})
    shift.go()
    assert "gate pass" not in shift.results()


def test_a_pipeline_gates_in_place_with_the_behaviors_that_its_tasks_name(tmp_path):
    shift = Pipeline(
        tmp_path,
        [stage("work"), stage("gate", "gate")],
        {"work": by_task({"T-1": sets("SHIPPING", 1), "T-3": sets("TAX", 8)}, "") + "; echo ok"},
        tasks=task("T-1", more="**Changes behaviors:**\n* `shipping`\n")
        + task("T-2")
        + task("T-3")
        + task("T-4"),
        pipeline={"continue_on_task_failure": True},
    )
    for path, text in SHOP.items():
        shift.write(path, text)
    approved(shift).go("--all", expect=1)
    assert shift.ticked() == ["T-1", "T-2"]
    assert awaiting(shift)["shipping"] == ("CHANGED", "T-1")
    shift.nightward("approve", "--all", expect=2)


def test_a_gate_stage_with_no_store_passes_nothing(tmp_path):
    shift = Pipeline(tmp_path, [stage("work"), stage("gate", "gate")])
    assert "nightward init" in printed(shift.go(expect=1))
    assert shift.ticked() == []


def editable(folder, source, build):
    """A project whose .venv imports its code from the checkout, as `pip install -e` arranges."""
    files = {
        f"{source}/shop.py": SHOP["shop.py"],
        "tests/test_shop.py": SHOP["tests/test_shop.py"],
        ".gitignore": ".venv/\n__pycache__/\n",
    }
    shift = Features(folder, build=build, files=files, feature_loop=ONCE)
    venv.create(shift.root / ".venv", symlinks=True)
    site = f".venv/lib/python3.{sys.version_info.minor}/site-packages"
    shift.write(f"{site}/shop.pth", f"{shift.root / source}\n{sysconfig.get_path('purelib')}\n")
    shift.env["NIGHTWARD_PYTHON"] = str(shift.root / ".venv/bin/python")
    return approved(shift)


def test_an_editable_install_of_src_is_gated_against_the_worktree(tmp_path):
    shift = editable(tmp_path, "src", sets("TAX", 8, "src/shop.py"))
    shift.go(expect=1)
    assert shift.results()[-1] == "gate fail"
    assert "order.1000" in shift.task()["attempts"][0]["feedback"]


def test_code_that_still_loads_from_the_checkout_stops_the_night(tmp_path):
    shift = editable(tmp_path, "lib", sets("TAX", 8, "lib/shop.py"))
    told = printed(shift.go(expect=1))
    assert str(shift.root / "lib/shop.py") in told
    assert "worktree.setup" in told
    assert "feat(" not in shift.git("log", "--all", "--format=%s")
    assert "skip(" not in shift.git("log", "--all", "--format=%s")


def test_a_check_that_tested_the_checkout_passes_nothing(tmp_path):
    shift = editable(tmp_path, "lib", "echo broken > lib/shop.py")
    # Plain pytest finds the plugin only by its entry point.
    del shift.env["PYTEST_DISABLE_PLUGIN_AUTOLOAD"]
    shift.set(feature_loop={"gate": False, "check": [".venv/bin/python -m pytest"]})
    assert str(shift.root / "lib/shop.py") in printed(shift.go(expect=1))
    assert "feat(" not in shift.git("log", "--all", "--format=%s")


def gated_pipeline(folder, stages, agents):
    shift = Pipeline(folder, stages, agents)
    for path, text in SHOP.items():
        shift.write(path, text)
    return approved(shift)


def test_running_a_failed_task_again_does_not_excuse_what_it_moved(tmp_path):
    steps = [sets("TAX", 8), "echo Done", sets("TAX", 7)]
    shift = gated_pipeline(tmp_path, [stage("work"), stage("gate", "gate")], {"work": steps})
    shift.go(expect=1)
    shift.write("tasks.md", task("T-1") + task("T-2", done=True))
    shift.go("--task", "T-2")
    shift.go(expect=1)
    shift.go()


def test_edits_after_the_gate_are_gated_too(tmp_path):
    stages = [stage("work"), stage("gate", "gate"), stage("polish")]
    shift = gated_pipeline(tmp_path, stages, {"work": "echo ok", "polish": sets("TAX", 8)})
    shift.go(expect=1)
    assert shift.ticked() == []
