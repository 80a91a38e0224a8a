"""A name that is made from a path is the same on Windows as elsewhere."""

import pytest

from nightward._labels import with_slashes


@pytest.mark.parametrize(
    ("windows", "elsewhere"),
    [
        (r"<root>\data\a.json", "<root>/data/a.json"),
        (r"[<root>\\data\\caf\xe9.txt]", r"[<root>/data/caf\xe9.txt]"),
        (r"[<root>\\a-<root>\\b]", "[<root>/a-<root>/b]"),
        (r"\d in <root> or <root>\a \d", r"\d in <root> or <root>/a \d"),
    ],
)
def test_only_the_separators_after_the_root_change(windows, elsewhere):
    assert with_slashes(windows) == elsewhere
