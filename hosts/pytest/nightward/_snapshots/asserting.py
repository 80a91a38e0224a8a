"""Has syrupy serialize and compare one value, and tells what it saw."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any, NamedTuple

from syrupy.extensions.amber import AmberSnapshotExtension
from syrupy.extensions.amber.serializer import AmberDataSerializer
from syrupy.extensions.base import SnapshotComparator
from syrupy.extensions.json import JSONSnapshotExtension

from . import stored

__tracebackhide__ = True

Compare = Callable[[Any, object], bool]
"""syrupy's own `__eq__`."""


class Taken(NamedTuple):
    stored: stored.Stored
    left_out: list[str]
    file: str
    is_equal: bool


def take(assertion: Any, data: object, compare: Compare, encode: stored.Encode) -> Taken | bool:
    """Returns syrupy's own answer where the assertion has to stay with it."""
    extension = assertion.extension
    # Its idea of "the same", such as a tolerance for pixels, is code that the engine cannot run.
    if type(extension).matches is not SnapshotComparator.matches:
        return compare(assertion, data)
    # syrupy resets these after the comparison.
    is_filtered = bool(assertion._matcher or assertion._exclude or assertion._include)
    is_diff_of_data = getattr(assertion, "_snapshot_diff_data", None) is not None
    is_diff_of_snapshot = getattr(assertion, "_snapshot_diff", None) is not None

    with _Watch(assertion) as watch:
        is_equal = compare(assertion, data)
    result = assertion.executions[assertion.num_executions - 1]
    if is_diff_of_data and not is_diff_of_snapshot:
        text = result.asserted_data if len(watch.texts) == 2 else None
    else:
        # Not the difference from another snapshot, which would need that one's file for ever.
        text = watch.texts[0] if watch.texts else None
    # With no text, a matcher or the serializer has raised, and syrupy has the message.
    if not isinstance(text, str | bytes):
        return is_equal

    if isinstance(text, bytes) or (is_diff_of_data and not is_diff_of_snapshot):
        value = stored.from_raw(text)
    elif isinstance(extension, JSONSnapshotExtension):
        value = stored.from_json(text)
    elif isinstance(extension, AmberSnapshotExtension) or _is_amber_file(extension):
        whole = _is_default(extension) and not is_filtered
        value = stored.from_amber(text, watch.seen, encode, whole=whole)
    else:
        value = stored.from_raw(text)
    # For syrupy's summary, and for a later snapshot that holds this one.
    result.success, result.exception, result.recalled_data = True, None, result.asserted_data
    left_out = ["$"] if is_diff_of_snapshot else list(stored.left_out(value.value))
    return Taken(value, left_out, result.snapshot_location, is_equal)


def _is_amber_file(extension: Any) -> bool:
    # Its attribute was private before syrupy 5.
    return "ambr" in (
        getattr(extension, key, None) for key in ("file_extension", "_file_extension")
    )


def _is_default(extension: Any) -> bool:
    """A project's own serializer may leave things out on purpose."""
    return (
        type(extension).serialize is AmberSnapshotExtension.serialize
        and getattr(extension, "serializer_class", None) is AmberDataSerializer
        and not getattr(AmberDataSerializer, "serializer_plugins", None)
    )


class _Watch:
    """Looks on while syrupy serializes. A second pass would find an iterator used up."""

    def __init__(self, assertion: Any) -> None:
        self._assertion = assertion
        self._serialize = assertion._serialize
        self._matcher = assertion._matcher
        self.texts: list[object] = []
        self.seen: list[object] = []

    def __enter__(self) -> _Watch:
        self._assertion._serialize = self._watch_serializing
        return self

    def __exit__(self, *_: object) -> None:
        del self._assertion._serialize

    def _watch_serializing(self, data: object) -> object:
        self._assertion._matcher = self._watch_matching
        try:
            self.texts.append(self._serialize(data))
        finally:
            self._assertion._matcher = self._matcher
        return self.texts[-1]

    def _watch_matching(self, *, data: object, path: object) -> object:
        self.seen.append(self._matcher(data=data, path=path) if self._matcher else data)
        return self.seen[-1]
