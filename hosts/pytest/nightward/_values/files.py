"""Files as values. The engine tells text, images and other bytes apart."""

import os
from base64 import b64encode
from pathlib import PurePath
from typing import Any

from .classes import class_name
from .nodes import Members


class File:
    """What `nightward.file` returns."""

    __slots__ = ("content", "extension")

    def __init__(self, content: str | bytes, extension: str) -> None:
        self.content = content
        self.extension = extension

    def __repr__(self) -> str:
        return f"<{self.extension} file of length {len(self.content)}>"


def make_file(content: object, extension: object) -> File:
    __tracebackhide__ = True
    if isinstance(content, os.PathLike):
        with open(content, "rb") as source:
            suffix = PurePath(os.fsdecode(content)).suffix[1:]
            content, extension = source.read(), extension or suffix or "bin"
    if not isinstance(content, str | bytes | bytearray | memoryview):
        raise TypeError(f"`file` takes text, bytes or a `Path`, not a {class_name(type(content))}")
    if not isinstance(extension, str):
        raise TypeError(
            'text and bytes need an extension, as in `file(page, "html")`. '
            "To read a file from disk, pass a `Path`"
        )
    return File(str.__str__(content) if isinstance(content, str) else bytes(content), extension)


def convert_file(file: Any) -> Members:
    members = Members({"!type": "file", "extension": file.extension})
    if isinstance(file.content, str):
        return Members(members, text=file.content)
    return Members(members, base64=b64encode(file.content).decode())
