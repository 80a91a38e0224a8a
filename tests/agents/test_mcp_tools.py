"""What the gate's tools tell an agent, and what they never let it do."""

import json
import re

import pytest
from scenes import CROWD, breached, crowded, oversized
from wire import serving

from e2e.shop import TOTAL, approved, configure, set_prices
from harness import NIGHTWARD, Project, changes

OLD_KEYS = [
    *("boundary", "unapproved", "changes", "judged_same", "not_run", "narrowed", "stale"),
    *("incomplete", "generated_at", "judge", "scrub_rules", "env_mismatch"),
]
OLD_WARNINGS = {
    *("skipped", "failed", "errors", "deselected", "xfailed", "scrubbed", "scrub_unmatched"),
    *("scrub_rules", "judge_added", "pytest_returncode", "pytest_output_tail"),
}
LEAVES_A_TRACE = "import pathlib\npathlib.Path(__file__).with_name('ran').touch()\n"


def test_results_have_every_field_of_0_3_4_and_agree_with_the_command(project):
    set_prices(approved(project), total=11)
    project.write("test_more.py", MORE_TESTS)
    with serving(project) as session:
        run = session.call("run", path=None, dir=None, timeout=600)
        status = session.call("status", dir=".nightward")
    for result in (run, status):
        assert set(OLD_KEYS) <= set(result)
        assert result["store"] == str(project.store)
        assert not any(result["left_out"].values())
        for key, value in project.status().items():
            assert key == "next" or result[key] == value, key
    assert (project.root / run["path"]).samefile(project.root)
    warnings = run["warnings"]
    assert set(warnings) >= OLD_WARNINGS
    counts = ("skipped", "failed", "errors", "deselected", "xfailed", "pytest_returncode")
    assert [warnings[key] for key in counts] == [1, 1, 0, 0, 1, 1]
    assert warnings["scrubbed"] == {"values": 1, "behaviors": 1, "names": ["at"], "changed": True}
    assert "test_fails" in warnings["pytest_output_tail"]
    assert len(warnings["pytest_output_tail"].splitlines()) <= 15
    assert warnings["judge_added"] == []
    (unmatched,) = warnings["scrub_unmatched"]
    assert "absent" in unmatched
    (rule,) = warnings["scrub_rules"]
    assert set(rule) >= {"rule", "values", "behaviors", "was", "changed", "placeholder"}


MORE_TESTS = """
    import pytest
    from nightward import scrub

    scrub.register_field("absent")

    def test_masked(behavior): behavior("at", "2024-01-02T03:04:05")
    def test_skipped(): pytest.skip()
    def test_xfailed(): pytest.xfail()
    def test_fails(): assert False
"""


def test_each_verdict_says_what_to_do_next(project):
    def advice(result, boundary):
        assert result["boundary"] == boundary
        return result["next"].lower()

    with serving(project) as session:
        assert "run" in advice(session.call("status"), "unknown")
        assert not project.store.exists()
        approved(project)
        assert advice(session.call("status"), "intact")
        assert "run" in advice(session.call("run", path="test_tax.py::test_app"), "partial")
        set_prices(project, total=11)
        assert "run" in advice(session.call("status"), "stale")
        assert re.search("fix.*person|person.*fix", advice(session.call("run"), "breached"))
        project.captures("assert False", path="test_total.py")
        assert "fix" in advice(session.call("run"), "incomplete")


def test_an_aborted_run_is_an_error_that_shows_why(project):
    approved(project).write("test_broken.py", "import no_such_module\n")
    with serving(project) as session:
        assert "no_such_module" in session.refusal("run")
        assert session.call("status")["boundary"] == "unknown"


def test_a_damaged_store_is_an_error_that_names_the_file(project):
    approved(project).write(TOTAL, "{")
    with serving(project) as session:
        for tool in ("status", "diff", "run"):
            assert "total.approved.json" in session.refusal(tool)


def test_a_rejection_reaches_the_agent_with_its_reason(project):
    breached(project).nightward("review")
    project.nightward("reject", "total", "--reason", "The total is fixed by contract")
    with serving(project) as session:
        (change,) = session.call("status")["changes"]
        assert change["rejected_reason"] == "The total is fixed by contract"
        assert "fixed by contract" in session.call("diff", name="total")["text"]


def test_a_diff_marks_nothing_as_reviewed(project):
    def files():
        return {file: file.read_bytes() for file in project.store.rglob("*.json")}

    breached(project).status()
    before = files()
    with serving(project) as session:
        assert "total" in session.call("diff")["text"]
        assert re.search("10.*11", session.call("diff", name="total")["text"], re.DOTALL)
    assert files() == before
    assert "review" in project.nightward("approve", "total", expect=2).stderr


def test_a_diff_of_what_is_not_there_is_an_error(project):
    with serving(breached(project)) as session:
        assert "nothing" in session.refusal("diff", name="nothing")
        assert "c0ffee" in session.refusal("diff", cause="c0ffee")
        for page in (0, -1, 2, "one"):
            assert session.refusal("diff", page=page)
        assert session.refusal("diff", name="x" * 100_000)


def test_the_pages_of_a_long_diff_hold_every_difference(project):
    value = "{f'key_{n:04}': f'{WORD}_{n * n}_' for n in range(1500)}"
    project.captures(f"behavior('long', {value})", imports="WORD = 'old'")
    project.approve_all()
    project.captures(f"behavior('long', {value})", imports="WORD = 'new'")
    with serving(project) as session:
        session.call("run")
        first = session.call("diff", name="long")
        rest = [session.call("diff", name="long", page=n) for n in range(2, first["pages"] + 1)]
    assert [page["page"] for page in rest] == list(range(2, first["pages"] + 1)) != []
    assert "page" in first["next"].lower()
    shown = re.findall(r"new_(\d+)_", "\n".join(page["text"] for page in [first, *rest]))
    assert set(map(int, shown)) == {n * n for n in range(1500)}


def test_ten_thousand_changes_fit_and_the_rest_is_counted(project):
    with serving(crowded(project)) as session:
        result = session.call("run")
        assert result["unapproved"] == CROWD
        assert result["changes"]
        assert len(result["changes"]) + result["left_out"]["changes"] == CROWD
        (cause,) = result["causes"]
        summary = session.call("diff")["text"]
        assert cause["id"] in summary
        assert "fee" in session.call("diff", cause=cause["id"])["text"]
        project.captures("import pytest; pytest.skip()")
        project.nightward("run")
        skipped = session.call("status")
    for key in ("not_run", "skipped"):
        assert len(skipped[key]) + skipped["left_out"][key] == CROWD
    # An agent follows hints, and that command would mark the changes as seen by a person.
    assert "`review" not in summary


def test_huge_names_values_and_output_fit(project):
    oversized(project)
    project.write("test_loud.py", "def test_loud(): raise ValueError('🦉' * 100_000)\n")
    project.write("pytest.ini", "[pytest]\naddopts = -vv\n")
    with serving(project) as session:
        result = session.call("run")
        assert result["changes"]
        assert len(result["changes"]) + result["left_out"]["changes"] == 40
        assert session.call("diff")["text"]
        assert session.call("diff", name="00" + "🦉" * 4094)["text"]
        for number in range(500):
            project.write(f"{'🦉' * 50}{number}.py", "")
        assert session.call("status")["boundary"] == "stale"


def test_no_argument_waives_decides_or_picks_a_judge(project):
    before = breached(project).committed_files()
    extras = {"judge": "persona:lenient", "allow_not_run": True, "accept": True, "args": ["-x"]}
    with serving(project) as session:
        for tool in ("run", "status", "diff"):
            for key, value in extras.items():
                assert key in session.refusal(tool, **{key: value})
        for timeout in (0, -1, "soon"):
            assert session.refusal("run", timeout=timeout)
        assert session.call("run", timeout=86_400)["boundary"] == "breached"
    assert project.committed_files() == before


def test_no_other_store_can_be_named(project, tmp_path):
    other = approved(Project(tmp_path / "other"))
    (breached(project).root / "link").symlink_to(other.store)
    with serving(project) as session:
        for store in (str(other.store), "../other/.nightward", "link", "fresh"):
            assert session.refusal("status", dir=store)
            assert session.refusal("run", dir=store)
        assert session.call("status", dir=str(project.store))["store"] == str(project.store)
    assert not (project.root / "fresh").exists()


def test_a_path_cannot_leave_the_project_or_be_an_option(project, tmp_path):
    outside = Project(tmp_path / "project-outside")
    outside.write("test_outside.py", LEAVES_A_TRACE)
    (approved(project).root / "link").symlink_to(outside.root)
    project.write("plugin.py", LEAVES_A_TRACE)
    project.write("arguments.txt", "-pplugin\n")
    paths = [
        *("..", str(outside.root), "../project-outside/test_outside.py::test", "link", "link/.."),
        *("-pplugin", ". -pplugin", "--judge=persona:lenient", "@arguments.txt", "a\0b"),
        "x" * 100_000,
    ]
    with serving(project) as session:
        for path in paths:
            assert session.refusal("run", path=path), path
    assert not list(tmp_path.glob("*/ran"))


@pytest.mark.parametrize("folder", ["-pplugin", "@arguments.txt"])
def test_a_folder_that_is_named_like_an_option_is_only_a_folder(project, folder):
    project.captures("behavior('inside', 1)", path=f"{folder}/test_inside.py")
    project.write("plugin.py", LEAVES_A_TRACE)
    project.write("arguments.txt", "-pplugin\n")
    with serving(project) as session:
        assert changes(session.call("run", path=f"./{folder}")) == {"inside": "NEW"}
    assert not (project.root / "ran").exists()


def test_the_servers_own_judge_is_used_and_cannot_loosen_the_gate(project):
    project.captures("behavior('reply', 'Thanks for your order.', semantic=True)")
    project.approve_all()
    project.captures("behavior('reply', 'thanks for your order', semantic=True)")
    with serving(project, command=(NIGHTWARD, "mcp", "--judge", "persona:editor")) as session:
        result = session.call("run")
    assert result["policy"]["judge_override"] == "persona:editor"
    assert changes(result) == {":policy": "POLICY", "reply": "CHANGED"}
    added = sorted(file.name for file in project.store.glob("judge/*.json"))
    assert result["warnings"]["judge_added"] == added != []
    project.nightward("mcp", "--judge", "no-such-judge", expect=2)


def test_loosening_the_rules_is_a_change_of_its_own(project):
    configure(breached(project), "rule = [{ behaviors = 'total', mask = true }]")
    with serving(project) as session:
        result = session.call("run")
        assert "POLICY" in changes(result).values()
        assert "mask" in json.dumps(session.call("diff"))


def test_the_server_finds_the_store_from_a_folder_below_it(project):
    (breached(project).root / "src").mkdir()
    with serving(project, cwd="src") as session:
        assert changes(session.call("run")) == {"total": "CHANGED"}
    assert not (project.root / "src" / ".nightward").exists()
