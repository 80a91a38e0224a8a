"""The sdist and a clone, built with scripts that stand in for Rust and Node."""

import json
import os
import re
import shutil
import sys
import tarfile
import zipfile
from pathlib import Path

import pytest

from harness import REPOSITORY, Project

if sys.version_info >= (3, 11):
    import tomllib
else:
    import tomli as tomllib

DIST = Path(os.environ.get("NIGHTWARD_DIST") or REPOSITORY / "dist")
DASHBOARDS = ("gate/index.html", "shift/index.html", "single.html")
SCRIPTS = {
    "rustc": 'echo "$HOME/wasm"',
    "rustup": 'mkdir -p "$HOME/wasm" && : > "$HOME/wasm/libstd-0.rlib"',
    "node": "echo v22.12.0",
    "cargo": """
        [ "$1" = run ] && mkdir -p dist/web-bundle
        mkdir -p "$CARGO_TARGET_DIR/release" && cd "$CARGO_TARGET_DIR/release"
        for file in nightward nightshift nightward.wasm libnightward_python.so \
            libnightward_python.dylib; do echo built > $file; done
    """,
    "npm": f"""
        mkdir -p node_modules dist/gate dist/shift
        [ "$1" = ci ] || for file in {" ".join(DASHBOARDS)}; do echo new > dist/$file; done
    """,
}


def repository_files():
    listed = Project(REPOSITORY).git("ls-files", "-z", "--cached", "--others", "--exclude-standard")
    return {name for name in listed.split("\0") if (REPOSITORY / name).is_file()}


class Machine(Project):
    """It has a clone, and the programs that it was given."""

    def __init__(self, folder, *programs):
        super().__init__(folder)
        for name in repository_files():
            self.write(f"clone/{name}", (REPOSITORY / name).read_bytes())
        for program in programs:
            self.install(program, SCRIPTS[program])
        self.write("log", "")
        (self.root / "bin" / "mkdir").symlink_to(shutil.which("mkdir"))
        self.env = {"HOME": str(self.root), "PATH": str(self.root / "bin")}

    def install(self, program, body):
        script = f'#!/bin/sh\necho "{program} $*" >> "$HOME/log"\n{body}\n'
        self.write(f"bin/{program}", script).chmod(0o755)

    def build(self, target, source="clone", **options):
        command = ("-m", "hatchling", "build", "--target", target, "--directory", self.root / "out")
        return self.command(sys.executable, *command, cwd=source, **options)

    def ran(self, start):
        return f"\n{start}" in f"\n{(self.root / 'log').read_text()}"

    def dashboards(self):
        (wheel,) = self.root.glob("out/*.whl")
        return dashboards_in_wheel(wheel)


def dashboards_in_wheel(wheel):
    with zipfile.ZipFile(wheel) as archive:
        parts = {name: name.partition("/share/nightward/")[2] for name in archive.namelist()}
        return {part: archive.read(name) for name, part in parts.items() if part}


def files_in_sdist(sdist):
    with tarfile.open(sdist) as archive:
        return {
            member.name.partition("/")[2]: archive.extractfile(member).read() for member in archive
        }


@pytest.fixture(scope="module")
def sdist(tmp_path_factory):
    machine = Machine(tmp_path_factory.mktemp("packager"), *SCRIPTS)
    machine.build("sdist")
    return files_in_sdist(*machine.root.glob("out/*.tar.gz"))


def read_toml(name):
    return tomllib.loads((REPOSITORY / name).read_text(encoding="utf-8"))


def needed_by_cargo():
    """The members' files, and whatever a manifest or a Rust file reaches by a relative path."""
    files = repository_files()
    members = read_toml("Cargo.toml")["workspace"]["members"]
    places = {"Cargo.toml", "Cargo.lock", *members}
    for member in [".", *members]:
        crate = REPOSITORY / member
        for file in [crate / "Cargo.toml", *crate.glob("build.rs"), *crate.glob("src/**/*.rs")]:
            reaching = re.findall(r"(?:\bpath *[:=]|include_\w+!).*", file.read_text("utf-8"))
            for path in re.findall(r'"([./]*\w[\w./-]*)"', "\n".join(reaching)):
                for start in (crate, file.parent):
                    places.add(os.path.relpath(start / path, REPOSITORY))
    return {name for name in files if places & {name, *map(str, Path(name).parents[:-1])}}


@pytest.mark.slow
def test_the_sdist_holds_every_file_that_cargo_reads(sdist):
    needed = needed_by_cargo()
    assert {"wit/capture.wit", "docs/schemas/status.json", "tools/link/src/main.rs"} <= needed
    assert needed - set(sdist) == set()


@pytest.mark.slow
def test_the_sdist_holds_little_else(sdist):
    others = set(sdist) - needed_by_cargo()
    wanted = ("tools/", "hosts/pytest/nightward/", "hosts/web/dist/", "docs/schemas/")
    assert {name for name in others if not name.startswith(wanted)} == {
        ".gitignore",
        "LICENSE",
        "PKG-INFO",
        "README.md",
        "pyproject.toml",
    }


@pytest.mark.slow
def test_the_sdist_gives_the_same_wheel_as_a_clone_and_needs_no_node(sdist, tmp_path):
    without = Machine(tmp_path / "without", "cargo", "rustc", "rustup")
    for name, content in sdist.items():
        without.write(f"sdist/{name}", content)
    without.build("wheel", "sdist")
    Machine(tmp_path / "with", *SCRIPTS).build("wheel")
    ours, theirs = (wheel.read_bytes() for wheel in tmp_path.glob("*/out/*.whl"))
    assert ours == theirs
    assert set(without.dashboards()) == set(DASHBOARDS)


@pytest.mark.slow
@pytest.mark.packages
def test_the_packaged_sdist_has_the_dashboards_of_the_packaged_wheel():
    files = files_in_sdist(*DIST.glob("nightward_gate-*.tar.gz"))
    carried = {name.partition("hosts/web/dist/")[2]: content for name, content in files.items()}
    del carried[""]
    assert carried == dashboards_in_wheel(*DIST.glob("nightward_gate-*.whl"))
    assert set(DASHBOARDS) <= set(carried)


@pytest.mark.slow
def test_a_clone_gets_the_target_and_replaces_old_dashboards(tmp_path):
    machine = Machine(tmp_path, *SCRIPTS)
    machine.write("clone/hosts/web/dist/single.html", "old")
    machine.build("wheel")
    assert machine.ran("rustup target add wasm32-unknown-unknown")
    assert machine.dashboards() == dict.fromkeys(DASHBOARDS, b"new\n")
    assert not (tmp_path / ".cache").exists()


@pytest.mark.slow
@pytest.mark.parametrize(
    ("program", "script", "hint"),
    [
        ("cargo", None, "sh.rustup.rs"),
        ("rustup", None, "sh.rustup.rs"),
        ("rustup", ":", "first on the PATH"),
        ("node", None, "NIGHTWARD_BUILD_DASHBOARDS=0"),
        ("node", "echo v20.19.0", "NIGHTWARD_BUILD_DASHBOARDS=0"),
        ("npm", None, "NIGHTWARD_BUILD_DASHBOARDS=0"),
    ],
)
def test_what_is_missing_is_named_before_anything_is_compiled(tmp_path, program, script, hint):
    machine = Machine(tmp_path, *(set(SCRIPTS) - {program}))
    if script:
        machine.install(program, script)
    said = machine.build("wheel", expect=1).stderr.strip()
    assert re.fullmatch(f"error: .*\nhint: .*{hint}.*", said)
    assert not machine.ran("cargo")


@pytest.mark.slow
def test_a_wheel_can_go_without_dashboards_and_an_sdist_cannot(tmp_path):
    machine = Machine(tmp_path, *SCRIPTS)
    machine.env["NIGHTWARD_BUILD_DASHBOARDS"] = "0"
    machine.build("wheel")
    assert (machine.dashboards(), machine.ran("npm")) == ({}, False)
    assert "unset NIGHTWARD_BUILD_DASHBOARDS" in machine.build("sdist", expect=1).stderr


def test_every_package_has_the_same_version():
    version = read_toml("Cargo.toml")["workspace"]["package"]["version"]
    for host in ("js", "vscode"):
        manifest = json.loads((REPOSITORY / "hosts" / host / "package.json").read_bytes())
        assert manifest["version"] == version
