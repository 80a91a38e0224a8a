"""Responses and requests, in one form whichever library they come from."""

import re
from collections.abc import Iterable
from hashlib import md5, sha1, sha256
from io import BytesIO
from typing import Any

from .. import exceptions
from ..classes import is_a
from ..nodes import Members, instance
from ..state import own_state
from .bodies import parsed
from .nodes import Whole, by_lower_name, refusal, refuse, secret, typed, unless_empty

_Headers = Iterable[tuple[Any, Any]]

# Some clients join repeated headers with commas. A date has one too, but no `=` follows that.
_split_cookies = re.compile(r", (?=[^\s,;=]+=)").split
_DIGESTS: dict[str, Any] = {"md5": md5, "sha1": sha1, "sha256": sha256}
_READ_FIRST = "its body is a stream, so capture its status, its headers and what you read from it"


def response(status: object, headers: _Headers, body: bytes) -> Members:
    return instance("Response", {"status": status, **_message(headers, body)})


def request(method: object, url: object, headers: _Headers, body: object) -> Members:
    fields = {"method": method, "url": str(url)}
    if isinstance(body, bytes | None):
        return instance("Request", fields | _message(headers, body or b""))
    return instance("Request", fields | _message(headers, b"") | {"body": body})


def _message(headers: _Headers, body: bytes) -> dict[str, object]:
    pairs = [(_text(name).lower(), _text(value)) for name, value in headers]
    last = dict(pairs)
    kept: dict[str, object] = by_lower_name(
        (name, _tag_or_digest(value, body) if name == "etag" else value)
        for name, value in pairs
        if not _only_repeats(name, last, body)
    )
    if "set-cookie" in kept:
        lines = [value for name, value in pairs if name == "set-cookie"]
        kept["set-cookie"] = [_cookie(each) for line in lines for each in _split_cookies(line)]
    if not body:
        return {"headers": kept}
    return {"headers": kept, "body": parsed(body, last.get("content-type", ""))}


def _text(part: object) -> str:
    return part.decode("latin-1") if isinstance(part, bytes) else str(part)


def _only_repeats(name: str, headers: dict[str, str], body: bytes) -> bool:
    """Whether the header says no more than the body or the clock does."""
    if name == "content-length":
        # A wrong length cuts the body short. A client has unpacked one that was compressed.
        return headers[name] == str(len(body)) or (bool(body) and "content-encoding" in headers)
    if name == "expires":
        return "max-age=" in headers.get("cache-control", "")
    return name in ("date", "transfer-encoding")


def _tag_or_digest(tag: str, body: bytes) -> str:
    for name, digest in _DIGESTS.items():
        tag = tag.replace(digest(body, usedforsecurity=False).hexdigest(), f"<{name} of the body>")
    return tag


def _cookie(line: str) -> dict[str, object]:
    """Only the value is secret. Settings such as `HttpOnly` are worth guarding."""
    (name, has_name, value), *rest = (part.strip().partition("=") for part in line.split(";"))
    if not has_name:
        name, value = "", name
    settings = by_lower_name((key, text if has_text else True) for key, has_text, text in rest)
    if "max-age" in settings:
        settings.pop("expires", None)
    shown = value if value in ("", '""') else secret(f"cookie {name}")
    return {"name": name, "value": shown, "settings": settings}


def _convert_requests(value: Any) -> Members:
    # A test that builds one by hand may give it neither content nor a stream.
    return response(value.status_code, value.headers.items(), value.content or b"")


def _convert_prepared(value: Any) -> Members:
    body = value.body.encode() if isinstance(value.body, str) else value.body
    return request(value.method, value.url, (value.headers or {}).items(), body)


def _convert_httpx(value: Any) -> Members:
    if not hasattr(value, "_content"):
        return refuse(value, "its body is a stream, so call its `read()` first")
    return response(value.status_code, value.headers.multi_items(), value.content)


def _convert_httpx_request(value: Any) -> Members:
    body = value.content if hasattr(value, "_content") else value.stream
    return request(value.method, value.url, value.headers.multi_items(), body)


def _convert_werkzeug(value: Any) -> Members:
    if value.direct_passthrough and not value.is_sequence:
        return refuse(value, _READ_FIRST)
    # This keeps what it reads, so the test can still read it too.
    return response(value.status_code, value.headers.items(), value.get_data())


def _convert_starlette(value: Any) -> Members:
    if not hasattr(value, "body"):
        return refuse(value, _READ_FIRST)
    return response(value.status_code, value.raw_headers, bytes(value.body))


def _convert_urllib(value: Any) -> Members:
    return response(value.status, value.headers.items(), _unread(value))


def _convert_http_error(error: Any) -> Members:
    source = error.fp
    if is_a(source, "http.HTTPResponse"):
        body = _unread(source)
    elif isinstance(source, BytesIO | None):
        body = b"" if source is None else source.getvalue()
    else:
        return refuse(error, _READ_FIRST)
    headers = () if error.hdrs is None else error.hdrs.items()
    fields = {"url": error.filename, "status": error.code, "reason": error.msg}
    history = unless_empty(notes=vars(error).get("__notes__"), cause=error.__cause__)
    return typed(error, **fields, **_message(headers, body), **history)


def _unread(source: Any) -> bytes:
    """What is left in an `http.client.HTTPResponse`. It is put back, for the test to read."""
    body: bytes = source.read()
    if body:
        source.fp, source.chunked, source.length = BytesIO(body), False, len(body)
    return body


def _has_neither_body_nor_message(error: Any) -> bool:
    return error.fp is None and not is_a(error.hdrs, "email.Message")


def _is_without_request(error: Any) -> bool:
    return all(vars(error).get(name) is None for name in ("_request", "request", "response"))


# Its message repeats the URL, with any key in it.
_CLIENT_ERROR = Whole(
    lambda error: exceptions.FORM.add_state(error, None, own_state(error)),
    keeps_old_form=_is_without_request,
)
_SERVER_SIDE = "capture its method, its URL and what you read from it"
FORMS = {
    "http.HTTPResponse": Whole(_convert_urllib),
    "httpx.HTTPError": _CLIENT_ERROR,
    "httpx.Request": Whole(_convert_httpx_request),
    "httpx.Response": Whole(_convert_httpx),
    "httpx.URL": Whole(lambda url: typed(url, value=str(url))),
    "requests.PreparedRequest": Whole(_convert_prepared),
    "requests.RequestException": _CLIENT_ERROR,
    "requests.Response": Whole(_convert_requests),
    "starlette.Request": refusal(_SERVER_SIDE)._replace(keeps_old_form=lambda _: False),
    "starlette.Response": Whole(_convert_starlette),
    "starlette.Secret": Whole(lambda _: secret("a Secret")),
    "starlette.URL": Whole(lambda url: typed(url, value=str(url))),
    "urllib.HTTPError": Whole(_convert_http_error, keeps_old_form=_has_neither_body_nor_message),
    "werkzeug.Headers": Whole(lambda value: typed(value, items=by_lower_name(value.items()))),
    "werkzeug.Request": refusal(_SERVER_SIDE),
    "werkzeug.Response": Whole(_convert_werkzeug),
}
