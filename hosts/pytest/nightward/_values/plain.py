"""The fast path: plain data goes through the C encoder of `json`."""

import json
import marshal
import re

TAG_PATTERN = (
    "!+(?:bytes|complex|date|datetime|decimal|duration|enum|float|fraction|map|path|set|time|type"
    "|unsupported|uuid)"
)
_TAG_KEY = re.compile(f'"{TAG_PATTERN}":')

# Sorting is what makes the encoder refuse keys of mixed types, which could collide as text.
_to_ascii = json.JSONEncoder(allow_nan=False, sort_keys=True, separators=(",", ":")).encode
_to_unicode = json.JSONEncoder(ensure_ascii=False, separators=(",", ":")).encode


def encode_plain(value: object) -> str | None:
    """Return `value` as JSON, or None if any part of it needs the general writer."""
    try:
        # At C speed, marshal refuses subclasses, whose hooks and overrides `json` would ignore,
        # and nesting deep enough to overflow the C stack under a raised recursion limit.
        marshal.dumps(value)  # type: ignore[arg-type]
        text = _to_ascii(value)
        if "\\ud" in text:
            # Once escaped, two surrogates look like one emoji. UTF-8 tells them apart.
            _to_unicode(value).encode()
    except (TypeError, ValueError, RecursionError):
        return None
    return None if "!" in text and _TAG_KEY.search(text) else text
