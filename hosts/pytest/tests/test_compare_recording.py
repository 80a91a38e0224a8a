"""The recorder of `compare`: run pytest on small projects, and read what it wrote."""

import ast
import json
import os
import subprocess
import sys
import textwrap
from pathlib import Path

import pytest

import nightward

HOST = str(Path(nightward.__file__).parent.parent)

SHOP = """
import enum, functools, warnings, weakref

class Size(enum.Enum):
    SMALL = 1
    LARGE = 2

def price(amount, rounded: bool = False, unit: "str | None" = None, size=Size.SMALL, **options):
    '''Add tax.

    :param unit: either "kg" or "lb".
    '''
    if amount < 0:
        raise ValueError("negative")
    return amount * options.get("rate", 2)

@functools.cache
def cached(amount):
    return amount

def same(*values, **named):
    return values

def apply(function, value):
    return function(value)

def doubled(function):
    @functools.wraps(function)
    def wrapper(value):
        return 2 * function(value)
    return wrapper

def old():
    warnings.warn("old", stacklevel=2)

def read(path):
    with open(path) as file:
        return file.read()

async def fetch(amount):
    return Cart(amount)

def carts(count):
    for number in range(count):
        yield Cart(number)

class Cart:
    alive = weakref.WeakSet()

    def __init__(self, *items):
        self.items = list(items)
        self.alive.add(self)

    def add(self, item):
        self.items.append(item)

    def total(self):
        return sum(self.items)

    def split(self):
        return Cart(self.items[0]), Cart(*self.items[1:])

    def __getitem__(self, key):
        return self.items[key]

    def __lt__(self, other):
        return self.total() < other.total()

    def __enter__(self):
        return self

    def __exit__(self, *error):
        self.items.clear()
"""


def render(node):
    kind, text, parts = node
    shown = [render(part) for part in parts]
    listed = ", ".join(shown)
    if kind in ("str", "bytes"):
        return repr(text if kind == "str" else text.encode("latin-1"))
    if kind == "dict":
        return "{" + ", ".join(map("{}: {}".format, shown[::2], shown[1::2])) + "}"
    if kind == "operator":
        return f"({f' {text} '.join(shown)})" if len(shown) == 2 else f"({text} {listed})"
    if kind == "call":
        return f"{shown[0]}({', '.join(shown[1:])})"
    forms = {
        "none": "None",
        "list": f"[{listed}]",
        "tuple": f"({listed},)" if shown else "()",
        "set": f"{{{listed}}}",
        "import": text.rpartition(":")[2],
        "step": f"s{text}",
        "attribute": f"{listed}.{text}",
        "index": "[".join(shown) + "]",
        "slice": ":".join(shown),
        "keyword": f"{text}={listed}",
        "source": f"{text} where {listed}" if shown else text,
        "assign": " = ".join(shown),
        "delete": f"del {listed}",
        "with": f"with {listed}",
        "end": f"end s{text}",
        "definition": f"define {listed}",
    }
    return forms.get(kind, text)


class Recording:
    def __init__(self, logs, output):
        self.output = output
        self.files = [
            [json.loads(line) for line in file.read_text().splitlines()]
            for file in sorted(logs.glob("*.jsonl"))
        ]
        self.on_disk = "".join(file.read_text() for file in logs.iterdir())
        self.steps = self.all("step")
        self.tests = {test["id"].rpartition("::")[2]: test for test in self.all("test")}
        # Steps are numbered again, so that the expectations do not depend on dropped steps.
        numbers = {str(step["id"]): str(n) for n, step in enumerate(self.steps, 1)}

        def renumbered(node):
            text = numbers[node[1]] if node[0] in ("step", "end") else node[1]
            return [node[0], text, [renumbered(part) for part in node[2]]]

        self.code = [render(renumbered(step["node"])) for step in self.steps]

    def all(self, kind):
        return [line[kind] for lines in self.files for line in lines if kind in line]

    def step(self, code):
        return self.steps[self.code.index(code)]


@pytest.fixture
def record(tmp_path):
    top, logs = tmp_path / "copy", tmp_path / "logs"
    environment = os.environ | {
        "PYTHONPATH": HOST,
        "NIGHTWARD_COMPARE_JOB": str(tmp_path / "job.json"),
        "NIGHTWARD_COMPARE_KEY": "ab" * 32,
        "PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1",
    }

    def run(test, *options, source=SHOP, conftest="", passes=True, **keys):
        top.mkdir()
        logs.mkdir()
        (top / "shop.py").write_text(textwrap.dedent(source))
        (top / "conftest.py").write_text(textwrap.dedent(conftest))
        (top / "test_shop.py").write_text("import pytest, shop\n" + textwrap.dedent(test))
        returns = ast.walk(ast.parse(textwrap.dedent(source)))
        probes = [
            [part.lineno, part.col_offset, part.lineno, False]
            for part in returns
            if isinstance(part, ast.Return | ast.Raise)
        ]
        job = {
            "checkout": str(tmp_path / "checkout"),
            "top": str(top),
            "changed": ["shop.py"],
            "tests": ["conftest.py", "test_shop.py"],
            "probes": {"shop.py": probes},
            "logs": str(logs),
        }
        (tmp_path / "job.json").write_text(json.dumps(job | keys))
        plugin = ["-p", "nightward._compare.plugin", "--assert=plain"]
        done = python("-m", "pytest", *plugin, f"--basetemp={tmp_path / 'base'}", *options)
        assert (done.returncode == 0) == passes, done.stdout + done.stderr
        return Recording(logs, done.stdout)

    def python(*arguments):
        command = [sys.executable, "-B", *arguments]
        return subprocess.run(command, cwd=top, env=environment, capture_output=True, text=True)

    run.python = python
    return run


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


def test_credentials_reach_workers_and_not_the_disk(record):
    recording = record(
        """
        import os

        def test_secrets():
            shop.same("hunter2-pass", token="SELECT", key="name")
            shop.same(password="hunter2-pass", headers={"Authorization": "Bearer abc.def.ghi"})
            shop.same("postgres://me:p4ssw0rd@host/db", f"?k={os.environ['SHOP_API_KEY']}")
            shop.apply(lambda _: {"secret": "in-a-lambda"}, 1)
        """,
        conftest="""
        import os, sys
        os.environ["SHOP_API_KEY"] = "key-of-the-shop"
        os.environ["SHOP_MODE"] = "test"
        sys.path.append(os.path.join(os.path.dirname(__file__), "extra"))
        """,
    )
    secrets = ["hunter2-pass", "abc.def.ghi", "p4ssw0rd", "key-of-the-shop", "in-a-lambda"]
    assert [secret for secret in secrets if secret in recording.on_disk] == []
    calls = [code for code in recording.code if code.startswith("shop.same")]
    assert calls[0].endswith("token='SELECT', key='name')")
    replayed = record.python(
        "-c",
        "import os, sys, shop; from nightward._compare import handover, job;"
        "handover.restore(job.load());"
        f"print({calls[0]}, {calls[2]}, os.environ['SHOP_MODE'], handover.mask('a abc.def.ghi'));"
        "print(os.path.abspath('extra') in sys.path)",
    )
    assert replayed.stdout.splitlines() == [
        "('hunter2-pass',) ('postgres://me:p4ssw0rd@host/db', '?k=key-of-the-shop') test a ***",
        "True",
    ], replayed.stderr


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


@pytest.mark.parametrize("records", [True, False])
def test_ids_and_failures_hold_no_credential(record, records):
    test = """
        @pytest.mark.parametrize("password", ["hunter2-one", "hunter2-twö"])
        def test_login(password):
            raise ValueError(password)

        @pytest.mark.parametrize("url", ["postgres://me:hunter2@host/db", "plain"])
        def test_connect(url):
            pass
    """
    recording = record(test, passes=False, record=records)
    assert "hunter2" not in recording.on_disk
    assert list(recording.tests) == [
        "test_login[***]",
        "test_login[***] #2",
        "test_connect[postgres://me:***@host/db]",
        "test_connect[plain]",
    ]


def test_a_run_that_does_not_record_masks_what_an_earlier_one_found(record, tmp_path):
    test = """
        def test_login():
            raise ValueError(shop.same("hunter2-pass", password="hunter2-pass")[0])
    """
    record(test, passes=False)
    job = tmp_path / "job.json"
    job.write_text(json.dumps(json.loads(job.read_text()) | {"record": False}))
    record.python("-m", "pytest", "-p", "nightward._compare.plugin")
    tests = Recording(tmp_path / "logs", "").all("test")
    assert [test["message"] for test in tests] == ["ValueError: ***"] * 2


def test_private_parameters_are_never_offered_by_name(record):
    source = """
        def make(count, _cache=None, *, _lock=None):
            return count
    """
    [signature] = record("def test_make(): shop.make(1)", source=source).all("signature")
    offered = [(each["name"], each["keyword"]) for each in signature["parameters"]]
    assert offered == [("count", True), ("_cache", False)]


def test_credentials_in_queries_json_texts_and_key_variables(record):
    recording = record(
        """
        import os

        def test_secrets():
            shop.same("/orders?page=number-one&api_key=hunter2-query")
            shop.same('{"user": "somebody", "password": "hunter2-json"}')
            shop.same(os.environ["STRIPE_KEY"], os.environ["SORT_KEY"])
        """,
        conftest="""
        import os
        os.environ.update(STRIPE_KEY="sk_live_hunter2", SORT_KEY="date_of_order")
        """,
    )
    assert "hunter2" not in recording.on_disk
    assert all(text in recording.on_disk for text in ("number-one", "somebody", "date_of_order"))
