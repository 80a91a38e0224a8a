"""Plays the examples of a page of the manual, as a reader would type them."""

import re

from harness import REPOSITORY, Project

_BLOCK = re.compile(r"^```(\w+)\n(.*?)^```$", re.MULTILINE | re.DOTALL)
_FILE_NAME = re.compile(r"# (\S+\.\w+)\n")


def readme_steps(first: int, last: int) -> str:
    """The README's numbered sections, from `first` to `last`."""
    sections = (REPOSITORY / "README.md").read_text(encoding="utf-8").split("\n\n## ")
    numbers = tuple(f"{number}. " for number in range(first, last + 1))
    return "\n".join(section for section in sections if section.startswith(numbers))


def play(project: Project, markdown: str) -> None:
    """Write each block that starts with `# FILE`, and run the commands of each console block.

    The files that come before the first command are committed. A command must exit 0 unless it
    ends in `# exits 1`, and must print the lines that follow it, in order, among any others.
    """
    has_started = False
    for language, text in _BLOCK.findall(markdown):
        if name := _FILE_NAME.match(text):
            project.write(name[1], text)
        elif language == "console":
            if not has_started:
                project.commit()
                has_started = True
            for entry in re.split(r"^\$ ", text, flags=re.MULTILINE)[1:]:
                command, *shown = entry.splitlines()
                _check(project, command, shown)
    assert has_started, "the text has no console block"


def _check(project: Project, command: str, shown: list[str]) -> None:
    expect = int(command.endswith("# exits 1"))
    printed = project.command("sh", "-c", f"exec 2>&1; {command}", expect=expect).stdout
    remaining = iter(printed.splitlines())
    for line in shown:
        assert line in remaining, f"`{command}` did not print {line!r} there:\n{printed}"
