"""What one test, one fixture of wider scope, or everything outside tests was seen to do."""

from __future__ import annotations

Function = tuple[str, int]
"""A file as its code names it, and a first line. Line 0 stands for the top-level code."""


class Trace:
    # Most tests fill few of these, and a run may hold the traces of very many.
    hits: frozenset[int] = frozenset()
    functions: frozenset[Function] = frozenset()
    on_import: frozenset[Function] = frozenset()
    """What ran while the test imported a module. It tells only which state was touched."""
    files: frozenset[str] = frozenset()
    written: frozenset[str] = frozenset()
    variables: frozenset[str] = frozenset()
    uses: frozenset[str] = frozenset()
    changes: frozenset[str] = frozenset()
    is_untraced = False
    fixtures: tuple[Trace, ...] = ()
    """Of a test, the wider fixtures that it used. Of a fixture, those that it may have used."""

    def __init__(self, fixture: str = "") -> None:
        self.fixture = fixture
        """The id of the fixture's value, if this is a fixture's trace."""

    def add(self, other: Trace) -> None:
        self.hits |= other.hits
        self.functions |= other.functions
        self.on_import |= other.on_import
        self.files |= other.files
        self.written |= other.written
        self.variables |= other.variables
        self.uses |= other.uses
        self.is_untraced |= other.is_untraced

    def all_fixtures(self) -> set[Trace]:
        return {*self.fixtures, *(other for own in self.fixtures for other in own.fixtures)}
