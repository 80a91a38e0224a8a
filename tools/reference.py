"""Writes the last part of docs/commands.md from the installed programs' help.

Run it as `python -m tools.reference`.
"""

import os
import re
import subprocess
import sys
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path

PAGE = Path(__file__).resolve().parent.parent / "docs" / "commands.md"
PROGRAMS = ("nightward", "nightshift")

_MARKER = "<!-- `python -m tools.reference` writes the rest of this page from `--help`. -->\n"
# An option that this many commands have, with the same help, is described once.
_SHARED_FROM = 3

# How an argument, an option or a subcommand is written, and its help.
Entry = tuple[str, str]


@dataclass(frozen=True)
class Command:
    name: str
    about: str
    usage: str
    entries: list[Entry]
    subcommands: list[str]


def render() -> str:
    """The whole page, with its generated part up to date."""
    written, marker, _ = PAGE.read_text(encoding="utf-8").partition(_MARKER)
    if not marker:
        raise ValueError(f"{PAGE} lacks the line {_MARKER}")
    sections = (section for program in PROGRAMS for section in _sections(program))
    return "\n".join([written + marker, *sections])


def commands(name: str) -> Iterator[Command]:
    """The command of this name, such as `nightward judge`, then all those below it."""
    text = _help(name)
    about, _, rest = text.partition("\n\nUsage: ")
    arguments = _entries(text, "Arguments") + _entries(text, "Options")
    subcommands = [word for word, _ in _entries(text, "Commands") if word != "help"]
    yield Command(name, about, rest.partition("\n\n")[0], arguments, subcommands)
    for word in subcommands:
        yield from commands(f"{name} {word}")


def _sections(name: str) -> Iterator[str]:
    program, *others = commands(name)
    leaves = [command for command in others if not command.subcommands]
    counts = Counter(entry for command in leaves for entry in command.entries)
    shared = [
        entry for entry in counts if counts[entry] >= _SHARED_FROM and entry not in program.entries
    ]
    yield _section(f"## {name}", program, _aligned(program.entries))
    if shared:
        yield "These options are described once, for the commands that name them below:\n"
        yield _block(_aligned(shared))
    for command in leaves:
        lines = _aligned(it for it in command.entries if it not in program.entries + shared)
        if names := [entry[0] for entry in command.entries if entry in shared]:
            lines.append(f"  {', '.join(names)}")
        yield _section(f"### {command.name}", command, lines)


def _section(heading: str, command: Command, lines: list[str]) -> str:
    return f"{heading}\n\n{command.about}.\n\n{_block([command.usage, *lines])}"


def _block(lines: list[str]) -> str:
    return "\n".join(["```text", *lines, "```\n"])


def _aligned(entries: Iterable[Entry]) -> list[str]:
    listed = list(entries)
    width = max((len(name) for name, _ in listed), default=0)
    return [f"  {name:{width}}  {about}".rstrip() for name, about in listed]


def _entries(text: str, heading: str) -> list[Entry]:
    listing = text.partition(f"\n{heading}:\n")[2].partition("\n\n")[0]
    # Help that goes on in the next line is indented further than any name.
    unwrapped = re.sub(r"\n {7,}", "  ", listing)
    parts = (line.strip().partition("  ") for line in unwrapped.splitlines())
    return [(name, " ".join(about.split())) for name, _, about in parts]


def _help(name: str) -> str:
    # Help shows the value of a variable such as NIGHTWARD_JUDGE, so it gets none.
    env = {"PATH": os.defpath, "NO_COLOR": "1"}
    program, *words = name.split()
    command = [str(Path(sys.executable).with_name(program)), *words, "--help"]
    return subprocess.check_output(command, env=env, encoding="utf-8")


if __name__ == "__main__":
    PAGE.write_text(render(), encoding="utf-8", newline="\n")
    print(PAGE)
