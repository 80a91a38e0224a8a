"""Values whose snapshots differ are never stored alike."""

import json
from collections import OrderedDict, defaultdict, namedtuple
from dataclasses import field, make_dataclass
from datetime import date, datetime, timedelta, timezone
from decimal import Decimal
from enum import IntEnum

from syrupy.extensions.amber.serializer import AmberDataSerializer, Repr
from syrupy.extensions.json import JSONSnapshotExtension

from nightward._snapshots.stored import from_amber, from_json, left_out
from nightward._values import encode

NOON = datetime(2024, 1, 2, 12)
TEXTS = [
    "",
    "1",
    "a",
    "a\n",
    "a\nb",
    "a\n  b",
    "a,\n  'b'",
    "'''",
    "a\n''',\nb",
    "a\x0cb\n",
    "\ud800",
]
REPRS = ["1", "01", "1.00", "'a\\nb'", "a\nb", "a,\n  b", "a=1", "'a': 1", "list([\n", "T(\n)"]
LEAVES = [
    *(1, 1.0, True, None, -0.0, 0.0, float("nan"), b"a", bytearray(b"a"), IntEnum("E", "A").A),
    *(Decimal("1"), Decimal("1.0"), date(2024, 1, 2), NOON, NOON.replace(fold=1)),
    *(NOON.replace(tzinfo=zone) for zone in (timezone.utc, timezone(timedelta(0), "UTC"))),
    *TEXTS,
    *map(Repr, REPRS),
]
CONTAINERS = [
    lambda part: [part],
    lambda part: [part, 1],
    lambda part: (part,),
    lambda part: {"a": part},
    lambda part: {1: part},
    lambda part: {"1": part},
    lambda part: {"!type": "T", "a": part},
    lambda part: OrderedDict(a=part, b=1),
    lambda part: OrderedDict(b=1, a=part),
    lambda part: defaultdict(None, a=part),
    lambda part: type("T", (list,), {})([part]),
    lambda part: type("T", (tuple,), {})([part]),
    namedtuple("T", "a"),
    make_dataclass("Printed", ["text"]),
]


def stored(value):
    seen = []

    def watch(data, path):
        seen.append(data)
        return data

    text = AmberDataSerializer.serialize(value, matcher=watch)
    return text, from_amber(text, seen, encode, whole=False).value


def canonical(value):
    return json.dumps(json.loads(encode(value)), sort_keys=True)


def test_what_is_stored_determines_the_snapshot():
    once = [wrap(leaf) for wrap in CONTAINERS for leaf in LEAVES]
    twice = [wrap(inner) for wrap in CONTAINERS[:4] for inner in once]
    texts = {}
    for value in [*LEAVES, *once, *twice, set(), frozenset(), {}, {1}, frozenset([1]), [], ()]:
        text, data = stored(value)
        assert "!unsupported" not in canonical(data)
        assert texts.setdefault(canonical(data), text) == text


def test_plain_data_is_stored_as_itself():
    value = {"a": [1, 2.5, None, {"b: c": "x\n\n  y,\n'''"}, [], {}], "it's": "z\n", "": True}
    assert stored(value)[1] == value


def test_the_order_of_a_json_snapshot_counts():
    texts = [JSONSnapshotExtension().serialize(OrderedDict.fromkeys(keys)) for keys in ("ab", "ba")]
    assert from_json(texts[0]).value == {"a": None, "b": None}
    assert canonical(from_json(texts[1]).value) != canonical(from_json(texts[0]).value)


def test_a_field_is_left_out_unless_the_repr_has_all_of_it():
    class Price:
        def __init__(self):
            self.net, self.tax, self.rate = 1, 2, 0.125

        def __repr__(self):
            return "Price(net=1, surtax=2, rate=0.12)"

    value = {"it's": [Price()]}
    data = from_amber(AmberDataSerializer.serialize(value), value["it's"], encode, whole=True).value
    assert sorted(left_out(data)) == [rf"$['it\'s'][0].value.{key}" for key in ("rate", "tax")]


def test_a_secret_that_a_repr_hides_is_masked():
    login = make_dataclass("Login", ["user", ("password", str, field(repr=False))])("a", "hunter22")
    text = canonical(from_amber(repr(login), [login], encode, whole=True).value)
    assert "field password" in text
    assert "hunter22" not in text
