"""Build and walk the nodes of a recording."""

from __future__ import annotations

from collections.abc import Iterator

from ..job import Node


class Inexpressible(Exception):
    """No node stands for this value."""


def node(kind: str, text: str = "", *parts: Node) -> Node:
    return [kind, text, list(parts)]


def string(text: str) -> Node:
    return ["str", text, []]


def integer(number: int) -> Node:
    return ["int", str(number), []]


def attribute(owner: Node, name: str) -> Node:
    return ["attribute", name, [owner]]


def index(owner: Node, key: Node) -> Node:
    return ["index", "", [owner, key]]


def member(module: str, name: str) -> Node:
    """`module.name`, after `import module`."""
    return attribute(node("import", module), name)


def call(callee: Node, /, *arguments: Node, **keywords: Node) -> Node:
    named = [node("keyword", name, value) for name, value in keywords.items()]
    return ["call", "", [callee, *arguments, *named]]


def joined(parts: list[Node]) -> Node:
    """The strings in `parts`, added up."""
    parts = [part for part in parts if part != string("")] or [string("")]
    result = parts[0]
    for part in parts[1:]:
        result = node("operator", "+", result, part)
    return result


def walk(root: Node) -> Iterator[Node]:
    waiting = [root]
    while waiting:
        current = waiting.pop()
        yield current
        waiting += current[2]
