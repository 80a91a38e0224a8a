"""A change names the hunks that can explain it, and `review --blame` settles which do."""

import pytest
from editing import approve, edit, places, with_sqlparse


def functions_by_behavior(status):
    return {it["name"]: [hunk["function"] for hunk in it["hunks"]] for it in status["changes"]}


@pytest.mark.slow
def test_of_five_edits_to_sqlparse_the_two_that_moved_behaviors_are_named(project):
    with_sqlparse(project)
    edit(project, "sqlparse/__init__.py", "str(stmt).strip() for", "str(stmt).strip(' ;') for")
    edit(project, "sqlparse/filters/tokens.py", "value.strip()[0] != ", "value.strip()[0] == ")
    edit(project, "sqlparse/filters/tokens.py", "case or 'upper'", "case or 'lower'")
    edit(project, "sqlparse/filters/others.py", "line.rstrip() for", "line.rstrip(' ') for")
    edit(project, "sqlparse/utils.py", "val[1:-1]", "val[1:]")
    suspects = functions_by_behavior(project.run())
    assert suspects["split"] == ["split"]
    assert len(suspects["names"]) == 3

    edited = project.git("diff")
    output = project.nightward("review", "--blame").stdout
    status = project.status()
    assert functions_by_behavior(status) == {
        "names": ["IdentifierCaseFilter.process"],
        "split": ["split"],
    }
    assert {function for *_, function in places(status["blame"]["moved_nothing"])} == {
        "_CaseFilter.__init__",
        "SerializerUnicode.process",
        "remove_quotes",
    }
    assert "moved 1 behavior: names" in output
    assert (project.git("diff"), status["boundary"]) == (edited, "breached")


def test_a_constant_and_a_value_that_an_earlier_test_cached_are_blamed(project):
    shop = """
        import functools
        RATE = 7
        def tax():
            return RATE
        @functools.cache
        def fee():
            return 1
    """
    tests = """
        import shop
        def test_first():
            shop.fee()
        def test_fee(behavior):
            behavior("fee", shop.fee())
        def test_tax(behavior):
            behavior("tax", shop.tax())
    """
    approve(project, {"shop.py": shop, "test_shop.py": tests})
    edit(project, "shop.py", "RATE = 7", "RATE = 8")
    edit(project, "shop.py", "return 1", "return 2")
    project.nightward("run")
    project.nightward("review", "--blame")
    status = project.status()
    lines = {it["name"]: [hunk["line"] for hunk in it["hunks"]] for it in status["changes"]}
    assert lines == {"fee": [7], "tax": [2]}
    assert status["blame"]["moved_nothing"] == []
