"""Which calls are recorded, under which names, and with which values."""

import shutil

import pytest
from recorded import make, propose, record

from nightward._record.lineage import Lineage
from nightward._record.proposing import summarized

SHOP = """
    import asyncio, contextlib, dataclasses, datetime, functools, warnings

    def logged(function):
        @functools.wraps(function)
        def wrapper(*args, **kwargs):
            return function(*args, **kwargs)
        return wrapper

    def fee(cents, rate=5):
        if cents < 0:
            raise ValueError("negative")
        return cents * rate // 100

    def total(prices):
        return sum(fee(price) for price in prices)

    @logged
    def double(x):
        return 2 * x

    @logged
    def triple(x):
        return 3 * x

    def top_up(prices):
        prices.append(1)
        print("topped up")
        warnings.warn("old", DeprecationWarning, stacklevel=2)

    def count(limit):
        yield from range(limit)

    def evens(limit):
        return count(limit * 2)

    async def fetch(key):
        await asyncio.sleep(0)
        return key.upper()

    @contextlib.contextmanager
    def opened(name):
        yield name

    def echo(value):
        return value

    def apply(function):
        return function(2)

    def read(path):
        return len(open(path).read())

    def age(born):
        return datetime.date.today().year - born.year

    def _hidden():
        return 1

    class Counter:
        def __init__(self, step):
            self._step, self._at = step, 0

        def advance(self):
            self._at += self._step
            return self._at

    @dataclasses.dataclass
    class Line:
        count: int

        @property
        def twice(self):
            return 2 * self.count

    class Price:
        def __init__(self, cents):
            self._cents = cents

        @property
        def cents(self):
            return self._cents

        @property
        def euros(self):
            return self._cents / 100

        def __repr__(self):
            return f"{self._cents}c"

        def times(self, count):
            return self._cents * count

        def only(self, *names):
            raise ValueError(f"none of {set(names)}")

        def __lt__(self, other):
            return self._cents < other._cents
"""
TESTS = """
    import asyncio, datetime, threading
    import pytest
    import shop

    AT_IMPORT = shop.fee(1)

    def test_first(): pass

    def test_outer():
        shop.total([100, 200])
        shop._hidden()

    def test_defaults():
        shop.fee(100), shop.fee(100, 5), shop.fee(cents=100, rate=5)

    def test_raises():
        with pytest.raises(ValueError):
            shop.fee(-1)

    def test_decorated():
        shop.double(1), shop.triple(1)

    def test_effects():
        with pytest.warns(DeprecationWarning):
            shop.top_up([5])

    def test_generators():
        list(shop.count(2))
        list(shop.evens(1))
        next(shop.count(9))

    def test_coroutine():
        asyncio.run(shop.fetch("a"))

    def test_manager():
        with shop.opened("a"):
            shop.double(4)

    def test_hidden_state():
        one, two = shop.Counter(1), shop.Counter(2)
        one.advance(), one.advance(), two.advance()

    def test_object():
        sorted({shop.Price(150), shop.Price(150)})
        shop.echo(shop.Line(2))

    def test_questions():
        price = shop.Price(5)
        for word in {"a", "bb", "ccc", "dddd", "eeeee"}:
            price.times(len(word))
        with pytest.raises(ValueError):
            price.only(*"abcdef")

    def test_functions():
        shop.apply(lambda x: x + 1)
        shop.apply(lambda x: x - 1)

    def test_places(tmp_path):
        shop.echo({"b", "a", __file__, object()})
        for text in ("a", "bb"):
            (tmp_path / "file").write_text(text)
            shop.read(tmp_path / "file")

    def test_thread():
        thread = threading.Thread(target=lambda: shop.double(7))
        thread.start()
        thread.join()

    def test_calendar():
        shop.age(datetime.date(1990, 1, 1))
        shop.echo(datetime.date.today() + datetime.timedelta(days=30))

    def test_fixed_date():
        shop.echo(datetime.date(1990, 1, 1))
"""
FILES = {"shop.py": SHOP, "test_shop.py": TESTS}


@pytest.fixture(scope="module")
def shop(tmp_path_factory):
    return make(tmp_path_factory.mktemp("shop"), FILES)


@pytest.fixture(scope="module")
def calls(shop):
    return record(shop)


def test_only_the_public_calls_of_test_code_are_recorded(calls):
    assert calls.of("test_outer") == [{"call": "shop.total([100, 200])", "result": "15"}]
    assert calls.of("test_first") == [{"call": "shop.fee(1)", "result": "0"}]
    assert calls.of("test_thread") == []


def test_one_call_has_one_name_however_it_is_written(calls):
    assert calls.of("test_defaults") == [{"call": "shop.fee(100)", "result": "5"}]


def test_a_value_has_all_that_the_caller_sees(calls):
    assert calls.of("test_raises") == [{"call": "shop.fee(-1)", "raises": "ValueError('negative')"}]
    assert calls.of("test_effects") == [
        {
            "call": "shop.top_up([5])",
            "result": "None",
            "changed": {"prices": "[5, 1]"},
            "printed": "topped up\n",
            "warnings": ["DeprecationWarning: old"],
        }
    ]


def test_functions_with_one_decorator_are_told_apart(calls):
    assert [it["call"] for it in calls.of("test_decorated")] == ["shop.double(1)", "shop.triple(1)"]


def test_a_lazy_result_is_what_the_test_read(calls):
    assert {it["call"]: it["result"]["yields"] for it in calls.of("test_generators")} == {
        "shop.count(2)": ["0", "1"],
        "shop.evens(1)": ["0", "1"],
        "shop.count(9)": ["0"],
    }
    assert calls.results("test_coroutine") == ["'A'"]
    assert calls.results("test_manager") == ["8", {"yields": ["'a'"]}]


def test_an_object_shows_its_properties_and_no_private_name(calls):
    assert calls.results("test_object") == [
        "Price(cents=150, repr='150c', euros=1.5)",
        "Line(count=2, twice=4)",
    ]


def test_calls_that_look_alike_and_differ_have_different_names(calls):
    assert calls.results("test_hidden_state") == ["Counter()", "Counter()", "1", "2", "2"]
    assert calls.results("test_functions") == ["3", "1"]
    assert calls.results("test_places")[1:] == ["1", "2"]
    assert len(calls.names) == len(calls.records)


def test_nothing_depends_on_the_folder_the_hash_seed_or_the_process(shop, calls, tmp_path):
    moved = make(tmp_path, FILES)
    shutil.move(moved.root / "test_shop.py", moved.root / "test_a.py")
    moved.write("test_shop.py", "")
    again = record(moved, "-p", "xdist", "-n", "2", PYTHONHASHSEED="7")

    def values(recorded):
        found = {it["name"]: it["payload"] for it in recorded.records}
        return {name: it for name, it in found.items() if "<root>" not in it["call"]}

    assert values(again) == values(calls)
    assert calls.results("test_places")[0] == "{'a', 'b', <object>, '<root>/test_shop.py'}"


def test_a_repeat_measures_lines_and_withholds_what_another_day_would_change(shop, calls):
    repeat = record(shop, NIGHTWARD_REPEAT="1")
    lines = {it["payload"]["call"]: set(it["lines"]) for it in repeat.records}
    assert len(lines["shop.fee(100)"]) == len(lines["shop.fee(-1)"]) == 2
    assert len(lines["shop.fee(100)"] | lines["shop.fee(-1)"]) == 3
    assert lines["shop.fee(100)"] < lines["shop.total([100, 200])"]
    assert lines["shop.count(2)"] < lines["shop.evens(1)"]
    assert repeat.end["code_lines"] > len(set().union(*lines.values())) > 20
    assert len(calls.of("test_calendar")) == repeat.end["calls_left_out"] == 2
    assert repeat.of("test_calendar") == []
    assert len(repeat.of("test_fixed_date")) == 1


def test_functions_that_the_library_called_often_are_still_heard_to_their_end(tmp_path):
    shop = """
        def depth(n):
            return depth(n - 1) + 1 if n else 0

        def count(n):
            try:
                yield from range(n)
            except KeyError:
                yield "caught"

        def busy(n):
            return sum(depth(1) + len(list(count(1))) for _ in range(n))
    """
    tests = """
        import shop

        def test_all():
            read, thrown = shop.count(2), shop.count(3)
            next(read), next(thrown), shop.depth(1)
            shop.busy(200), shop.depth(2), list(read)
            shop.busy(201), thrown.throw(KeyError()), list(thrown)
            shop.depth(300), shop.depth(3)
    """
    project = make(tmp_path, {"shop.py": shop, "test_shop.py": tests})
    read, thrown = {"yields": ["0", "1"]}, {"yields": ["0", "'caught'"]}
    assert record(project).results("test_all") == ["1", "400", "2", read, "402", thrown, "300", "3"]


def test_a_credential_that_a_test_puts_in_the_environment_is_masked_from_then_on(tmp_path):
    tests = """
        import shop

        def test_all(monkeypatch):
            shop.echo("a 4f9c2b7d1e")
            monkeypatch.setenv("SERVICE_TOKEN", "4f9c2b7d1e")
            shop.echo("a 4f9c2b7d1e")
    """
    project = make(tmp_path, {"shop.py": "def echo(text): return text", "test_shop.py": tests})
    assert ["4f9c2b7d1e" in it for it in record(project).results("test_all")] == [True, False]


def test_calls_under_hypothesis_are_left_out_and_counted(tmp_path):
    pytest.importorskip("hypothesis")
    tests = """
        from hypothesis import given, settings, strategies
        import shop

        @settings(max_examples=5, database=None)
        @given(strategies.integers(min_value=0))
        def test_any(cents):
            shop.fee(cents)
    """
    calls = record(make(tmp_path, FILES | {"test_shop.py": tests}))
    assert (calls.records, calls.end["calls_left_out"]) == ([], 5)


PACKAGE = {
    "shop/__init__.py": "from ._fees import fee",
    "shop/_fees.py": "def fee(cents):\n    return cents",
    "shop/cart.py": """
        from json import dumps
        from ._fees import fee

        class _Base:
            def add(self): pass

        class Cart(_Base):
            def clear(self): pass
    """,
    "tests/helpers.py": "def helper(): pass",
    "tests/test_shop.py": """
        import helpers

        def test_all():
            import shop.cart
            cart = shop.cart.Cart()
            shop.fee(1), cart.add(), cart.clear(), shop.cart.dumps(1), helpers.helper()
    """,
}


@pytest.mark.parametrize(
    ("entry", "groups"),
    [
        ("shop.fee", {"shop.fee"}),
        ("shop.cart", {"shop.cart.Cart.add", "shop.cart.Cart.clear"}),
        ("shop.*.a??", {"shop.cart.Cart.add"}),
        ("json.dumps", {"json.dumps"}),
    ],
)
def test_an_entry_is_a_name_a_module_or_a_glob(tmp_path, entry, groups):
    calls = record(make(tmp_path, PACKAGE, [entry]))
    assert {each["group"] for each in calls.records} == groups


@pytest.mark.parametrize("arguments", [(), ("-p", "xdist", "-n", "1")])
def test_the_proposal_has_what_the_tests_call_of_the_project(tmp_path, arguments):
    proposal = propose(make(tmp_path, PACKAGE, []), *arguments)
    assert proposal == ["shop.cart.Cart.add", "shop.cart.Cart.clear", "shop.fee"]


APPLICATIONS = {
    "flask": "import flask\napp = flask.Flask('a')\nclient = app.test_client()",
    "fastapi": "from fastapi import FastAPI, testclient\napp = FastAPI()\n"
    "client = testclient.TestClient(app)",
}


@pytest.mark.parametrize("library", APPLICATIONS)
def test_an_application_is_recorded_through_its_test_client(tmp_path, library):
    pytest.importorskip(library)
    app = f"{APPLICATIONS[library]}\n@app.get('/')\ndef home():\n    return {{'a': 1}}\n"
    tests = "from shop import client\ndef test_home():\n    client.get('/')"
    project = make(tmp_path, {"shop.py": app, "test_shop.py": tests}, [])
    project.write("nightward.toml", f"record = {propose(project)}")
    assert record(project).results("test_home")[0]["text"].split() == ["200", '{"a":1}']


def test_an_object_in_the_place_of_a_dead_one_has_its_own_lineage():
    class Thing:
        pass

    lineage = Lineage()
    for _ in range(10):
        lineage.returned(Thing(), "an earlier call")
        thing = Thing()
        assert lineage.of(thing) == ""
        lineage.constructed(thing, "its constructor")
        assert lineage.of(thing) == "its constructor"


def test_many_names_are_proposed_as_the_narrowest_thing_that_holds_them():
    methods = [f"shop.cart.Cart.method{number}" for number in range(9)]
    assert summarized([*methods, "shop.fee"]) == ["shop.cart.Cart", "shop.fee"]
    assert summarized(f"shop.module{number}.run" for number in range(9)) == ["shop"]
