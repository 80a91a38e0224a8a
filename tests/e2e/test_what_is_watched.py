"""Edits outside the project's own source files that must not leave a verdict standing."""

import json
import os
import shutil
import sys

import pytest
from shop import approved, closed_gate, configure, rerun, said, stale_because, verdict

from harness import Project

INTACT = ("intact", {})


def install(folder, name, version):
    """What pip leaves of a distribution, in place of any other version of it."""
    for old in folder.glob(f"{name}-*.dist-info"):
        shutil.rmtree(old)
    record = folder / f"{name}-{version}.dist-info"
    record.mkdir(parents=True)
    (record / "METADATA").write_text(f"Name: {name}\nVersion: {version}\n")


def test_an_upgraded_python_package_is_named(project, tmp_path):
    packages = tmp_path / "site-packages"
    install(packages, "rate_tables", "1.0")
    project.env["PYTHONPATH"] = str(packages)
    assert rerun(approved(project)) == INTACT
    assert project.status()["packages"] == "checked"
    install(packages, "rate_tables", "2.0")
    assert stale_because(project) == ["package rate-tables (1.0 → 2.0)"]
    assert "rate-tables" in closed_gate(project)
    install(packages, "rate_tables", "1.0")
    assert verdict(project) == INTACT
    shutil.rmtree(packages)
    assert stale_because(project) == ["package rate-tables (removed)"]


def test_an_upgraded_npm_package_is_named(project):
    approved(project).write("package.json", "{}")
    manifest = "node_modules/shop/node_modules/@tax/rates/package.json"
    project.write("node_modules/shop/package.json", json.dumps({"version": "3.0.0"}))
    project.write(manifest, json.dumps({"version": "1.0.0"}))
    assert rerun(project) == INTACT
    project.write(manifest, json.dumps({"version": "1.1.0"}))
    project.write("node_modules/.package-lock.json", "{}")
    assert stale_because(project) == ["package @tax/rates (1.0.0 → 1.1.0)"]
    shutil.rmtree(project.root / "node_modules")
    assert "package shop (removed)" in stale_because(project)


def test_a_file_of_any_type_counts_from_the_moment_that_git_tracks_it(project):
    assert rerun(approved(project)) == INTACT
    project.write("rates.bin", b"\x07")
    assert verdict(project) == INTACT
    project.git("add", "rates.bin")
    assert stale_because(project) == ["rates.bin"]
    assert rerun(project) == INTACT
    project.write("rates.bin", b"\x09")
    assert stale_because(project) == ["rates.bin"]


def test_a_project_that_git_does_not_track_yet_watches_the_packages_beside_it(project):
    project.write("libs/rates.py", "RATE = 7\n")
    project.commit()
    app = approved(Project(project.root / "app"), git=False)
    assert rerun(app) == INTACT
    project.write("libs/rates.py", "RATE = 9\n")
    assert stale_because(app) == ["../libs/rates.py"]


@pytest.mark.parametrize("start", ["Store: {name}", "<coverage kind='fire'>"])
def test_data_that_begins_like_a_report_is_watched(project, start):
    approved(project, git=False).write("templates/receipt.txt", f"{start}\nEUR\n")
    assert rerun(project) == INTACT
    project.write("templates/receipt.txt", f"{start}\nUSD\n")
    assert stale_because(project) == ["templates/receipt.txt"]


def test_a_glob_that_watches_nothing_is_reported(project, tmp_path):
    configure(approved(project), 'watch = ["dta/**"]')
    assert "dta/**" in said(project.nightward("run"))
    assert project.status()["unmatched_watch"] == ["dta/**"]
    Project(tmp_path / "data").write("rate.csv", "7")
    configure(project, f'watch = ["{tmp_path}/data/**"]')
    (reason,) = project.run(expect=1)["incomplete_because"]
    assert f"{tmp_path}/data/**" in reason


def test_no_folder_behind_a_link_is_deleted_for_holding_only_bytecode(project, tmp_path_factory):
    other = tmp_path_factory.mktemp("other")
    (other / "generated/__pycache__").mkdir(parents=True)
    (project.root / "linked").symlink_to(other)
    project.captures("behavior('a', 1)")
    project.approve_all()
    assert (other / "generated").is_dir()


def test_bytecode_does_not_keep_a_removed_package_importable(project):
    project.env.pop("PYTHONDONTWRITEBYTECODE", None)
    project.write(".gitignore", "__pycache__/\n")
    project.write("legacy/__init__.py", "")
    project.write("legacy/inner/__init__.py", "")
    project.captures("import legacy.inner", "behavior('a', 1)")
    project.commit()
    project.approve_all()
    project.git("rm", "-r", "legacy")
    assert (project.root / "legacy/inner/__pycache__").is_dir()
    assert project.run(expect=1)["boundary"] == "incomplete"


def test_a_link_to_another_module_does_not_keep_the_old_bytecode(project):
    project.env.pop("PYTHONDONTWRITEBYTECODE", None)
    (approved(project).root / "pricing.py").rename(project.root / "usual.py")
    sale = project.write("sale.py", "TOTAL = 11\n")
    written = (project.root / "usual.py").stat().st_mtime_ns
    os.utime(sale, ns=(written, written))
    link = project.root / "pricing.py"
    link.symlink_to("usual.py")
    project.command(sys.executable, "-c", "import pricing")
    link.unlink()
    link.symlink_to("sale.py")
    assert rerun(project) == ("breached", {"total": "CHANGED"})
