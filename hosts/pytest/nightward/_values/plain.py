"""The fast path: the extension module writes plain data."""

from .._engine import encode_plain

__all__ = ["MAX_DEPTH", "TAG_PATTERN", "encode_plain"]

MAX_DEPTH = 1000
TAG_PATTERN = (
    "!+(?:bytes|complex|date|datetime|decimal|duration|enum|float|fraction|map|path|set|time|type"
    "|unsupported|uuid)"
)
