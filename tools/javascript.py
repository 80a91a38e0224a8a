"""Installs Node and the npm workspace, and builds and checks the npm package in hosts/js."""

import json
import os
import shutil
import subprocess
import sys
from collections.abc import Mapping, Sequence
from pathlib import Path

from . import stamps
from .steps import CACHE, DIST, FIX, ROOT, TARGET, StepError, step

PACKAGE = ROOT / "hosts" / "js"
WEB = ROOT / "bindings" / "web"
MODULES = ROOT / "node_modules"
LOCK = ROOT / "package-lock.json"
GENERATED = WEB / "generated"
# What every bundle is made from, besides its own sources.
BUNDLED = (
    LOCK,
    ROOT / "tsconfig.json",
    WEB / "package.json",
    WEB / "files.js",
    WEB / "src",
    GENERATED,
)
_NATIVE_FILES = {
    "darwin": ("nightward", "libnightward_node.dylib"),
    "win32": ("nightward.exe", "nightward_node.dll"),
}.get(sys.platform, ("nightward", "libnightward_node.so"))
_NODE = CACHE / "node"
_NODE_BIN = _NODE if os.name == "nt" else _NODE / "bin"
# What the Vitest of our own tests needs. The package itself runs on Node 20.
_OLDEST_NODE = (22, 12)
_GET_NODE = {
    "darwin": "brew install node",
    "win32": "winget install OpenJS.NodeJS.LTS",
}.get(sys.platform, "nvm install 22")


def find_node() -> Path | None:
    """The folder of a Node that is new enough and has npm: the machine's, or else the cache's."""
    for path in (None, _NODE_BIN):
        node = shutil.which("node", path=path)
        if node and shutil.which("npm", path=path) and _version(node) >= _OLDEST_NODE:
            return Path(node).parent
    return None


def ensure_node(otherwise: str = "") -> Path:
    """Put a Node that is new enough on the PATH of this process, and return its folder."""
    if find_node() is None and shutil.which("micromamba"):
        command = ["micromamba", "create", "-y", "-p", str(_NODE), "-c", "conda-forge", "nodejs=22"]
        step("Node", *command, hint=f"delete {_NODE}, check the network and try again")
    folder = find_node()
    if folder is None:
        hint = f"run `{_GET_NODE}`, or install it from nodejs.org"
        raise StepError(
            "Node 22.12 or later, with npm, was not found",
            f"{hint}. {otherwise}" if otherwise else hint,
        )
    if folder == _NODE_BIN and shutil.which("node") != shutil.which("node", path=folder):
        os.environ["PATH"] = os.pathsep.join([str(folder), os.environ.get("PATH", os.defpath)])
    return folder


def install_packages() -> None:
    """Run `npm ci` for the whole workspace."""
    ensure_node()

    def install(title: str) -> None:
        # With NODE_ENV=production, npm would leave out the build's own tools.
        command = ["npm", "ci", "--include=dev", "--no-audit", "--no-fund"]
        step(title, *command, hint="check the network and package-lock.json")
        # npm links the command of hosts/js, which would hide the installed one from the tests.
        for link in MODULES.glob(".bin/nightward*"):
            link.unlink()

    inputs = [LOCK, ROOT / ".npmrc"]
    stamps.unless_current("npm packages", inputs, [MODULES / ".package-lock.json"], install)


def transpile() -> None:
    """Fill bindings/web/generated, from dist/nightward.wasm and dist/web-bundle."""
    built = [DIST / "nightward.wasm", DIST / "web-bundle"]
    _require(built)
    install_packages()
    stamps.unless_current(
        "Transpile the component",
        [*built, LOCK, *WEB.glob("*.js")],
        [GENERATED],
        lambda title: run_script(title, WEB, "build"),
    )


def build() -> None:
    """Fill the folders of hosts/js that are published."""
    native = [_build_folder() / name for name in _NATIVE_FILES]
    _require(native)
    transpile()
    sources = [PACKAGE / name for name in ("build.js", "package.json", "src")]
    stamps.unless_current(
        "Bundle the npm package",
        [*BUNDLED, *sources, *native, ROOT / "LICENSE"],
        [PACKAGE / name for name in ("dist", "native", "wasm", "LICENSE")],
        lambda title: run_script(title, PACKAGE, "build"),
    )


def package_npm() -> Path:
    """Leave the .tgz in dist/. The dashboards must be built."""
    build()
    dashboards = ROOT / "hosts" / "web" / "dist"
    _require([dashboards])
    archive = DIST / f"nightward-gate-{version_of(PACKAGE)}.tgz"

    def pack(title: str) -> None:
        for old in DIST.glob("nightward-gate-*.tgz"):
            old.unlink()
        command = ["npm", "pack", "--loglevel=warn", f"--pack-destination={DIST}"]
        # The program looks for them there. They do not stay, since the extension copies native/.
        share = PACKAGE / "native" / "share"
        shutil.copytree(dashboards, share / "nightward", dirs_exist_ok=True)
        try:
            step(title, *command, cwd=PACKAGE, hint=FIX)
        finally:
            shutil.rmtree(share)

    published = ("dist", "native", "types", "wasm", "LICENSE", "README.md", "package.json")
    sources = [dashboards, *(PACKAGE / name for name in published)]
    stamps.unless_current("npm package", sources, [archive], pack)
    return archive


def lint() -> None:
    """Run biome and tsc over the whole workspace. The engine's types come from the component."""
    transpile()
    fix = "run `npx biome check --write`, and fix the rest"
    step("biome and tsc", "npm", "run", "lint", hint=fix)


def test_files() -> list[Path]:
    return sorted([*WEB.glob("test/*.test.js"), *PACKAGE.glob("test/*.test.js")])


def check_npm(names: Sequence[str] = ()) -> None:
    """Run the tests of bindings/web and hosts/js: all, or those whose path has one of `names`."""
    files = matching(test_files(), names)
    if not files:
        return
    if any(file.is_relative_to(PACKAGE) for file in files):
        build()
    else:
        transpile()
    run_tests("Tests of the transpiled component and the npm package", files, {})


def matching(files: Sequence[Path], names: Sequence[str]) -> list[Path]:
    """The files whose path from the root has one of `names` in it. With no names, all of them."""
    if not names:
        return list(files)
    paths = {file: file.relative_to(ROOT).as_posix() for file in files}
    return [file for file in files if any(name in paths[file] for name in names)]


def run_tests(title: str, files: Sequence[Path], env: Mapping[str, str]) -> None:
    # Node would run one file at a time on two cores, and a file spends much of its time waiting.
    runner = ["--test", "--test-concurrency=2", "--test-reporter=spec"]
    command = ["node", "--experimental-strip-types", "--no-warnings", *runner]
    paths = [file.relative_to(ROOT).as_posix() for file in files]
    step(title, *command, *paths, env={"NIGHTWARD_DIST": str(DIST), **env}, hint=FIX)


def run_script(
    title: str, package: Path, *script: str, env: Mapping[str, str] | None = None
) -> None:
    folders = {"NIGHTWARD_DIST": str(DIST), "NIGHTWARD_BUILD": str(_build_folder())}
    step(title, "npm", "run", *script, cwd=package, env={**folders, **(env or {})}, hint=FIX)


def version_of(package: Path) -> str:
    return str(json.loads((package / "package.json").read_bytes())["version"])


def _build_folder() -> Path:
    """Where Cargo left the programs and the addon."""
    return ROOT / (os.environ.get("NIGHTWARD_BUILD") or TARGET / "release")


def _require(built: Sequence[Path]) -> None:
    for path in built:
        if not path.exists():
            raise StepError(f"there is no {path}", "run `./x package`")


def _version(node: str) -> tuple[int, ...]:
    answer = subprocess.run([node, "--version"], capture_output=True, text=True, check=False)
    parts = answer.stdout.strip().removeprefix("v").split(".")[:2]
    return tuple(int(part) for part in parts if part.isdigit())
