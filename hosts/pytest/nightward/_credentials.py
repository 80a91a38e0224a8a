"""Recognizes credentials, for captured values and for `compare`.

A mask that is too wide hides changes, so a name counts only by its last words: `token_count`,
`key` and `sort_key` name no credential.
"""

import re
from collections.abc import Iterator, Mapping
from functools import lru_cache

# A shorter value is likely to occur in ordinary text as well.
SHORTEST_SECRET = 6
URL_PASSWORD = re.compile(r"://[^\s/:@]*:([^\s/@]+)@")
SCHEME_TOKEN = re.compile(r"\b(?:Bearer|bearer) +([\w.~+/=-]{4,})|\bBasic +([\w+/]{10,}=*)")
NAME_SIGNS = ("pass", "pwd", "secret", "key", "token", "authorization", "cookie", "credential")
"""Every name of a credential holds one of these, in lower case."""

_LONGEST_NAME = 60
_SERVICES = "access|api|auth|bearer|csrf|csrfmiddleware|id|refresh|secret|security|session|xsrf"
_KEYS = "access|api|auth|encryption|master|private|secret|session|signing|subscription"
_find_name = re.compile(
    r"(?:password|passwd|passphrase|secret)(?:s|_?\d|_hash|_confirm(?:ation)?|_key_base)?$"
    rf"|(?:^|_)(?:authorization|cookies?|credentials?|token|(?:{_SERVICES})_?tokens?"
    rf"|(?:{_KEYS})_?keys?|(?:admin|db|mail|redis|smtp|user)_pass)$|[a-z]_pwd$"
).search
# Settings about a credential, and the tokens that only mark a place in a list.
_find_exception = re.compile(
    r"^_*(?:has|is|max|min|n|needs?|num|requires?|show|uses?|with)_"
    r"|(?:^|_)(?:allow_credentials|(?:continuation|next|page|pagination|sync)_token)$"
).search
_find_service = re.compile(rf"(?:^|_)(?:{_SERVICES})_?tokens?$|^x_").search
_find_word_break = re.compile(r"(?<=[a-z])(?=[A-Z])|[-. ]")
_is_opaque = re.compile(r"[\w.~+/=:|-]{8,}", re.ASCII).fullmatch
_is_word = re.compile(
    r"[A-Z]{0,14}|[A-Za-z][a-z]{0,19}(?:[A-Z][a-z]{2,14}){0,4}|[\d.]{1,15}"
).fullmatch
_is_random_key = re.compile(r"(?=.*\d)(?=.*[A-Za-z])[\w+=-][\w+/=.-]{11,}").fullmatch


def is_credential_name(name: str) -> bool:
    """Whether a key, keyword, header or variable with this name may hold a credential."""
    return len(name) <= _LONGEST_NAME and _credential_words(name) is not None


def is_credential(name: str, value: str) -> bool:
    """Whether text that goes by this name is one."""
    words = _credential_words(name) if value and len(name) <= _LONGEST_NAME else None
    if words is None:
        return False
    # Parsers have tokens too.
    return not words.endswith("token") or bool(_find_service(words)) or looks_random(value)


def looks_random(text: str) -> bool:
    """Whether it is like an issued token, as against a number or a name such as `LEFT_PAREN`."""
    return _is_opaque(text) is not None and not all(map(_is_word, text.split("_")))


def is_key_variable(name: str, value: str) -> bool:
    """Whether it is like `STRIPE_KEY`. Outside the environment, a key is seldom a secret."""
    return name.endswith("_KEY") and _is_random_key(value) is not None


def of_environment(variables: Mapping[str, str]) -> Iterator[tuple[str, str]]:
    """The name of each variable that holds a credential, and the credential."""
    for name, value in variables.items():
        if len(value) < SHORTEST_SECRET:
            continue
        if is_credential_name(name) or is_key_variable(name, value):
            yield name, value
        for password in URL_PASSWORD.findall(value) if "://" in value else ():
            if len(password) >= SHORTEST_SECRET:
                yield name, password


@lru_cache(maxsize=4096)
def _credential_words(name: str) -> str | None:
    words = _find_word_break.sub("_", name).lower()
    return words if _find_name(words) and not _find_exception(words) else None
