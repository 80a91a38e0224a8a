"""Each form of `approve` takes what the same form took in 0.3.4, and nothing else."""

import shutil

import pytest

from harness import Project, changes

CONFIGURATION = """
    [tool.nightward]
    judge = "persona:editor"
    review.groups.money = "exhaustive"
"""
OPEN = {"changed", "-new", "loose", "gone", "gone-too", "kept", "rejected", "careful"}


def write_tests(project, version):
    project.captures(
        "behavior('same', 0, group='g')",
        f"behavior('changed', {version}, group='g')",
        f"behavior('rejected', {version}, group='g')",
        f"behavior('loose', {version})",
        f"behavior('careful', {version}, group='money')",
        f"behavior('judged', 'Thank you{'!' * version}', group='g', semantic=True)",
        *(
            ["behavior('-new', 0, group='g')"]
            if version
            else [
                "behavior('gone', 'a', group='g')",
                "behavior('gone-too', 'b', group='money')",
                "behavior('kept', 'c', group='g')",
            ]
        ),
    )


@pytest.fixture(scope="module")
def template(tmp_path_factory):
    project = Project(tmp_path_factory.mktemp("approve"))
    project.write("pyproject.toml", CONFIGURATION)
    project.write("test_other.py", "def test_other(behavior): behavior('not-run', 0)")
    write_tests(project, 0)
    project.approve_all()
    project.nightward("approve", "careful", "gone-too")
    write_tests(project, 1)
    project.nightward("run", "-k", "test_app")
    project.nightward("review")
    project.nightward("reject", "rejected")
    project.nightward("reject", "kept")
    assert set(changes(project.status())) == OPEN
    return project


@pytest.fixture
def reviewed(template, project):
    shutil.copytree(template.root, project.root, dirs_exist_ok=True)
    return project


@pytest.mark.parametrize(
    ("arguments", "settled"),
    [
        ("changed", "changed"),
        ("-- -new", "-new"),
        ("gone", "gone"),
        ("rejected", "rejected"),
        ("careful", "careful"),
        ("judged", "judged"),
        ("changed rejected careful judged", "changed careful judged"),
        ("--group g", "changed -new"),
        ("--group (ungrouped) --group money", "loose"),
        ("--all", "changed -new loose"),
        ("--remove gone-too kept", "gone-too kept"),
        ("--remove-group g", "gone kept"),
        ("--remove-group g --remove-group money", "gone gone-too kept"),
    ],
)
def test_a_form_settles_exactly_its_own_changes(reviewed, arguments, settled):
    before = reviewed.committed_files()
    assert "Boundary: breached" in reviewed.nightward("approve", *arguments.split()).stdout
    after = reviewed.committed_files()

    names = set(settled.split())
    assert {path for path in before | after if before.get(path) != after.get(path)} == {
        f"baseline/{name}.approved.json" for name in names
    } | {f"rejected/{name}.rejected.json" for name in names & {"rejected", "kept"}}
    assert set(changes(reviewed.status())) == OPEN - names


@pytest.mark.parametrize(
    "command",
    [
        "approve",
        "approve changed --all",
        "approve --all --group g",
        "approve unknown",
        "approve same",
        "approve not-run",
        "approve changed unknown",
        "approve changed gone",
        "approve --group unknown",
        "approve --remove",
        "approve --remove gone changed",
        "approve --remove-group g gone",
        "approve --remove-group (ungrouped)",
        "approve --all --include-removed",
        "reject",
        "reject same",
        "reject unknown",
    ],
)
def test_a_refused_form_exits_2_and_changes_nothing(reviewed, command):
    before = reviewed.committed_files()
    assert reviewed.nightward(*command.split(), expect=2).stderr.startswith("error:")
    assert reviewed.committed_files() == before


def test_only_a_reviewed_value_can_be_decided(project):
    project.captures("behavior('a', 1)", "behavior('b', 1)")
    project.nightward("run")
    project.nightward("review", "a")
    for command in (["approve", "--all"], ["approve", "b"], ["reject", "b"]):
        project.nightward(*command, expect=2)

    project.captures("behavior('a', 2)", "behavior('b', 1)")
    assert changes(project.run()) == {"a": "NEW", "b": "NEW"}
    project.nightward("approve", "a", expect=2)
    assert list(project.store.glob("*/*.approved.json")) == []


def test_approving_nothing_rewrites_no_file_unless_a_test_moved(project):
    test = project.captures("behavior('a', 1)")
    project.approve_all()
    before = project.committed_files()
    project.approve_all()
    assert project.committed_files() == before

    test.rename(test.with_name("test_moved.py"))
    project.approve_all()
    moved = {path: text.replace(b"test_app.py", b"test_moved.py") for path, text in before.items()}
    assert project.committed_files() == moved
