"""Asks every host for the verdict on the corpus and on generated cases, and prints who agrees."""

import argparse
import json
import os
import shutil
import subprocess
import sys
import tempfile
import zipfile
from concurrent.futures import ProcessPoolExecutor
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from multiprocessing import get_context
from pathlib import Path

import corpus
import random_cases
from wasi_runtime import WasiGate

from nightward.errors import NightwardError

GENERATED = 1000
SEED = 1
REFERENCE = "CLI"
_NIGHTWARD = shutil.which("nightward", path=Path(sys.executable).parent)
_DRIVERS = Path(__file__).with_name("drivers")
_CHROMIUM_NAMES = ("chromium-headless-shell", "chromium", "chromium-browser", "google-chrome")


@dataclass
class Comparison:
    #: By name.
    cases: dict
    #: By host and then by case: the object of `status --json`, or its error form.
    statuses: dict

    def dissent(self, host):
        """Where `host` differs from the CLI, or from the digest that the corpus records."""
        found = {}
        for name, case in self.cases.items():
            wanted = case["expect"].get("verdict_digest") or outcome(self.statuses[REFERENCE][name])
            if (given := outcome(self.statuses[host][name])) != wanted:
                found[name] = f"{given}, not {wanted}"
        return found

    def table(self):
        rows = [
            f"| {host} | {len(statuses):,} | {len(statuses) - len(self.dissent(host)):,} |"
            for host, statuses in self.statuses.items()
        ]
        return "\n".join(["| Host | Cases | Agreeing |", "|---|--:|--:|", *rows])


def outcome(status):
    """A store that cannot be read has no digest. Then the message must be the same."""
    return f"error: {status['error']['message']}" if "error" in status else status["verdict_digest"]


def _nightward(root, *arguments):
    env = {key: value for key, value in os.environ.items() if not key.startswith("NIGHTWARD_")}
    command = [_NIGHTWARD, *arguments, "--dir=.nightward"]
    return subprocess.run(command, cwd=root, env=env, capture_output=True, check=False)


def _prepare(case, root):
    """Leave the project in `root`, and its bundle beside it."""
    root.mkdir()
    is_refused = "error" in case["expect"]
    # The hosts are asked about whatever a refused run leaves behind.
    with suppress(*[NightwardError] * is_refused):
        corpus.play(case, root)
    bundle = root.with_suffix(".zip")
    if (packed := _nightward(root, "bundle", "-o", bundle)).returncode != 0:
        assert is_refused, packed.stderr
        _pack_unreadable(root, bundle)


def _pack_unreadable(root, bundle):
    """The CLI will not pack a project that it cannot read, but a sandbox could be sent one."""
    store, config = root / ".nightward", root / "pyproject.toml"
    manifest = {"nightward_bundle": 1, "config": None, "moved": [], "domain_maps": []}
    if config.exists():
        manifest["config"] = {"path": config.name, "text": config.read_text(encoding="utf-8")}
    with zipfile.ZipFile(bundle, "w") as archive:
        archive.writestr("bundle.json", json.dumps(manifest))
        for file in filter(Path.is_file, store.rglob("*")):
            archive.write(file, file.relative_to(store))


def _ask_cli(roots):
    return [json.loads(_nightward(root, "status", "--json", "--no-cache").stdout) for root in roots]


def _ask_python(roots):
    def ask(root):
        try:
            return corpus.read_status(root)
        except NightwardError as error:
            return {"error": {"message": str(error).partition("\nhint: ")[0]}}

    return [ask(root) for root in roots]


def _ask_wasi(roots):
    gate = WasiGate()
    return [json.loads(gate.run(root, "status", "--json").stdout) for root in roots]


def _ask_driver(driver, roots):
    chromium = next(filter(None, map(shutil.which, _CHROMIUM_NAMES)), "")
    printed = subprocess.run(
        ["node", "--experimental-strip-types", "--no-warnings", _DRIVERS / f"{driver}.mjs"],
        input=json.dumps([str(root) for root in roots]).encode(),
        env={"NIGHTWARD_CHROMIUM": chromium, **os.environ},
        stdout=subprocess.PIPE,
        check=True,
    )
    return [json.loads(line) for line in printed.stdout.splitlines()]


HOSTS = {
    REFERENCE: _ask_cli,
    "Python": _ask_python,
    "Node, napi": partial(_ask_driver, "napi"),
    "Node, jco": partial(_ask_driver, "jco"),
    "Chromium": partial(_ask_driver, "chromium"),
    "workerd": partial(_ask_driver, "workerd"),
    "wasmtime, WASI": _ask_wasi,
}


def compare(generated=GENERATED, seed=SEED):
    cases = {path.stem: json.loads(path.read_bytes()) for path in corpus.CASES}
    cases |= {f"seed{seed}-{n}": random_cases.generate(seed, n) for n in range(generated)}
    # Spawned, because the engine's threads would not survive a fork.
    with (
        tempfile.TemporaryDirectory() as folder,
        ProcessPoolExecutor(2, get_context("spawn")) as pool,
    ):
        roots = [Path(folder, name) for name in cases]
        list(pool.map(_prepare, cases.values(), roots, chunksize=16))
        asked = {host: pool.submit(ask, roots) for host, ask in HOSTS.items()}
        statuses = {host: dict(zip(cases, it.result(), strict=True)) for host, it in asked.items()}
    return Comparison(cases, statuses)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--generated", type=int, default=GENERATED, help="how many cases to make")
    parser.add_argument("--seed", type=int, default=SEED)
    comparison = compare(**vars(parser.parse_args()))
    print(comparison.table())
    dissent = [(host, *found) for host in HOSTS for found in comparison.dissent(host).items()]
    for host, name, difference in dissent:
        print(f"{host}: {name}: {difference}", file=sys.stderr)
    return 1 if dissent else 0


if __name__ == "__main__":
    sys.exit(main())
