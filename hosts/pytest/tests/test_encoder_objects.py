"""The forms of plain instances, responses and rows, and what is still refused."""

import dataclasses
import decimal
import functools
import hashlib
import io
import json
import queue
import random
import re
import threading
import types
from unittest import mock
from xml.etree import ElementTree

import httpx
import pytest
import scipy.sparse
import starlette.responses
import xarray as xr
from everyday import (
    ENGINE,
    JSON,
    RESPONSES,
    SQLITE,
    Line,
    Order,
    Slotted,
    Thing,
    adder,
    http_error,
    mail,
    of_urllib,
    stored,
)
from sqlalchemy import orm

import nightward
from nightward._values import encode, encode_with_notes
from nightward.errors import NightwardError


def thing(**fields):
    return {"!type": "Thing", **fields}


def ref(number, name="Thing"):
    return {"!type": name, "!ref": number}


FORMS = [
    (Thing(a=1, _b=(2,)), thing(a=1, _b=[2])),
    (Slotted(1), {"!type": "Slotted", "_Slotted__hidden": 1}),
    (decimal.Decimal, {"!type": "type", "name": "decimal.Decimal"}),
    (json.loads, {"!type": "function", "name": "json.loads"}),
    (
        adder(1),
        {
            "!type": "function",
            "name": "everyday.adder.add",
            "code": "def add(x):\n    return x + n",
            "holds": {"n": 1},
        },
    ),
    (re.compile("a", re.I), {"!type": "Pattern", "pattern": "a", "flags": ["IGNORECASE"]}),
    (SQLITE.execute("select 1 n").fetchone(), {"!type": "Row", "!columns": ["n"], "n": 1}),
    (
        ElementTree.XML("<a n='1'>b</a>"),
        {"!type": "Element", "tag": "a", "attributes": {"n": "1"}, "text": "b"},
    ),
    (
        scipy.sparse.coo_array(([1, 2, 0], ([0, 0, 0], [1, 1, 0]))),
        {"!type": "coo_array", "dtype": "int64", "shape": [1, 2], "entries": [[0, 1, 3]]},
    ),
]


@pytest.mark.parametrize(("value", "form"), FORMS, ids=[form["!type"] for _, form in FORMS])
def test_each_type_has_its_documented_form(value, form):
    assert stored(value) == form


def test_a_mail_is_decoded():
    found = stored(mail("Grüße", b"\0\1"))
    assert found["headers"]["subject"] == "Héllo"
    assert [part["body"] for part in found["parts"]] == ["Grüße\n", {"!bytes": "base64:AAE="}]


def test_a_shared_object_is_written_where_it_is_nearest_to_the_top():
    first, second = Thing(), Thing()
    first.next, second.next = second, first
    assert stored([first, second]) == [
        thing(**{"!id": 1}, next=ref(2)),
        thing(**{"!id": 2}, next=ref(1)),
    ]


def test_a_list_that_objects_share_is_marked_but_no_constant_or_tuple():
    class Cart:
        SIZES = (["s"],)

    items, pair = [], (1, 2)
    first, second = stored([Thing(items=items, pair=pair), Thing(items=items, pair=pair)])
    assert first == thing(items={"!type": "list", "!id": 1, "value": []}, pair=[1, 2])
    assert second == thing(items=ref(1, "list"), pair=[1, 2])
    assert stored([Cart(), Cart()]) == [{"!type": "Cart", "SIZES": [["s"]]}] * 2


def test_what_is_outside_the_objects_keeps_its_form():
    record = dataclasses.make_dataclass("User", ["password"])("hunter2")
    outside = [record, record, {"!secret": "a", "!ref": 1}]
    assert stored([*outside, Thing()]) == [*stored(outside), thing()]
    assert stored(outside)[1:] == [
        {"!type": "User", "password": "hunter2"},
        {"!secret": "a", "!ref": 1},
    ]
    outside.append(outside)
    assert "contains itself" in stored([Thing(), outside])[1][3]["!unsupported"]


def test_the_few_such_values_that_were_stored_before_keep_their_form():
    assert stored(scipy.sparse.dok_array([[1]]))["value"] == {"!map": [[[0, 0], 1]]}
    assert stored(httpx.ReadError("/?secret=a"))["message"] == "/?secret=a"
    assert stored(xr.Dataset())["value"] == {}


def test_only_state_outside_the_objects_is_noted_as_newly_kept():
    price = type("Price", (int,), {"unit": "m"})(1)
    assert encode_with_notes(Thing(price=price))[1] == []
    assert encode_with_notes([Thing(), price])[1] == ["the attributes of Price"]


def test_objects_that_all_refer_to_each_other_are_written_once_each():
    things = [Thing() for _ in range(200)]
    for each in things:
        each.others = things[:]
    assert encode(things).count('"others"') == 200


def test_values_without_an_end_are_refused():
    chain, pairs = None, 0
    for _ in range(2000):
        chain = Thing(next=chain)
    for _ in range(60):
        pairs = (pairs, pairs)
    with pytest.raises(NightwardError, match="1000 levels"):
        encode(chain)
    with pytest.raises(NightwardError, match="too many parts"):
        encode(Thing(pairs=pairs))


def test_a_cached_property_is_no_state():
    class Square:
        side = 2
        area = functools.cached_property(lambda self: self.side**2)

    square = Square()
    before = stored(square)
    assert (square.area, stored(square)) == (4, before)


def test_an_encoder_is_called_once_and_comes_first():
    class Stream(io.StringIO):
        pass

    nightward.encoder(Stream)(lambda stream: stream.read())
    assert stored([Stream("a"), Thing()]) == [{"!type": "Stream", "value": "a"}, thing()]


REFUSED = {
    "object": object(),
    "lock": threading.Lock(),
    "thread-local": type("Local", (threading.local,), {})(),
    "generator of numbers": random.Random(1),
    "iterator": (n for n in [1]),
    "proxy": type("Proxy", (), {"__getattr__": lambda _, name: getattr(json, name)})(),
    "mock": mock.Mock(),
    "lambda with no source": eval("lambda: 1", {}),
    "streamed by httpx": httpx.Response(200, content=iter([b"a"])),
    "streamed by starlette": starlette.responses.StreamingResponse(iter([b"a"])),
}


@pytest.mark.parametrize("kind", REFUSED)
def test_what_cannot_be_read_is_refused_in_place(kind):
    assert list(stored(Thing(_part=REFUSED[kind]))["_part"]) == ["!unsupported"]


def test_an_object_that_holds_a_lock_deep_down_is_refused():
    assert "!unsupported" in encode(types.SimpleNamespace(jobs=queue.Queue()))


@pytest.mark.parametrize("library", RESPONSES)
def test_every_library_gives_one_form_of_response(library):
    body = b'{"total": 1.5, "access_token": "hunter2"}'
    headers = JSON | {
        "Date": "Tue, 01 Jan 2030 00:00:00 GMT",
        "ETag": f'"{hashlib.sha1(body).hexdigest()}"',
        "X-Api-Key": "hunter2",
        "Set-Cookie": "sid=hunter2; Expires=Tue, 01 Jan 2030 00:00:00 GMT; Max-Age=9; HttpOnly",
    }
    cookie = {"max-age": "9", "httponly": True}
    assert stored(RESPONSES[library](201, headers, body)) == {
        "!type": "Response",
        "status": 201,
        "headers": {
            "content-type": "application/json",
            "etag": '"<sha1 of the body>"',
            "x-api-key": {"!secret": "header x-api-key"},
            "set-cookie": [{"name": "sid", "value": {"!secret": "cookie sid"}, "settings": cookie}],
        },
        "body": {"total": 1.5, "access_token": {"!secret": "field access_token"}},
    }


@pytest.mark.parametrize(
    ("kind", "body", "form"),
    [
        ("application/problem+json", b'"a"', "a"),
        ("application/json", b"a", {"!bytes": "a"}),
        ("application/json", b'{"a":1,"a":2}', {"!bytes": '{"a":1,"a":2}'}),
        ("application/json", b"0.10000000000000000001", {"!decimal": "0.10000000000000000001"}),
        ("text/plain; charset=latin-1", b"\xe9", "é"),
        ("text/plain", b"abcd\xe9", {"!bytes": "abcd\\xe9"}),
        ("audio/wav", b"a", {"!bytes": "a"}),
    ],
)
def test_a_body_is_parsed_only_where_nothing_is_lost(kind, body, form):
    assert stored(RESPONSES["httpx"](200, {"Content-Type": kind}, body))["body"] == form


def test_headers_that_say_more_than_the_body_and_the_clock_stay():
    headers = {"content-length": "9", "etag": '"v2"', "expires": "0"}
    assert stored(RESPONSES["httpx"](200, headers, b""))["headers"] == headers


def test_a_length_is_left_out_only_where_the_body_gives_it():
    def length(headers):
        return stored(RESPONSES["httpx"](200, headers, "é".encode()))["headers"].get(
            "content-length"
        )

    assert length({"content-length": "1"}) == "1"
    assert length({"content-length": "2"}) is None
    assert length({"content-length": "22", "content-encoding": "identity"}) is None


def test_a_body_can_still_be_read_after_its_capture():
    for value in (http_error(404, b"[1]"), of_urllib(200, JSON, b"[1]")):
        assert (stored(value)["body"], value.read()) == ([1], b"[1]")


def test_an_error_of_a_client_holds_its_response_without_credentials():
    request = httpx.Request("GET", "http://a.test/?api_key=hunter2", headers={"Authorization": "a"})
    with pytest.raises(httpx.HTTPStatusError) as caught:
        httpx.Response(404, request=request).raise_for_status()
    found = stored(caught.value)["attributes"]
    assert (found["response"]["status"], "hunter2" in encode(caught.value)) == (404, False)
    assert found["_request"]["headers"]["authorization"] == {"!secret": "header authorization"}


def test_a_model_is_its_columns_whatever_has_been_loaded():
    with orm.Session(ENGINE) as session:
        order = Order(id=1, total=5, lines=[Line(id=1)])
        session.add(order)
        session.flush()
        session.expire_all()
        session.add(Line(id=2))
        assert stored(order) == {"!type": "Order", "id": 1, "total": 5}
        assert len(session.new) == 1
        assert (len(order.lines), stored(order)) == (1, {"!type": "Order", "id": 1, "total": 5})
        session.expire_all()
        session.expunge_all()
    assert "DetachedInstanceError" in stored(order)["total"]["!unsupported"]
