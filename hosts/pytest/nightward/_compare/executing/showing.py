"""Turns a value into a text, like a repr, of what a caller can see of it."""

from __future__ import annotations

import warnings
from collections.abc import Callable, Iterable
from itertools import islice
from operator import is_
from typing import Any

from .awaiting import awaited, read_into
from .errors import message_of
from .libraries import library_text, response_text, stream_text
from .masking import digest, without_addresses
from .names import Ownership, public_name
from .shapes import Shape, shape_of

_PLAIN = frozenset({type(None), bool, int, float, complex, str, bytes})
_LARGEST_INT_BITS = 2000
_MOST_READ = 200
_MOST_VALUES = 20_000
# Later objects are shown by their own repr or str if they have one, then without properties.
_MOST_IN_FULL = 30
_MOST_OBJECTS = 300
_DEEPEST = 30
# Counted in attributes from the value. Further off, an object is shown by its own repr or str.
_FARTHEST_IN_FULL = 1
_FARTHEST = 5
_MOST_SHAPES = 2000


class _Failure(str):
    """In place of an attribute's value, the name of what reading it raised."""


class Shower:
    def __init__(self, top: str) -> None:
        self._ownership = Ownership(top)
        self._shapes: dict[type, Shape] = {}
        self._open: set[int] = set()
        self._values = self._objects = self._distance = 0
        self._is_in_property = False

    def show(self, value: object) -> str:
        self._open.clear()
        self._values = self._objects = self._distance = 0
        self._is_in_property = False
        return self._text(value)

    def _text(self, value: Any) -> str:
        cls = type(value)
        if cls in _PLAIN:
            return int_text(value) if cls is int else repr(value)
        self._values += 1
        identity = id(value)
        if identity in self._open or len(self._open) > _DEEPEST or self._values > _MOST_VALUES:
            return "..."
        self._open.add(identity)
        try:
            if cls is list:
                return f"[{self._joined(value)}]"
            if cls is tuple:
                return f"({self._joined(value)}{',' if len(value) == 1 else ''})"
            if cls is dict:
                return self._pairs(list(value.items()))
            if cls is set:
                return self._sorted(value) if value else "set()"
            return self._other(value, self._shape(cls))
        except MemoryError:
            raise
        except Exception as error:
            return f"<{public_name(cls)} that raises {public_name(type(error))}>"
        finally:
            self._open.discard(identity)

    def _shape(self, cls: type) -> Shape:
        if cls not in self._shapes:
            # Programs may define classes without end.
            if len(self._shapes) > _MOST_SHAPES:
                self._shapes.clear()
            self._shapes[cls] = shape_of(cls, self._ownership)
        return self._shapes[cls]

    def _joined(self, items: Iterable[object]) -> str:
        return ", ".join([self._text(item) for item in items])

    def _pairs(self, pairs: Iterable[tuple[object, object]]) -> str:
        return "{" + ", ".join([f"{self._text(k)}: {self._text(v)}" for k, v in pairs]) + "}"

    def _sorted(self, items: Iterable[object]) -> str:
        texts = [without_addresses(self._text(item)) for item in items]
        return "{" + ", ".join(sorted(texts, key=lambda text: (len(text), text))) + "}"

    def _other(self, value: Any, shape: Shape) -> str:
        kind = shape.kind
        if kind == "object":
            return self._object(value, shape)
        if kind == "container":
            return f"{shape.name}({self._items(value, shape, {})})"
        if kind == "class":
            return f"<class '{public_name(value)}'>"
        if kind == "enum":
            name = value.name or self._text(value.value)
            return name if type(value).__name__.startswith("_") else f"{shape.name}.{name}"
        if kind == "function":
            # The name of a function that is handed out is seldom one that a caller uses.
            return "<function>"
        if kind == "module":
            return "<module>"
        if kind == "exception":
            return _error_text(value)
        if kind == "stream":
            return stream_text(value)
        if kind == "response":
            return response_text(value) or f"<{shape.name}>"
        if kind == "library":
            return library_text(value, self._text)
        return self._lazy(value, kind)

    def _lazy(self, value: Any, kind: str) -> str:
        if self._distance:
            # What an object holds may be shared with later programs, and reading uses it up.
            return f"<{kind}>"
        if kind == "iterator":
            return f"iter({self._listed(*_read(value))})"
        if kind == "async iterator":
            items, ending = _collected(lambda items: read_into(items, value, _MOST_READ))
            return f"aiter({self._listed(items, ending)})"
        try:
            return f"await {self._text(awaited(value))}"
        except MemoryError:
            raise
        except (Exception, SystemExit) as error:
            return f"await <raises {_error_text(error)}>"

    def _listed(self, items: list[object], ending: str) -> str:
        return "[" + ", ".join(filter(None, [self._joined(items), ending])) + "]"

    def _items(self, value: Any, shape: Shape, attributes: dict[str, object]) -> str:
        """Removes the attributes that only repeat the items, which would double at each level."""
        if shape.items == "mapping":
            return self._pairs(list(islice(value.items(), _MOST_VALUES)))
        if shape.items == "set":
            return self._sorted(islice(value, _MOST_VALUES))
        if shape.items == "sequence":
            items, ending = list(islice(value, _MOST_VALUES)), ""
        elif self._distance and hasattr(value, "__next__"):
            return "..."
        else:
            items, ending = _read(value)
        for name, held in list(attributes.items()):
            if type(held) is list and len(held) == len(items) and all(map(is_, held, items)):
                del attributes[name]
        return self._listed(items, ending)

    def _object(self, value: Any, shape: Shape) -> str:
        texts = _own_texts(value, shape)
        if texts and self._distance > _FARTHEST_IN_FULL:
            return " ".join(texts.values())
        if self._distance > _FARTHEST:
            return f"<{shape.name}>"
        self._objects += 1
        # Attributes first, since reading the items may use them up.
        is_brief = bool(texts) and self._objects > _MOST_IN_FULL
        attributes = {} if is_brief else self._attributes(value, shape)
        contents = [base_text(value, shape.base)] if shape.base else []
        if shape.items:
            contents.append(self._items(value, shape, attributes))
        contents += self._named(attributes, shape)
        if repr not in texts:
            return f"{shape.name}({', '.join([*texts.values(), *contents])})"
        # Say only what its repr does not.
        own = texts.pop(repr)
        more = [part for part in [*texts.values(), *contents] if not _says(own, part)]
        return f"{own} with ({', '.join(more)})" if more else own

    def _attributes(self, value: Any, shape: Shape) -> dict[str, object]:
        stored = getattr(value, "__dict__", {})
        names = {name for name in stored if isinstance(name, str) and not name.startswith("_")}
        # Properties can make new objects without end, so those of their values are not read.
        if self._objects <= _MOST_OBJECTS and not self._is_in_property:
            names |= shape.properties
        else:
            # A cached property is stored only if something has read it.
            names -= shape.properties
        found: dict[str, object] = {}
        # Sorted, so that the order of the assignments is no difference.
        for name in [*shape.fields, *sorted(names.difference(shape.fields))]:
            try:
                found[name] = (_quietly if name in shape.properties else getattr)(value, name)
            except AttributeError:
                continue
            except MemoryError:
                raise
            except Exception as error:
                found[name] = _Failure(public_name(type(error)))
        return found

    def _named(self, attributes: dict[str, object], shape: Shape) -> list[str]:
        parts = []
        was_in_property = self._is_in_property
        self._distance += 1
        try:
            for name, value in attributes.items():
                self._is_in_property = was_in_property or name in shape.properties
                text = f"<raises {value}>" if type(value) is _Failure else self._text(value)
                parts.append(f"{name}={text}")
        finally:
            self._distance -= 1
            self._is_in_property = was_in_property
        return parts


def _read(iterable: Iterable[object]) -> tuple[list[object], str]:
    def read(items: list[object]) -> None:
        for item in islice(iterable, _MOST_READ):
            items.append(item)

    return _collected(read)


def _collected(read: Callable[[list[object]], None]) -> tuple[list[object], str]:
    """The items, and a text for why they stop if it is not their end."""
    items: list[object] = []
    try:
        read(items)
    except MemoryError:
        raise
    except (Exception, SystemExit) as error:
        return items, f"<raises {_error_text(error)}>"
    return items, "..." if len(items) == _MOST_READ else ""


def _says(text: str, part: str) -> bool:
    """Whether `part` is there as a whole: `n=1` is not in `n=12`."""
    before, found, after = text.partition(part)
    return bool(found) and not before[-1:].isalnum() and after[:1] in ("", ",", ")", ">", " ")


def _quietly(value: object, name: str) -> object:
    """The caller did not read this property, so it is not warned that it is deprecated."""
    record = warnings.showwarning
    warnings.showwarning = lambda *details, **more: None
    try:
        return getattr(value, name)
    finally:
        warnings.showwarning = record


def _own_texts(value: object, shape: Shape) -> dict[object, str]:
    texts: dict[object, str] = {}
    for function in shape.texts:
        try:
            text = function(value)
        except MemoryError:
            raise
        except Exception as error:
            text = f"<raises {public_name(type(error))}>"
        if type(value).__name__ != shape.name:
            text = text.replace(type(value).__name__, shape.name)
        if function is repr:
            texts[repr] = text
        elif text != texts.get(repr):
            texts[str] = f"str={text!r}"
    return texts


def base_text(value: Any, base: Any) -> str:
    if base is int:
        return int_text(int.__index__(value))
    # The reprs of the others would name the subclass.
    return str(base.__repr__(value) if base.__module__ == "builtins" else base.__str__(value))


def int_text(value: int) -> str:
    # Python refuses to write very long numbers in decimal, and is slow at it.
    if value.bit_length() <= _LARGEST_INT_BITS:
        return repr(value)
    return f"<int of {value.bit_length()} bits {digest(hex(value))}>"


def _error_text(error: BaseException) -> str:
    return f"{public_name(type(error))}({message_of(error)!r})"
