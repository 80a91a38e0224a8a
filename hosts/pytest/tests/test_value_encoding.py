import collections
import dataclasses
import decimal
import enum
import json
import random
import subprocess
import sys
import types
import uuid
from datetime import date, datetime, time, timedelta, timezone
from decimal import Decimal
from fractions import Fraction
from pathlib import PurePosixPath, PureWindowsPath
from zoneinfo import ZoneInfo

import attrs
import pytest

import nightward
from nightward._values import encode
from nightward._values.plain import encode_plain
from nightward._values.writer import encode_any
from nightward.errors import NightwardError


class Color(enum.Enum):
    RED = 1


class Light(enum.Enum):
    RED = 1


class Level(enum.IntEnum):
    HIGH = 3


class Currency(str, enum.Enum):
    EURO = "eur"


class Access(enum.Flag):
    WRITE = 2
    READ = 4
    BOTH = 6


class Loud(str):
    def __str__(self):
        return self.upper()


@dataclasses.dataclass(frozen=True)
class User:
    name: object


@dataclasses.dataclass(frozen=True)
class Team:
    name: object


@attrs.define
class Point:
    x: int
    _y: int


class HttpError(Exception):
    def __init__(self, status):
        super().__init__()
        self.status = status

    def __str__(self):
        return f"status {self.status}"


Pair = collections.namedtuple("Pair", "left right")
PARIS = ZoneInfo("Europe/Paris")


def stored(value, root=None):
    text = encode(value, root)
    assert text.isascii()
    return json.loads(text)


def assert_stored_as(value, expected):
    # Compared as text, because 1, 1.0 and True are equal in Python.
    assert json.dumps(stored(value), sort_keys=True) == json.dumps(expected, sort_keys=True)


def nested(depth, leaf):
    for _ in range(depth):
        leaf = [leaf]
    return leaf


def run_python(code):
    done = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True)
    return done.stdout.strip()


@pytest.mark.parametrize(
    ("value", "expected"),
    [
        ((1, Pair(2.0, True)), [1, [2.0, True]]),
        ([Level.HIGH, Currency.EURO, Loud("quiet")], [3, "eur", "quiet"]),
        (collections.Counter("aab"), {"a": 2, "b": 1}),
        ({10: "a", 2.5: "b", True: "c", 1e16: 0}, {"10": "a", "2.5": "b", "true": "c", "1e+16": 0}),
        ({None: 1}, {"null": 1}),
        ({Level.HIGH: {Currency.EURO: 1}}, {"3": {"eur": 1}}),
        (["é😀\x00", -0.0, "\\ud800"], ["é😀\x00", -0.0, "\\ud800"]),
        ({"!important": '"!type":'}, {"!important": '"!type":'}),
    ],
)
def test_what_nightward_0_3_accepted_keeps_its_json(value, expected):
    assert_stored_as(value, expected)


@pytest.mark.parametrize(
    ("value", "expected"),
    [
        (Decimal("1.50"), {"!decimal": "1.50"}),
        (float("nan"), {"!float": "nan"}),
        (float("-inf"), {"!float": "-inf"}),
        (1 - 2j, {"!complex": "1-2j"}),
        (Fraction(2, 6), {"!fraction": "1/3"}),
        (date(2024, 1, 2), {"!date": "2024-01-02"}),
        (time(3, 4), {"!time": "03:04:00"}),
        (datetime(2024, 1, 2, tzinfo=timezone.utc), {"!datetime": "2024-01-02T00:00:00+00:00"}),
        (datetime(2024, 1, 2, tzinfo=ZoneInfo("UTC")), {"!datetime": "2024-01-02T00:00:00+00:00"}),
        (
            datetime(2024, 1, 2, tzinfo=PARIS),
            {"!datetime": "2024-01-02T00:00:00+01:00[Europe/Paris]"},
        ),
        (timedelta(days=27, minutes=3, milliseconds=500), {"!duration": "P27DT3M0.5S"}),
        (timedelta(seconds=-10), {"!duration": "-PT10S"}),
        (timedelta(0), {"!duration": "PT0S"}),
        (uuid.UUID(int=1), {"!uuid": "00000000-0000-0000-0000-000000000001"}),
        (Color.RED, {"!enum": "Color.RED"}),
        (Access.BOTH, {"!enum": "Access.READ|WRITE"}),
        (Access(0), {"!enum": "Access.0"}),
        ("café\n".encode(), {"!bytes": "café\n"}),
        (b"caf\xe9 a\\b", {"!bytes": "caf\\xe9 a\\\\b"}),
        (bytearray(b"\x00\x01\xff"), {"!bytes": "base64:AAH/"}),
        (PureWindowsPath(r"data\a.csv"), {"!path": "data/a.csv"}),
        (frozenset([1]), {"!set": [1]}),
        (types.MappingProxyType({"a": 1}), {"a": 1}),
        ({1: "a", "1": "b"}, {"!map": [[1, "a"], ["1", "b"]]}),
        ({(1, 2): "a"}, {"!map": [[[1, 2], "a"]]}),
        ({float("inf"): 1}, {"!map": [[{"!float": "inf"}, 1]]}),
        ({"!set": [], "!!type": 1}, {"!!set": [], "!!!type": 1}),
        (User({"r"}), {"!type": "User", "name": {"!set": ["r"]}}),
        (Point(1, 2), {"!type": "Point", "x": 1, "_y": 2}),
        (collections.deque([1]), {"!type": "deque", "items": [1]}),
        (KeyError("id"), {"!type": "KeyError", "message": "id"}),
        (
            HttpError(404),
            {
                "!type": "HttpError",
                "message": "status 404",
                "args": [],
                "attributes": {"status": 404},
            },
        ),
    ],
)
def test_a_typed_value_is_stored_with_its_tag(value, expected):
    assert_stored_as(value, expected)


def test_an_exception_keeps_its_cause_and_no_machine_path():
    error = RuntimeError("no settings")
    error.__cause__ = FileNotFoundError(2, "missing", "/home/ann/shop/a.toml")
    assert stored(error, PurePosixPath("/home/ann/shop"))["cause"] == {
        "!type": "FileNotFoundError",
        "args": [2, "missing"],
        "attributes": {"filename": {"!path": "./a.toml"}},
    }


def test_only_paths_under_the_root_become_relative():
    paths = map(PurePosixPath, ["/shop/data/a", "/shop", "/shop2/a", "data/a"])
    texts = [path["!path"] for path in stored(list(paths), PurePosixPath("/shop"))]
    assert texts == ["./data/a", "./", "/shop2/a", "data/a"]


def test_a_decimal_ignores_the_context():
    with decimal.localcontext() as context:
        context.capitals, context.prec = 0, 1
        assert stored(Decimal("1.23E+30")) == {"!decimal": "1.23E+30"}


def test_a_repeated_key_keeps_every_value_in_order():
    class Query(collections.UserDict):
        def multi_items(self):
            return [("tag", "b"), ("tag", "a")]

    assert stored(Query(tag="a")) == {"!type": "MultiDict", "items": {"tag": ["b", "a"]}}


def test_an_integer_may_have_any_size():
    limit = sys.get_int_max_str_digits()
    digits = "1" + "0" * 5000
    assert encode({10**5000: -(10**5000)}) == f'{{"{digits}":-{digits}}}'
    assert sys.get_int_max_str_digits() == limit


@pytest.mark.parametrize(
    ("value", "advice"),
    [
        (object(), "@nightward.encoder(object)"),
        (User, "@nightward.encoder(type)"),
        ("\ud800", "surrogate"),
        ("\ud83d" + "\ude00", "surrogate"),
        (PurePosixPath("\udcff"), "surrogate"),
    ],
    ids=["object", "class", "surrogate", "surrogate pair", "undecodable path"],
)
def test_what_cannot_be_encoded_is_marked_in_place(value, advice):
    result = stored({"bad": value, "good": 1})
    assert advice in result["bad"]["!unsupported"]
    assert result["good"] == 1


def test_a_key_with_a_surrogate_is_marked():
    ((key, _),) = stored({"\ud83d" + "\ude00": 1})["!map"]
    assert "surrogate" in key["!unsupported"]


def test_an_iterator_is_not_consumed():
    numbers = iter([1, 2])
    assert "list(" in stored(numbers)["!unsupported"]
    assert list(numbers) == [1, 2]


def test_a_cycle_is_marked_but_a_shared_part_is_not():
    shared = [1]
    value = [shared, shared]
    value += [value, value]
    first, second, *cycles = stored(value)
    assert first == second == [1]
    assert ["contains itself" in cycle["!unsupported"] for cycle in cycles] == [True, True]


def test_deep_nesting_does_not_depend_on_the_recursion_limit():
    assert encode(nested(1000, 1)) == "[" * 1000 + "1" + "]" * 1000
    assert encode(nested(999, Decimal(1))) == "[" * 999 + '{"!decimal":"1"}' + "]" * 999
    with pytest.raises(NightwardError, match="more than 1000 levels"):
        encode(nested(1000, Decimal(1)))


def test_runaway_nesting_is_refused_under_a_raised_recursion_limit():
    output = run_python(
        "import sys; from nightward._values import encode\n"
        "sys.setrecursionlimit(10**7); value = []\n"
        "for _ in range(300_000): value = [value]\n"
        "try: encode(value)\n"
        "except Exception as error: print(error)"
    )
    assert "more than 1000 levels" in output


def test_no_library_is_imported_for_a_value_from_elsewhere():
    output = run_python(
        "import sys; from nightward._values import encode\n"
        "encode([{1}, object(), {(1,): 2}])\n"
        "print({'numpy', 'pandas', 'polars', 'pydantic', 'attr', 'attrs'} & set(sys.modules))"
    )
    assert output == "set()"


def test_a_hook_reaches_subclasses_and_wraps_its_result_with_the_type():
    class Money:
        def __init__(self, form):
            self.form = form

    class Tip(Money):
        pass

    assert "!unsupported" in stored(Money(1))
    nightward.encoder(Money)(lambda money: money.form)
    assert stored(Tip({"cents": 5})) == {"!type": "Tip", "cents": 5}
    assert stored(Money(5)) == {"!type": "Money", "value": 5}
    assert stored(Money({"value": 5})) == {"!type": "Money", "value": {"value": 5}}
    assert stored(Money({"!type": "Tip"})) == {"!type": "Money", "!!type": "Tip"}


def test_a_hook_wins_over_a_json_base_class():
    class Row(dict):
        pass

    nightward.encoder(Row)(len)
    assert stored([Row(a=1)]) == [{"!type": "Row", "value": 1}]


@pytest.mark.parametrize("cls", [float, dict, object])
def test_plain_types_cannot_have_a_hook(cls):
    with pytest.raises(NightwardError, match="cannot have an encoder"):
        nightward.encoder(cls)(repr)


PLAIN_LEAVES = [
    None,
    True,
    False,
    0,
    1,
    1.0,
    0.0,
    -0.0,
    1e16,
    2**70,
    "",
    "1",
    "a",
    "é",
    "😀",
    "nan",
]
# No two of these are the same to a user, though many are equal, or print alike, in Python.
LEAVES = [
    *PLAIN_LEAVES,
    *map(float, ["nan", "inf", "-inf"]),
    *map(Decimal, ["1", "1.0", "1.00", "NaN"]),
    *[Fraction(1), 1 + 0j, Color.RED, Light.RED, "Color.RED", uuid.UUID(int=0)],
    *[b"", b"1", b"a", b"\x00", b"base64:AA==", b"caf\xe9", b"caf\\xe9", PurePosixPath("a")],
    *[date(2024, 1, 2), time(0), timedelta(0), timedelta(microseconds=1), timedelta(days=1)],
    *[
        datetime(2024, 1, 2, tzinfo=zone)
        for zone in (None, timezone.utc, timezone(timedelta(hours=1)), PARIS, ZoneInfo("CET"))
    ],
    datetime(2024, 1, 2, fold=1),
]
KEYS = ["a", "name", "!type", "!!type", "!set", "!map", "!decimal", "!unsupported", 'x"!set']


def generate(rng, leaves, kinds, depth=3):
    """A random value, and a description that is equal only for values that are the same."""
    kind = rng.choice(kinds) if depth and rng.random() < 0.7 else "leaf"
    if kind == "leaf":
        index = rng.randrange(len(leaves))
        return leaves[index], index
    children = [generate(rng, leaves, kinds, depth - 1) for _ in range(rng.randrange(3))]
    values, descriptions = [value for value, _ in children], tuple(text for _, text in children)
    if kind == "list":
        return rng.choice([list, tuple])(values), ("list", descriptions)
    if kind in (User, Team):
        return kind(values), (kind, descriptions)
    if kind == "set":
        index = rng.randrange(len(leaves))
        return {leaves[index]}, ("set", index)
    keys = rng.sample(KEYS if kind == "dict" else [1, 2.5, None, "a", (1,)], len(children))
    described = frozenset(zip(keys, descriptions, strict=True))
    return dict(zip(keys, values, strict=True)), ("dict", described)


@pytest.mark.parametrize("seed", range(4))
def test_different_values_never_encode_the_same(seed):
    rng = random.Random(seed)
    seen = {}
    for _ in range(5000):
        value, description = generate(rng, LEAVES, ["list", "dict", "mixed", "set", User, Team])
        text = json.dumps(stored(value), sort_keys=True)
        assert seen.setdefault(text, description) == description, text
    assert len(seen) > 1000


@pytest.mark.parametrize("seed", range(4))
def test_the_fast_path_agrees_with_the_general_one(seed):
    rng = random.Random(seed)
    leaves = [*PLAIN_LEAVES, float("nan"), "\ud83d" + "\ude00", Loud("a"), Level.HIGH, b"a"]
    taken = 0
    for _ in range(5000):
        value, _ = generate(rng, leaves, ["list", "dict", "mixed"])
        if (fast := encode_plain(value)) is not None:
            taken += 1
            texts = {json.dumps(json.loads(t), sort_keys=True) for t in (fast, encode_any(value))}
            assert len(texts) == 1, value
    assert taken > 1000
