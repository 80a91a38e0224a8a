"""A small approved project, built once and copied for each test that starts from it."""

import functools
import os
import shutil
import tempfile

from harness import Project, changes

TOTAL = ".nightward/baseline/total.approved.json"
TAX = ".nightward/baseline/tax.approved.json"
POLICY = ".nightward/policy.json"
HIDING_RULE = 'from nightward import scrub\nscrub.register("99", "10")\n'


def template(build):
    """Turn `build(project)` into a function that fills a project with a copy of the result."""

    @functools.cache
    def built(*arguments, **options):
        folder = tempfile.TemporaryDirectory()
        build(Project(folder.name), *arguments, **options)
        return folder

    def copy(project, *arguments, **options):
        folder = built(*arguments, **options)
        shutil.copytree(folder.name, project.root, dirs_exist_ok=True, symlinks=True)
        return project

    return copy


def set_prices(project, total=10, tax=20):
    project.write("pricing.py", f"TOTAL = {total!r}\n")
    project.write("taxes.py", f"TAX = {tax!r}\n")


@template
def approved(project, git=True):
    """`total` is 10 and `tax` is 20, each with a module and a test file. The verdict is intact."""
    set_prices(project)
    for name, module in [("total", "pricing"), ("tax", "taxes")]:
        capture = f"behavior({name!r}, {module}.{name.upper()})"
        project.captures(capture, imports=f"import {module}", path=f"test_{name}.py")
    project.write(".gitignore", "__pycache__/\n")
    project.nightward("init")
    project.approve_all()
    if git:
        project.commit("Start")


def configure(project, text):
    project.write("pyproject.toml", f"[tool.nightward]\n{text}\n")


def replace_in(project, path, old, new):
    file = project.root / path
    content = file.read_bytes()
    assert old.encode() in content
    file.write_bytes(content.replace(old.encode(), new.encode()))


def edit_unnoticeably(project, path, old, new):
    """Keeps the file's size, inode and time of modification."""
    before = (project.root / path).stat()
    replace_in(project, path, old, new)
    os.utime(project.root / path, ns=(before.st_atime_ns, before.st_mtime_ns))
    assert (project.root / path).stat().st_size == before.st_size


def stat_cache(project):
    return project.store / "run/stat-cache"


def verdict(project, *options):
    """The boundary and the changes, after checking that `gate` agrees with `status`."""
    status = project.status()
    gate = project.nightward("gate", *options, expect=None)
    assert gate.returncode == {"intact": 0, "unknown": 2}.get(status["boundary"], 1), gate.stdout
    return status["boundary"], changes(status)


def rerun(project, *arguments, **options):
    project.nightward("run", *arguments, **options)
    return verdict(project)


def stale_because(project):
    status = project.status()
    assert (status["boundary"] == "stale") == status["stale"] == bool(status["stale_because"])
    return status["stale_because"]


def said(result):
    return result.stdout + result.stderr


def closed_gate(project, *options, expect=1):
    """What `gate` says as it refuses."""
    return said(project.nightward("gate", *options, expect=expect))
