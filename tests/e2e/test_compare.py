"""`nightward compare`: its answers, its options, and what it takes for a change."""

import json
import sys
import sysconfig
from xml.etree import ElementTree

import pytest
from comparing import (
    FEE_TESTS,
    FEES,
    assert_kept_tests_breach,
    commit,
    compare,
    edit,
    fees,
    shown,
)

AT_THE_THRESHOLD = [("shipping(5000)", "0", "400")]


def test_it_shows_the_input_with_nothing_set_up(project):
    fees(project)
    headline, *rest = project.nightward("compare", "--seconds=60", expect=1).stdout.splitlines()
    assert headline.startswith("1 edit changes behavior. ")
    assert headline.endswith(" calls tried; 1 of 1 changed line ran.")
    assert rest == [
        "",
        "fees.py:2  shipping",
        "  shipping(5000)",
        "    before  0",
        "    now     400",
    ]
    assert project.git("status", "--porcelain", "--ignored") == "M fees.py"


def test_a_seed_repeats_the_search(project):
    fees(project)
    assert compare(project, "--seed=5") == compare(project, "--seed=5")


def test_kept_tests_breach_on_the_edit_and_are_added_once(project):
    fees(project)
    compare(project, "--keep", "tests/test_kept.py")
    kept = (project.root / "tests/test_kept.py").read_text()
    assert "    from fees import shipping\n    return shipping(5000)\n" in kept
    compare(project, "--keep", "tests/test_kept.py")
    assert (project.root / "tests/test_kept.py").read_text() == kept
    assert_kept_tests_breach(project)


def test_the_formats_of_status(project):
    fees(project)

    def report(name):
        return project.nightward("compare", "--seconds=60", "--format", name, expect=1).stdout

    assert "```text\n1 edit changes behavior." in report("markdown")
    assert report("github").startswith("::error file=fees.py,line=2,title=DIFFERS shipping(5000)::")
    [result] = json.loads(report("sarif"))["runs"][0]["results"]
    assert result["message"]["text"] == "shipping(5000): before 0, now 400"
    assert ElementTree.fromstring(report("junit"))[0].get("failures") == "1"


def test_a_reference_is_compared_from_its_merge_base(project):
    fees(project)
    project.git("checkout", "-b", "work")
    project.commit()
    project.git("checkout", "main")
    edit(project, "fees.py", "900", "950")
    project.commit()
    project.git("checkout", "work")
    assert compare(project, expect=0)["calls_tried"] == 0
    assert shown(compare(project, "main", "-k", "small")) == AT_THE_THRESHOLD
    refused = project.nightward("compare", "mian", expect=2).stderr
    assert "`mian` is neither a commit nor a test path" in refused


def test_comments_layout_and_prose_are_no_change(project):
    commit(project, {"fees.py": FEES, "tests/test_fees.py": "raise SystemExit"})
    edit(project, "fees.py", "express=False):", 'express: bool = False):\n    """Free."""  # or so')
    file = project.root / "fees.py"
    file.write_bytes(b"\xef\xbb\xbf" + file.read_bytes().replace(b"\n", b"\r\n"))
    project.write("README.md", "Fees")
    assert project.nightward("compare").stdout == "No code has changed since HEAD.\n"


def test_a_stray_backup_of_a_module_is_no_change(project):
    commit(project, {"fees.py": FEES, "tests/test_fees.py": "raise SystemExit"})
    for name in ("fees.py.bak", "fees.py.orig", "fees.py.rej", ".fees.py.swp", "fees.py~"):
        project.write(name, FEES)
    assert project.nightward("compare").stdout == "No code has changed since HEAD.\n"


def test_a_committed_file_that_is_named_like_a_backup_is_data(project):
    commit(project, {"fees.py": FEES, "tests/test_fees.py": FEE_TESTS, "rates.py.orig": "19"})
    edit(project, "rates.py.orig", "19", "20")
    assert compare(project, expect=2)["unreached"] == [{"file": "rates.py.orig", "line": 1}]


def test_an_edit_that_git_was_told_to_overlook_counts(project):
    fees(project)
    project.git("update-index", "--assume-unchanged", "fees.py")
    assert shown(compare(project)) == AT_THE_THRESHOLD


def test_code_that_nothing_runs_is_not_a_pass(project):
    commit(project, {"fees.py": FEES, "tax.py": "def vat():\n    return 19\n"})
    commit(project, {"tests/test_fees.py": "\n    import tax" + FEE_TESTS})
    edit(project, "tax.py", "19", "20")
    answer = compare(project, expect=2)
    assert answer["doubt"]["code"] == "nothing-ran"
    assert answer["unreached"] == [{"file": "tax.py", "line": 2}]


def test_a_call_that_cannot_be_varied_is_not_a_pass(project):
    test = "import tax\ndef test_vat():\n    assert tax.vat() > 0\n"
    commit(project, {"tax.py": "def vat():\n    return 19\n", "tests/test_tax.py": test})
    edit(project, "tax.py", "19", "20 - 1")
    assert compare(project, expect=2)["doubt"]["code"] == "nothing-varied"


def test_it_names_an_edit_that_ran_only_inside_its_test(project):
    test = "import tax\ndef test_vat():\n    assert tax._vat(1) > 0\n"
    commit(project, {"tax.py": "def _vat(net):\n    return net * 19\n", "test_tax.py": test})
    commit(project, {"fees.py": FEES, "tests/test_fees.py": FEE_TESTS})
    edit(project, "tax.py", "net * 19", "19 * net")
    edit(project, "fees.py", "total >= 5000", "5000 <= total")
    assert compare(project, expect=0)["only_in_tests"] == [{"file": "tax.py", "line": 2}]


def test_code_that_cannot_be_parsed_is_an_error(project):
    fees(project)
    edit(project, "fees.py", "return 0", "return (")
    assert "fees.py cannot be parsed" in project.nightward("compare", expect=2).stderr


def test_editing_a_test_hides_nothing(project):
    commit(project, {"fees.py": FEES, "tests/test_fees.py": FEE_TESTS})
    edit(project, "fees.py", "400", "450")
    edit(project, "tests/test_fees.py", "400", "450")
    found = shown(compare(project))
    assert ("tests/test_fees.py::test_small", "passes") in [answer[:2] for answer in found]


def test_a_test_that_fails_at_random_is_no_difference(project, tmp_path):
    flaky = f"""
        import pathlib

        def test_first_run_only():
            marker = pathlib.Path({str(tmp_path / "marker")!r})
            is_first = not marker.exists()
            marker.touch()
            assert not is_first
    """
    commit(project, {"fees.py": FEES, "tests/test_fees.py": FEE_TESTS, "test_flaky.py": flaky})
    edit(project, "fees.py", "total >= 5000", "5000 <= total")
    assert compare(project, expect=0)["noisy"] == 1


def test_captures_are_compared_under_the_rules_of_the_base(project):
    tests = """
        import rates

        def test_rates(behavior):
            behavior("rates", {"near": rates._NEAR, "far": rates._FAR})
    """
    rule = '[[tool.nightward.rule]]\npath = "$.near"\ntolerance = { abs = 0.5 }\n'
    files = {"rates.py": "_NEAR = 1.0\n_FAR = 2.0\n", "test_rates.py": tests}
    commit(project, files | {"pyproject.toml": rule})
    edit(project, "rates.py", "1.0", "1.1", "2.0", "3.0")
    assert shown(compare(project)) == [("capture rates at $.far", "2.0", "3.0")]


def test_the_captures_of_a_suite_in_another_language_are_compared(project):
    suite = '[[suite]]\nname = "cli"\ncommand = ["sh", "tests/run.sh"]\n'
    files = {
        "greet.sh": "echo hello",
        "tests/run.sh": "sh greet.sh | nightward capture greeting --text",
    }
    commit(project, files | {"nightward.toml": suite})
    edit(project, "greet.sh", "hello", "goodbye")
    [(call, before, now)] = shown(compare(project))
    assert call.startswith("capture greeting")
    assert "hello" in before
    assert "goodbye" in now


def test_each_side_runs_its_own_code_under_an_editable_install(project, tmp_path):
    commit(project, {"src/fees/__init__.py": FEES, "tests/test_fees.py": FEE_TESTS})
    edit(project, "src/fees/__init__.py", ">=", ">")
    project.command(sys.executable, "-m", "venv", "--without-pip", tmp_path / "venv")
    [packages] = (tmp_path / "venv").glob("lib/*/site-packages")
    ours = f"import site; site.addsitedir({sysconfig.get_path('purelib')!r})"
    (packages / "editable.pth").write_text(f"{project.root / 'src'}\n{ours}\n")
    env = {"NIGHTWARD_PYTHON": str(tmp_path / "venv/bin/python")}
    assert shown(compare(project, env=env)) == AT_THE_THRESHOLD


def test_tests_that_import_the_checkout_itself_get_no_answer(project):
    loading = f"""
        import importlib.util, sys
        spec = importlib.util.spec_from_file_location("fees", {str(project.root / "fees.py")!r})
        sys.modules["fees"] = importlib.util.module_from_spec(spec)
        spec.loader.exec_module(sys.modules["fees"])
    """
    project.write("tests/conftest.py", loading)
    fees(project)
    assert compare(project, expect=2)["doubt"]["code"] == "foreign-code"


@pytest.mark.parametrize("plugin", [["-p", "xdist", "-n", "2"], ["-p", "pytest_cov", "--cov=."]])
def test_it_works_beside_other_plugins(project, plugin):
    fees(project)
    assert shown(compare(project, *plugin)) == AT_THE_THRESHOLD
