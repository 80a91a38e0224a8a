"""Shows objects of the standard library and of installed packages, without importing those."""

from __future__ import annotations

import io
from collections.abc import Callable
from typing import Any

from .names import public_name

# Their reprs tell of threads, descriptors and settings, and not of a result.
_MACHINERY = {
    *["_asyncio", "_thread", "anyio", "asyncio", "concurrent", "contextvars", "_contextvars"],
    *["multiprocessing", "socket", "threading", "weakref"],
}


def response_text(value: Any) -> str | None:
    """The status and body, if this is the response of an HTTP client or a web framework."""
    status = getattr(value, "status_code", None)
    if not isinstance(status, int):
        return None
    location = getattr(value, "headers", {}).get("location")
    parts = [str(int(status)), f"(location: {location})" if location else "", _body(value)]
    return " ".join(filter(None, parts))


def _body(response: Any) -> str:
    if hasattr(response, "get_data"):
        body = response.get_data()
    else:
        body = getattr(response, "content", None) or getattr(response, "body", b"")
    if not isinstance(body, bytes):
        return str(body)
    try:
        return body.decode()
    except UnicodeDecodeError:
        return repr(body)


def stream_text(value: Any) -> str:
    name = public_name(type(value))
    if value.closed:
        return f"<closed {name}>"
    if isinstance(value, io.StringIO | io.BytesIO):
        return f"{name}({value.getvalue()!r})"
    return f"<{name}>"


def library_text(value: Any, show: Callable[[object], str]) -> str:
    cls: Any = type(value)
    name, package = public_name(cls), str(cls.__module__).partition(".")[0]
    # The reprs of these leave out the middle of long data, and round numbers.
    if package == "numpy" and hasattr(value, "tolist"):
        return f"{name}({show(value.tolist())}, dtype={value.dtype})"
    if package == "pandas" and hasattr(value, "to_csv"):
        return f"{name}({value.to_csv()!r})"
    if cls.__module__ == "unittest.mock" and hasattr(value, "mock_calls"):
        return f"{name}(calls={show([tuple(call) for call in value.mock_calls])})"
    if cls.__module__ == "xml.etree.ElementTree" and name == "Element":
        return name + show((value.tag, value.attrib, value.text, list(value), value.tail))
    if (cls.__module__, name) == ("re", "Pattern"):
        return f"re.compile({value.pattern!r}, {value.flags})"
    if package in _MACHINERY or cls.__repr__ is object.__repr__:
        return f"<{name}>"
    return repr(value)
