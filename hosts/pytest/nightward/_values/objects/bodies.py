"""The body of a request, a response or a mail, in the most readable form that loses nothing."""

import re
from decimal import Decimal
from json import JSONDecoder

from ..files import File

_find_charset = re.compile(r";\s*charset=\"?([\w-]+)").search
_is_json = re.compile(r"[^;]*[/+]json\s*(;|$)").match
_is_text = re.compile(r"text/|$|[^;]*[/+-](xml|javascript|yaml|urlencoded|ndjson)\s*(;|$)").match
_EXTENSIONS = {
    "application/pdf": "pdf",
    "image/avif": "avif",
    "image/gif": "gif",
    "image/jpeg": "jpg",
    "image/png": "png",
    "image/svg+xml": "svg",
    "image/webp": "webp",
    "text/csv": "csv",
    "text/html": "html",
}


def parsed(data: bytes, content_type: str) -> object:
    """Bytes stand for what is not text, and for what is not the JSON that it claims to be."""
    content_type = content_type.lower()
    charset = _find_charset(content_type)
    if extension := _EXTENSIONS.get(content_type.partition(";")[0].strip()):
        is_text = _is_text(content_type)
        return File(decoded(data, charset[1] if charset else None) if is_text else data, extension)
    if not (charset or _is_json(content_type) or _is_text(content_type)):
        return data
    text = decoded(data, charset[1] if charset else None)
    if not _is_json(content_type) or not isinstance(text, str):
        return text
    try:
        return _decode_json(text)
    except (ValueError, RecursionError):
        return data


def decoded(data: bytes, charset: str | None) -> str | bytes:
    try:
        text = data.decode(charset or "utf-8")
        return text if text.encode(charset or "utf-8") == data else data
    except (LookupError, UnicodeError):
        return data


def _number(text: str) -> float | Decimal:
    number, exact = float(text), Decimal(text)
    return number if Decimal(repr(number)) == exact else exact


def _without_repeats(pairs: list[tuple[str, object]]) -> dict[str, object]:
    members = dict(pairs)
    if len(members) < len(pairs):
        raise ValueError("a key is repeated")
    return members


_decode_json = JSONDecoder(parse_float=_number, object_pairs_hook=_without_repeats).decode
