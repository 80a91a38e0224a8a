"""What `compare` shows of a value."""

import collections
import dataclasses
import enum
import functools
import io
import itertools
import os
import threading
from decimal import Decimal

import pytest

from nightward._compare.executing.masking import Mask
from nightward._compare.executing.showing import Shower


def show(value):
    return Mask({"/copy/a": "<top>"})(Shower(os.path.dirname(__file__)).show(value))


class Color(enum.Enum):
    RED = 1


@dataclasses.dataclass
class Line:
    sku: str
    count: int
    _cache: object = None


class Cart:
    def __init__(self, **attributes):
        vars(self).update(attributes)


class _FastCart(Cart):
    pass


class Priced:
    __slots__ = ("_net", "sku", "unset")

    def __init__(self):
        self._net, self.sku = 2, "a"

    @property
    def gross(self):
        return self._net * 2

    @property
    def next(self):
        return Priced()


class Version:
    major, minor = 1, 2

    def __init__(self):
        self.major, self.label = 1, "x"

    def __repr__(self):
        return "Version(major=1)"

    def __str__(self):
        return "1.2"


class Word(str):
    pass


def failing():
    yield 1
    raise ValueError("late")


async def counting():
    yield 1


@pytest.mark.parametrize(
    ("make", "expected"),
    [
        (lambda: [None, 1.0, (b"a",), {"b": 1, "a": 2}], "[None, 1.0, (b'a',), {'b': 1, 'a': 2}]"),
        (lambda: {10, 9, "a"}, "{9, 10, 'a'}"),
        (lambda: (Color.RED, Decimal("1.0"), range(3)), "(Color.RED, Decimal('1.0'), range(0, 3))"),
        (lambda: collections.OrderedDict(a=Cart()), "OrderedDict({'a': Cart()})"),
        (lambda: collections.namedtuple("Point", "y x")(1, 2), "Point(y=1, x=2)"),
        (lambda: Line("a", 2, "private"), "Line(sku='a', count=2)"),
        (lambda: _FastCart(b=1, _hidden=2, a=3), "Cart(a=3, b=1)"),
        (Priced, "Priced(sku='a', gross=4, next=Priced(sku='a'))"),
        (Version, "Version(major=1) with (str='1.2', label='x')"),
        (lambda: Word("a"), "Word('a')"),
        (failing, "iter([1, <raises ValueError('late')>])"),
        (counting, "aiter([1])"),
        (lambda: io.StringIO("a"), "StringIO('a')"),
        (lambda: (object(), failing, threading.Event()), "(<object>, <function>, <Event>)"),
        (lambda: f"{_FastCart()} in /copy/a/b.py:12", "'<object> in <top>/b.py:<line>'"),
        (lambda: Cart(api_key="abc", token="SELECT"), "Cart(api_key='***', token='SELECT')"),
        (lambda: [("Set-Cookie", "id=1")], "[('Set-Cookie', '***')]"),
    ],
)
def test_a_value_is_shown(make, expected):
    assert show(make()) == expected


def test_a_cached_property_shows_the_same_whether_it_was_read_or_not():
    class Order:
        @functools.cached_property
        def total(self):
            return 5

    read = Order()
    assert read.total == 5
    assert show(read) == show(Order()) == "Order(total=5)"


def test_parent_links_end():
    parent = Cart(children=[])
    parent.children.append(Cart(parent=parent))
    assert show(parent) == "Cart(children=[Cart(parent=...)])"


def test_endless_and_huge_values_are_bounded():
    doubled = []
    for _ in range(100):
        doubled = [doubled, doubled]
    assert show(itertools.count()).endswith("199, ...])")
    assert show(10**10_000) != show(10**10_000 + 1)
    assert len(show(doubled)) < 7000


def test_a_difference_after_the_cut_still_differs():
    first, second = (show([*range(50_000), last]) for last in "ab")
    assert first != second
    assert len(first) < 7000


def test_a_response_is_its_status_and_body():
    wrappers = pytest.importorskip("werkzeug.wrappers")
    assert show(wrappers.Response('{"total": 5}', 201)) == '201 {"total": 5}'


def test_a_list_that_holds_the_items_is_shown_once():
    class Group(Cart):
        def __iter__(self):
            return iter(self.members)

    assert show(Group(members=[Group(members=[1])], n=2)) == "Group([Group([1])], n=2)"


def test_a_repr_does_not_hide_an_attribute_that_only_starts_alike():
    class Counter(Cart):
        def __repr__(self):
            return "Counter(n=12)"

    assert show(Counter(n=12)) == "Counter(n=12)"
    assert show(Counter(n=1)) == "Counter(n=12) with (n=1)"


def test_a_generated_repr_does_not_name_private_fields():
    assert show(repr(Line("a", 1))) == repr("Line(sku='a', count=1, _=None)")
    assert show("f(a, _b=1)") == "'f(a, _b=1)'"
