"""The README's picture of a review is true."""

import re
import runpy

from harness import REPOSITORY

picture = runpy.run_path(str(REPOSITORY / "tools" / "picture.py"))


def test_the_committed_picture_is_what_the_product_prints_now():
    output = picture["review"]()
    assert "\x1b[" in output
    lines = re.sub(r"\x1b\[[0-9;]*m", "", output).splitlines()
    assert len(lines) < 29
    assert max(map(len, lines)) <= picture["COLUMNS"]
    is_current = picture["PICTURE"].read_text(encoding="utf-8") == picture["draw"](output)
    assert is_current, "run `python -m tools.picture`, and look at docs/images/review.svg"


def test_the_picture_loads_nothing_from_elsewhere():
    svg = picture["PICTURE"].read_text(encoding="utf-8")
    assert re.findall(r"url\((?!#)|href|@import|@font-face", svg) == []
