"""Reads what nightward writes for GitHub, as GitHub reads it."""

import re
from dataclasses import dataclass

from markdown_it import MarkdownIt


@dataclass
class Command:
    name: str
    properties: dict[str, str]
    message: str


def _unescape(text, codes):
    return re.sub(f"%({codes})", lambda match: chr(int(match[1], 16)), text)


def _parse(line):
    if match := re.match(r"\s*::(\S+?)(?: (.*?))?::(.*)", line):
        pairs = (pair.partition("=") for pair in (match[2] or "").split(",") if pair)
        properties = {key: _unescape(value, "0D|0A|3A|2C|25") for key, _, value in pairs}
        return Command(match[1], properties, _unescape(match[3], "0D|0A|25"))
    # The runner still obeys its older syntax, and finds that anywhere in a line.
    if match := re.search(r"##\[([^] ]+)[^]]*\](.*)", line):
        return Command(match[1], {}, match[2])
    return None


def commands_in(log):
    """The workflow commands that the runner would obey."""
    obeyed, resume = [], None
    for command in filter(None, map(_parse, re.split(r"\r\n|\r|\n", log))):
        if resume is not None:
            resume = None if command.name == resume else resume
        elif command.name == "stop-commands":
            resume = command.message
        else:
            obeyed.append(command)
    assert resume is None, "commands were left stopped"
    return obeyed


def outside_code(markdown):
    """The parts in which a mention, a link or HTML takes effect."""
    blocks = MarkdownIt("commonmark").enable("table").parse(markdown)
    parts = [part for block in blocks for part in block.children or [block]]
    return "\n".join(part.content for part in parts if part.type not in ("fence", "code_inline"))
