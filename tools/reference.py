"""Writes docs/reference.md from the installed programs. Run it as `python -m tools.reference`."""

import os
import re
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path

REFERENCE = Path(__file__).resolve().parent.parent / "docs" / "reference.md"

_PROGRAMS = ("nightward", "nightshift")
_INTRODUCTION = """\
# Reference

<!-- Written by `python -m tools.reference`. Edit the help in the programs' args.rs. -->

The `--help` of every command of [`nightward`](#nightward) and [`nightshift`](#nightshift).
A program's own options, `--dir` and `--help`, also work after each command, and are listed once.
[Commands](commands.md) and [the loop](nightshift/README.md) say what help cannot.

## Shell completions

| Shell | Put | In |
|---|---|---|
| bash | `eval "$(nightward completions bash)"` | `~/.bashrc` |
| zsh | `eval "$(nightward completions zsh)"` | `~/.zshrc`, after `compinit` |
| fish | `nightward completions fish \\| source` | `~/.config/fish/config.fish` |

There are scripts for `elvish` and `powershell` too, and `nightshift completions` works alike.
Only bash's have been run.
"""
_INHERITED = re.compile(r"^ +(?:-h, --help|--dir <DIR>) .*\n", re.MULTILINE)


def render() -> str:
    sections = (section for program in _PROGRAMS for section in _sections([program]))
    return "\n".join([_INTRODUCTION, *sections])


def _sections(command: list[str]) -> Iterator[str]:
    """The section of one command, then those of its subcommands."""
    text = _help(command)
    is_program = len(command) == 1
    shown = text if is_program else _INHERITED.sub("", text).removesuffix("\nOptions:\n")
    yield f"{'##' if is_program else '###'} {' '.join(command)}\n\n```text\n{shown}```\n"
    listing = text.partition("\nCommands:\n")[2].partition("\n\n")[0]
    for name in re.findall(r"^  (\S+)", listing, re.MULTILINE):
        if name != "help":
            yield from _sections([*command, name])


def _help(command: list[str]) -> str:
    # Help shows the value of a variable such as NIGHTWARD_JUDGE, so it gets none.
    env = {"PATH": os.defpath, "NO_COLOR": "1"}
    program = Path(sys.executable).with_name(command[0])
    text = subprocess.check_output([program, *command[1:], "--help"], env=env, encoding="utf-8")
    return "".join(f"{line.rstrip()}\n" for line in text.splitlines())


if __name__ == "__main__":
    REFERENCE.write_text(render(), encoding="utf-8", newline="\n")
    print(REFERENCE)
