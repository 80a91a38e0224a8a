"""What the manual names exists: pages, headings, commands, flags and variables."""

import re
import sys
from functools import cache
from urllib.parse import unquote, urlsplit

import pytest
from pages import DOCS, PAGES, PROGRAMS, README, inline, label, read, tokens

from harness import REPOSITORY, Project

sys.path.append(str(REPOSITORY))
from tools import hardening, reference, tasks

FLAG = re.compile(r"(?<![\w-])--[a-z][\w-]*")
# They serve the VS Code extension, so `--help` leaves them out.
HIDDEN_COMMANDS = {"nightward mark", "nightward decide"}
# Flags of other programs that only the manual uses.
FOREIGN_FLAGS = {"--allow-publish", "--save-dev", "--sort", "--strict", "--test-package"}


def tracked(*patterns):
    listed = Project(REPOSITORY).git("ls-files", "-z", "--", *patterns)
    return [name for name in listed.split("\0") if (REPOSITORY / name).is_file()]


def test_the_reference_is_what_the_programs_print_now():
    assert read(reference.PAGE) == reference.render(), "run `python -m tools.reference`"


def test_the_reference_reaches_nested_commands():
    assert {"nightward-judge-prune", "nightshift-what-happened"} <= anchors(DOCS / "commands.md")


@pytest.mark.parametrize(("program", "command"), [("nightward", "gate"), ("nightshift", "init")])
def test_bash_completes_a_command(project, program, command):
    script = f"""
        eval "$("$0" completions bash)"
        COMP_WORDS=({program} {command[:2]}) COMP_CWORD=1
        _{program} {program} {command[:2]} {program}
        echo "${{COMPREPLY[@]}}"
    """
    assert project.command("bash", "-c", script, PROGRAMS / program).stdout.split() == [command]


def links(page):
    return [url for it in inline(page) if (url := it.attrGet("href") or it.attrGet("src"))]


def anchors(page):
    """As GitHub makes them, where a repeated heading gets a number."""
    parsed, found = tokens(page), set()
    for index, token in enumerate(parsed):
        if token.type == "heading_open":
            text = "".join(child.content for child in parsed[index + 1].children)
            slug = re.sub(r"[^\w\- ]", "", text.lower()).replace(" ", "-")
            names = [slug, *(f"{slug}-{number}" for number in range(1, len(found) + 1))]
            found.add(next(name for name in names if name not in found))
    return found


def resolves(page, link):
    url = urlsplit(link)
    target = page.parent / unquote(url.path) if url.path else page
    return target.exists() and (not url.fragment or unquote(url.fragment) in anchors(target))


def test_every_relative_link_and_anchor_resolves():
    pages = [REPOSITORY / name for name in tracked("*.md", ":!tests/fixtures", ":!*/templates/*")]
    relative = [(page, link) for page in pages for link in links(page) if not urlsplit(link).scheme]
    assert any("#" in link for _, link in relative)
    assert [f"{label(page)}: {link}" for page, link in relative if not resolves(page, link)] == []


def test_the_readme_lists_every_page():
    assert {label(page) for page in DOCS.glob("*.md")} - set(links(README)) == set()


def test_nightshifts_first_page_links_to_its_others():
    first = DOCS / "nightshift" / "README.md"
    assert label(first) in links(README)
    assert {page.name for page in first.parent.glob("*.md")} - set(links(first)) == {first.name}


@cache
def flags_by_command():
    commands = (it for program in reference.PROGRAMS for it in reference.commands(program))
    return {
        command.name: {flag for name, _ in command.entries for flag in FLAG.findall(name)}
        for command in commands
    }


def code(page):
    """The page's code spans, and the lines that it tells a reader to type."""
    found = [child.content for child in inline(page) if child.type == "code_inline"]
    for token in tokens(page):
        if token.info == "console":
            found += re.findall(r"^\$ (.*)", token.content, re.MULTILINE)
        elif token.info == "sh":
            found += token.content.splitlines()
    return found


def unknown_in(line):
    """The commands of ours in a line that do not exist, and the flags that they do not take."""
    known = flags_by_command()
    for words, rest in re.findall(
        r"(?:^|[&|;] )(night(?:ward|shift)(?: [a-z-]+)+)([^&|;#]*)", line
    ):
        program, first, *others = words.split()
        name = program if first.startswith("-") else f"{program} {first}"
        if name not in known:
            yield from {name} - HIDDEN_COMMANDS
            continue
        flags = known[name] | known.get(" ".join([name, *others[:1]]), set()) | known[program]
        ours = f"{words}{rest}".partition(" -- ")[0]
        yield from (f"{name} {flag}" for flag in FLAG.findall(ours) if flag not in flags)


@pytest.mark.parametrize(
    ("line", "unknown"),
    [
        ("nightward gate --run --dir x && nightward judge eval --json", []),
        ("nightward run -- --lf", []),
        ("git stash; nightward open", ["nightward open"]),
        ("nightward gate --base main --all", ["nightward gate --all"]),
        ("nightshift --colour", ["nightshift --colour"]),
    ],
)
def test_a_wrong_command_or_flag_is_noticed(line, unknown):
    assert list(unknown_in(line)) == unknown


def test_every_command_that_a_page_names_exists_and_takes_those_flags():
    unknown = [
        (label(page), it) for page in PAGES for line in code(page) for it in unknown_in(line)
    ]
    assert unknown == []


def test_every_flag_and_variable_that_a_page_names_is_in_a_help_or_in_the_code():
    """The code is searched too, since it uses most of the other programs' flags that pages name."""
    sources = tracked("*.py", "*.rs", "*.ts", "*.js", "*.mjs", "*.sh", "*.yml", ":!docs")
    name = re.compile(rf"{FLAG.pattern}|\bNIGHT(?:WARD|SHIFT)_[A-Z_]*[A-Z]\b")
    known = FOREIGN_FLAGS.union(*flags_by_command().values())
    known |= {it for source in sources for it in name.findall(read(REPOSITORY / source))}
    named = {(label(page), it) for page in PAGES for it in name.findall(" ".join(code(page)))}
    assert len(named) > 100
    assert sorted(pair for pair in named if pair[1] not in known) == []


def test_every_command_of_x_that_a_page_names_exists():
    named = {it for page in PAGES for it in re.findall(r"\./x ([a-z]+)", "\n".join(code(page)))}
    assert {"demo", "test", "package"} <= named <= {*vars(tasks), *vars(hardening)}
