"""How each type of the standard library is encoded."""

import collections
import dataclasses
import enum
import ipaddress
import json
import subprocess
import sys
import threading
import types
from datetime import date, datetime, time, timedelta, timezone
from decimal import Decimal
from fractions import Fraction
from pathlib import PurePosixPath, PureWindowsPath
from uuid import UUID
from zoneinfo import ZoneInfo

import pytest
from werkzeug.datastructures import ImmutableMultiDict

import nightward
from nightward._values import encode
from nightward.errors import NightwardError

Color = enum.Enum("Color", ["RED"])
Level = enum.IntEnum("Level", ["LOW"])
Mode = enum.Flag("Mode", ["W", "R"])
Word = enum.Enum("Word", {"YES": "y"}, type=str)
Point = collections.namedtuple("Point", "x y")
BERLIN = ZoneInfo("Europe/Berlin")


@dataclasses.dataclass(slots=True)
class User:
    name: str
    roles: object = None


class Declined(Exception):
    def __init__(self, code):
        super().__init__("declined")
        self.code = code


def caused(error, cause):
    error.__cause__ = cause
    return error


def encoded(value, root=None):
    return json.loads(encode(value, root))


FORMS = [
    ((1, 1.0, True, None, "é"), [1, 1.0, True, None, "é"]),
    (Point(1, 2), [1, 2]),
    (User("a"), {"!type": "User", "name": "a", "roles": None}),
    (types.SimpleNamespace(a=1), {"!type": "SimpleNamespace", "a": 1}),
    (Color.RED, {"!enum": "Color.RED = 1"}),
    (Mode.W | Mode.R, {"!enum": "Mode.R|W = 3"}),
    (Mode(0), {"!enum": "Mode.0 = 0"}),
    ([Level.LOW, Word.YES], [1, "y"]),
    (Decimal("1.50"), {"!decimal": "1.50"}),
    (Decimal("NaN"), {"!decimal": "NaN"}),
    (Fraction(2, 6), {"!fraction": "1/3"}),
    (1 - 2j, {"!complex": "1-2j"}),
    (float("nan"), {"!float": "nan"}),
    (float("-inf"), {"!float": "-inf"}),
    (date(2024, 1, 2), {"!date": "2024-01-02"}),
    (time(3, 4, 5, 6), {"!time": "03:04:05.000006"}),
    (datetime(2024, 1, 2), {"!datetime": "2024-01-02T00:00:00"}),
    (datetime(2024, 1, 2, fold=1), {"!datetime": "2024-01-02T00:00:00[fold]"}),
    (datetime(2024, 1, 2, tzinfo=timezone.utc), {"!datetime": "2024-01-02T00:00:00+00:00"}),
    (
        datetime(2024, 1, 2, tzinfo=BERLIN),
        {"!datetime": "2024-01-02T00:00:00+01:00[Europe/Berlin]"},
    ),
    (timedelta(0), {"!duration": "PT0S"}),
    (timedelta(days=30), {"!duration": "P30D"}),
    (timedelta(seconds=10), {"!duration": "PT10S"}),
    (-timedelta(days=1, minutes=61, microseconds=5), {"!duration": "-P1DT1H1M0.000005S"}),
    (UUID(int=1), {"!uuid": "00000000-0000-0000-0000-000000000001"}),
    (PureWindowsPath(r"a\b"), {"!path": "a/b"}),
    (b"GET /\r\n", {"!bytes": "GET /\r\n"}),
    (bytearray(b"ab\\cd\xff"), {"!bytes": "ab\\\\cd\\xff"}),
    (memoryview(b"\0\1\2"), {"!bytes": "base64:AAEC"}),
    (frozenset([1]), {"!set": [1]}),
    (collections.deque([1]), {"!type": "deque", "items": [1]}),
    (range(3), {"!type": "range", "start": 0, "stop": 3, "step": 1}),
    (ipaddress.ip_network("192.0.2.0/24"), {"!type": "IPv4Network", "value": "192.0.2.0/24"}),
    (types.MappingProxyType({"a": 1}), {"a": 1}),
    (collections.ChainMap({"a": 1}, {"a": 2}), {"a": 1}),
    (collections.Counter("aa"), {"a": 2}),
    ({404: "a"}, {"404": "a"}),
    ({1: "a", "1": "b"}, {"!map": [[1, "a"], ["1", "b"]]}),
    ({(1, 2): "a"}, {"!map": [[[1, 2], "a"]]}),
    ({date(2024, 1, 2): 1}, {"!map": [[{"!date": "2024-01-02"}, 1]]}),
    ({"!set": [1], "!!date": 2, "!other": 3}, {"!!set": [1], "!!!date": 2, "!other": 3}),
    (
        caused(ValueError("no"), KeyError(1, 2)),
        {"!type": "ValueError", "message": "no", "cause": {"!type": "KeyError", "args": [1, 2]}},
    ),
    (Declined(51), {"!type": "Declined", "message": "declined", "attributes": {"code": 51}}),
    (
        OSError(2, "gone", "a.txt"),
        {
            "!type": "FileNotFoundError",
            "args": [2, "gone"],
            "attributes": {"filename": {"!path": "a.txt"}},
        },
    ),
]


@pytest.mark.parametrize(("value", "form"), FORMS, ids=[type(value).__name__ for value, _ in FORMS])
def test_each_type_has_its_documented_form(value, form):
    # As text, so that 1, 1.0 and True are told apart.
    assert json.dumps(encoded(value), sort_keys=True) == json.dumps(form, sort_keys=True)


def test_a_path_in_the_project_is_relative_to_it():
    paths = [PurePosixPath(text) for text in ("/app/out/a", "/app", "out/a", "/apple")]
    assert [path["!path"] for path in encoded(paths, PurePosixPath("/app"))] == [
        "./out/a",
        "./",
        "out/a",
        "/apple",
    ]


def test_a_mapping_with_repeated_keys_keeps_them_all():
    class Query(collections.UserDict):
        def multi_items(self):
            return [("tag", "b"), ("tag", "a")]

    assert encoded(Query(tag="a")) == {"!type": "MultiDict", "items": {"tag": ["b", "a"]}}


def test_a_flask_query_is_a_plain_object_until_a_key_repeats():
    assert encoded(ImmutableMultiDict([("tag", "b"), ("n", "1")])) == {"tag": "b", "n": "1"}
    assert encoded(ImmutableMultiDict([("tag", "b"), ("n", "1"), ("tag", "a")])) == {
        "!type": "MultiDict",
        "items": {"tag": ["b", "a"], "n": ["1"]},
    }


def test_repeated_keys_of_a_text_subclass_keep_the_order_of_their_values():
    class Name(str):
        pass

    class Headers(collections.UserDict):
        def items(self):
            return [(Name("Via"), "b"), (Name("Via"), "a")]

    assert encoded(Headers()) == {"!type": "MultiDict", "items": {"Via": ["b", "a"]}}


@pytest.mark.parametrize(
    ("value", "why"),
    [
        (object(), "a value of type object cannot be captured"),
        (threading.Lock(), "lock cannot be captured"),
        ("\ud83d\ude00", "surrogate"),
        (iter([1]), "would use it up"),
    ],
    ids=["object", "lock", "surrogates", "iterator"],
)
def test_what_cannot_be_encoded_is_marked_in_place(value, why):
    before, marked = encoded([1, value])
    assert (before, list(marked)) == (1, ["!unsupported"])
    assert why in marked["!unsupported"]


def test_a_cycle_is_marked_but_a_shared_part_is_not():
    shared = [Decimal(1)]
    value = [shared, shared]
    value.append(value)
    first, second, third = encoded(value)
    assert first == second == [{"!decimal": "1"}]
    assert "contains itself" in third["!unsupported"]


def test_encoding_alters_nothing():
    items = iter([1, 2])
    counts = collections.defaultdict(list, b=[2, 1], a=[])
    encode([items, counts])
    assert (list(items), list(counts.items())) == ([1, 2], [("b", [2, 1]), ("a", [])])


@pytest.mark.parametrize(("leaf", "text"), [(1, "1"), (Decimal(1), '{"!decimal":"1"}')])
@pytest.mark.parametrize("depth", [500, 999])
def test_deep_values_are_encoded(leaf, text, depth):
    for _ in range(depth):
        leaf = [leaf]
    assert encode(leaf) == "[" * depth + text + "]" * depth


def test_a_value_without_a_bottom_is_refused():
    value = []
    for _ in range(100_000):
        value = [value]
    with pytest.raises(NightwardError, match="more than 1000 levels"):
        encode(value)


def test_integers_of_any_size_are_exact():
    digits = "1" + "0" * 9999 + "7"
    number = 10**10_000 + 7
    assert encode({number: -number}) == f'{{"{digits}":-{digits}}}'


def test_a_hook_covers_subclasses_and_its_result_is_encoded_in_turn():
    class Money:
        amount = Decimal("1.50")

    class Tip(Money):
        pass

    class Code(str):
        pass

    nightward.encoder(Money)(lambda money: {"amount": money.amount})
    assert encode(Code("a")) == '"a"'
    nightward.encoder(Code)(lambda code: code.upper())
    assert encoded([Tip(), Code("a")]) == [
        {"!type": "Tip", "amount": {"!decimal": "1.50"}},
        {"!type": "Code", "value": "A"},
    ]


def test_a_hook_that_returns_its_argument_is_a_cycle():
    class Loop:
        pass

    nightward.encoder(Loop)(lambda loop: loop)
    assert "contains itself" in encoded(Loop())["value"]["!unsupported"]


@pytest.mark.parametrize("cls", [str, dict, object, bool, "Money"])
def test_plain_data_cannot_have_a_hook(cls):
    with pytest.raises(NightwardError):
        nightward.encoder(cls)(str)


@pytest.mark.parametrize(
    ("imports", "value", "loaded"),
    [
        ("import decimal", "[{1}, decimal.Decimal(1), object(), KeyError(), {(1,): 2}]", []),
        ("import re", "[re.compile(''), type('Plain', (), {})(), len]", []),
        ("import msgspec", "msgspec.defstruct('S', [])()", ["msgspec"]),
        ("import numpy", "numpy.arange(2)", ["numpy"]),
        ("import pydantic", "pydantic.create_model('M', a=(int, 1))()", ["pydantic"]),
    ],
)
def test_no_library_is_imported_unless_the_value_comes_from_it(imports, value, loaded):
    libraries = {"attr", "docx", "numpy", "openpyxl", "pandas", "polars", "pydantic", "pypdf"}
    libraries |= {"django", "flask", "httpx", "lxml", "msgspec", "pyarrow", "requests", "scipy"}
    libraries |= {"sqlalchemy", "sqlite3", "starlette", "werkzeug", "xarray"}
    program = (
        f"{imports}; import sys, nightward.adapters, nightward.pytest_plugin, nightward.scrub\n"
        f"nightward._values.encode({value}); print(*sorted(sys.modules.keys() & {libraries}))"
    )
    output = subprocess.check_output([sys.executable, "-c", program], text=True)
    assert output.split() == loaded


def test_runaway_nesting_is_refused_under_a_raised_recursion_limit():
    program = (
        "import sys; from nightward._values import encode\n"
        "sys.setrecursionlimit(10**7); value = []\n"
        "for _ in range(300_000): value = [value]\n"
        "try: encode(value)\n"
        "except Exception as error: print(error)"
    )
    assert "1000 levels" in subprocess.check_output([sys.executable, "-c", program], text=True)


def test_every_reference_back_is_marked_as_a_cycle():
    value = []
    value += [value, value]
    assert ["contains itself" in part["!unsupported"] for part in encoded(value)] == [True, True]
