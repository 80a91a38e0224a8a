"""Installs Node, and builds and checks the npm package in hosts/js."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

from .steps import CACHE, DIST, FIX, ROOT, TARGET, StepError, heading, step

PACKAGE = ROOT / "hosts" / "js"
WEB = ROOT / "bindings" / "web"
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


def install_packages(folder: Path) -> None:
    """Run `npm ci`, unless it last ran with this lock file."""
    title = f"npm packages of {folder.relative_to(ROOT).as_posix()}"
    stamp = folder / "node_modules" / ".installed-lock.json"
    wanted = (folder / "package-lock.json").read_bytes()
    if stamp.exists() and stamp.read_bytes() == wanted:
        heading(f"{title}: up to date")
        return
    # With NODE_ENV=production, npm would leave out the build's own tools.
    install = ["npm", "ci", "--include=dev"]
    step(title, *install, cwd=folder, hint="check the network and package-lock.json")
    stamp.write_bytes(wanted)


def package_npm() -> Path:
    """Leave the .tgz in dist/, from Cargo's release build and dist/nightward.wasm."""
    build()
    for old in DIST.glob("nightward-gate-*.tgz"):
        old.unlink()
    pack = ["npm", "pack", "--loglevel=warn", f"--pack-destination={DIST}"]
    step("npm package", *pack, cwd=PACKAGE, hint=FIX)
    (archive,) = DIST.glob("nightward-gate-*.tgz")
    return archive


def check_npm() -> None:
    """Run biome, tsc, the unit tests and the conformance corpus on both backends."""
    build()
    step("biome", "npm", "run", "lint", cwd=PACKAGE, hint="run `npx biome check --write` there")
    step("tsc", "npm", "run", "types", cwd=PACKAGE, hint=FIX)
    step("Tests of the npm package", "npm", "test", cwd=PACKAGE, hint=FIX)


def build() -> None:
    if not (DIST / "nightward.wasm").is_file():
        raise StepError(f"there is no {DIST / 'nightward.wasm'}", "run `./x package`")
    ensure_node()
    install_packages(WEB)
    install_packages(PACKAGE)
    env = {"NIGHTWARD_DIST": str(DIST), "CARGO_TARGET_DIR": str(TARGET)}
    step("Transpile the component", "npm", "run", "transpile", cwd=WEB, env=env, hint=FIX)
    step("Bundle the npm package", "npm", "run", "build", cwd=PACKAGE, env=env, hint=FIX)


def _version(node: str) -> tuple[int, ...]:
    answer = subprocess.run([node, "--version"], capture_output=True, text=True, check=False)
    parts = answer.stdout.strip().removeprefix("v").split(".")[:2]
    return tuple(int(part) for part in parts if part.isdigit())
