"""Takes out of a text what is secret, and what differs between the sides for no reason."""

from __future__ import annotations

import re
from collections.abc import Callable, Mapping
from hashlib import sha256

from ..._credentials import NAME_SIGNS, is_credential
from .. import handover

_LONGEST = 6000

_DEFAULT_REPR = re.compile(r"<(?:[\w.]|<locals>)*?(\w+) object at 0x[0-9a-fA-F]+>")
_FUNCTION_REPR = re.compile(r"<(function|generator object|coroutine object) \S+ at 0x[0-9a-f]+>")
_CLASS_REPR = re.compile(r"<class '(?:[\w.]|<locals>)*?(\w+)'>")
# The repr that a dataclass is given names its private fields.
_RECORD_REPR = re.compile(r"(?<!\w)_?[A-Z]\w*\(\w+=.*")
_PRIVATE_FIELD = re.compile(r"(\(|, )_\w+=")
_ADDRESS = re.compile(r"(?<= at )0x[0-9a-fA-F]{6,16}\b|\b0x0*[5-7f][0-9a-fA-F]{10}[08]\b")
# A traceback may be inside a repr, where its line ends are escaped.
_FRAMES = re.compile(
    r'(?:  File \\?"[^"\n]*", line \d+.*?(\n|\\n)(?:(?:    |  \[Previous).*?(?:\n|\\n))*)+'
)
_LINE = re.compile(r'(\.py:|\.py\\?", line )\d+')

# A field, or a header as a pair. The value is only looked at, since more fields may be inside it.
_NAMED_TEXT = re.compile(
    r"""(?:(?<![\w-])(?P<field>[\w-]{1,60})(?:\\?["'])?(?:: ?|=)"""
    r"""|\(b?["'](?P<header>authorization|cookie|\w{1,30}-[\w-]{1,40})["'], )"""
    r"""b?(?=(?P<quote>\\?["'])(?P<value>(?:(?!(?P=quote))(?:\\.|[^\\\n]))+))""",
    re.IGNORECASE,
)


class Mask:
    def __init__(self, places: Mapping[str, str]) -> None:
        """`places` has a name for each folder."""
        self._places = sorted(places.items(), key=lambda place: -len(place[0]))
        self._signs: list[str] = []

    def learn_credentials(self) -> None:
        # `handover.mask` reads the whole environment, which is too slow for every text.
        self._signs = [*handover.secrets(), "://", "earer ", "Basic "]

    def __call__(self, text: str) -> str:
        if any(sign in text for sign in self._signs):
            text = handover.mask(text)
        text = without_addresses(text)
        if "/" in text:
            for path, name in self._places:
                text = text.replace(path, name)
        text = without_lines(without_private_names(text), _LINE)
        text = valid(without_named_credentials(text, is_credential, handover.MASK))
        if len(text) > _LONGEST:
            return f"{text[:_LONGEST]}... {digest(text[_LONGEST:])}"
        return text


def without_private_names(text: str) -> str:
    if "<class '" in text:
        text = _CLASS_REPR.sub(lambda found: f"<class '{_public(found[1])}'>", text)
    if "(_" in text or ", _" in text:
        text = _RECORD_REPR.sub(lambda found: _PRIVATE_FIELD.sub(r"\1_=", found[0]), text)
    return text


def without_lines(text: str, line: re.Pattern[str]) -> str:
    if ", line " not in text and ".py:" not in text:
        return text
    return line.sub(r"\1<line>", _FRAMES.sub(r"  ...\1", text))


def valid(text: str) -> str:
    """Half of a surrogate pair is not valid in JSON for every reader."""
    return text if text.isascii() else text.encode(errors="backslashreplace").decode()


def without_named_credentials(text: str, is_one: Callable[[str, str], object], mask: str) -> str:
    lower = text.lower()
    if not any(sign in lower for sign in NAME_SIGNS):
        return text
    kept = []
    position = 0
    for found in _NAMED_TEXT.finditer(text):
        start, end = found.span("value")
        if start >= position and is_one(found["field"] or found["header"], found["value"]):
            kept.append(text[position:start])
            position = end
    return mask.join([*kept, text[position:]])


def without_addresses(text: str) -> str:
    if "0x" not in text:
        return text
    if " object at 0x" in text:
        text = _DEFAULT_REPR.sub(lambda found: f"<{_public(found[1])}>", text)
    return _ADDRESS.sub("0x...", _FUNCTION_REPR.sub(r"<\1>", text))


def digest(text: str) -> str:
    return "#" + sha256(text.encode(errors="backslashreplace")).hexdigest()[:12]


def _public(name: str) -> str:
    return "object" if name.startswith("_") else name
