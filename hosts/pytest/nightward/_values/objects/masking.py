"""Takes the secrets out of texts and keys, and leaves what is around them."""

from collections.abc import Callable
from json import dumps
from json.encoder import encode_basestring_ascii as quote

from ..files import File, convert_file
from ..standard import convert_bytes
from .parts import Child, Part, tagged
from .secrets import Secrets


def masked(value: str | bytes, secrets: Secrets) -> str:
    """`value` as JSON."""
    spell: Callable[[str], str] = quote if isinstance(value, str) else _bytes_text
    text = value if isinstance(value, str) else value.decode("latin-1")
    spans = secrets.spans(text)
    if not spans:
        return spell(text)
    pieces = []
    position = 0
    for start, end, what in spans:
        pieces += [spell(text[position:start])] if start > position else []
        pieces.append(tagged("!secret", what))
        position = end
    pieces += [spell(text[position:])] if position < len(text) else []
    if len(pieces) == 1:
        return pieces[0]
    return f'{{"!type":"{type(value).__name__}","parts":[{",".join(pieces)}]}}'


def masked_file(file: File, secrets: Secrets) -> str:
    """`file` as JSON. With a secret taken out, it is no longer a file."""
    content = file.content
    if not secrets.spans(content if isinstance(content, str) else content.decode("latin-1")):
        return dumps(convert_file(file))
    extension = quote(file.extension)
    return f'{{"!type":"File","extension":{extension},"content":{masked(content, secrets)}}}'


def _bytes_text(text: str) -> str:
    return tagged("!bytes", str(convert_bytes(text.encode("latin-1"))["!bytes"]))


def mask_keys(part: Part, key_texts: dict[str, str]) -> None:
    """Turn an object into pairs, where a key can be a masked secret. `key_texts` is `masked`."""
    assert part.keys is not None
    pairs: list[Child] = [
        Part(None, [key_texts[key], child])
        for key, child in zip(part.keys, part.children, strict=True)
    ]
    items = Part(None, pairs)
    items.is_unordered = True
    part.keys, part.children = ["!map"], [items]
