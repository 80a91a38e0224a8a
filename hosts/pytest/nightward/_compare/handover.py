"""Carry the tests' import path, variables and credentials from the recorder to the workers."""

from __future__ import annotations

import hashlib
import hmac
import json
import os
import re
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from .._credentials import SCHEME_TOKEN, SHORTEST_SECRET, URL_PASSWORD, of_environment
from .job import Job

KEY_VARIABLE = "NIGHTWARD_COMPARE_KEY"
MASK = "***"

_ENDING = ".handover"
# Stands for the top of the copy, which differs between the sides. No path or variable has a NUL.
_TOP = "\0"

_known: set[str] = set()


def remember(value: str) -> None:
    """Have `secrets` and `mask` know this credential."""
    _known.add(value)


def secrets() -> list[str]:
    """The credentials that this process knows, longest first."""
    values = {*_known, os.environ.get(KEY_VARIABLE, "")}
    values.update(value for _, value in of_environment(os.environ))
    return sorted((v for v in values if len(v) >= SHORTEST_SECRET), key=lambda v: (-len(v), v))


def mask(text: str) -> str:
    """`text` without known credentials, bearer tokens and the passwords of URLs."""
    for value in secrets():
        text = text.replace(value, MASK)
    return mask_forms(text)


def mask_forms(text: str) -> str:
    """`text` without bearer tokens and the passwords of URLs."""
    return SCHEME_TOKEN.sub(_mask_group, URL_PASSWORD.sub(_mask_group, text))


def _mask_group(match: re.Match[str]) -> str:
    start, end = match.span(match.lastindex or 0)
    return match.string[match.start() : start] + MASK + match.string[end : match.end()]


class Writer:
    """Appends what one recording process hands over. Without a key, no value is written."""

    def __init__(self, job: Job, stem: str) -> None:
        self._top = str(job.top)
        self._key = os.environ.get(KEY_VARIABLE, "").encode()
        flags = os.O_WRONLY | os.O_CREAT | os.O_APPEND
        self._file = os.open(os.path.join(job.logs, stem + _ENDING), flags, 0o600)
        # Tests may replace these.
        self._write, self._random = os.write, os.urandom

    def paths(self, paths: list[str]) -> None:
        self._append({"paths": [path.replace(self._top, _TOP) for path in paths]})

    def variables(self, variables: dict[str, str]) -> None:
        portable = {name: value.replace(self._top, _TOP) for name, value in variables.items()}
        self._append_sealed({"variables": portable})

    def credential(self, name: str, value: str) -> None:
        self._append_sealed({"credentials": {name: value}})

    def _append_sealed(self, content: dict[str, Any]) -> None:
        if not self._key:
            return
        nonce = self._random(16)
        body = nonce + _cipher(self._key, nonce, json.dumps(content).encode())
        self._append({"sealed": body.hex(), "tag": _tag(self._key, body)})

    def _append(self, line: dict[str, Any]) -> None:
        self._write(self._file, json.dumps(line).encode() + b"\n")


def restore(job: Job) -> None:
    """Give this process the import path, the variables and the credentials that the tests had."""
    top = str(job.top)
    paths: list[str] = []
    for content in _contents(job):
        paths += [path.replace(_TOP, top) for path in content.get("paths", [])]
        for name, value in content.get("variables", {}).items():
            os.environ[name] = value.replace(_TOP, top)
        for name, value in content.get("credentials", {}).items():
            os.environ[name] = value
            remember(value)
    sys.path[:] = dict.fromkeys(paths + sys.path)


def recall(job: Job) -> None:
    """Have `mask` know the credentials that earlier runs of the tests found."""
    for content in _contents(job):
        _known.update(content.get("credentials", {}).values())


def _contents(job: Job) -> Iterator[dict[str, Any]]:
    key = os.environ.get(KEY_VARIABLE, "").encode()
    for file in sorted(Path(job.logs).glob("*" + _ENDING)):
        for line in file.read_bytes().splitlines():
            yield _read(key, line)


def _read(key: bytes, line: bytes) -> dict[str, Any]:
    try:
        content: dict[str, Any] = json.loads(line)
    except ValueError:
        # The recorder was killed within this line.
        return {}
    if "sealed" not in content:
        return content
    body = bytes.fromhex(content["sealed"])
    if not hmac.compare_digest(content["tag"], _tag(key, body)):
        return {}
    opened: dict[str, Any] = json.loads(_cipher(key, body[:16], body[16:]))
    return opened


def _cipher(key: bytes, nonce: bytes, data: bytes) -> bytes:
    # The standard library has no cipher, and a keyed SHAKE is a sound key stream.
    stream = hashlib.shake_256(b"stream" + key + nonce).digest(len(data))
    return bytes(a ^ b for a, b in zip(data, stream, strict=True))


def _tag(key: bytes, body: bytes) -> str:
    return hmac.new(key, body, "sha256").hexdigest()
