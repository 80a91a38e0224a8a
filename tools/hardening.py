"""Fuzzes the parsers, and tests the tests of the verdict with mutants."""

import argparse
import subprocess

from .steps import CACHE, FIX, ROOT, TARGET, StepError, step

_INPUTS = ROOT / "tests" / "engine" / "inputs"
_SECONDS_EACH = 600
# What cargo-fuzz passes, less the sanitizers: they need nightly Rust, and the code is safe.
_COVERAGE = ("level=4", "inline-8bit-counters", "pc-table", "trace-compares")
_FLAGS = ["-Cpasses=sancov-module", "-Cdebug-assertions", "-Copt-level=2"]
_FLAGS += [f"-Cllvm-args=-sanitizer-coverage-{option}" for option in _COVERAGE]
_MUTANTS = CACHE / "cargo-mutants"
# The code of the verdict that the engine's own tests answer for.
_MUTATED = (
    "core/src/analysis/carrying/*.rs",
    "core/src/comparison/carried.rs",
    "core/src/comparison/reach.rs",
    "core/src/comparison/verdict/*.rs",
    "core/src/deciding/decide/*.rs",
    "core/src/evidence/run/evidence.rs",
    "core/src/evidence/run/seal.rs",
    "core/src/inspection/unconfirmed.rs",
)


def fuzz(*arguments: str) -> None:
    """fuzz each parser, or those that are named"""
    known = sorted(folder.name for folder in _INPUTS.iterdir())
    parser = argparse.ArgumentParser(prog="./x fuzz")
    parser.add_argument("targets", nargs="*", help=f"of {', '.join(known)}")
    parser.add_argument(
        "--seconds", type=int, default=_SECONDS_EACH, help="for each target (default: %(default)s)"
    )
    options = parser.parse_intermixed_args(arguments)
    if unknown := [target for target in options.targets if target not in known]:
        parser.error(f"there is no target {unknown[0]}; there are {', '.join(known)}")
    # To libFuzzer, 0 means for ever.
    if options.seconds < 1:
        parser.error("--seconds must be at least 1")
    # An explicit target keeps the flags away from build scripts.
    host = subprocess.check_output(["rustc", "--print", "host-tuple"], text=True).strip()
    build = ["cargo", "build", "--locked", "--package=nightward-engine-tests", "--features=fuzzer"]
    env = {"RUSTFLAGS": " ".join(_FLAGS)}
    step("Fuzzer", *build, "--bin=fuzz", f"--target={host}", env=env, hint=FIX)
    faulty = []
    for target in options.targets or known:
        corpus = CACHE / "fuzz" / target
        corpus.mkdir(parents=True, exist_ok=True)
        flags = [f"-max_total_time={options.seconds}", "-timeout=10", "-max_len=8192"]
        flags += [f"-artifact_prefix={_INPUTS / target}/"]
        command = [TARGET / host / "debug" / "fuzz", *flags, corpus, _INPUTS / target]
        try:
            step(f"Fuzz {target}", *map(str, command), env={"FUZZ_TARGET": target}, hint=FIX)
        except StepError:
            faulty.append(target)
    if faulty:
        raise StepError(
            f"the fuzzer found a fault in {', '.join(faulty)}",
            f"each input is now a test in {_INPUTS}; mend the fault, and name the file for it",
        )


def mutants(*arguments: str) -> None:
    """check that the engine's tests catch each mutant of the verdict, with cargo-mutants"""
    # Apart from other builds, which must never take a mutant for the engine.
    env = {"CARGO_TARGET_DIR": str(TARGET / "mutants"), "CARGO_PROFILE_DEV_DEBUG": "false"}
    program = _MUTANTS / "bin" / "cargo-mutants"
    if not any(program.parent.glob("cargo-mutants*")):
        # It spends its time waiting for cargo, so it need not be optimized.
        install = ["cargo", "install", "--locked", "--debug", f"--root={_MUTANTS}", "cargo-mutants"]
        step("cargo-mutants", *install, env=env, hint="check the network and try again")
    options = ["--package=nightward-core", "--test-package=nightward-engine-tests"]
    options += ["--gitignore=true", "--timeout=120", f"--output={_MUTANTS}"]
    if not any(argument.startswith(("-f", "--file")) for argument in arguments):
        options += [f"--file={glob}" for glob in _MUTATED]
    hint = f"add a test to tests/engine for each line of {_MUTANTS / 'mutants.out/missed.txt'}"
    step("Mutants", program, "mutants", *options, *arguments, env=env, hint=hint)
