"""Finds the secrets in a value: by their names, their shapes, and the environment."""

import os
import re
from collections.abc import Iterator
from itertools import chain
from urllib.parse import quote, quote_plus

from ..._credentials import (
    SCHEME_TOKEN,
    URL_PASSWORD,
    is_credential,
    is_credential_name,
    looks_random,
    of_environment,
)

Span = tuple[int, int, str]
"""Where a secret is in a text, and what it is."""

_FEW_SECRETS = 100
# A test may clear the environment after the code has read it.
_AT_START = list(of_environment(os.environ))
# As passwords these guard nothing, and they are common in text that is worth guarding.
_PLACEHOLDERS = {
    *["changeme", "default", "development", "example", "mariadb", "password", "postgres"],
    *["secret", "testing"],
}
# To hide these would hide that the code has stopped redacting, or has changed a setting.
_is_no_secret = re.compile(
    r"[*•]+|[xX]{3,}|(?i:true|false|none|null|undefined"
    r"|[<\[(]?(?:redacted|hidden|filtered|masked)[>\])]?)"
).fullmatch
# A form's errors go by the names of its fields.
_is_sentence = re.compile(r"[A-Z][a-z]+(?: [a-z\d]\S*)+(?: [a-z\d]\S*|[.!])").fullmatch
_is_header = re.compile(r"authorization|cookie|[a-z\d]+(?:-[a-z\d]+)+", re.IGNORECASE).fullmatch
# Any other first word may be part of the secret.
_match_scheme = re.compile(r"(basic|bearer|digest|negotiate|token)(?: +|$)", re.IGNORECASE).match

# Each with the text that it cannot match without, which is much faster to look for.
_FIELDS = [
    ("=", r"""(?:^|[?&]|&amp;|(?<!\S)--)([\w-]{1,60})=([^&#\s"'<>]+)"""),
    ('":', r'"([\w-]{1,60})": ?"((?:[^"\\]|\\.)+)"'),
    ("value=", r"""<input[^<>]*? name=["']([\w-]{1,60})["'][^<>]*? value=["']([^"'<>]+)"""),
    ("content=", r"""<meta name=["']([\w-]{1,60})["'] content=["']([^"'<>]+)"""),
]
_SHAPES = [
    ("PRIVATE KEY", "private key", r"(?<=PRIVATE KEY-----\n)(?:[\w+/=]+\n)*[\w+/=]+"),
    ("eyJ", "JSON web token", r"(?<![\w-])eyJ[\w-]{8,}\.[\w-]{2,}\.[\w-]{8,}"),
]


def is_header(name: str) -> bool:
    return _is_header(name) is not None and is_credential_name(name)


def named_secret(name: str, text: str) -> str | None:
    """What `text` is, if its name makes it a secret."""
    if not is_credential(name, text) or _is_no_secret(text):
        return None
    scheme = _match_scheme(text) if name.lower().endswith("authorization") else None
    if scheme:
        # `Bearer None` is a request that has lost its token.
        token = text[scheme.end() :]
        is_missing = not token or _is_no_secret(token)
        return None if is_missing else f"{scheme[1]} credential of header {name.lower()}"
    if is_header(name):
        return f"header {name.lower()}"
    return None if _is_sentence(text) and "phrase" not in name.lower() else f"field {name}"


class Secrets:
    """The secrets that are known by their text, for one value."""

    def __init__(self) -> None:
        self._known: dict[str, str] = {}
        for name, text in [*_AT_START, *of_environment(os.environ)]:
            if text.lower() not in _PLACEHOLDERS and not _is_no_secret(text):
                self._add(text, f"variable {name}")
        self._named: dict[str, str] = {}

    def _add(self, text: str, what: str) -> None:
        data = text.encode(errors="replace")
        # As it is in a URL too, and in bytes, which are searched as Latin-1.
        for spelling in (text, quote(data, safe=""), quote_plus(data), data.decode("latin-1")):
            self._known[spelling] = min(what, self._known.get(spelling, what))

    def note(self, text: str, what: str) -> None:
        """An object often holds its key once more, in a header or a URL."""
        token = text.rpartition(" ")[2] if what.endswith("authorization") else text
        if looks_random(token):
            self._named[token] = min(what, self._named.get(token, what))

    def spans(self, text: str) -> list[Span]:
        """In order, and apart. A name or a shape says what a secret is, on any machine."""
        found = [*_by_shape(text), *self._by_text(text)]
        spans: list[Span] = []
        for start, end, what in sorted(found, key=lambda span: (span[0], -span[1])):
            if spans and start < spans[-1][1]:
                spans[-1] = (spans[-1][0], max(end, spans[-1][1]), spans[-1][2])
            else:
                spans.append((start, end, what))
        return spans

    def _by_text(self, text: str) -> Iterator[Span]:
        if text in self._named:
            yield 0, len(text), self._named[text]
        # A table may have a secret in each row, and each would be looked for in every cell.
        inside = self._named if len(self._named) <= _FEW_SECRETS else {}
        for known, what in chain(inside.items(), self._known.items()):
            if known in text:
                # A secret that is a word is not found inside longer ones.
                edge = r"\b" if known.isalpha() else ""
                for found in re.finditer(edge + re.escape(known) + edge, text):
                    yield *found.span(), what


def _by_shape(text: str) -> Iterator[Span]:
    for sign, pattern in _FIELDS:
        for found in re.finditer(pattern, text, re.MULTILINE) if sign in text else ():
            if named_secret(found[1], found[2]):
                yield *found.span(2), f"field {found[1]}"
    for found in URL_PASSWORD.finditer(text) if "://" in text else ():
        if not _is_no_secret(found[1]):
            yield *found.span(1), "password of a URL"
    for found in SCHEME_TOKEN.finditer(text) if "earer " in text or "Basic " in text else ():
        group = found.lastindex or 0
        # Unlike in `Bearer realm="shop"` and "Bearer authentication."
        if looks_random(found[group].rstrip("=.")):
            yield *found.span(group), "token"
    for sign, what, pattern in _SHAPES:
        for found in re.finditer(pattern, text) if sign in text else ():
            yield *found.span(), what
