"""A value of each type that releases up to 0.4.0 refused, made from the number in it."""

import argparse
import collections
import email
import email.message
import functools
import http.client
import io
import json
import logging
import re
import sqlite3
import subprocess
import types
import typing
import urllib.error
from email.mime.multipart import MIMEMultipart
from email.mime.text import MIMEText
from xml.dom import minidom
from xml.etree import ElementTree

import flask
import httpx
import lxml.etree
import msgspec
import pyarrow as pa
import requests
import scipy.sparse
import sqlalchemy as sa
import starlette.responses
import xarray as xr
from dateutil import rrule
from PIL import Image
from sqlalchemy import orm

import nightward
from nightward._values import encode

JSON = {"Content-Type": "application/json"}


def settled(value):
    """The JSON of `value`, with its keys and sets sorted as the engine sorts them."""

    def in_order(pairs):
        assert len(dict(pairs)) == len(pairs), pairs
        return {
            key: sorted(part, key=json.dumps) if key in ("!set", "!map") else part
            for key, part in sorted(pairs)
        }

    return json.dumps(json.loads(encode(value), object_pairs_hook=in_order))


def stored(value):
    return json.loads(encode(value))


class Thing:
    def __init__(self, **attributes):
        vars(self).update(attributes)

    def method(self):
        return self


class Slotted:
    __slots__ = ("__hidden", "unset")

    def __init__(self, n):
        self.__hidden = n


class Point(msgspec.Struct):
    x: object


class Base(orm.DeclarativeBase):
    pass


class Order(Base):
    __tablename__ = "orders"
    id = sa.Column(sa.Integer, primary_key=True)
    total = sa.Column(sa.Integer)
    lines = orm.relationship("Line", back_populates="order")


class Line(Base):
    __tablename__ = "lines"
    id = sa.Column(sa.Integer, primary_key=True)
    order_id = sa.Column(sa.ForeignKey("orders.id"))
    order = orm.relationship(Order, back_populates="lines")


SQLITE = sqlite3.connect(":memory:")
SQLITE.row_factory = sqlite3.Row
ENGINE = sa.create_engine("sqlite://")
Base.metadata.create_all(ENGINE)


def alchemy_row(query):
    with ENGINE.connect() as connection:
        return connection.execute(sa.text(query)).one()


def adder(n):
    def add(x):
        return x + n

    return add


def retrying(n):
    @functools.wraps(adder)
    def wrapper():
        return n

    return wrapper


def mail(text, attachment=None):
    message = email.message.EmailMessage()
    message["Subject"] = "Héllo"
    message.set_content(text)
    if attachment:
        message.add_attachment(attachment, "image", "png", filename="a.png")
    return message


def written_out(text):
    message = MIMEMultipart(_subparts=[MIMEText(text, _charset="utf-8")])
    message.as_string()
    return message


def of_requests(status, headers, body):
    response = requests.Response()
    response.status_code, response.raw = status, io.BytesIO(body)
    response.headers.update(headers)
    return response


def of_urllib(status, headers, body):
    lines = "".join(f"{name}: {value}\r\n" for name, value in headers.items())
    head = f"HTTP/1.1 {status} X\r\n{lines}Transfer-Encoding: chunked\r\n\r\n{len(body):x}\r\n"
    stream = io.BytesIO(head.encode() + body + b"\r\n0\r\n\r\n")
    response = http.client.HTTPResponse(types.SimpleNamespace(makefile=lambda _: stream))
    response.begin()
    return response


def of_flask_client(status, headers, body):
    app = flask.Flask("shop")
    app.get("/")(lambda: (body, status, headers))
    return app.test_client().get("/")


RESPONSES = {
    "requests": of_requests,
    "urllib": of_urllib,
    "httpx": lambda status, headers, body: httpx.Response(status, headers=headers, content=body),
    "flask": lambda status, headers, body: flask.Response(body, status, headers),
    "flask's client": of_flask_client,
    "starlette": lambda status, headers, body: starlette.responses.Response(body, status, headers),
}


def http_error(status, body):
    source = of_urllib(status, JSON, body)
    return urllib.error.HTTPError("/a", status, "No", source.headers, source)


def jar(name):
    cookies = requests.cookies.RequestsCookieJar()
    cookies.set(name, "hunter2")
    return cookies


def arrow_times(n, kind):
    return pa.array([n, None], "int64").view(kind)


MAKERS = {
    "attribute": lambda n: Thing(total=n),
    "private attribute": lambda n: Thing(_total=n),
    "dunder attribute": lambda n: Thing(__total__=n),
    "name of an attribute": lambda n: Thing(**{f"a{n}": 0}),
    "slot": Slotted,
    "file": lambda n: nightward.file(f"<p>{n}</p>", "html"),
    "extension of a file": lambda n: nightward.file(b"\0", f"mp{n}"),
    "image": lambda n: Image.new("L", (1, 1), n),
    "class attribute": lambda n: type("Thing", (), {"RATE": n})(),
    "property with state": lambda n: type("Thing", (), {"rate": property(lambda _: n)})(),
    "spelled tag": lambda n: Thing(a={"!" * n + "secret": "field a"}, **{"!ref": 1}),
    "class": lambda n: [int, Thing][n - 1],
    "function": lambda n: [json.loads, json.dumps][n - 1],
    "built-in function": lambda n: [len, str.upper][n - 1],
    "closure": adder,
    "decorated function": retrying,
    "lambda": lambda n: [lambda a, b: a - b, lambda a, b: b - a][n - 1],
    "default": lambda n: lambda a=n: a,
    "method": lambda n: Thing(total=n).method,
    "built-in method": lambda n: [n].append,
    "partial": lambda n: functools.partial(max, n),
    "module": lambda n: [re, io][n - 1],
    "alias": lambda n: [list[int], list[str]][n - 1],
    "union": lambda n: [int | str, int | None][n - 1],
    "literal": lambda n: typing.Literal[n],
    "slice": slice,
    "logger": lambda n: logging.getLogger(f"shop{n}"),
    "pattern": lambda n: re.compile("a" * n),
    "flags": lambda n: re.compile("a", 2**n * 4),
    "match": lambda n: re.search("a", " " * n + "a"),
    "namespace": lambda n: argparse.Namespace(n=n),
    "process": lambda n: subprocess.CompletedProcess(["tool"], n, "out", ""),
    "user string": lambda n: collections.UserString(n),
    "buffer": lambda n: io.StringIO(str(n)),
    "recurrence": lambda n: rrule.rrulestr(f"DTSTART:20300101T000000\nRRULE:FREQ=DAILY;COUNT={n}"),
    "sqlite cell": lambda n: SQLITE.execute(f"select {n} as a").fetchone(),
    "repeated column": lambda n: SQLITE.execute(f"select {n} as a, 0 as a").fetchone(),
    "order of columns": lambda n: alchemy_row(["select 1 a, 2 b", "select 2 b, 1 a"][n - 1]),
    "alchemy cell": lambda n: alchemy_row(f"select {n} as b"),
    "model": lambda n: Order(total=n),
    "unsaved relationship": lambda n: Order(lines=[Line(id=n)]),
    "element text": lambda n: ElementTree.XML(f"<a><b>{n}</b></a>"),
    "element tail": lambda n: ElementTree.XML(f"<a><b/>{n}</a>"),
    "element tree": lambda n: ElementTree.ElementTree(ElementTree.XML(f"<a n='{n}'/>")),
    "comment": lambda n: ElementTree.Comment(str(n)),
    "doctype": lambda n: lxml.etree.XML(f"<!DOCTYPE a SYSTEM '{n}.dtd'><a/>").getroottree(),
    "stylesheet": lambda n: lxml.etree.XML(f"<?xml-stylesheet href='{n}'?><a/>").getroottree(),
    "last comment": lambda n: lxml.etree.XML(f"<a/><!-- {n} -->").getroottree(),
    "lxml": lambda n: lxml.etree.XML(f"<a><?t{n} x?><!-- c --></a>"),
    "minidom": lambda n: minidom.parseString(f"<a n='{n}'/>"),
    "mail": lambda n: mail(f"é{n}"),
    "attachment": lambda n: mail("a", bytes([n])),
    "parsed mail": lambda n: email.message_from_bytes(b"To: a\nTo: %d\n\n\xff" % n),
    "mail with a boundary": lambda n: written_out(f"é{n}"),
    "http error": lambda n: http_error(404, b"%d" % n),
    "jar": lambda n: jar(f"c{n}"),
    "request": lambda n: requests.Request("POST", "http://shop.test/", json=n).prepare(),
    "httpx request": lambda n: httpx.Request("GET", f"http://shop.test/{n}"),
    "struct": Point,
    "raw": lambda n: msgspec.Raw(b"%d" % n),
    "arrow cell": lambda n: pa.table({"a": [n]}),
    "arrow type": lambda n: pa.record_batch({"a": pa.array([1], f"int{8 * n}")}),
    "arrow metadata": lambda n: pa.table({"b": [1]}, metadata={"unit": str(n)}),
    "arrow timestamp": lambda n: arrow_times(n, pa.timestamp("ns", "Europe/Berlin")),
    "arrow time": lambda n: pa.chunked_array([arrow_times(n, pa.time64("ns"))]),
    "arrow nested": lambda n: pa.StructArray.from_arrays([arrow_times(n, "duration[ns]")], ["a"]),
    "arrow list": lambda n: pa.array([[n]], pa.list_(pa.timestamp("ns"))),
    "arrow map": lambda n: pa.array([[("a", n)]], pa.map_(pa.string(), pa.duration("ns"))),
    "arrow scalar": pa.scalar,
    "arrow schema": lambda n: pa.schema([pa.field("a", "int8", nullable=n == 1)]),
    **{
        f"sparse {kind}": lambda n, kind=kind: scipy.sparse.coo_array([[0, n]]).asformat(kind)
        for kind in ("bsr", "coo", "csc", "csr", "dia", "lil")
    },
    "sparse shape": lambda n: scipy.sparse.csr_matrix((1, n)),
    "data array": lambda n: xr.DataArray([n], dims="x"),
    "coordinates": lambda n: xr.DataArray([0], coords={"x": [n]}),
    "dataset": lambda n: xr.Dataset({"a": ("x", [0], {"unit": n})}),
    "data tree": lambda n: xr.DataTree.from_dict({"a": xr.Dataset({"b": n})}),
    **{
        f"{library} {part}": lambda n, make=make, arguments=arguments, i=i: make(*arguments(n, i))
        for i, (library, make) in enumerate(RESPONSES.items())
        for part, arguments in {
            "status": lambda n, i: (200 + n, JSON, b"%d" % i),
            "header": lambda n, i: (200, JSON | {"X-Page": str(n)}, b"%d" % i),
            "body": lambda n, i: (200, JSON, b"[%d, %d]" % (i, n)),
        }.items()
    },
}
