"""State beside a value's content is stored, with a note for the review."""

import builtins
import collections.abc
import dataclasses
import enum
import json
import sys
import time
import types
from datetime import time as clock
from datetime import timedelta
from decimal import Decimal
from http.cookies import SimpleCookie
from zoneinfo import ZoneInfo

import attrs
import numpy as np
import pandas as pd
import pydantic
import pytest
import sqlmodel

from nightward._values import encode, encode_with_notes


def having(value, **attributes):
    for name, attribute in attributes.items():
        setattr(value, name, attribute)
    return value


def subclass(base, **body):
    return type(base)("Sub", (base,), body)


class OrderedSet(collections.abc.Set):
    def __init__(self, items):
        self._items = dict.fromkeys(items)

    def __contains__(self, item):
        return item in self._items

    def __iter__(self):
        return iter(self._items)

    def __len__(self):
        return len(self._items)


class Settings(collections.abc.Mapping):
    def __init__(self, **items):
        self._items = items

    def __getitem__(self, key):
        return self._items[key]

    def __iter__(self):
        return iter(self._items)

    def __len__(self):
        return len(self._items)


@dataclasses.dataclass
class Bill:
    net: int = 1


@attrs.define(slots=False)
class Box:
    size: int = 1


class Account(pydantic.BaseModel):
    _role: int = 0


class Order(sqlmodel.SQLModel, table=True):
    id: int | None = sqlmodel.Field(default=None, primary_key=True)
    total: int


def labelled(base, n):
    class Level(base):
        LOW = 7

    return having(Level.LOW, label=n)


def unpacking(n):
    class Plan(enum.Enum):
        BASIC = (5, 100)

        def __init__(self, *parts):
            self.price, self.quota = parts if n == 1 else reversed(parts)

    return Plan.BASIC


def computing(n):
    @pydantic.dataclasses.dataclass
    class Square:
        side: int

        @pydantic.computed_field
        def area(self) -> int:
            return self.side * n

    return Square(3)


def attrs_with_base(n):
    return attrs.make_class("Tagged", ["tag"], bases=(dict,), slots=True)(n)


def dataclass_over_attrs(n):
    return having(dataclasses.make_dataclass("Crate", [], bases=(Box,))(), size=n)


class Aliased(pydantic.BaseModel, extra="allow"):
    due: int = pydantic.Field(alias="dueOn")


class Kept:
    def __get__(self, value, cls):
        return self.last

    def __set__(self, value, last):
        self.last = last


CASES = {
    "descriptor": lambda n: having(subclass(list, code=Kept())(), code=n),
    "shadowed field": lambda n: Aliased(dueOn=n, due=0),
    "cookie": lambda n: SimpleCookie(f"role={n}"),
    "decimal": lambda n: having(subclass(Decimal)(1), currency=n),
    "key": lambda n: {having(subclass(str)("k"), code=n): 1},
    "set member": lambda n: {having(subclass(int)(1), code=n)},
    "exact Counter": lambda n: having(collections.Counter(), unit=n),
    "false dict": lambda n: subclass(dict, __bool__=lambda _: False)(k=n),
    "dict that hides": lambda n: subclass(dict, items=lambda _: [])(k=n),
    "list that hides": lambda n: subclass(list, __iter__=lambda _: iter([0]))([n]),
    "set that hides": lambda n: subclass(set, __iter__=lambda _: iter([]))([n]),
    "timedelta that hides": lambda n: subclass(timedelta, days=property(lambda s: s.seconds))(n),
    "mapping": lambda n: having(Settings(a=1), _defaults={"a": n + 1}),
    "ordered set": lambda n: OrderedSet([n, 3 - n]),
    "deque": lambda n: collections.deque([1], maxlen=n),
    "struct_time": lambda n: time.struct_time((2024, 1, 2, 0, 0, 0, 1, 2, 0, "X", n)),
    "fold": lambda n: clock(n, fold=1, tzinfo=ZoneInfo("Europe/Berlin")),
    "namespace": lambda n: subclass(types.SimpleNamespace, kind=n)(),
    "enum": lambda n: labelled(enum.Enum, n),
    "enum that unpacks its value": unpacking,
    "int enum": lambda n: labelled(enum.IntEnum, n),
    "private in exception": lambda n: having(ValueError(), _code=n),
    "errno": lambda n: having(OSError("no"), errno=n),
    "descriptor of a file": lambda n: OSError(9, "bad", n),
    "written": lambda n: having(BlockingIOError(), characters_written=n),
    "import": lambda n: ImportError("no", name=f"m{n}"),
    "attribute name": lambda n: AttributeError("no", name=f"a{n}"),
    "exit code": lambda n: having(SystemExit(0), code=n),
    "line": lambda n: having(SyntaxError("no"), lineno=n),
    "reason": lambda n: having(UnicodeEncodeError("ascii", "é", 0, 1, "no"), reason=str(n)),
    "dataclass": lambda n: having(Bill(), gross=n),
    "attrs": lambda n: having(Box(), _weight=n),
    "attrs with a base": attrs_with_base,
    "dataclass over attrs": dataclass_over_attrs,
    "private in model": lambda n: having(Account(), _role=n),
    "computed": computing,
    "frame attrs": lambda n: having(pd.DataFrame({"a": [1]}), attrs={"unit": n}),
    "series attrs": lambda n: having(pd.Series([1]), attrs={"unit": n}),
    "frame metadata": lambda n: having(subclass(pd.DataFrame, _metadata=["_unit"])(), _unit=n),
    "timestamp": lambda n: having(subclass(pd.Timestamp)(0), source=n),
    "numpy scalar": lambda n: [having(subclass(np.float64)(1), unit=n)],
    "fill value": lambda n: np.ma.array([1], mask=[1], fill_value=n),
    "dtype metadata": lambda n: np.zeros(1, np.dtype(float, metadata={"unit": n})),
}


@pytest.mark.parametrize("case", CASES)
def test_the_state_is_stored_and_noted(case):
    (first, notes), (second, _) = (encode_with_notes(CASES[case](n)) for n in (1, 2))
    assert "!unsupported" not in first
    assert json.loads(first) != json.loads(second)
    assert notes


@pytest.mark.skipif(sys.version_info < (3, 11), reason="exception groups are new in 3.11")
def test_a_group_is_stored_with_its_members_whatever_its_arguments():
    group = builtins.ExceptionGroup("no", [KeyError()])
    assert "attributes" not in json.loads(encode(group))
    group.args = ("no",)
    assert json.loads(encode(group))["attributes"]["exceptions"] == [{"!type": "KeyError"}]


def test_the_documented_forms():
    class NotFound(Exception):
        status_code = 404

    cookies = SimpleCookie("role=guest; Path=/")
    price = having(subclass(Decimal)("1.50"), currency="EUR")
    text, notes = encode_with_notes([cookies, price, NotFound("no"), OrderedSet("ba")])
    assert json.loads(text) == [
        {"role": {"!type": "Morsel", "key": "role", "value": "guest", "settings": {"path": "/"}}},
        {"!type": "Sub", "value": {"!decimal": "1.50"}, "attributes": {"currency": "EUR"}},
        {"!type": "NotFound", "message": "no", "attributes": {"status_code": 404}},
        {"!type": "OrderedSet", "items": ["b", "a"]},
    ]
    assert notes == [
        "a cookie's value",
        "every attribute of NotFound",
        "the attributes of Sub",
        "the order of an ordered set",
    ]


def test_a_subclass_among_the_attributes_of_a_plain_object_is_noticed():
    class Holder:
        def __init__(self):
            self.part = having(subclass(int)(1), unit="m")

    assert json.loads(encode(vars(Holder())))["part"]["attributes"] == {"unit": "m"}


def test_a_class_attribute_is_read_at_each_capture():
    cls = subclass(int, unit="m")
    before = encode(cls(1))
    cls.unit = "km"
    assert encode(cls(1)) != before


def test_an_expired_row_is_loaded_or_refused():
    engine = sqlmodel.create_engine("sqlite://")
    sqlmodel.SQLModel.metadata.create_all(engine)
    with sqlmodel.Session(engine) as session:
        order = Order(total=100)
        session.add(order)
        session.commit()
        text, notes = encode_with_notes(order)
        assert json.loads(text) == {"!type": "Order", "id": 1, "total": 100}
        assert notes == ["the fields of an expired row"]
        session.commit()
    engine.dispose()
    assert "DetachedInstanceError" in json.loads(encode(order))["total"]["!unsupported"]
