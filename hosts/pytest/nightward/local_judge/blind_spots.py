"""Changes of English wording that entailment models pass with full confidence."""

from __future__ import annotations

import re

_NUMBER = r"(?= \W?\d| (?:one|two|three|four|five|six|seven|eight|nine|ten|twelve)\b)"
# To a model, "over $50" is "at least $50", "should" is "must", and "or" is often "and".
_QUALIFIERS = {
    "at least": r"at least|not? (?:less|fewer) than|minimum|or (?:more|over|above|older|higher)",
    "at most": rf"at most|not? more than|maximum|or (?:less|fewer|under|below)|up to{_NUMBER}",
    "more than": rf"(?:more than|greater than|older than|over|above|exceed\w*){_NUMBER}",
    "less than": rf"(?:less than|fewer than|younger than|under|below){_NUMBER}",
    "should": r"should(?:n['’]t)?|ought",
    "or": r"or",
}
_QUALIFIER = re.compile(
    "|".join(rf"\b({pattern})\b" for pattern in _QUALIFIERS.values()), re.IGNORECASE
)
_AFFIRMATIONS = [
    (re.compile(pattern, re.IGNORECASE), replacement)
    for pattern, replacement in [
        (r"\bcan(?:not|['’]t)\b", "can"),
        (r"\bwon['’]t\b", "will"),
        (r"n['’]t\b|\s(?:not|never)\b(?: yet\b)?", ""),
    ]
]


def qualifiers(text: str) -> list[str]:
    """The bounds, recommendations and alternatives in `text`, each by the name of its kind."""
    kinds = list(_QUALIFIERS)
    return sorted(kinds[(match.lastindex or 1) - 1] for match in _QUALIFIER.finditer(text))


def affirmed(text: str) -> str:
    """`text` without its negations.

    A model that tells "suspended" from "closed" takes "not suspended" for "not closed". Two
    denials are the same only if what they deny is, so that is asked too.
    """
    for pattern, replacement in _AFFIRMATIONS:
        text = pattern.sub(replacement, text)
    return text
