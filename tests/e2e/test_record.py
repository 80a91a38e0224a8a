"""A gate from the tests that a project already has."""

import json

import pytest

from harness import changes

SHOP = """
    def fee(cents):
        if cents >= 5000:
            return 0
        return cents // 10

    def label(name):
        return name.title()
"""
# None of these asserts enough to notice the edits below.
TESTS = """
    import shop

    def test_fee():
        assert shop.fee(1000) > shop.fee(5000)

    def test_label():
        assert shop.label("tea")
"""


def set_up(project, shop=SHOP, tests=TESTS):
    project.write(".gitignore", "__pycache__/\n")
    project.write("shop.py", shop)
    project.write("test_shop.py", tests)
    project.commit()
    said = project.nightward("init", "--record").stdout
    project.nightward("approve", "--all")
    project.commit()
    return said


def approved(project):
    files = (project.store / "baseline").rglob("*.json")
    return sorted(json.loads(file.read_bytes())["payload"]["call"] for file in files)


def moved(status):
    return {name.partition(" #")[0]: kind for name, kind in changes(status).items()}


def test_a_few_commands_give_a_gate_that_catches_what_the_tests_miss(project):
    said = set_up(project)
    assert "to record shop.fee, shop.label" in said
    assert "3 behaviors, which run 100%" in said
    project.nightward("gate")

    project.write("shop.py", SHOP.replace("// 10", "// 20"))
    status = project.run()
    assert (status["boundary"], moved(status)) == ("breached", {"shop.fee(1000)": "CHANGED"})


def test_moving_and_renaming_tests_changes_nothing(project):
    set_up(project)
    before = project.committed_files()
    project.git("rm", "--quiet", "test_shop.py")
    project.write("test_a.py", "import shop\ndef test_a():\n    shop.fee(5000), shop.label('tea')")
    project.write("test_b.py", "import shop\ndef test_b():\n    shop.fee(1000), shop.fee(5000)")
    assert project.run()["boundary"] == "intact"
    assert project.run("--", "-p", "xdist", "-n", "2")["boundary"] == "intact"
    assert project.committed_files() == before

    (project.root / "test_b.py").unlink()
    assert moved(project.run()) == {"shop.fee(1000)": "REMOVED"}


def test_a_new_call_that_varies_is_left_out_and_counted(project):
    varying = """
    def ticket():
        return __import__("os").urandom(8).hex()
    """
    tests = """
    def test_ticket():
        shop.label(shop.ticket())
    """
    said = set_up(project, SHOP + varying, TESTS + tests)
    assert "calls not recorded: 2 that vary" in said
    assert approved(project) == ["shop.fee(1000)", "shop.fee(5000)", "shop.label('tea')"]
    assert project.run()["boundary"] == "intact"


@pytest.mark.parametrize("second", ["", "\n    def test_again():\n        shop.label('tea')\n"])
def test_an_approved_call_that_starts_to_vary_closes_the_gate(project, second):
    set_up(project, tests=TESTS + second)
    project.write("shop.py", SHOP.replace("name.title()", "__import__('os').urandom(8).hex()"))
    project.nightward("run", expect=None)
    assert project.status()["boundary"] == ("incomplete" if second else "breached")
    project.nightward("gate", expect=1)


def test_the_cap_keeps_the_calls_that_run_the_most_code(project):
    tests = """
    import shop

    def test_many():
        for cents in [*range(300), 5000]:
            shop.fee(cents)
    """
    assert "101 over the limit" in set_up(project, tests=tests)
    assert len(approved(project)) == 200
    assert "shop.fee(5000)" in approved(project)
    assert project.run()["boundary"] == "intact"


def test_no_secret_is_written(project):
    shop = """
    import os

    def connect(user, password):
        return f"{user} {password} {os.environ['SHOP_API_KEY']}"
    """
    tests = """
    import os, shop

    def test_connect():
        shop.connect("ann", os.environ["WORD"])
    """
    secrets = {"WORD": "k3j4h5g6f7", "SHOP_API_KEY": "z9y8x7w6v5"}
    project.env |= secrets
    said = set_up(project, shop, tests).encode()
    assert approved(project) == ["shop.connect('ann', '<secret>')"]
    written = [said, *(file.read_bytes() for file in project.store.rglob("*") if file.is_file())]
    assert not any(secret.encode() in each for secret in secrets.values() for each in written)

    project.env |= {"WORD": "q1w2e3r4t5", "SHOP_API_KEY": "m1n2b3v4c5"}
    assert project.run()["boundary"] == "intact"


def test_an_upgrade_of_a_wrapped_dependency_alone_breaches(project):
    installed = project.root.parent / "site-packages"
    installed.mkdir()
    project.env |= {"PYTHONPATH": str(installed), "PYTHONDONTWRITEBYTECODE": "1"}
    (installed / "casing.py").write_text("def title(text):\n    return text.title()\n")
    set_up(project, SHOP.replace("name.title()", "__import__('casing').title(name)"))

    (installed / "casing.py").write_text("def title(text):\n    return text.upper()\n")
    assert project.git("status", "--short") == ""
    assert moved(project.run()) == {"shop.label('tea')": "CHANGED"}
