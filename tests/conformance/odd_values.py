"""Seeded values and names of the kinds that languages disagree about."""

import json
import re
import struct

_NUMBERS = [
    *(0, -1, 2**31, 2**53 - 1, 2**53 + 1, -(2**63), 2**64, 10**40 + 1),
    *(0.0, -0.0, 1.0, 0.1 + 0.2, 1e-05, 1e16, 1e21, 5e-324, 1.7976931348623157e308),
]
_TOO_LONG = "9007199254740993.0"
_SPELLINGS = ["1E5", "1.50", "100e-2", "-0.0e0", "0.30000000000000004441", _TOO_LONG]
_TEXTS = [
    *("", "plain", "caf\u00e9", "cafe\u0301", "도서 제목", "שלום", "İıßẞ", "\uff5e", "\U00010000"),
    *("👩‍👩‍👧", "\x00\x1b[31m\x7f", "\u2028\u2029", "\ufeff", "\uffff", "a\r\nb", '"\\/'),
    *("__proto__", "10", "9", "</script>"),
]
_TYPED = [{"!decimal": "1.50"}, {"!float": "nan"}, {"!date": "2024-02-29"}, {"!set": [1, 2]}]
# U+FF5E sorts before U+10000 by code point, and after it in UTF-16.
_STEMS = ["total", "Total", "café", "도서", "\uff5e", "\U00010000", "a b", "x[1.5]", "<b>", "-f"]
_RAW = "@raw@"


def name(rng, index):
    return f"{rng.choice(_STEMS)}.{index}"


def value(rng, depth=3):
    shape = rng.choice(["leaf", "list", "object", "object"]) if depth else "leaf"
    if shape == "list":
        return [value(rng, depth - 1) for _ in range(rng.randrange(4))]
    if shape == "object":
        return {key: value(rng, depth - 1) for key in rng.sample(_TEXTS, rng.randrange(4))}
    return rng.choice(
        [
            rng.choice(_NUMBERS),
            _any_float(rng),
            _RAW + rng.choice(_SPELLINGS),
            rng.choice(_TEXTS),
            rng.choice([None, True, False, *_TYPED]),
        ]
    )


def look_alikes(rng):
    """Two values that differ, though some language would call them equal."""
    pairs = [(1, 1.0), (0.0, -0.0), (1, True), (2**53, 2**53 + 1), ("caf\u00e9", "cafe\u0301")]
    return rng.choice([*pairs, (0.3, 0.1 + 0.2), (None, "null"), ([], {}), ("", "\ufeff")])


def dumps(rng, document):
    """JSON in one of its layouts, with the spellings of numbers that `json` would not write."""
    text = json.dumps(document, ensure_ascii=rng.random() < 0.5, sort_keys=rng.random() < 0.5)
    return re.sub(f'"{_RAW}([^"]*)"', r"\1", text)


def dumps_stored(rng, document):
    """As `dumps`, for a committed file. There, a number that a float would round is a decimal."""
    return dumps(rng, document).replace(_TOO_LONG, json.dumps({"!decimal": _TOO_LONG}))


def _any_float(rng):
    # With this bit of the exponent clear, it is never NaN or an infinity.
    bits = rng.getrandbits(64) & ~(1 << 52)
    return struct.unpack("<d", struct.pack("<Q", bits))[0]
