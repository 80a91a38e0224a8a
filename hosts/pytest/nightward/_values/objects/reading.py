"""Reads a value into parts. An object is read once, however many references lead to it."""

import re
from collections import deque
from collections.abc import Mapping, Sequence, Set
from json.encoder import encode_basestring_ascii as quote
from pathlib import PurePath
from typing import Any, NamedTuple

from ...errors import NightwardError
from ..classes import class_name, is_a
from ..dispatch import Converters
from ..files import File, convert_file
from ..leaves import cycle, leaf_text, path_text, too_deep
from ..nodes import Bulk, Location, Members, NewlyKept, has_surrogate, instance, scalar, unsupported
from ..plain import MAX_DEPTH, encode_plain
from ..records import is_record
from . import names
from .masking import mask_keys, masked, masked_file
from .nodes import Constant, Named, Tag, Whole, secret
from .parts import Child, Part, tagged
from .secrets import Secrets

_MOST_PARTS = 5_000_000
# Tuples that are shared at every level would otherwise take exponential time.
_FREE_REPEATS = 100_000
_PYDANTIC_SECRETS = ("pydantic.Secret", "pydantic.SecretStr", "pydantic.SecretBytes")
# Elsewhere these keys are stored as they are, as release 0.4.0 stored them.
_spells_tag = re.compile("!+(?:columns|id|ref|secret)").fullmatch


class _Place(NamedTuple):
    """What is around a part."""

    is_inside: bool = False
    """Within a value of this package, where secrets are masked."""
    is_constant: bool = False
    depth: int = 0
    enclosing: Any = None
    """A linked list of the ids of the containers up to the nearest one that may be shared."""
    role: names.Role = names.Role.OTHER


class Reader:
    def __init__(self, converters: Converters, root: PurePath | None) -> None:
        self.notes: set[str] = set()
        self.parts: list[Part] = []
        self._converters = converters
        self._root = root
        self._pending: deque[tuple[Part, Sequence[Any], _Place, names.Name]] = deque()
        self._shared: dict[tuple[int, names.Name], Part] = {}
        # Holding each value keeps its id from being reused.
        self._seen: dict[int, object] = {}
        self._repeats = 0
        self._secrets = Secrets()
        self._texts: list[tuple[Part, int, str | bytes]] = []
        self._files: list[tuple[Part, int, File]] = []
        self._keyed: list[Part] = []

    def read(self, value: object) -> Part:
        """An array that holds only `value`."""
        top = self._add(None, [value], _Place(), names.NO_NAME)
        while self._pending:
            self._fill(*self._pending.popleft())
        self._mask()
        return top

    def _add(self, keys: Any, values: Sequence[Any], place: _Place, name: names.Name) -> Part:
        if place.depth > MAX_DEPTH:
            raise too_deep()
        if len(self.parts) > _MOST_PARTS or self._repeats > _FREE_REPEATS + 8 * len(self._seen):
            raise NightwardError(
                "the value has too many parts, where a shared tuple is written out each time: "
                "capture a part of it"
            )
        part = Part(keys, [])
        self.parts.append(part)
        self._pending.append((part, values, place, name))
        return part

    def _fill(self, part: Part, values: Sequence[Any], place: _Place, outer: names.Name) -> None:
        if not place.is_inside:
            inner = [names.NO_NAME] * len(values)
        elif part.keys is None:
            inner = names.of_items(values, outer, place.role)
        else:
            inner = [names.of_member(key, outer) for key in part.keys]
            self._keyed.append(part)
        for position, (value, name) in enumerate(zip(values, inner, strict=True)):
            key = None if part.keys is None else part.keys[position]
            if type(value) is str and (type(key) is Tag or key in ("!type", "!unsupported")):
                part.children.append(quote(value))
            else:
                part.children.append(self._child(value, place, name, key, part))

    def _child(
        self, node: Any, place: _Place, name: names.Name, key: str | None, owner: Part
    ) -> Child:
        """Convert `node` until it is JSON text or a container."""
        original = identity = None
        # What a converter makes is new, unless it only takes a value out of a lazy wrapper.
        is_given = True
        while True:
            cls: type = type(node)
            if place.is_inside and name.text and (found := names.secret_in(node, name)):
                self._secrets.note(*found)
                return tagged("!secret", found[1])
            if place.is_inside and cls in (bytes, str) and _is_valid(node):
                # Later, when all the secrets of the value are known.
                self._texts.append((owner, len(owner.children), node))
                return ""
            if (text := leaf_text(node)) is not None:
                return text
            if cls in (Bulk, Constant, Location, Named, NewlyKept):
                if cls is Bulk and (text := _plain_text(node.content, place)):
                    return text
                name = names.Name(node.name) if cls is Named else name
                place = place._replace(is_constant=True) if cls is Constant else place
                node = self._unwrapped(node, place)
                continue
            converter = None if cls in (Members, list) else self._converters.of(node)
            if converter is convert_file and place.is_inside and _is_valid(node.content):
                self._files.append((owner, len(owner.children), node))
                return ""
            if isinstance(converter, Whole):
                place = place._replace(is_inside=True)
            if is_given and identity is None and _has_identity(cls, converter, place):
                identity = (id(node), name if _masks_items(node, name) else names.NO_NAME)
                if identity in self._shared:
                    self._shared[identity].uses += 1
                    return self._shared[identity]
                original = node
            elif original is None:
                original = node
                if id(node) in self._seen and _encloses(place, node):
                    node, converter = cycle(), None
            if converter is None:
                return self._container(node, original, identity, place, name, key)
            node, is_given = _converted(node, converter, place), isinstance(converter, Whole)

    def _unwrapped(self, node: Any, place: _Place) -> object:
        if type(node) is Location:
            return scalar("!path", path_text(node.path, self._root))
        if type(node) is NewlyKept and not place.is_inside:
            self.notes.add(node.note)
        return node.content

    def _container(
        self,
        node: Any,
        original: object,
        identity: Any,
        place: _Place,
        name: names.Name,
        key: str | None,
    ) -> Part:
        self._repeats += id(original) in self._seen
        self._seen[id(original)] = original
        enclosing = None if identity else (id(original), place.enclosing)
        role = names.role_of(original, key, place.role)
        place = _Place(place.is_inside, place.is_constant, place.depth + 1, enclosing, role)
        if type(node) is list:
            items = _named_items(original, node) if place.is_inside else node[:]
            part = self._add(None, items, place, name)
            part.is_unordered = key in ("!set", "!map")
        else:
            members = _escaped(node) if place.is_inside else node
            keys = sorted(members)
            # The fields of an object have their own names, whatever the object's is.
            name = names.NO_NAME if "!type" in members else name
            part = self._add(keys, [members[key] for key in keys], place, name)
        if identity and not _is_refused(node):
            is_typed = type(node) is Members and "!type" in node
            part.type_name = node["!type"] if is_typed else class_name(type(original))
            self._shared[identity] = part
        return part

    def _mask(self) -> None:
        done: dict[Any, str] = {}
        for part, position, text in self._texts:
            key = text if type(text) is str else (text,)
            if key not in done:
                done[key] = masked(text, self._secrets)
            part.children[position] = done[key]
        for part, position, file in self._files:
            part.children[position] = masked_file(file, self._secrets)
        keys = {key for part in self._keyed for key in part.keys or ()}
        texts = {key: masked(str(key), self._secrets) for key in keys}
        if hidden := {key for key, text in texts.items() if text[0] == "{"}:
            for part in self._keyed:
                if not hidden.isdisjoint(part.keys or ()):
                    mask_keys(part, texts)


def _is_valid(text: str | bytes) -> bool:
    return isinstance(text, bytes) or not has_surrogate(text)


def _plain_text(content: object, place: _Place) -> str | None:
    text = encode_plain(content)
    # Only numbers are sure to hold no secret.
    return None if text and place.is_inside and '"' in text else text


def _has_identity(cls: Any, converter: object, place: _Place) -> bool:
    """Whether equal values of other types are one object is up to the interpreter."""
    if not place.is_inside or place.is_constant or cls is Members:
        return False
    if isinstance(converter, Whole):
        return converter.has_identity
    if cls.__hash__ is object.__hash__:
        return is_record(cls) or issubclass(cls, BaseException)
    return cls.__hash__ is None


def _named_items(original: object, items: list[object]) -> Sequence[object]:
    """A named tuple is stored as a list, but its fields may be named like secrets."""
    fields = getattr(original, "_fields", None) if isinstance(original, tuple) else None
    if type(fields) is tuple and len(fields) == len(items):
        return list(map(Named, items, map(str, fields)))
    return items[:]


def _masks_items(node: object, name: names.Name) -> bool:
    return bool(name.text) and isinstance(node, list | Mapping | Set)


def _encloses(place: _Place, node: object) -> bool:
    link = place.enclosing
    while link is not None and link[0] != id(node):
        link = link[1]
    return link is not None


def _converted(node: Any, converter: Any, place: _Place) -> object:
    if isinstance(converter, Whole):
        try:
            return converter.convert(node)
        except Exception as error:
            # The message may hold a secret.
            return unsupported(
                f"reading this {class_name(type(node))} raised {class_name(type(error))}: "
                "capture it while it can be read, or capture its parts"
            )
    if place.is_inside and type(node) is bytearray:
        return bytes(node)
    content = converter(node)
    return _without_own_secret(node, content) if place.is_inside else content


def _without_own_secret(node: Any, content: Any) -> object:
    """For the types that are secret wherever they are, unless an encoder has converted them."""
    if any(is_a(node, name) for name in _PYDANTIC_SECRETS) and _is_refused(content):
        return secret(f"a {class_name(type(node))}")
    if is_a(node, "http.Morsel") and type(content) is NewlyKept and node.value:
        settings = {name: setting for name, setting in dict.items(node) if setting != ""}
        fields = {"key": node.key, "value": secret(f"cookie {node.key}"), "settings": settings}
        return instance("Morsel", fields)
    return content


def _is_refused(node: object) -> bool:
    return type(node) is Members and "!unsupported" in node


def _escaped(members: Members) -> dict[str, object]:
    return {
        f"!{key}" if key[:1] == "!" and type(key) is not Tag and _spells_tag(key) else key: part
        for key, part in members.items()
    }
