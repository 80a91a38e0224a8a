"""Find the credentials in nodes, and replace them with reads of variables."""

from __future__ import annotations

import ast
import re
import zlib
from itertools import pairwise

from ..._credentials import (
    SCHEME_TOKEN,
    SHORTEST_SECRET,
    URL_PASSWORD,
    is_credential,
    is_credential_name,
    is_key_variable,
)
from .. import handover
from ..job import Node
from . import nodes

_SCHEME = re.compile(r"(?:Bearer|Basic|Token) +", re.I)
# Fields inside a text: those of a query or a form, and those of JSON.
_FIELD = re.compile(r'[?&]([\w-]{1,60})=([^&#\s]+)|"([\w-]{1,60})": ?"([^"\\]+)"')


class Credentials:
    def __init__(self, writer: handover.Writer) -> None:
        self._writer = writer
        self._labels: dict[str, str] = {}
        self._variables: dict[str, Node] = {}
        self._issued: dict[str, tuple[int, Node]] = {}
        self._long: list[str] = []
        self._place = ""
        self._count = 0

    def start(self, place: str) -> None:
        """Name new variables after this test, so that processes do not use one name twice."""
        self._place, self._count = place, 0
        self._issued.clear()
        # In another test, a short one is more likely to be ordinary text.
        self._labels = {value: self._labels[value] for value in self._long}

    def note(self, name: str, value: str) -> None:
        """Take `value` for a credential, if the name that it goes by says so."""
        if is_credential(name, value):
            scheme = _SCHEME.match(value)
            self._add(name, value[scheme.end() :] if scheme else value)

    def note_issued(self, name: str, value: str, step: int, origin: Node) -> None:
        """A replay must use the token that it was issued, and not the one that the test was."""
        if len(value) >= SHORTEST_SECRET and is_credential(name, value):
            self._add(name, value)
            self._issued.setdefault(value, (step, origin))

    def note_environment(self, variables: dict[str, str]) -> None:
        for name, value in variables.items():
            if len(value) >= SHORTEST_SECRET:
                self.note(name, value)
                self._note_text(value)
            if is_key_variable(name, value):
                self._add(name, value)

    def note_node(self, root: Node) -> None:
        for kind, text, parts in nodes.walk(root):
            if kind in ("str", "bytes"):
                self._note_text(text)
            elif kind in ("source", "definition"):
                self._note_text(text)
                self._note_source(text)
            elif kind == "keyword":
                self._note_named(text, parts[0])
            elif kind == "assign":
                target = parts[0]
                self._note_named(target[1] or target[2][1][1], parts[1])
            elif kind == "dict":
                self._note_pairs(parts)
            elif kind in ("tuple", "list") and len(parts) == 2:
                # Headers come as pairs.
                self._note_pairs(parts)
            elif kind == "call" and parts[0][1] in ("setenv", "putenv", "setdefault", "set"):
                self._note_pairs(parts[1:3])
            elif kind == "call" and parts[0][1] in ("setattr", "setitem"):
                self._note_pairs(parts[-2:])

    def _note_pairs(self, parts: list[Node]) -> None:
        for key, value in list(pairwise(parts))[::2]:
            if key[0] in ("str", "bytes"):
                self._note_named(key[1], value)

    def _note_named(self, name: str, value: Node) -> None:
        if value[0] in ("str", "bytes"):
            self.note(name, value[1])
        elif name == "auth" and value[0] == "tuple" and len(value[2]) == 2:
            self._note_named("password", value[2][1])
        elif name.lower() == "cookies" and value[0] == "dict":
            for item in value[2][1::2]:
                self._note_named("cookie", item)

    def _note_text(self, text: str) -> None:
        if "://" in text:
            for password in URL_PASSWORD.findall(text):
                self._add("password", password)
        if "earer " in text:
            for token, _ in SCHEME_TOKEN.findall(text):
                self._add("token", token)
        for found in _FIELD.finditer(text):
            name, value = found[1] or found[3], found[2] or found[4]
            if len(value) >= SHORTEST_SECRET:
                self.note(name, value)

    def _note_source(self, source: str) -> None:
        pairs: list[tuple[object, ast.expr]] = []
        for part in ast.walk(ast.parse(source)):
            if isinstance(part, ast.keyword):
                pairs.append((part.arg, part.value))
            elif isinstance(part, ast.Dict):
                keys = [getattr(key, "value", None) for key in part.keys]
                pairs += zip(keys, part.values, strict=True)
            elif isinstance(part, ast.Assign):
                pairs.append((ast.unparse(part.targets[0]), part.value))
            elif isinstance(part, ast.AnnAssign) and part.value:
                pairs.append((ast.unparse(part.target), part.value))
        for name, value in pairs:
            text = value.value if isinstance(value, ast.Constant) else None
            if isinstance(name, str) and isinstance(text, str):
                self.note(name, text)

    def _add(self, label: str, value: str) -> None:
        if not value or value in self._labels or "\0" in value:
            return
        self._labels[value] = label
        handover.remember(value)
        if len(value) >= SHORTEST_SECRET:
            self._long.append(value)
            self._long.sort(key=len, reverse=True)

    def hide(self, root: Node, step: int, key: bool = False) -> Node:
        """`root`, as a part of that step, with no credential in it."""
        if not self._labels:
            return root
        kind, text, parts = root
        if kind in ("str", "bytes"):
            # The word "password" is a common password in tests, and is still the name of a field.
            if key and text.isalpha() and is_credential_name(text):
                return root
            hidden = self._hide_text(text, step)
            if hidden is None:
                return root
            if kind == "str":
                return hidden
            return nodes.call(nodes.attribute(hidden, "encode"), nodes.string("latin-1"))
        keyed = kind in ("dict", "index")
        parts = [
            self.hide(part, step, keyed and position % 2 == (kind == "index"))
            for position, part in enumerate(parts)
        ]
        if kind in ("source", "definition") and any(value in text for value in self._labels):
            text = self._hide_source(text, step, parts)
        return [kind, text, parts]

    def _hide_text(self, text: str, step: int) -> Node | None:
        if text in self._labels:
            return self._read(text, step)
        for value in self._long:
            if value in text:
                start = text.index(value)
                return self._hide_span(text, start, start + len(value), step)
        # A short credential is only recognized by what is around it.
        scheme = _SCHEME.match(text)
        if scheme and text[scheme.end() :] in self._labels:
            return self._hide_span(text, scheme.end(), len(text), step)
        url = URL_PASSWORD.search(text) if "://" in text else None
        if url and url[1] in self._labels:
            return self._hide_span(text, *url.span(1), step)
        return None

    def _hide_span(self, text: str, start: int, end: int, step: int) -> Node:
        before, after = (
            self._hide_text(part, step) or nodes.string(part) for part in (text[:start], text[end:])
        )
        return nodes.joined([before, self._read(text[start:end], step), after])

    def _hide_source(self, source: str, step: int, needed: list[Node]) -> str:
        hide_text = self._hide_text

        class Hider(ast.NodeTransformer):
            def visit_Constant(self, constant: ast.Constant) -> ast.expr:
                value = constant.value
                if isinstance(value, bytes):
                    value = value.decode("latin-1")
                hidden = hide_text(value, step) if isinstance(value, str) else None
                if hidden is None:
                    return constant
                if isinstance(constant.value, bytes):
                    hidden = nodes.call(nodes.attribute(hidden, "encode"), nodes.string("latin-1"))
                name = f"credential_{step}_{len(needed)}"
                needed.append(nodes.node("keyword", name, hidden))
                return ast.Name(name, ast.Load())

            def visit_JoinedStr(self, joined: ast.JoinedStr) -> ast.expr:
                self.generic_visit(joined)
                joined.values = [
                    ast.FormattedValue(part, -1, None) if isinstance(part, ast.Name) else part
                    for part in joined.values
                ]
                return joined

        return ast.unparse(Hider().visit(ast.parse(source)))

    def _read(self, value: str, step: int) -> Node:
        issued = self._issued.get(value)
        if issued is not None and issued[0] < step:
            return issued[1]
        if value not in self._variables:
            self._count += 1
            label = re.sub(r"[^A-Z0-9]+", "_", self._labels[value].upper()).strip("_")
            # A digest of the value would let a reader test guesses.
            number = zlib.crc32(f"{self._place} {self._count}".encode(errors="replace"))
            name = f"TEST_{number & 0xFFFFFF:06X}_{label}"
            self._writer.credential(name, value)
            self._variables[value] = nodes.index(nodes.member("os", "environ"), nodes.string(name))
        return self._variables[value]
