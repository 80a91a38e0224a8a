"""A verdict is about the source files as the run found them, with and without git."""

import hashlib
import json
import os
import shutil
import sys
import time

import pytest
from processes import HOLDING_CONFTEST, held_run
from shop import (
    TOTAL,
    approved,
    closed_gate,
    configure,
    edit_unnoticeably,
    rerun,
    said,
    set_prices,
    stale_because,
    stat_cache,
    verdict,
)

from harness import NIGHTWARD, Project

INTACT = ("intact", {})


@pytest.fixture(params=[True, False], ids=["git", "no-git"])
def shop(project, request):
    """The approved project, after a run in this very folder."""
    assert rerun(approved(project, request.param)) == INTACT
    return project


def fill_stat_cache(project):
    """The cache takes in a file only once it is two seconds old."""
    time.sleep(2.1)
    project.nightward("gate")
    digest = hashlib.sha256((project.root / "pricing.py").read_bytes()).digest()
    assert digest in stat_cache(project).read_bytes()


def test_edits_deletions_and_new_code_are_named_until_they_are_undone(shop):
    digest = shop.status()["verdict_digest"]
    set_prices(shop, total=99)
    (shop.root / "taxes.py").rename(shop.root / "levies.py")
    new = ["conftest.py", "deep/er/query.sql", "pytest.ini", ".env", "requirements-dev.txt"]
    for path in new:
        shop.write(path, "# new\n")

    assert stale_because(shop) == sorted([*new, "levies.py", "pricing.py", "taxes.py"])
    assert "pricing.py" in closed_gate(shop, "--allow-not-run", "--allow-skipped")
    shop.nightward("report")
    assert verdict(shop) == ("stale", {})

    for path in [*new, "levies.py"]:
        (shop.root / path).unlink()
    set_prices(shop)
    assert verdict(shop) == INTACT
    assert shop.status()["verdict_digest"] == digest


def test_touching_and_committing_keep_the_verdict(shop):
    shop.write("notes.bin", b"\0")
    shop.write("extra.py", "")
    assert rerun(shop) == INTACT
    for file in shop.root.glob("*.py"):
        os.utime(file, (1, 1))
    assert verdict(shop) == INTACT
    shop.commit()
    shop.git("checkout", "-b", "other")
    assert verdict(shop) == INTACT


def test_outputs_never_make_the_verdict_stale(shop):
    outputs = [".coverage", "coverage.xml", "htmlcov/status.js", "build/lib/pricing.py", "run.log"]
    outputs += ["node_modules/a/index.js", "env/pyvenv.cfg", "env/lib/a.py", ".mypy_cache/a.json"]
    redirect = '"$0" status --json >status.json; "$0" gate >gate.txt'
    for content in ["first", "second"]:
        shop.nightward("run", "--junitxml=reports/results.xml")
        for path in outputs:
            shop.write(path, content)
        shop.command("sh", "-c", redirect, NIGHTWARD)
        assert stale_because(shop) == []
    shop.command("sh", "-c", '"$0" run >output.txt', NIGHTWARD)
    assert verdict(shop) == INTACT


@pytest.mark.packages
def test_bundles_dashboards_and_reports_for_ci_never_make_the_verdict_stale(shop):
    formats = {"markdown": "md", "sarif": "json", "junit": "xml", "github": "txt"}
    # Two rounds, so that the second run finds the first one's files.
    for price in [98, 99]:
        set_prices(shop, total=price)
        shop.nightward("run")
        shop.nightward("bundle", "-o", "out/bundle.zip")
        shop.nightward("view", "--no-serve", "--no-open")
        shop.nightward("view", "--no-serve", "--no-open", "--single-file", "out/page.html")
        for name, ending in formats.items():
            shop.write(f"out/{name}.{ending}", shop.nightward("status", "--format", name).stdout)
        assert stale_because(shop) == []


def test_data_files_are_watched_and_so_are_newcomers_beside_them(shop):
    for path in ["rates.json", "cases/a.csv"]:
        shop.write(path, "1")
    shop.nightward("run")
    for path in ["rates.json", "cases/a.csv", "cases/b.csv"]:
        shop.write(path, "2")
    assert stale_because(shop) == ["cases/a.csv", "cases/b.csv", "rates.json"]


def test_a_data_file_that_was_empty_is_watched(shop):
    shop.write("data/rates.csv", "")
    shop.nightward("run")
    shop.write("data/rates.csv", "1,2\n")
    assert stale_because(shop) == ["data/rates.csv"]


@pytest.mark.parametrize("undone", [False, True], ids=["kept", "undone"])
def test_an_edit_made_while_the_tests_run_counts(project, undone):
    approved(project, undone).write("conftest.py", HOLDING_CONFTEST)
    with held_run(project):
        project.write("pricing.py", "TOTAL = 99\n")
        if undone:
            project.write("pricing.py", "TOTAL = 10\n")

    assert stale_because(project) == ["pricing.py"]
    set_prices(project)
    project.nightward("report")
    assert stale_because(project) == ["pricing.py"]
    assert rerun(project) == INTACT


def test_every_tracked_file_is_watched_whatever_its_name(project):
    tracked = ["build/make.py", "logo.png", "node_modules/a.js", "report.html", "sp ace/é.bin"]
    approved(project)
    for path in tracked:
        project.write(path, "1")
    project.commit()
    assert rerun(project) == INTACT
    for path in tracked:
        project.write(path, "2")
    assert stale_because(project) == tracked


@pytest.mark.parametrize("added", ["cases/b.pdf", "cases/two/input.json", "settings.json"])
def test_checking_out_a_branch_that_only_adds_a_data_file_is_stale(project, added):
    approved(project).write("cases/a.pdf", "1")
    project.write("cases/one/input.json", "1")
    project.commit()
    project.git("checkout", "-b", "more")
    project.write(added, "2")
    project.commit()
    project.git("checkout", "main")
    assert rerun(project) == INTACT

    project.git("checkout", "more")
    assert stale_because(project) == [added]


def test_ignored_code_is_watched_and_ignored_data_is_not(project):
    approved(project).write(".gitignore", "scratch/\n.env\nlocal.json\n")
    paths = [".env", "local.json", "scratch/notes.txt", "scratch/requirements.txt"]
    for path in paths:
        project.write(path, "1")
    assert rerun(project) == INTACT
    for path in paths:
        project.write(path, "2")
    assert stale_because(project) == [".env", "scratch/requirements.txt"]


def test_a_project_inside_a_repository_watches_its_tracked_neighbours(project):
    service = approved(Project(project.root / "service"), False)
    project.write("library/rates.py", "RATE = 1\n")
    project.commit()
    assert rerun(service) == INTACT
    project.write("library/rates.py", "RATE = 2\n")
    assert stale_because(service) == ["../library/rates.py"]


def test_a_run_from_a_git_hook_watches_the_tracked_files_of_a_subfolder(project):
    service = approved(Project(project.root / "service"), False)
    service.write("model.bin", "1")
    project.commit()
    assert rerun(service, env={"GIT_DIR": str(project.root / ".git")}) == INTACT
    service.write("model.bin", "2")
    assert stale_because(service) == ["model.bin"]


def test_a_run_warns_when_git_cannot_read_its_index(project):
    approved(project, True)
    assert "as if there were no git" not in said(project.nightward("run"))
    project.write(".git/index", "damaged")
    assert "as if there were no git" in said(project.nightward("run"))


def test_code_behind_a_link_is_watched(shop, tmp_path):
    (tmp_path / "shared").mkdir()
    (tmp_path / "shared/rates.py").write_text("RATE = 1\n")
    (shop.root / "shared").symlink_to(tmp_path / "shared")
    (shop.root / "dangling.py").symlink_to("nowhere")
    assert rerun(shop) == INTACT
    (tmp_path / "shared/rates.py").write_text("RATE = 2\n")
    assert stale_because(shop) == ["shared/rates.py"]


def test_a_tracked_link_that_is_led_to_another_folder_closes_the_gate(project):
    approved(project, True)
    for version in ("v1", "v2"):
        project.write(f"rates/{version}/table.bin", version)
    link = project.root / "current"
    link.symlink_to("rates/v1")
    project.commit()
    assert rerun(project) == INTACT
    link.unlink()
    link.symlink_to("rates/v2")
    assert "current" in stale_because(project)


def test_watch_adds_files_and_unwatch_drops_them_once_approved(shop):
    configure(shop, 'watch = ["models/*.bin", "../outside/**"]\nunwatch = ["docs", "*.gen.py"]')
    paths = ["../outside/a.dat", "models/a.bin", "docs/conf.py", "src/api.gen.py", "other.bin"]
    for path in paths:
        shop.write(path, "1")
    assert rerun(shop) == ("breached", {":policy": "POLICY"})
    assert "an edit of docs leaves the verdict standing" in shop.nightward("review").stdout
    shop.nightward("approve", "--all")
    assert verdict(shop) == INTACT

    for path in [*paths, "models/b.bin", "docs/new.py"]:
        shop.write(path, "2")
    assert stale_because(shop) == ["../outside/a.dat", "models/a.bin", "models/b.bin"]


def test_a_change_of_policy_is_stale_even_where_its_file_is_unwatched(project):
    configure(approved(project), 'unwatch = ["pyproject.toml"]')
    project.approve_all()
    configure(project, 'unwatch = ["pyproject.toml", "*.py"]')
    assert stale_because(project) == ["pyproject.toml"]


def test_a_source_edit_only_warns_review_and_approve_and_the_gate_stays_closed(project):
    set_prices(approved(project), total=11)
    project.nightward("run")
    set_prices(project, total=99)

    assert "pricing.py" in said(project.nightward("review"))
    assert "pricing.py" in said(project.nightward("approve", "total"))
    assert '"payload": 11' in (project.root / TOTAL).read_text()
    assert stale_because(project) == ["pricing.py"]


@pytest.mark.parametrize("cache", ["beside", "elsewhere"])
def test_a_same_second_same_size_edit_is_stale_and_no_old_bytecode_runs(project, tmp_path, cache):
    approved(project).env.pop("PYTHONDONTWRITEBYTECODE", None)
    if cache == "elsewhere":
        project.env["PYTHONPYCACHEPREFIX"] = str(tmp_path / "bytecode")
    project.pytest("-p", "no:cacheprovider")
    assert len([*tmp_path.rglob("pricing.*.pyc"), *tmp_path.rglob("test_tax.*.pyc")]) == 2

    edit_unnoticeably(project, "pricing.py", "10", "99")
    edit_unnoticeably(project, "test_tax.py", "taxes.TAX", "123456789")
    project.command(sys.executable, "-c", "import pricing; assert pricing.TOTAL == 10")
    assert stale_because(project) == ["pricing.py", "test_tax.py"]
    assert rerun(project) == ("breached", {"tax": "CHANGED", "total": "CHANGED"})


def test_the_stat_cache_hides_no_edit_and_is_worthless_in_a_copy(project, tmp_path):
    fill_stat_cache(approved(project))
    copy = Project(tmp_path / "copy")
    shutil.copytree(project.root, copy.root, dirs_exist_ok=True)
    assert verdict(copy) == INTACT

    for checkout in [copy, project]:
        edit_unnoticeably(checkout, "pricing.py", "10", "99")
        edit_unnoticeably(checkout, TOTAL, ": 10", ": 99")
        assert stale_because(checkout) == ["pricing.py", TOTAL]


def test_no_cache_reads_past_a_cache_that_lies_and_a_damaged_one_is_ignored(project):
    fill_stat_cache(approved(project))
    cache = stat_cache(project)
    digest = hashlib.sha256((project.root / "pricing.py").read_bytes()).digest()
    cache.write_bytes(cache.read_bytes().replace(digest, bytes(32)))
    assert stale_because(project) == ["pricing.py"]

    project.nightward("gate", "--no-cache")
    status = json.loads(project.nightward("status", "--json", "--no-cache").stdout)
    assert status["boundary"] == "intact"
    cache.write_bytes(b"\xff" * 100)
    assert verdict(project) == INTACT


def test_a_sandbox_with_no_git_checks_the_set_that_the_run_recorded(project):
    approved(project).write("logo.png", "1")
    project.commit()
    project.nightward("run")
    shutil.rmtree(project.root / ".git")
    project.env["PATH"] = ""

    assert verdict(project) == INTACT
    project.write("logo.png", "2")
    assert stale_because(project) == ["logo.png"]


def test_a_run_warns_when_git_cannot_read_the_repository(project):
    approved(project).write(".git/config", "[broken")
    assert "git" in project.nightward("run").stderr
    set_prices(project, total=99)
    assert stale_because(project) == ["pricing.py"]


def test_a_fresh_clone_has_no_verdict_and_a_run_leaves_it_clean(project, tmp_path):
    clone = Project(tmp_path / "clone")
    approved(project).git("clone", ".", clone.root)
    assert verdict(clone) == ("unknown", {})
    assert rerun(clone) == INTACT
    assert clone.git("status", "--porcelain") == ""
    assert clone.status()["verdict_digest"] == project.status()["verdict_digest"]
