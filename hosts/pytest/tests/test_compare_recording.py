"""What the recorder of `compare` makes of the calls of a test."""

import pytest
from compare_recorder import recorder, render


@pytest.fixture
def record(tmp_path):
    return recorder(tmp_path)


def test_calls_keep_their_literals_hits_and_errors(record):
    recording = record("""
        from shop import cached, Size

        @pytest.mark.parametrize("amount", [1.5])
        def test_price(amount):
            assert shop.price(amount, size=Size.LARGE) == 3
            assert len("unrelated") == 9
            with pytest.raises(ValueError):
                shop.price(-1)
            pytest.raises(ValueError, shop.price, -2)
            assert cached(shop.price(2)) == 4
    """)
    assert recording.code == [
        "shop.price(1.5, size=Size.LARGE)",
        "shop.price(-1)",
        "shop.price(-2)",
        "shop.price(2)",
        "cached(4)",
    ]
    assert [step["raised"] for step in recording.steps] == [False, True, True, False, False]
    hits = [step["hits"] for step in recording.steps]
    assert hits[0] == hits[3] != hits[1] == hits[2]
    assert recording.tests["test_price[1.5]"]["hits"] == sorted({*hits[0], *hits[1], *hits[4]})
    assert recording.files[0][-1] == {"finished": {}}


def test_signatures_have_hints(record):
    recording = record("def test_price(): shop.price(1), shop.price(2), shop.Cart().add(1)")
    price, _, add = recording.all("signature")
    assert {p["name"]: [render(hint) for hint in p["hints"]] for p in price["parameters"]} == {
        "amount": [],
        "rounded": ["False", "True"],
        "unit": ["None", "'a'", "'kg'", "'lb'"],
        "size": ["Size.SMALL", "Size.LARGE"],
        "rate": [],
    }
    assert [parameter["name"] for parameter in add["parameters"]] == ["item"]


def test_objects_are_named_by_the_steps_that_gave_them(record):
    recording = record("""
        def test_cart():
            with shop.Cart(1, 2) as cart:
                first, rest = cart.split()
                assert first < rest
                cart.items[0] = 5
                del cart.items[1:]
                assert cart[0] == 5
            for each in shop.carts(1):
                each.add(3)
    """)
    assert recording.code == [
        "shop.Cart(1, 2)",
        "with s1",
        "s2.split()",
        "(s3[0] < s3[1])",
        "s2.items[0] = 5",
        "del s2.items[1:None:None]",
        "s2[0]",
        "end s2",
        "shop.carts(1)",
        "list(s9)",
        "s10[0].add(3)",
    ]


def test_standard_values_and_arguments_as_they_were_before_the_call(record):
    recording = record("""
        import datetime, decimal, io, pathlib

        def test_values():
            day = datetime.datetime(2020, 1, 2, 3, 4, tzinfo=datetime.timezone.utc)
            shop.same(day, decimal.Decimal("1.5"), io.StringIO("a"), range(3))
            shop.same(pathlib.Path(__file__).parent / "data.txt")
            shop.apply(list.clear, [1])
            shop.same(x for x in "not expressible")
    """)
    assert recording.code[:2] == [
        "shop.same(datetime.datetime(2020, 1, 2, 3, 4, tzinfo=datetime.timezone.utc), "
        "Decimal('1.5'), io.StringIO('a'), range(0, 3))",
        "shop.same(Path('data.txt'))",
    ]
    assert recording.code[2:] == ["shop.apply(list.clear, [1])"]


def test_definitions_come_with_what_they_need(record):
    recording = record("""
        RATE = 3

        class Big(shop.Cart):
            def total(self):
                return super().total() * RATE

        def helper(amount):
            return shop.price(amount)

        def test_definitions():
            extra = 1
            shop.apply(lambda value: shop.price(value) + extra, 2)
            Big(1).total()
            helper(7)

            @shop.doubled
            def plus(value):
                return value + extra

            assert plus(1) == 4
    """)
    assert recording.code == [
        "shop.apply(lambda value: shop.price(value) + extra where extra=1, shop=shop, 2)",
        "define Big, RATE=3, shop=shop",
        "s2(1)",
        "s3.total()",
        "shop.price(7)",
        "define plus, extra=1",
        "shop.doubled(s6)",
        "s7(1)",
    ]


def test_unittest_state_scopes_and_coroutines(record):
    recording = record("""
        import unittest

        class TestCart(unittest.IsolatedAsyncioTestCase):
            @classmethod
            def setUpClass(cls):
                cls.shared = shop.Cart(9)

            def setUp(self):
                self.cart = shop.Cart(1)

            async def test_fetch(self):
                self.assertLess(self.cart, self.shared)
                self.assertRaises(ValueError, shop.price, -1)
                (await shop.fetch(4)).total()
    """)
    assert recording.code == [
        "shop.Cart(9)",
        "shop.Cart(1)",
        "(s2 < s1)",
        "shop.price(-1)",
        "asyncio.run(shop.fetch(4))",
        "s5.total()",
    ]
    assert [step["scope"] for step in recording.steps] == [0, 1, 1, 1, 1, 1]
    assert recording.steps[4]["hits"]
    assert not recording.steps[4]["raised"]


def test_temporary_files_and_monkeypatch(record):
    recording = record("""
        def test_files(tmp_path, monkeypatch):
            monkeypatch.setenv("URL", f"sqlite:///{tmp_path}/x.db")
            (tmp_path / "a.txt").write_text("hello")
            assert shop.read(tmp_path / "a.txt") == "hello"
    """)
    assert recording.code == [
        "with pytest.MonkeyPatch.context()",
        "Path('temporary')",
        "s2.mkdir(exist_ok=True)",
        "s1.setenv('URL', ('sqlite:///' + str((s2 / 'x.db'))))",
        "(s2 / 'a.txt').write_text('hello')",
        "shop.read((s2 / 'a.txt'))",
    ]


def test_recording_changes_nothing_that_a_test_sees(record):
    recording = record("""
        import gc, sys, threading, weakref
        from unittest import mock

        def test_frames():
            with pytest.warns(UserWarning) as caught:
                shop.old()
            assert caught[0].lineno == sys._getframe().f_lineno - 1
            assert caught[0].filename == __file__
            assert set(locals()) == {"caught"}

        def test_objects_are_freed():
            parts = shop.Cart(1, 2).split()
            assert len(shop.Cart.alive) == 2
            parts = None
            assert len(shop.Cart.alive) == 0

        def test_order_and_errors():
            seen, table = [], {}
            table[seen.append("key")] = seen.append("value")
            assert seen == ["value", "key"]
            with pytest.raises(TypeError, match="'int' object is not callable"):
                len(seen)()

        def test_private_names():
            class Hidden:
                def __init__(self):
                    self.__value = 1
            assert vars(Hidden()) == {"_Hidden__value": 1}

        def test_patched_builtins():
            with mock.patch("builtins.open") as opened, mock.patch("os.path.realpath") as real:
                shop.price(1)
            assert not opened.called and not real.called

        def test_threads():
            thread = threading.Thread(target=lambda: shop.price(77))
            thread.start()
            thread.join()

        def test_long_loop():
            assert sum(shop.price(n) for n in range(3)) == 6
            for n in range(100_000):
                shop.cached(n)
    """)
    assert {test["outcome"] for test in recording.tests.values()} == {"passed"}
    assert "shop.price(77)" not in recording.code
    assert 100 < len(recording.steps) < 300


@pytest.mark.parametrize("recorded", [True, False])
def test_outcomes(record, recorded):
    recording = record(
        """
        def test_fails(): raise ValueError(f"bad {__file__} Bearer abcdefgh\\nmore")
        def test_skips(): pytest.skip()
        @pytest.mark.xfail
        def test_known(): assert False
        def test_loops():
            while True: pass
        """,
        passes=False,
        record=recorded,
        test_seconds=0.3,
    )
    assert {name: (t["outcome"], t["message"]) for name, t in recording.tests.items()} == {
        "test_fails": ("failed", "ValueError: bad test_shop.py Bearer ***"),
        "test_skips": ("skipped", ""),
        "test_known": ("skipped", ""),
        "test_loops": ("failed", "Failed: took more than 0.3 s"),
    }
    assert (recording.tests["test_skips"]["file"], recording.tests["test_skips"]["line"]) == (
        "test_shop.py",
        4,
    )


def test_a_file_that_cannot_be_collected_is_one_failed_test(record):
    (test,) = record("from shop import missing", passes=False).all("test")
    assert (test["id"], test["outcome"]) == ("test_shop.py", "failed")
    assert test["message"].startswith("ImportError: cannot import name 'missing' from 'shop' (shop")


def test_doctests(record):
    source = '''
        def half(number):
            """
            >>> result = half(4)
            >>> for n in [result]: half(n)
            1.0
            """
            return number / 2
    '''
    assert record("", "--doctest-modules", source=source).code == ["half(4)", "half(2.0)"]


@pytest.mark.parametrize("mode", ["append", "importlib"])
def test_import_modes(record, mode):
    assert record("def test_a(): shop.price(1)", f"--import-mode={mode}").code == ["shop.price(1)"]


def test_child_processes_do_not_record(record):
    recording = record("""
        import subprocess, sys

        def test_inner():
            shop.price(1)

        def test_outer():
            options = ["-p", "nightward._compare.plugin", "-k", "inner"]
            subprocess.run([sys.executable, "-m", "pytest", *options], check=True)
    """)
    assert (len(recording.files), recording.code) == (1, ["shop.price(1)"])


def test_xdist_reports_each_test_once(record):
    pytest.importorskip("xdist")
    recording = record("def test_a(): shop.price(1)\ndef test_b(): pass", "-pxdist", "-n2")
    assert len(recording.all("test")) == 2
    assert recording.code == ["shop.price(1)"]
    assert [lines[-1] for lines in recording.files] == [{"finished": {}}] * 3


def test_a_service_behind_a_test_client(record):
    pytest.importorskip("fastapi")
    pytest.importorskip("httpx")
    source = """
        from fastapi import Depends, FastAPI
        app = FastAPI()

        def rate():
            return 1

        @app.post("/login")
        def login():
            return {"access_token": "issued-by-login"}

        @app.post("/orders")
        def order(body: dict, rate: int = Depends(rate)):
            return body["amount"] * rate
    """
    recording = record(
        """
        from fastapi.testclient import TestClient
        from shop import app, rate

        @pytest.fixture
        def client():
            def override():
                yield 3
            app.dependency_overrides[rate] = override
            with TestClient(app) as client:
                yield client

        def test_order(client):
            token = client.post("/login").json()["access_token"]
            headers = {"Authorization": f"Bearer {token}"}
            assert client.post("/orders", json={"amount": 2}, headers=headers).json() == 6
        """,
        source=source,
    )
    order = (
        "s4.post('/orders', json={'amount': 2}, "
        "headers={'Authorization': ('Bearer ' + s6['access_token'])})"
    )
    assert recording.code == [
        "define override",
        "app.dependency_overrides[rate] = s1",
        "TestClient(app)",
        "with s3",
        "s4.post('/login')",
        "s5.json()",
        order,
        "s7.json()",
        "end s4",
    ]
    assert recording.step(order)["hits"]


def test_other_plugins_and_a_frozen_clock(record):
    for module in ("pytest_cov", "pytest_asyncio", "freezegun"):
        pytest.importorskip(module)
    test = """
        import datetime, freezegun, pytest_asyncio

        @pytest_asyncio.fixture
        async def cart():
            return await shop.fetch(1)

        @pytest.mark.asyncio
        async def test_cart(cart):
            with freezegun.freeze_time("2020-01-02"):
                shop.same(cart, datetime.date.today())
    """
    plugins = ["-p", "pytest_cov.plugin", "-p", "pytest_asyncio.plugin"]
    assert record(test, *plugins, "--cov=.", "--cov-branch").code == [
        "asyncio.run(shop.fetch(1))",
        "freezegun.freeze_time('2020-01-02')",
        "with s2",
        "shop.same(s1, datetime.date(2020, 1, 2))",
        "end s3",
    ]


def test_instances_of_the_tests_classes_get_no_weak_reference(record):
    recording = record("""
        def test_plain():
            class Plain:
                pass

            assert shop.same(Plain())[0].__weakref__ is None
    """)
    assert recording.code == ["define Plain", "s1()", "shop.same(s2)"]


def test_private_parameters_are_never_offered_by_name(record):
    source = """
        def make(count, _cache=None, *, _lock=None):
            return count
    """
    [signature] = record("def test_make(): shop.make(1)", source=source).all("signature")
    offered = [(each["name"], each["keyword"]) for each in signature["parameters"]]
    assert offered == [("count", True), ("_cache", False)]
