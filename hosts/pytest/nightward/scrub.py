"""Scrub rules registered in code. The engine applies them, and the policy pins them.

A rule is registered directly in a `conftest.py` or a test file, and reaches later captures by the
tests in and below that file's folder.
"""

from __future__ import annotations

import os
import re
import sys
from collections.abc import Callable
from json import loads
from pathlib import Path
from typing import TYPE_CHECKING, Any

from . import _context
from ._labels import check_text, matches_pattern
from ._values import encode
from .errors import NightwardError

if TYPE_CHECKING:
    from ._context import Declare

__all__ = ["disable_defaults", "register", "register_field", "scrub"]
__tracebackhide__ = True

_FLAG_LETTERS = {re.ASCII: "a", re.IGNORECASE: "i", re.MULTILINE: "m", re.S: "s", re.VERBOSE: "x"}


def register(pattern: str | re.Pattern[str], replacement: str, *, name: str | None = None) -> None:
    """Replace each match of `pattern` in the indented JSON text of a value, as `re.sub` would.

    Give a `name` to a pattern that is built at run time, and the policy pins that in its place.
    """
    _add(lambda: _pattern_rule(pattern, replacement, name))


def register_field(field: str, replacement: Any = "<SCRUBBED>") -> None:
    """Replace the whole value of every key or attribute named `field`, at any depth."""
    _add(lambda: _field_rule(field, replacement))


def disable_defaults() -> None:
    """Stop masking timestamps and UUIDs. Other rules still apply."""
    _add(lambda: lambda recorder, file, line: recorder.disable_defaults(file, line))


def scrub(payload: Any, path: str | Path | None = None) -> Any:
    """Return `payload` as a test in the file `path` would store it, or under all rules."""
    from decimal import Decimal

    text = _context.current().capturer().normalize(payload, path)
    # Decimal is exempt from the interpreter's limit on the digits of an integer.
    return loads(text, parse_int=lambda digits: int(Decimal(digits)))


def _pattern_rule(pattern: str | re.Pattern[str], replacement: str, name: str | None) -> Declare:
    source = _with_inline_flags(pattern) if isinstance(pattern, re.Pattern) else pattern
    check_text("a scrub pattern", source)
    check_text("a scrub replacement", replacement)
    if name is not None:
        check_text("a scrub rule's name", name)
    try:
        re.compile(source).sub(replacement, "")
    except (re.error, IndexError) as error:
        raise NightwardError(f"cannot replace {source!r} by {replacement!r}: {error}") from None
    return lambda recorder, file, line: recorder.add_pattern(file, line, source, replacement, name)


def _field_rule(field: str, replacement: object) -> Declare:
    # Encoded as a key, so that it is spelled as it will be in the captured value.
    (key,) = loads(encode({field: None}))
    if key == "!map":
        raise NightwardError(f"a scrubbed field must be valid text or a number, not {field!a}")
    encoded = encode(replacement)
    if '{"!unsupported":' in encoded:
        raise NightwardError(f"the replacement for {field!r} cannot be captured: use plain data")
    return lambda recorder, file, line: recorder.add_field(file, line, key, encoded)


def _with_inline_flags(pattern: re.Pattern[str]) -> str:
    check_text("a scrub pattern", pattern.pattern)
    inline = re.match(r"(?:\(\?[a-zA-Z]+\))*", pattern.pattern)
    letters = "".join(
        letter
        for flag, letter in _FLAG_LETTERS.items()
        if pattern.flags & flag and not (inline and letter in inline[0])
    )
    return f"(?{letters}){pattern.pattern}" if letters else pattern.pattern


def _add(make_rule: Callable[[], Declare]) -> None:
    caller = sys._getframe(2)
    # Cached bytecode keeps the old `co_filename` after a project is moved.
    file = os.path.abspath(caller.f_globals.get("__file__") or caller.f_code.co_filename)
    context = _context.current()
    try:
        declare = make_rule()
        if not any(matches_pattern(file, each) for each in ["conftest.py", *context.test_files]):
            raise NightwardError(
                f"a scrub rule was registered in {file}, where it could hide a change unnoticed: "
                "make the call directly in a conftest.py or a test file"
            )
    except Exception as error:
        context.refuse(file, error)
        raise
    context.rules.append((file, caller.f_lineno, declare))
