"""A recorded result holds what a caller can read of it, and reading it uses nothing up."""

import pytest
from recorded import make, record

SHOP = """
    import dataclasses, functools

    LOOKS = []

    def call(function):
        return function()

    def throw(error):
        raise error()

    def logged(item):
        LOOKS.append(item)
        return item

    def nothing(count):
        yield 0
        yield from [None] * count

    class Declined(Exception):
        def __init__(self):
            super().__init__("card", 7)
            self.status, self.errors, self._cents = 402, {"cvc": ["short"]}, 150
            self.password, self._hidden = "hunter22", 1

        def __str__(self):
            return "declined"

        @property
        def euros(self):
            return self._cents / 100

        @property
        def noisy(self):
            LOOKS.append(1)

        @functools.cached_property
        def cached(self):
            return 1

    def read_declined():
        error = Declined()
        error.cached
        return error

    @dataclasses.dataclass
    class Line:
        count: int

        @property
        def doubled(self):
            return Line(2 * self.count)

        @property
        def noisy(self):
            LOOKS.append(1)

    @dataclasses.dataclass
    class Order:
        lines: list

    class Loud(list):
        def __iter__(self):
            LOOKS.append(1)
            return super().__iter__()
"""
# What `call` returns, how that is stored, and what the test still reads from it.
ITERATORS = [
    ("map(lambda n: n * 2, [1, 2])", "map[2, 4]", [2, 4]),
    ("map(str.upper, filter(None, ['a', '']))", "map['A']", ["A"]),
    ("zip('ab', {1: 0, 2: 0})", "zip[('a', 1), ('b', 2)]", [("a", 1), ("b", 2)]),
    ("enumerate(reversed([5, 6]), 1)", "enumerate[(1, 6), (2, 5)]", [(1, 6), (2, 5)]),
    ("iter({'a': 1}.items())", "iter(([('a', 1)],),)", [("a", 1)]),
    ("reversed([1, 2])", "reversed(([1, 2],), 1)", [2, 1]),
    ("map(list.pop, [[1, 2]])", "map((<method_descriptor>, iter(([[1, 2]],), 0)),)", [2]),
    ("map(str, (n for n in [1]))", "map((<class 'str'>, <iterator>),)", ["1"]),
]
TESTS = f"""
    import gc, subprocess, weakref
    import pytest
    import shop

    def test_errors():
        with pytest.raises(shop.Declined):
            shop.throw(shop.read_declined)
        with pytest.raises(subprocess.CalledProcessError):
            shop.throw(lambda: subprocess.CalledProcessError(3, ["ls"], "out"))
        assert shop.LOOKS == []

    def test_nested():
        shop.call(lambda: shop.Order([shop.Line(1)]))
        assert shop.LOOKS == []

    def test_long():
        shop.call(lambda: "a" * 7000 + "z")

    def test_iterators():
        {"; ".join(f"assert list(shop.call(lambda: {it[0]})) == {it[2]}" for it in ITERATORS)}

    def test_iterators_that_would_act():
        shop.call(lambda: map(shop.logged, [1]))
        shop.call(lambda: map(str, list.__iter__(shop.Loud([1]))))
        shop.call(lambda: filter(lambda n: n < 0, range(10**15)))
        assert shop.LOOKS == []

    def test_closures_are_let_go():
        def scaled(line):
            return lambda n: n * line.count
        line = shop.Line(3)
        alive = weakref.ref(line)
        shop.call(lambda: shop.Order(map(scaled(line), [1])))
        del line
        gc.collect()
        assert alive() is None

    def test_stopped_after_nothing():
        items = shop.nothing(300)
        for _ in range(250):
            next(items)
"""


@pytest.fixture(scope="module")
def calls(tmp_path_factory):
    files = {"shop.py": SHOP, "test_shop.py": TESTS}
    entries = ["shop.call", "shop.throw", "shop.nothing"]
    return record(make(tmp_path_factory.mktemp("shop"), files, entries))


def test_an_exception_shows_its_public_attributes(calls):
    own, of_library = calls.results("test_errors")
    assert own == (
        "Declined('declined', errors={'cvc': ['short']}, "
        "password='<secret>', status=402, euros=1.5)"
    )
    assert "cmd=['ls'], output='out', returncode=3" in of_library


def test_an_object_inside_another_shows_its_properties(calls):
    assert calls.results("test_nested") == ["Order(lines=[Line(count=1, doubled=Line(count=2))])"]


def test_a_long_result_is_stored_whole(calls):
    assert calls.results("test_long") == [repr("a" * 7000 + "z")]


def test_an_iterator_shows_its_items_or_else_what_it_was_made_from(calls):
    assert calls.results("test_iterators") == [shown for _, shown, _ in ITERATORS]
    assert calls.results("test_closures_are_let_go") == ["Order(lines=map[3])"]
    assert calls.end["calls_left_out"] == 0


def test_a_generator_that_is_dropped_ends_at_its_last_item_that_is_not_none(calls):
    assert calls.results("test_stopped_after_nothing") == [{"yields": ["0"]}]


def test_the_cookies_of_a_django_response_are_stored_without_their_values(tmp_path):
    pytest.importorskip("django")
    shop = """
        from django.conf import settings
        from django.http import HttpResponse

        settings.configure()

        def home():
            response = HttpResponse("a", content_type="text/plain")
            response.set_cookie("sid", "k3j4h5g6f7", httponly=True)
            return response
    """
    tests = "import shop\ndef test_home():\n    shop.home()"
    calls = record(make(tmp_path, {"shop.py": shop, "test_shop.py": tests}))
    headers = ["content-type: text/plain", "set-cookie: sid; httponly; path=/"]
    assert calls.results("test_home") == [{"text": "200 a", "headers": headers}]


@pytest.mark.parametrize(
    ("library", "value"),
    [
        ("lxml.etree", "lxml.etree.fromstring('<a><b>4321</b></a>')"),
        ("polars", "polars.DataFrame({'n': [4321]})"),
        ("sqlalchemy", "sqlalchemy.create_engine('sqlite://').connect().exec_driver_sql(Q).one()"),
    ],
)
def test_the_data_of_a_library_shows_its_content(tmp_path, library, value):
    pytest.importorskip(library)
    shop = f"import {library}\nQ = 'select 4321 as n'\ndef load():\n    return {value}"
    tests = "import shop\ndef test_load():\n    shop.load()"
    calls = record(make(tmp_path, {"shop.py": shop, "test_shop.py": tests}))
    assert "4321" in calls.results("test_load")[0]
