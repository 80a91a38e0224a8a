"""Plays the examples of a page of the manual, as a reader would type them."""

import re

from harness import REPOSITORY, Project

_BLOCK = re.compile(r"^```(\w+)\n(.*?)^```$", re.MULTILINE | re.DOTALL)
_FILE_NAME = re.compile(r"(?:#|//) (\S*\.\w+)\n")
_EXIT_CODE = re.compile(r"# exits (\d+)$")


def readme_steps(first: int, last: int) -> str:
    """The README's numbered sections, from `first` to `last`."""
    sections = (REPOSITORY / "README.md").read_text(encoding="utf-8").split("\n\n## ")
    numbers = tuple(f"{number}. " for number in range(first, last + 1))
    return "\n".join(section for section in sections if section.startswith(numbers))


def play(project: Project, markdown: str) -> None:
    """Write each block that starts with `# FILE` or `// FILE`, and run each console block.

    JSON has no comments, so it is written without that first line. The files that come before
    the first command are committed. A command must exit 0 unless it ends in `# exits N`, and must
    print the lines that follow it, in order, among any others. `...` in a line stands for any text.
    """
    has_started = False
    for language, text in _BLOCK.findall(markdown):
        if name := _FILE_NAME.match(text):
            project.write(name[1], text[name.end() :] if name[1].endswith(".json") else text)
        elif language == "console":
            if not has_started:
                project.commit()
                has_started = True
            for entry in re.split(r"^\$ ", text, flags=re.MULTILINE)[1:]:
                command, *shown = entry.splitlines()
                _check(project, command, shown)
    assert has_started, "the text has no console block"


def _check(project: Project, command: str, shown: list[str]) -> None:
    code = _EXIT_CODE.search(command)
    expect = int(code[1]) if code else 0
    printed = project.command("sh", "-c", f"exec 2>&1; {command}", expect=expect).stdout
    remaining = iter(printed.splitlines())
    for line in shown:
        pattern = ".*".join(map(re.escape, line.split("...")))
        assert any(re.fullmatch(pattern, other) for other in remaining), (
            f"`{command}` did not print {line!r} there:\n{printed}"
        )
