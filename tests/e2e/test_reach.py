"""A run names the changed lines that no capturing test executed."""

import pytest
from editing import approve, edit, places, with_sqlparse

FILES = {
    "shop.py": """
        RATE = 7
        LIMIT = 100
        def tax(cents):
            if cents < 0:
                return 0
            return cents * RATE // 100
        def refund(cents):
            return min(cents, LIMIT)
    """,
    "test_shop.py": """
        def test_tax(behavior):
            import shop
            behavior("tax", shop.tax(100))
        def test_without_a_capture():
            import shop
            shop.refund(1)
    """,
}


@pytest.mark.slow
def test_in_sqlparse_only_the_edit_that_no_capture_ran_is_named(project):
    with_sqlparse(project)
    utils = "sqlparse/utils.py"
    edit(project, utils, "Helper that removes", "Removes")
    edit(
        project, utils, "    if val is None:\n", "    # No name.\n    if (val\n        is None):\n"
    )
    assert project.run()["reach"]["changed_lines"] == 0

    line = edit(project, utils, "val[1:-1]", "val[1:]")
    edit(project, "sqlparse/filters/tokens.py", "case or 'upper'", "case or 'lower'")
    output = project.nightward("run").stdout
    assert "intact, but 1 of 2 changed lines ran in no capture" in output
    assert f"{utils}:{line}  remove_quotes" in output
    assert places(project.status()["unreached"]) == [(utils, line, "remove_quotes")]


@pytest.mark.parametrize("options", ["", "-- -p xdist -n2"])
def test_a_line_is_reached_by_a_capturing_test_and_not_by_an_import(project, options):
    approve(project, FILES)
    edit(project, "shop.py", "RATE = 7", "RATE = 3 + 4")
    edit(project, "shop.py", "LIMIT = 100", "LIMIT = 200")
    edit(project, "shop.py", "return 0", "return -1")
    edit(project, "shop.py", "min(", "max(")
    status = project.run(*options.split())
    assert (status["boundary"], status["reach"]["changed_lines"]) == ("intact", 4)
    assert [line for _, line, _ in places(status["unreached"])] == [2, 5, 8]


@pytest.mark.parametrize(("line", "is_read"), [("RATE = 1", False), ("OWN = shop.RATE", True)])
def test_only_files_that_may_read_a_changed_name_are_outlined(project, line, is_read):
    approve(project, FILES | {f"steps/step{number}.py": line for number in range(200)})
    edit(project, "shop.py", "RATE = 7", "RATE = 3 + 4")
    output = project.nightward("run").stdout
    assert ("reading 200 files" in output) == is_read
    assert "1 of 1 changed line ran in a capture" in output


def test_reach_closes_the_gate_only_when_it_is_required(project):
    approve(project, FILES)
    edit(project, "shop.py", "return 0", "return -1")
    project.nightward("gate", "--run")
    project.nightward("gate", "--require-reach", expect=1)

    project.commit()
    project.nightward("gate", "--run", "--require-reach")
    assert places(project.run("--base", "HEAD~1")["unreached"]) == [("shop.py", 5, "tax")]


def test_a_pinned_setting_requires_reach_even_once_it_is_deleted(project):
    approve(project, FILES | {"nightward.toml": "require_reach = true\n"})
    project.nightward("gate", "--run")
    edit(project, "shop.py", "return 0", "return -1")
    project.nightward("gate", "--run", expect=1)
    project.write("nightward.toml", "")
    project.nightward("gate", "--run", expect=1)


def test_a_pinned_setting_measures_from_the_base_that_the_gate_is_given(project):
    approve(project, FILES | {"nightward.toml": "require_reach = true\n"})
    edit(project, "shop.py", "return 0", "return -1")
    project.commit()
    project.nightward("gate", "--run")
    project.nightward("gate", "--base", "HEAD~1", expect=1)


def test_required_reach_is_not_met_where_the_base_shares_no_history(project):
    approve(project, FILES).git("tag", "before")
    edit(project, "shop.py", "return 0", "return -1")
    project.git("checkout", "--orphan", "shallow")
    project.commit()
    project.nightward("gate", "--run", "--base", "before")
    said = project.nightward("gate", "--base", "before", "--require-reach", expect=1).stdout
    assert "reach is required" in said


def test_a_module_that_was_loaded_before_the_probes_has_unknown_reach(project):
    approve(project, FILES | {"pytest.ini": "[pytest]\naddopts = -p shop\n"})
    edit(project, "shop.py", "cents < 0", "cents <= 0")
    assert project.run()["reach"]["unknown"] == ["shop.py"]
    project.nightward("gate", "--require-reach", expect=1)
