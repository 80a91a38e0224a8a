"""Values that release 0.4.0 stored whole. Each expectation is what its encoder gives."""

import collections
import dataclasses
import enum
import functools
import http
import ipaddress
import json
import re
import subprocess
import time
import typing
import urllib.parse
from decimal import Decimal

import attrs
import numpy as np
import pandas as pd
import polars as pl
import pydantic
import pytest
import requests
import sqlmodel
from werkzeug.datastructures import CombinedMultiDict, MultiDict

from nightward._values import encode_with_notes

T = typing.TypeVar("T")


class Point(typing.NamedTuple):
    x: int = 1

    @property
    def double(self):
        return self.x * 2


class Email(str):
    PATTERN = re.compile(".+@.+")
    _interned: typing.ClassVar = {}

    @functools.cached_property
    def domain(self):
        return self.partition("@")[2]


class Planet(enum.Enum):
    EARTH = (5.97, 6.37)


class Dotted(dict):
    def __init__(self, **items):
        super().__init__(**items)
        self.__dict__ = self


class Wrapper(collections.abc.Mapping):
    def __init__(self, **items):
        self._items = items

    def __getitem__(self, key):
        return self._items[key]

    def __iter__(self):
        return iter(self._items)

    def __len__(self):
        return len(self._items)


class Tags(collections.abc.Set):
    def __init__(self, *items):
        self._items = set(items)

    def __contains__(self, item):
        return item in self._items

    def __iter__(self):
        return iter(self._items)

    def __len__(self):
        return len(self._items)


@dataclasses.dataclass
class Page(typing.Generic[T]):
    size: int = 1
    LIMIT: typing.ClassVar[int] = 10

    @functools.cached_property
    def half(self):
        return self.size / 2


@attrs.frozen(cache_hash=True)
class Box:
    size: int = 1

    @functools.cached_property
    def half(self):
        return self.size / 2


class Row(sqlmodel.SQLModel, table=True):
    id: int = sqlmodel.Field(default=1, primary_key=True)


class Frame(pd.DataFrame):
    @property
    def _constructor(self):
        return Frame


def after_reading(value, name):
    getattr(value, name)
    return value


def raised_by(code):
    try:
        exec(code, {})
    except Exception as error:
        return error


def error(name, message):
    return {"!type": name, "message": message}


def series(kind, *values):
    return {"!type": "Series", "name": None, "type": kind, "values": list(values)}


def table(kind):
    return {"!type": "DataFrame", "columns": [{"name": "a", "type": kind}], "rows": [{"a": 1}]}


KEPT = [
    (Point(), [1]),
    (after_reading(Email("a@b"), "domain"), "a@b"),
    ({Email("a@b"): 1}, {"a@b": 1}),
    (Planet.EARTH, {"!type": "Planet", "name": "EARTH", "value": [5.97, 6.37]}),
    ({http.HTTPStatus.OK: http.HTTPStatus.CREATED}, {"200": 201}),
    (re.I | re.M, 10),
    (collections.defaultdict(list, a=[1]), {"a": [1]}),
    (collections.OrderedDict(a=1), {"a": 1}),
    (collections.UserDict(a=1), {"a": 1}),
    (collections.UserList([1]), {"!type": "UserList", "items": [1]}),
    (collections.OrderedDict(a=1).keys(), {"!set": ["a"]}),
    (Dotted(a=[1]), {"a": [1]}),
    (Wrapper(a=[1]), {"a": [1]}),
    (Tags(1), {"!set": [1]}),
    (urllib.parse.urlsplit("a://b/c"), ["a", "b", "/c", "", ""]),
    (time.strptime("2024", "%Y"), [2024, 1, 1, 0, 0, 0, 0, 1, -1]),
    (
        after_reading(ipaddress.ip_network("192.0.2.1/32"), "hostmask"),
        {"!type": "IPv4Network", "value": "192.0.2.1/32"},
    ),
    (ipaddress.ip_interface("192.0.2.1/24"), {"!type": "IPv4Interface", "value": "192.0.2.1/24"}),
    (after_reading(Page[int](), "half"), {"!type": "Page", "size": 1}),
    (after_reading(Box(), "half"), {"!type": "Box", "size": 1}),
    (Row(), {"!type": "Row", "id": 1}),
    (pydantic.AnyUrl("a://b/"), {"!type": "Url", "value": "a://b/"}),
    (raised_by("nope"), error("NameError", "name 'nope' is not defined")),
    (raised_by("().nope"), error("AttributeError", "'tuple' object has no attribute 'nope'")),
    (raised_by("import nope"), error("ModuleNotFoundError", "No module named 'nope'")),
    (StopIteration(1), {"!type": "StopIteration", "args": [1]}),
    (SystemExit(3), {"!type": "SystemExit", "args": [3]}),
    (
        raised_by("'é'.encode('ascii')"),
        {"!type": "UnicodeEncodeError", "args": ["ascii", "é", 0, 1, "ordinal not in range(128)"]},
    ),
    (
        subprocess.TimeoutExpired("a", 1),
        {
            **error("TimeoutExpired", "Command 'a' timed out after 1 seconds"),
            "args": ["a", 1],
            "attributes": {"cmd": "a", "timeout": 1, "output": None, "stderr": None},
        },
    ),
    (requests.structures.CaseInsensitiveDict(Accept="a"), {"Accept": "a"}),
    (CombinedMultiDict([MultiDict({"a": "1"})]), {"a": "1"}),
    (np.datetime64("2024-01-02T03", "h"), {"!datetime": "2024-01-02T03:00:00"}),
    (np.timedelta64(-3, "5m"), {"!duration": "-PT15M"}),
    (np.timedelta64(1, "as"), {"!duration": "PT0.000000000000000001S"}),
    (
        after_reading(np.ma.array([1], mask=[1], dtype="i1"), "fill_value").copy(),
        {"!type": "MaskedArray", "dtype": "int8", "shape": [1], "values": [{"!type": "masked"}]},
    ),
    (after_reading(pd.Series(["a", None], dtype=object), "str"), series("str", "a", None)),
    (pd.Series([None], dtype=object), series("object", None)),
    (pd.Series(["a", Decimal(1)]), series("object", "a", {"!decimal": "1"})),
    (pd.array([1]), {"!type": "ExtensionArray", "type": "Int64", "values": [1]}),
    (Frame({"a": [1]}), table("int64")),
    (pl.DataFrame({"a": [1]}), table("Int64")),
]


@pytest.mark.parametrize(("value", "form"), KEPT, ids=[type(value).__name__ for value, _ in KEPT])
def test_a_value_that_was_stored_whole_keeps_its_bytes(value, form):
    text, notes = encode_with_notes(value)
    assert json.dumps(json.loads(text), sort_keys=True) == json.dumps(form, sort_keys=True)
    assert not notes
