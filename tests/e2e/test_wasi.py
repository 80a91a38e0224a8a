"""The gate as a WASI command, in stock wasmtime, with only the project granted and read-only."""

import json
import shutil

import pytest

from conformance.wasi_runtime import WasiGate
from harness import Project, changes

pytestmark = pytest.mark.packages

UNCHECKED = "packages are unchecked: the environment of the run cannot be seen from here\n"
TEST = """
    import pytest
    from app import RATE

    def test_cart(behavior):
        behavior("total", {"cents": 1000 * RATE, "lines": list(range(30 * RATE))}, group="cart")

    def test_mail(behavior):
        behavior("mail", f"rate {RATE}", group="post")
"""


@pytest.fixture(scope="module")
def wasi():
    return WasiGate()


@pytest.fixture(scope="module")
def original(tmp_path_factory):
    project = Project(tmp_path_factory.mktemp("original"))
    project.write("app.py", "RATE = 1\n")
    project.write("pkg/util.py", "x = 1\n")
    project.write("test_app.py", TEST)
    project.approve_all()
    return project.root


@pytest.fixture
def intact(original, tmp_path):
    return Project(shutil.copytree(original, tmp_path / "project"))


@pytest.fixture
def breached(intact):
    intact.write("app.py", "RATE = 2\n")
    intact.nightward("run")
    return intact


def status(wasi, project, *arguments):
    result = wasi.run(project.root, "status", "--json", *arguments)
    assert result.returncode == 0, result.stderr
    return json.loads(result.stdout)


def refusal(wasi, root, *arguments):
    result = wasi.run(root, *arguments)
    assert result.returncode == 1
    assert "error:" in result.stderr
    return result.stderr


def snapshot(project):
    return {file: file.is_file() and file.read_bytes() for file in project.root.rglob("*")}


def test_it_asks_for_no_network(wasi):
    packages = {name.partition("/")[0] for name in wasi.imports}
    assert "wasi:filesystem" in packages
    assert packages <= {"wasi:cli", "wasi:io", "wasi:filesystem", "wasi:clocks", "wasi:random"}


@pytest.mark.parametrize("guest_path", [".", "/", "/some/project"])
def test_the_gate_opens_wherever_the_project_is_mounted(wasi, intact, guest_path):
    result = wasi.run(intact.root, "gate", guest_path=guest_path)
    assert (result.returncode, result.stdout) == (0, intact.nightward("gate").stdout + UNCHECKED)


def test_a_breach_closes_the_gate_and_has_the_status_of_the_command_line(wasi, breached):
    result = wasi.run(breached.root, "gate")
    printed = breached.nightward("gate", expect=1).stdout.replace("next:", f"{UNCHECKED}next:")
    assert (result.returncode, result.stdout) == (1, printed)
    found = status(wasi, breached)
    assert changes(found) == {"total": "CHANGED", "mail": "CHANGED"}
    assert found == breached.status() | {"packages": "unchecked"}
    summary = wasi.run(breached.root, "status").stdout
    assert "CHANGED total" in summary
    assert summary.replace(UNCHECKED, "") in breached.nightward("status").stdout


def test_each_waiver_covers_only_its_own_absence(wasi, intact):
    def opens():
        flags = [(), ("--allow-not-run",), ("--allow-skipped",)]
        return [wasi.run(intact.root, "gate", *flag).returncode == 0 for flag in flags]

    intact.nightward("run", "-k", "cart")
    assert opens() == [False, True, False]
    intact.write("test_app.py", TEST.replace('behavior("mail"', 'pytest.skip(); behavior("mail"'))
    intact.nightward("run")
    assert opens() == [False, False, True]


def test_review_shows_what_the_command_line_shows(wasi, breached):
    breached.write("docs/nightward-domain/cart.md", "# cart\n\n- Totals are in cents.\n")
    breached.nightward("run")
    selections = [[], ["mail"], ["--group", "cart"], ["--summary"], ["--unified"]]
    selections += [["--cause", cause["id"]] for cause in breached.status()["causes"][:1]]
    selections += [["total", "--unified", "--max-lines", "5"]]
    shown = [wasi.run(breached.root, "review", *selection) for selection in selections]
    for selection, result in zip(selections, shown, strict=True):
        assert result.returncode == 0, result.stderr
        display, _, note = result.stdout.rstrip().rpartition("\n\n")
        assert "marked" in note
        assert display.strip() != ""
        assert display in breached.nightward("review", *selection).stdout
    assert "rate 2" in shown[0].stdout
    assert len({result.stdout for result in shown}) >= len(shown) - 1


def test_review_marks_nothing_even_where_it_could_write(wasi, breached):
    before = snapshot(breached)
    assert "total" in wasi.run(breached.root, "review", writable=True).stdout
    assert wasi.run(breached.root, "gate", writable=True).returncode == 1
    assert snapshot(breached) == before
    assert "review" in breached.nightward("approve", "--all", expect=2).stderr


@pytest.mark.parametrize(
    "arguments",
    [[], ["approve", "--all"], ["run"], ["gate", "--run"], ["gate", "extra"], ["gate", "--dir"]],
    ids=" ".join,
)
def test_what_it_cannot_do_fails(wasi, intact, arguments):
    result = wasi.run(intact.root, *arguments)
    assert result.returncode == 1
    assert result.stderr != ""
    assert "intact" not in result.stdout


@pytest.mark.parametrize(
    ("path", "text"),
    [
        ("app.py", "RATE = 2\n"),
        ("pkg/util.py", None),
        ("pkg/deep/new.py", "x = 1\n"),
        ("nightward.toml", "[[rule]]\ntolerance = { abs = 9 }\n"),
        (".nightward/baseline/mail.approved.json", None),
    ],
)
def test_an_edit_after_the_run_is_stale(wasi, intact, path, text):
    if text is None:
        (intact.root / path).unlink()
    else:
        intact.write(path, text)
    assert wasi.run(intact.root, "gate").returncode == 1
    found = status(wasi, intact)
    assert (found["boundary"], found["freshness"]) == ("stale", "checked")
    assert found["stale_because"] == [path]


def test_outputs_and_virtualenvs_leave_the_verdict_standing(wasi, intact):
    for path in ("junit.xml", "env/pyvenv.cfg", "env/lib/site.py", "node_modules/a/index.js"):
        intact.write(path, "x")
    assert status(wasi, intact)["boundary"] == "intact"


def test_a_file_that_only_git_made_watched_is_checked_with_no_git(wasi, intact):
    intact.write("model.weights", "1")
    intact.commit()
    intact.nightward("run")
    shutil.rmtree(intact.root / ".git")
    assert status(wasi, intact)["boundary"] == "intact"
    intact.write("model.weights", "2")
    assert status(wasi, intact)["stale_because"] == ["model.weights"]


def test_the_seal_of_another_run_does_not_hide_a_change(wasi, intact):
    def run_id():
        (folder,) = (intact.store / "run" / "shards").iterdir()
        return folder.name.encode()

    seal, first = (intact.store / "run" / "seal").read_bytes(), run_id()
    intact.write("app.py", "RATE = 2\n")
    intact.nightward("run")
    intact.write(".nightward/run/seal", seal.replace(first, run_id()))
    assert changes(status(wasi, intact)) == {"total": "CHANGED", "mail": "CHANGED"}


def test_a_linked_source_is_followed_and_a_loop_of_links_ends(wasi, intact):
    intact.write("data.bin", "x = 1\n")
    (intact.root / "linked.py").symlink_to("data.bin")
    (intact.root / "alias").symlink_to("pkg")
    (intact.root / "pkg" / "loop").symlink_to("..")
    # pytest would follow the loop if it were given the folder.
    intact.nightward("run", "test_app.py")
    assert status(wasi, intact)["boundary"] == "intact"
    intact.write("data.bin", "x = 2\n")
    assert status(wasi, intact)["stale_because"] == ["linked.py"]


def test_a_source_that_lies_outside_the_grant_is_never_taken_as_fresh(wasi, intact, tmp_path):
    (tmp_path / "outside.py").write_text("x = 1\n")
    (intact.root / "linked.py").symlink_to("../outside.py")
    assert intact.run()["boundary"] == "intact"
    result = wasi.run(intact.root, "gate")
    assert result.returncode == 1
    assert "linked.py" in result.stdout + result.stderr


@pytest.mark.parametrize(("link", "target"), [("conftest.py", "lib/a.py"), ("lib", "lib")])
def test_a_new_link_out_of_the_grant_closes_the_gate(wasi, intact, tmp_path, link, target):
    Project(tmp_path).write("lib/a.py", "x = 1\n")
    (intact.root / link).symlink_to(f"../{target}")
    intact.nightward("gate", expect=1)
    assert wasi.run(intact.root, "gate").returncode == 1


@pytest.mark.parametrize("path", ["baseline/mail.approved.json", "baseline", "run/seal", "."])
def test_a_link_in_the_store_is_refused(wasi, intact, path):
    link = intact.store / path
    target = link.rename(intact.root / "moved")
    link.symlink_to("../" * (len(link.relative_to(intact.root).parts) - 1) + target.name)
    assert link.exists()
    assert "link" in refusal(wasi, intact.root, "gate")


def test_a_half_made_decision_is_not_judged(wasi, intact):
    intact.write(".nightward/run/journal", "[]")
    assert "unfinished" in refusal(wasi, intact.root, "gate")


def test_dir_names_another_store(wasi, intact):
    intact.write("app.py", "RATE = 2\n")
    for command in (["run"], ["review"], ["approve", "--all"]):
        intact.nightward(*command, "--dir", "gates/other")
    assert status(wasi, intact, "--dir", "gates/other")["boundary"] == "intact"
    assert wasi.run(intact.root, "gate", "--dir=./gates/other/").returncode == 0
    assert wasi.run(intact.root, "gate").returncode == 1


def test_root_names_a_project_that_watches_files_above_it(wasi, intact):
    repository = Project(intact.root.parent)
    repository.write("shared.py", "x = 1\n")
    repository.commit()
    intact.nightward("run")
    assert wasi.run(intact.root, "gate").returncode == 1
    assert status(wasi, repository, "--root", "project")["boundary"] == "intact"
    repository.write("shared.py", "x = 2\n")
    assert status(wasi, repository, "--root", "project")["stale_because"] == ["../shared.py"]


def test_dir_cannot_leave_the_grant(wasi, intact):
    refusal(wasi, intact.root / "pkg", "gate", "--dir", "../.nightward")


def test_with_no_store_the_gate_is_closed(wasi, project):
    assert wasi.run(project.root, "gate").returncode == 1
    assert json.loads(wasi.run(project.root, "status", "--json").stdout)["boundary"] == "unknown"
    assert list(project.root.iterdir()) == []


def test_with_no_folder_granted_it_says_so(wasi):
    assert "folder" in refusal(wasi, None, "gate")


def test_a_corrupt_store_is_an_error_in_json_too(wasi, intact):
    intact.write(".nightward/baseline/mail.approved.json", "{")
    result = wasi.run(intact.root, "status", "--json")
    found = json.loads(result.stdout)
    assert (result.returncode, found["boundary"]) == (1, "unknown")
    assert found["error"]["kind"] == "corrupt-store"
    assert "mail.approved.json" in found["error"]["message"]
