"""Seeded properties of the encoder, over values built to be mistaken for each other."""

import dataclasses
import enum
import json
import random
from datetime import date, datetime, time, timedelta, timezone
from decimal import Decimal
from fractions import Fraction
from pathlib import PurePosixPath
from uuid import UUID

from nightward._values import encode
from nightward._values.plain import encode_plain
from nightward._values.writer import encode_any

TEXTS = ["", "1", "nan", "2024-01-02", "é", "😀", "value", "A", "Color.RED", '"!set":', "\\ud83d"]
KEYS = ["a", "value", "message", "!set", "!!set", "!type", "!map", "!date", "!decimal", "!x"]
PLAIN = [None, True, False, 0, 1, 10**30, 0.0, -0.0, 1.0, 0.1 + 0.2, 0.3, 5e-324, *TEXTS]
TYPED = [
    *map(float, ["nan", "inf", "-inf"]),
    *map(Decimal, ["1", "1.0", "NaN"]),
    *enum.Enum("Color", ["RED", "BLUE"]),
    *[b"", b"1", b"\0", b"base64:AA==", b"abcd\0", b"abcd\\x00", b"abcd\x80", "abcd\x80".encode()],
    *[date(2024, 1, 2), datetime(2024, 1, 2), datetime(2024, 1, 2, tzinfo=timezone.utc), time()],
    *[timedelta(0), timedelta(1), timedelta(seconds=1), timedelta(seconds=10), timedelta(-1)],
    *[Fraction(1), 1 + 0j, UUID(int=1), PurePosixPath("1")],
]
RECORDS = [dataclasses.make_dataclass(name, ["value"]) for name in "AB"]


def generate(rng, leaves, depth, *, typed):
    """A value, and a description that is equal only for values that a user would call the same."""
    kinds = ["leaf", "list", "dict", *(["set", "map", "record", "error"] if typed else [])]
    kind = rng.choice(kinds) if depth else "leaf"
    if kind == "leaf":
        index = rng.randrange(len(leaves))
        return leaves[index], index
    parts = [generate(rng, leaves, depth - 1, typed=typed) for _ in range(rng.randrange(3))]
    values, meanings = [value for value, _ in parts], tuple(meaning for _, meaning in parts)
    if kind == "list":
        return rng.choice([list, tuple])(values), (kind, meanings)
    if kind == "record":
        record = rng.choice(RECORDS)
        return record(values), (record, meanings)
    if kind == "error":
        return ValueError(*values), (kind, meanings)
    if kind == "set":
        index = rng.randrange(len(leaves))
        return {leaves[index]}, (kind, index)
    keys = rng.sample(KEYS if kind == "dict" else [(), (1,), b"a", date(2024, 1, 2)], len(parts))
    return dict(zip(keys, values, strict=True)), frozenset(zip(keys, meanings, strict=True))


def canonical(text):
    def unique(pairs):
        assert len(dict(pairs)) == len(pairs), text
        return dict(pairs)

    return json.dumps(json.loads(text, object_pairs_hook=unique), sort_keys=True)


def test_different_values_never_encode_the_same():
    rng = random.Random(4)
    meanings = {}
    for _ in range(15_000):
        value, meaning = generate(rng, PLAIN + TYPED, rng.randrange(4), typed=True)
        text = canonical(encode(value))
        assert "!unsupported" not in text
        assert meanings.setdefault(text, meaning) == meaning, value
    assert len(meanings) > 3000


def test_plain_data_that_spells_a_typed_value_differs_from_it():
    rng = random.Random(5)
    for _ in range(3000):
        text = canonical(encode([generate(rng, PLAIN + TYPED, 2, typed=True)[0], Decimal(1)]))
        assert canonical(encode(json.loads(text))) != text


def test_the_fast_and_the_general_path_agree():
    rng = random.Random(6)
    keys = [1, 2, 10, True, None, 1.5, 1e16, -0.0, "1", "true", "null", "a", "!set", "\ud800"]
    taken = 0
    for _ in range(10_000):
        value, _ = generate(rng, PLAIN, 3, typed=False)
        if rng.random() < 0.5:
            value = dict.fromkeys(rng.sample(keys, rng.randrange(4)), value)
        if (fast := encode_plain(value)) is not None:
            taken += 1
            assert canonical(fast) == canonical(encode_any(value)[0]), value
    assert 3000 < taken < 9000
