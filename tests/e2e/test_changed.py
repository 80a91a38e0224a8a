"""`run --changed` carries over what an edit cannot reach, and gives the verdict of a full run."""

import shutil

import pytest
from editing import approve, edit

from harness import Project, changes

FILES = {
    "shop.py": """
        import functools, os, pathlib
        RATE = 7
        SEEN = []
        def tax():
            return RATE
        def fee():
            return 1
        @functools.cache
        def cached():
            return [fee()]
        def note():
            SEEN.append("noted")
        def seen():
            return list(SEEN)
        def name():
            return pathlib.Path("name.txt").read_text() + os.environ.get("SHOP_TITLE", "")
    """,
    "name.txt": "shop",
    "cases/a.txt": "",
    "test_early.py": """
        import shop
        def test_fill():
            shop.cached()
        def test_note():
            shop.note()
    """,
    "test_late.py": """
        import shop
        def test_tax(behavior):
            behavior("tax", shop.tax())
        def test_cached(behavior):
            behavior("cached", shop.cached())
        def test_seen(behavior):
            behavior("seen", shop.seen())
        def test_name(behavior):
            behavior("name", shop.name())
    """,
    "test_single.py": """
        import os, pytest, shop
        def test_tax(behavior):
            behavior("single", shop.tax())
        @pytest.mark.parametrize("case", sorted(os.listdir("cases")))
        def test_case(behavior, case):
            behavior(case, 1)
    """,
}
SUITE = """
    [[suite]]
    name = "api"
    command = ["python", "-m", "pytest", "-p", "nightward", "-p", "xdist", "-n1"]
"""


@pytest.fixture(scope="module")
def approved(tmp_path_factory):
    return approve(Project(tmp_path_factory.mktemp("approved")), FILES)


@pytest.fixture
def shop(approved, project):
    """With the evidence of a recording run."""
    shutil.copytree(approved.root, project.root, dirs_exist_ok=True)
    project.env = dict(approved.env)
    assert project.run("--changed")["carried"] == 0
    return project


def checked(project):
    """The status of `run --changed`, whose verdict must be that of a full run."""
    status = project.run("--changed", expect=None)
    assert status["verdict_digest"] == project.run(expect=None)["verdict_digest"]
    return status


def test_only_the_tests_that_an_edit_reaches_run(shop):
    assert shop.run("--changed")["carried"] == 8
    edit(shop, "shop.py", "def tax():\n", "# Lines move.\ndef tax():\n")
    assert shop.run("--changed")["carried"] == 8

    edit(shop, "shop.py", "return RATE", "return RATE + 1")
    output = shop.nightward("gate", "--run", "--changed", expect=1).stdout
    assert "carried over" in output
    status = shop.status()
    assert changes(status) == {"tax": "CHANGED", "single": "CHANGED"}
    assert status["carried"] == 6
    assert shop.run()["carried"] == 0
    assert shop.status()["verdict_digest"] == status["verdict_digest"]


@pytest.mark.parametrize(
    ("path", "old", "new", "moved"),
    [
        ("shop.py", "RATE = 7", "RATE = 8", {"tax", "single"}),
        ("shop.py", "return 1", "return 2", {"cached"}),
        ("shop.py", '"noted"', '"other"', {"seen"}),
        ("test_early.py", "shop.note()", "pass", {"seen"}),
        ("test_early.py", "shop.cached()", "shop.RATE = 9", {"tax", "single"}),
        ("test_single.py", "shop.tax()", "shop.tax() + len(shop.SEEN)", {"single"}),
        ("name.txt", "shop", "store", {"name"}),
    ],
    ids=["constant", "cached", "left", "no longer left", "newly left", "newly read", "data"],
)
def test_an_edit_moves_what_it_moves_in_a_full_run(shop, path, old, new, moved):
    edit(shop, path, old, new)
    assert set(changes(checked(shop))) == moved


@pytest.mark.parametrize("body", ["await x", "x is 1"], ids=["error", "warning"])
def test_a_function_that_no_test_runs_can_still_fail_an_import(project, body):
    files = {
        "pytest.ini": "[pytest]\nfilterwarnings = error\n",
        "late.py": "RATE = 1\ndef unused(x):\n    return None\n",
        "test_it.py": "def test_it(behavior):\n    import late\n    behavior('a', late.RATE)\n",
    }
    approve(project, files).nightward("run", "--changed")
    edit(project, "late.py", "None", body)
    assert checked(project)["boundary"] == "incomplete"


def test_a_variable_and_a_folder_of_parameters_are_needs(shop):
    shop.env["SHOP_TITLE"] = "!"
    assert changes(shop.run("--changed")) == {"name": "CHANGED"}
    shop.write("cases/b.txt", "")
    assert changes(checked(shop)) == {"name": "CHANGED", "b.txt": "NEW"}


def test_a_module_that_did_not_compile_and_the_sizes_in_a_folder_are_needs(project):
    tests = """
        import os
        def test_optional(behavior):
            try:
                from optional import SPEED
            except SyntaxError:
                SPEED = 1
            behavior("speed", SPEED)
        def test_text():
            open("data/a.txt").close()
        def test_sizes(behavior):
            behavior("sizes", [entry.stat().st_size for entry in os.scandir("data")])
    """
    approve(project, {"test_it.py": tests, "optional.py": "SPEED = (2", "data/a.txt": "a"})
    project.nightward("run", "--changed")
    edit(project, "data/a.txt", "a", "longer")
    status = project.run("--changed")
    assert (changes(status), status["carried"]) == ({"sizes": "CHANGED"}, 1)
    edit(project, "optional.py", "(2", "2")
    assert set(changes(checked(project))) == {"sizes", "speed"}


def test_no_test_is_carried_past_a_file_that_the_run_builds_anew(project):
    build = """
        import pathlib
        text, built = "one", pathlib.Path("built.json")
        if not built.exists() or built.read_text() != text:
            built.write_text(text)
    """
    builder = """
        import subprocess, sys
        def test_build():
            subprocess.run([sys.executable, "make.py"], check=True)
    """
    project.write(".gitignore", "built.json\n")
    project.captures("behavior('built', open('built.json').read())")
    approve(project, {"make.py": build, "test_a.py": builder}).nightward("run", "--changed")
    assert project.run("--changed")["carried"] == 1
    edit(project, "make.py", '"one"', '"two"')
    assert changes(checked(project)) == {"built": "CHANGED"}


@pytest.mark.parametrize("how", ["os.environ['MODE']", "open('mode.txt').read()"])
def test_no_test_is_carried_past_what_a_script_hands_to_pytest(project, how):
    script = """
        import os, pathlib, subprocess, sys
        os.environ["MODE"] = "one"
        pathlib.Path("mode.txt").write_text(os.environ["MODE"])
        code = subprocess.call([sys.executable, "-m", "pytest", "-p", "nightward"])
        os.remove("mode.txt")
        sys.exit(code)
    """
    project.write("nightward.toml", '[[suite]]\nname = "api"\ncommand = ["python", "make.py"]\n')
    project.captures("import os", f"behavior('mode', {how})")
    approve(project, {"make.py": script}).nightward("run", "--changed")
    edit(project, "make.py", '"one"', '"two"')
    assert changes(checked(project)) == {"mode": "CHANGED"}


def test_no_test_is_carried_past_a_file_that_went_after_it_was_read(project):
    remover = """
        import subprocess
        def test_remove():
            subprocess.run(["rm", "-f", "local.txt"], check=True)
    """
    project.write(".gitignore", "local.txt\n")
    project.captures("import os", "behavior('local', os.path.exists('local.txt'))")
    approve(project, {"test_z.py": remover, "local.txt": ""})
    project.write("local.txt", "")
    assert changes(project.run("--changed")) == {}
    assert changes(checked(project)) == {"local": "CHANGED"}


def test_a_failed_test_runs_again_and_a_filtered_run_hides_nothing(shop):
    edit(shop, "shop.py", 'SEEN.append("noted")', "raise ValueError")
    for _ in range(2):
        assert "1 failed" in shop.nightward("run", "--changed", expect=None).stdout
    edit(shop, "shop.py", "raise ValueError", 'SEEN.append("noted")')
    edit(shop, "shop.py", "return RATE", "return 0")
    shop.nightward("run", "--changed", "--", "-k", "test_note", expect=None)
    assert set(changes(checked(shop))) == {"tax", "single"}


@pytest.mark.parametrize(
    "settings",
    [
        {"pytest.ini": "[pytest]\naddopts = -p xdist -n2\n"},
        {"nightward.toml": SUITE},
    ],
    ids=["xdist", "suite"],
)
def test_tests_are_carried_under(project, settings):
    approve(project, {path: FILES[path] for path in ("shop.py", "test_single.py", "cases/a.txt")})
    for path, text in settings.items():
        project.write(path, text)
    project.nightward("run", "--changed")
    edit(project, "shop.py", "return RATE", "return 0")
    assert checked(project)["carried"] == 1
