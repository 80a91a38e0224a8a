"""Writes a value that holds objects. One that is shared is written once, with a number.

A number stays with its object when a rule sorts a list or masks a key, which a path would not.
"""

from collections import Counter
from json.encoder import encode_basestring_ascii as quote
from pathlib import PurePath

from ..dispatch import Converters
from .ordering import order_sets
from .parts import Child, Part
from .reading import Reader


def encode_objects(
    value: object, converters: Converters, root: PurePath | None
) -> tuple[str, list[str]]:
    reader = Reader(converters, root)
    top = reader.read(value)
    if any(part.uses > 1 for part in reader.parts):
        order_sets(top)
        _mark_shared(top)
    return _text(top.children[0]), sorted(reader.notes)


def _mark_shared(top: Part) -> None:
    """Leave each shared part where it is nearest to the top, and refer to it elsewhere."""
    counts: Counter[str] = Counter()
    numbers: dict[Part, int] = {}
    parts = [top]
    for part in parts:
        for position, child in part.inner():
            if child in numbers:
                name = quote(child.type_name)
                part.children[position] = f'{{"!type":{name},"!ref":{numbers[child]}}}'
                continue
            parts.append(child)
            if child.uses > 1:
                counts[child.type_name] += 1
                numbers[child] = counts[child.type_name]
                part.children[position] = _numbered(child, numbers[child])


def _numbered(part: Part, number: int) -> Part:
    if part.keys is None or "!type" not in part.keys:
        return Part(["!type", "!id", "value"], [quote(part.type_name), str(number), part])
    part.keys, part.children = [*part.keys, "!id"], [*part.children, str(number)]
    return part


def _text(top: Child) -> str:
    written = []
    pending = [top]
    while pending:
        part = pending.pop()
        if isinstance(part, str):
            written.append(part)
            continue
        written.append("[" if part.keys is None else "{")
        pending.append("]" if part.keys is None else "}")
        for position in reversed(range(len(part.children))):
            pending.append(part.children[position])
            key = "" if part.keys is None else f"{quote(part.keys[position])}:"
            pending.append(f",{key}" if position else key)
    return "".join(written)
