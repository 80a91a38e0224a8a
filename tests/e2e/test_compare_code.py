"""`nightward compare` on ordinary code: what it must find, and what it must not report."""

import pytest
from comparing import assert_kept_tests_breach, commit, compare, edit, shown

# Each is the code, the test's body, the edit, and a part of the example.
EDITS = {
    "method": (
        """
        class Cart:
            def __init__(self):
                self._prices = []

            def add(self, price):
                self._prices.append(price)

            def total(self):
                total = sum(self._prices)
                return total - 10 if total >= 250 else total
        """,
        "cart = app.Cart(); cart.add(30); cart.add(5); assert cart.total() == 35",
        (">=", ">"),
        "cart.total()",
    ),
    "generator": (
        """
        def evens(numbers):
            for number in numbers:
                if number % 2 == 0:
                    yield number
        """,
        "assert list(app.evens([1, 2, 4])) == [2, 4]",
        ("== 0:", "== 0 and number > 0:"),
        "app.evens(",
    ),
    "async": (
        "async def fee(total):\n    return 0 if total >= 70 else 5\n",
        "import asyncio; assert asyncio.run(app.fee(3)) == 5",
        (">=", ">"),
        "app.fee(70)",
    ),
    "decorator": (
        """
        import functools

        def capped(function):
            @functools.wraps(function)
            def wrapper(number):
                return min(function(number), 640)
            return wrapper

        @capped
        def double(number):
            return 2 * number
        """,
        "assert app.double(2) == 4",
        ("640", "650"),
        "app.double(",
    ),
    "constant": (
        "_BASE = 600\nLIMIT = _BASE * 2\ndef is_large(size):\n    return size > LIMIT\n",
        "assert not app.is_large(3)",
        ("600", "601"),
        "app.is_large(120",
    ),
    "table": (
        "_RATES = {'de': 19, 'fr': 20, 'pt': 23}\ndef rate(code):\n    return _RATES.get(code)\n",
        "assert app.rate('de') == 19",
        ("23", "24"),
        "app.rate('pt')",
    ),
    "pattern": (
        """
        import re
        _CODE = re.compile(r"[A-Z]{2}-\\d{2,4}")

        def is_code(text):
            return bool(_CODE.fullmatch(text))
        """,
        "assert app.is_code('AB-12')",
        ("{2,4}", "{2,6}"),
        "app.is_code(",
    ),
    "signature": (
        "def pad(text, width=8, fill=' '):\n    return text.ljust(width, fill)\n",
        "assert app.pad('a', width=2) == 'a '",
        ("width=8", "width=9"),
        "app.pad(",
    ),
    "dropped keyword": (
        "def tag(text, upper=False):\n    return text.upper() if upper else text\n",
        "assert app.tag('a') == 'a'",
        (", upper=False", "", "text.upper() if upper else ", ""),
        "upper=",
    ),
    "number in text": (
        "def allows(path):\n    return int(path.split('/')[2]) <= 4200\n",
        "assert app.allows('/orders/3')",
        ("<=", "<"),
        "/4200",
    ),
    "argument": (
        "def smallest(numbers):\n    return sorted(numbers)[0]\n",
        "assert app.smallest([2, 1]) == 1",
        ("return sorted(numbers)[0]", "numbers.sort()\n    return numbers[0]"),
        "app.smallest([",
    ),
}


def application(project, code, body):
    commit(
        project, {"app.py": code, "tests/test_app.py": f"import app\ndef test_it():\n    {body}"}
    )


@pytest.mark.parametrize("name", EDITS)
def test_it_finds_the_edit(project, name):
    code, body, change, example = EDITS[name]
    application(project, code, body)
    edit(project, "app.py", *change)
    answer = compare(project, "--keep=tests/test_kept.py")
    assert example in answer["differences"][0]["call"]
    assert answer["unreached"] == []
    assert_kept_tests_breach(project)


def test_a_data_file_that_is_read_on_import_is_blamed_beside_a_neutral_edit(project):
    code = """
        import json, pathlib
        _RATES = json.loads(pathlib.Path(__file__).with_name("rates.json").read_text())

        def rate(country):
            return _RATES.get(country)

        def double(number):
            return 2 * number
    """
    project.write("rates.json", '{"de": 19, "hu": 27, "pt": 23}')
    application(project, code, "assert (app.rate('de'), app.double(1)) == (19, 2)")
    edit(project, "rates.json", "27", "25")
    edit(project, "app.py", "2 * number", "number * 2")
    answer = compare(project, seconds=8)
    assert shown(answer) == [("app.rate('hu')", "27", "25")]
    assert (answer["differences"][0]["file"], answer["unreached"]) == ("rates.json", [])


def test_a_function_that_moved_is_compared_with_itself(project):
    code = "def fee(total):\n    return 0 if total >= 70 else 5\n"
    application(project, code, "assert app.fee(3) == 5")
    project.write("app.py", "from pricing import fee")
    project.write("pricing.py", code)
    assert compare(project, expect=0)["unreached"] == []
    edit(project, "pricing.py", ">=", ">")
    answer = compare(project)
    assert shown(answer) == [("app.fee(70)", "0", "5")]
    assert answer["differences"][0]["file"] == "pricing.py"


def test_renaming_what_is_private_is_no_difference_in_noisy_code(project):
    code = """
        import datetime, os, random, time, uuid

        def _label(tags):
            return ",".join(set(tags))

        class Ticket:
            def __init__(self, tags):
                self._tags = tags
                self.made = datetime.datetime.now(), time.time(), time.monotonic()
                self.id = uuid.uuid4(), random.random(), os.getpid()

            def describe(self):
                parts = [repr(part) for part in {object(), object(), self}]
                return _label(self._tags), parts, id(self), hash(self), __file__
    """
    application(project, code, "assert app.Ticket(['a', 'b', 'c']).describe()")
    edit(project, "app.py", "_label", "_joined", "_tags", "_words")
    answer = compare(project, expect=0)
    assert answer["calls_tried"] > 1
    assert answer["unreached"] == []


SERVICE = """
    import os
    import sqlite3

    from fastapi import FastAPI, Header, HTTPException
    from pydantic import BaseModel

    app = FastAPI()

    class Order(BaseModel):
        item: str
        quantity: int

    def database():
        connection = sqlite3.connect(os.environ["SHOP_DATABASE"])
        connection.execute("create table if not exists orders (item, total)")
        return connection

    @app.post("/orders")
    def create(order: Order, authorization: str = Header()):
        if not authorization.startswith("Bearer "):
            raise HTTPException(401)
        total = order.quantity * 250
        if total >= 10_000:
            total -= 500
        with database() as connection:
            row = connection.execute("insert into orders values (?, ?)", (order.item, total))
        return {"id": row.lastrowid, "total": total}
"""
SERVICE_TESTS = """
    import pytest
    from fastapi.testclient import TestClient

    from service import app

    @pytest.fixture
    def client(tmp_path, monkeypatch):
        monkeypatch.setenv("SHOP_DATABASE", str(tmp_path / "shop.db"))
        with TestClient(app, headers={"Authorization": "Bearer s3cr3t-9f8e7d6c5b4a"}) as client:
            yield client

    def test_order(client):
        response = client.post("/orders", json={"item": "tea", "quantity": 2})
        assert response.json() == {"id": 1, "total": 500}
"""


def test_a_threshold_of_a_service_is_found_as_a_request_and_two_responses(project):
    commit(project, {"service.py": SERVICE, "tests/test_service.py": SERVICE_TESTS})
    edit(project, "service.py", ">=", ">")
    answer = compare(project, "--keep=tests/test_kept.py")
    call, before, now = shown(answer)[0]
    assert call.endswith("post('/orders', json={'item': 'tea', 'quantity': 40})")
    assert (before, now) == ('200 {"id":1,"total":9500}', '200 {"id":1,"total":10000}')
    assert "s3cr3t" not in str(answer) + (project.root / "tests/test_kept.py").read_text()
