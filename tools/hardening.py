"""Fuzzes the parsers. `tests/engine/src/fuzz` has the targets."""

import subprocess

from .steps import CACHE, FIX, ROOT, TARGET, step

_INPUTS = ROOT / "tests" / "engine" / "inputs"
_SECONDS_EACH = 600
# What cargo-fuzz passes, less the sanitizers: they need nightly Rust, and the code is safe.
_COVERAGE = ("level=4", "inline-8bit-counters", "pc-table", "trace-compares")
_FLAGS = ["-Cpasses=sancov-module", "-Cdebug-assertions", "-Copt-level=2"]
_FLAGS += [f"-Cllvm-args=-sanitizer-coverage-{option}" for option in _COVERAGE]


def fuzz(*targets: str) -> None:
    """fuzz each parser, or those that are named, for ten minutes"""
    # An explicit target keeps the flags away from build scripts.
    host = subprocess.check_output(["rustc", "--print", "host-tuple"], text=True).strip()
    build = ["cargo", "build", "--locked", "--package=nightward-engine-tests", "--features=fuzzer"]
    env = {"RUSTFLAGS": " ".join(_FLAGS)}
    step("Fuzzer", *build, "--bin=fuzz", f"--target={host}", env=env, hint=FIX)
    for target in targets or sorted(folder.name for folder in _INPUTS.iterdir()):
        corpus = CACHE / "fuzz" / target
        corpus.mkdir(parents=True, exist_ok=True)
        options = [f"-max_total_time={_SECONDS_EACH}", "-timeout=10", "-max_len=8192"]
        step(
            f"Fuzz {target}",
            TARGET / host / "debug" / "fuzz",
            *options,
            f"-artifact_prefix={_INPUTS / target}/",
            corpus,
            _INPUTS / target,
            env={"FUZZ_TARGET": target},
            hint=f"the input is now a test in {_INPUTS / target}; mend the fault, and name it",
        )
