"""Files as values: in the store, in git, in merges, and wherever a verdict is given."""

import shutil

import pytest
from capturing import gate
from shop import template
from signers import SIGNERS, audit, clone_of, make_key, merge

from harness import NIGHTWARD, Project, changes

FILES = ".nightward/baseline/files"
PAGE = f"{FILES}/site.approved.html"
TEST = """
    from pathlib import Path

    from nightward import file
    from PIL import Image

    def test_site(behavior):
        logo = Image.new("RGB", (4, 4), Path("color.txt").read_text())
        behavior("site", {"home": file(Path("home.html")), "logo": logo})
        behavior("export", file("a,b\\r\\n1,2\\r\\n", "csv"))
        behavior("data", file('{"name": "site", "payload": 1}\\n', "json"))
"""


def page(*edited):
    return "".join(f"<p>{n}{' edited' * (n in edited)}</p>\n" for n in range(1, 61))


@template
def site(project):
    project.write("home.html", page())
    project.write("color.txt", "blue")
    project.write("test_site.py", TEST)
    project.write(".gitignore", "__pycache__/\n*.png\n*.csv\n")
    project.write(".gitattributes", "*.csv text\nhome.html -text\n")
    project.approve_all()
    project.commit("Start")


def approve_on_branch(project, branch, text, *flags):
    project.git("checkout", "-b", branch, "main")
    project.write("home.html", text)
    project.approve_all(*flags)
    project.commit()


def test_files_are_committed_as_they_are_although_the_project_ignores_their_types(project):
    site(project)
    assert project.git("ls-files", "--", f"{FILES}/*.approved*").split() == [
        f"{FILES}/data.approved.json",
        f"{FILES}/export.approved.csv",
        f"{FILES}/site.approved-2.png",
        PAGE,
    ]
    assert (project.root / PAGE).read_text() == page()


def test_line_ends_survive_a_checkout_that_converts_them(project):
    clone = clone_of(site(project), "--config", "core.autocrlf=true")
    assert b"\r\n" in (clone.root / "test_site.py").read_bytes()
    assert (clone.root / FILES / "export.approved.csv").read_bytes() == b"a,b\r\n1,2\r\n"
    assert clone.run()["boundary"] == "intact"


def test_an_approval_leaves_no_file_that_no_value_has(project):
    site(project).captures('behavior("site", 1)', path="test_site.py")
    project.approve_all()
    project.nightward("approve", "--remove", "export", "data")
    assert list((project.root / FILES).glob("*.approved*")) == []


@pytest.mark.parametrize("path", [PAGE, f"{FILES}/site.approved-2.png"])
def test_an_approved_file_that_is_edited_or_lost_closes_the_gate(project, path):
    site(project).write(path, b"other")
    assert gate(project) == 1
    assert changes(project.run()) == {"site": "CHANGED"}
    (project.root / path).unlink()
    assert gate(project) != 0
    assert path.removeprefix(".nightward/") in project.nightward("run", expect=2).stderr


def test_branches_that_change_different_lines_of_a_page_merge_and_are_intact(project):
    approve_on_branch(site(project), "one", page(9))
    approve_on_branch(project, "two", page(46))
    merge(project, "one")
    merge(project, "two")
    assert (project.root / PAGE).read_text() == page(9, 46)
    assert project.run()["boundary"] == "intact"


def test_a_conflict_in_a_page_is_resolved_by_approving_the_current_one(project):
    approve_on_branch(site(project), "one", page(9))
    approve_on_branch(project, "two", page(9).replace("edited", "changed"))
    project.git("merge", "one", expect=1)
    project.write("home.html", page(9))
    project.nightward("run", expect=None)
    assert gate(project) != 0
    project.nightward("review")
    project.nightward("approve", "site")
    assert ((project.root / PAGE).read_text(), gate(project)) == (page(9), 0)


def test_a_merged_page_needs_a_signature_of_its_own(project):
    key, line = make_key(site(project), "reviewer")
    project.git("config", "user.signingkey", key)
    project.write(SIGNERS, line)
    project.commit("List the signers")
    approve_on_branch(project, "one", page(9), "--sign")
    audit(project, passes=True)
    approve_on_branch(project, "two", page(46), "--sign")
    merge(project, "one")
    project.git("checkout", "two")
    project.git("merge", "--no-edit", "main")
    assert project.run()["boundary"] == "intact"
    assert any("site.approved.html" in said for said in audit(project, passes=False))
    project.nightward("sign", "--base", "main")
    project.commit()
    audit(project, passes=True)


def test_a_file_is_captured_from_a_shell(project):
    project.write("capture.sh", f"'{NIGHTWARD}' capture log --file out/run.log\n")
    project.write("nightward.toml", '[[suite]]\nname = "s"\ncommand = ["sh", "capture.sh"]\n')
    project.write("out/run.log", "at 2024-01-02T03:04:05\nok\n")
    project.approve_all()
    assert (project.root / FILES / "log.approved.log").read_text() == "at <TIMESTAMP>\nok\n"
    project.write("out/run.log", "at 2025-01-02T03:04:05\nok\n")
    assert changes(project.run()) == {}
    project.write("out/run.log", "at 2025-01-02T03:04:05\nfailed\n")
    assert changes(project.run()) == {"log": "CHANGED"}


@template
def recolored(project):
    site(project).write("color.txt", "red")
    assert changes(project.run()) == {"site": "CHANGED"}


@pytest.mark.parametrize("fill", [site, recolored], ids=["intact", "breached"])
def test_a_bundle_gives_the_verdict_of_its_project(project, tmp_path, fill):
    expected = fill(project).status()
    project.nightward("bundle", "-o", tmp_path / "bundle.zip")
    shutil.rmtree(project.root)
    answer = Project(tmp_path / "empty").nightward("status", "--json", "--bundle", "../bundle.zip")
    assert expected["verdict_digest"] in answer.stdout


@pytest.mark.packages
def test_the_wasi_command_gives_the_verdict_of_the_command_line(project):
    from conformance.wasi_runtime import WasiGate

    expected = recolored(project).status()
    assert expected["verdict_digest"] in WasiGate().run(project.root, "status", "--json").stdout
