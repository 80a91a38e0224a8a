"""Within the types that 0.4.0 refused, secrets are masked, and nothing else is."""

import argparse
import collections
import dataclasses
import subprocess
import uuid
from http.cookies import SimpleCookie
from pathlib import PurePosixPath
from xml.etree import ElementTree

import pyarrow as pa
import pydantic
import pytest
import starlette.datastructures
from everyday import SQLITE, Thing, jar, settled, stored

from nightward._values import encode

SECRET = "hunter2hunter2"
NAMES = """
    password _password _User__password db_password DB_PASS password1 password_hash clientSecret
    secret_key api_key apiKey X-API-Key aws_secret_access_key private_key token access_token
    github_token csrfmiddlewaretoken Authorization Proxy-Authorization cookie session_key
""".split()  # noqa: SIM905
OTHER_NAMES = """
    token_count max_tokens tokens key sort_key primary_key public_key cache_key Idempotency-Key
    password_length password_changed_at has_password secretary first_pass next_page_token
    token_type author cookie_name pwd
""".split()  # noqa: SIM905


@pytest.mark.parametrize("name", NAMES)
def test_a_field_named_like_a_secret_is_masked(name):
    assert list(stored(Thing(**{name: SECRET}))[name]) == ["!secret"]


@pytest.mark.parametrize("name", OTHER_NAMES)
def test_no_other_field_is(name):
    assert stored(Thing(**{name: SECRET}))[name] == SECRET


@pytest.mark.parametrize(
    "fields",
    [
        {"password": None},
        {"password": ""},
        {"password": False},
        {"password": "********"},
        {"password": "This field is required."},
        {"password": ["required", "Too short"]},
        {"secret": 42},
        {"token": "SELECT"},
        {"token": "LEFT_PAREN"},
        {"token": {"type": "NAME", "value": "utf8_text"}},
        {"credentials": {"user": "ann"}},
        {"auth": ["session", "basic"]},
        {"headers": ["authorization", "content-type"]},
        {"choices": [["password", "Password"]]},
        {"headers": {"Access-Control-Allow-Credentials": "true"}},
        {"text": 'Bearer realm="shop", Basic authentication, or a Bearer token.'},
        {"text": "login(password=given) at /a?page=2&sort_key=date_of_order"},
        {"url": "postgres://me:***@host/db"},
    ],
    ids=str,
)
def test_what_only_looks_like_a_secret_stays(fields):
    assert stored(Thing(**fields)) == {"!type": "Thing", **fields}


HOLDERS = {
    "bytes": Thing(api_key=SECRET.encode()),
    "bytearray": Thing(api_key=bytearray(SECRET.encode())),
    "subclass of text": Thing(password=type("Text", (str,), {"unit": 1})(SECRET)),
    "nested dict": Thing(options={"db": [{"password": SECRET}]}),
    "mixed keys": Thing(options={b"password": SECRET, 1: 2}),
    "dataclass": Thing(user=dataclasses.make_dataclass("User", ["password"])(SECRET)),
    "named tuple": Thing(login=collections.namedtuple("Login", "user password")("ann", SECRET)),
    "list": Thing(api_keys=["a", SECRET]),
    "set": Thing(secrets={SECRET}),
    "cookies": Thing(cookies={"sid": SECRET}),
    "morsel": Thing(sent=SimpleCookie(f"sid={SECRET}")),
    "jar": jar("sid"),
    "pairs": Thing(raw=[(b"authorization", SECRET.encode())]),
    "login": Thing(auth=("ann", SECRET)),
    "copy": Thing(api_key=SECRET, path=f"/v1/{SECRET}/a", by_key={SECRET: 1}),
    "shared list": Thing(a=(shared := [SECRET]), api_keys=shared),
    "pydantic": Thing(a=pydantic.SecretStr(SECRET)),
    "starlette": starlette.datastructures.Secret(SECRET),
    "namespace": argparse.Namespace(password=SECRET),
    "closure": (lambda password: lambda: password)(SECRET),
    "flag": subprocess.CompletedProcess(["tool", f"--password={SECRET}"], 0),
    "output": subprocess.CompletedProcess([], 0, f"Authorization: Bearer {SECRET}\n".encode()),
    "query": Thing(url=f"/a?page=2&api_key={SECRET}"),
    "JSON text": Thing(text=f'{{"password": "{SECRET}"}}'),
    "page": Thing(text=f'<input type="hidden" name="csrf_token" value="{SECRET}">'),
    "private key": Thing(text=f"-----BEGIN PRIVATE KEY-----\n{SECRET}\n-----END PRIVATE KEY-----"),
    "element": ElementTree.XML(f"<a token='{SECRET}'><password>{SECRET[:7]}</password></a>"),
    "row": SQLITE.execute(f"select 1 as password, '{SECRET}' as password").fetchone(),
    "table": pa.table({"password": [SECRET]}),
}


@pytest.mark.parametrize("kind", HOLDERS)
def test_a_secret_is_masked_wherever_it_is_held(kind):
    text = encode(HOLDERS[kind])
    assert '"!secret"' in text
    assert "hunter2" not in text
    assert "!unsupported" not in text


def test_a_header_that_has_lost_its_token_or_its_scheme_is_another_value():
    def held(text):
        return stored(Thing(authorization=text))["authorization"]

    assert held(f"Basic {SECRET}") == {"!secret": "Basic credential of header authorization"}
    assert held(f"{SECRET} a") == {"!secret": "header authorization"}
    for text in ("Bearer", "Bearer ", "Bearer None", "Bearer ***"):
        assert held(text) == text


def test_a_number_and_a_uuid_can_be_secrets():
    assert stored(Thing(password=123456, api_key=uuid.uuid4())) == {
        "!type": "Thing",
        "password": {"!secret": "field password"},
        "api_key": {"!secret": "field api_key"},
    }


def test_the_text_around_a_secret_is_kept():
    assert stored(Thing(url=f"postgres://me:{SECRET}@host/db"))["url"] == {
        "!type": "str",
        "parts": ["postgres://me:", {"!secret": "password of a URL"}, "@host/db"],
    }


def test_the_secrets_of_the_environment_are_masked_alike_whatever_they_are(monkeypatch):
    def holding(secret):
        monkeypatch.setenv("SHOP_TOKEN", secret)
        path = PurePosixPath(f"a{secret}")
        return settled(Thing(a=secret, b=f"é {secret}".encode(), c={secret: 1}, d=path))

    assert holding("hunter2-öne") == holding("hunter2-two")
    assert holding(SECRET).count('{"!secret": "variable SHOP_TOKEN"}') == 4
    assert encode([SECRET]) == f'["{SECRET}"]'


def test_other_values_of_the_environment_stay(monkeypatch):
    variables = {"DB_PASSWORD": "postgres", "SORT_KEY": "date_of_order", "A_SECRET": "abc"}
    for name, value in variables.items():
        monkeypatch.setenv(name, value)
    assert stored(Thing(a=[*variables.values()]))["a"] == [*variables.values()]
