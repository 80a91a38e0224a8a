"""Takes out of a text what is secret, and what differs between the sides for no reason."""

from __future__ import annotations

import re
from collections.abc import Mapping
from hashlib import sha256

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

_SECRET_WORDS = ("pass", "secret", "key", "token", "authorization", "cookie")
_SECRET_NAME = (
    r"(?:password|passwd|passphrase|secret|authorization|cookie"
    r"|(?:api|access|secret|private)[_-]?key|(?:access|refresh|auth|api|id|session)[_-]?token)"
)
_QUOTED = r"""b?(?P<quote>\\?["']))(?:(?!(?P=quote))(?:\\.|[^\\\n]))"""
_SECRET_FIELDS = [
    re.compile(pattern, re.IGNORECASE)
    for pattern in (
        rf"""({_SECRET_NAME}(?:\\?["'])?(?:: ?|=){_QUOTED}+""",
        rf"""(\(b?["'][\w-]*(?:authorization|cookie|api-key)["'], {_QUOTED}+""",
        # Parsers have tokens too, but those are seldom this long.
        r"""(token(?:\\?["'])?(?:: ?|=)b?\\?["'])[\w.~+/=-]{20,}""",
    )
]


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
        if "<class '" in text:
            text = _CLASS_REPR.sub(lambda found: f"<class '{_public(found[1])}'>", text)
        if "(_" in text or ", _" in text:
            text = _RECORD_REPR.sub(lambda found: _PRIVATE_FIELD.sub(r"\1_=", found[0]), text)
        if ", line " in text or ".py:" in text:
            text = _LINE.sub(r"\1<line>", _FRAMES.sub(r"  ...\1", text))
        lower = text.lower()
        if any(word in lower for word in _SECRET_WORDS):
            for field in _SECRET_FIELDS:
                text = field.sub(rf"\1{handover.MASK}", text)
        if not text.isascii():
            # Half of a surrogate pair is not valid in JSON for every reader.
            text = text.encode(errors="backslashreplace").decode()
        if len(text) > _LONGEST:
            return f"{text[:_LONGEST]}... {digest(text[_LONGEST:])}"
        return text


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
