"""Reads the pages of the manual."""

from functools import cache
from pathlib import Path

from markdown_it import MarkdownIt

from harness import NIGHTWARD, REPOSITORY

DOCS = REPOSITORY / "docs"
README = REPOSITORY / "README.md"
PROGRAMS = Path(NIGHTWARD).parent


def read(file):
    return file.read_text(encoding="utf-8")


def files(folder, pattern):
    found = folder.rglob(pattern)
    return sorted(file for file in found if not {"node_modules", "target"} & set(file.parts))


def label(file):
    return file.relative_to(REPOSITORY).as_posix()


@cache
def tokens(page):
    return MarkdownIt("commonmark").enable("table").parse(read(page))


def blocks(page, language):
    return [token.content for token in tokens(page) if token.info == language]


def inline(page):
    return [child for token in tokens(page) for child in token.children or []]


PAGES = [README, *files(DOCS, "*.md")]
