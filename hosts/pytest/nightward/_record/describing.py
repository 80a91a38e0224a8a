"""Gives a call its name and its value."""

from __future__ import annotations

import re
from dataclasses import dataclass
from hashlib import sha256
from inspect import CO_VARARGS, CO_VARKEYWORDS
from pathlib import PurePath
from types import FunctionType
from typing import Any, NamedTuple

from .._compare.executing.libraries import response_text
from .._compare.executing.masking import digest
from .._compare.executing.names import public_name
from .lineage import Lineage
from .showing.layouts import PLAIN
from .showing.masks import TEMPORARY
from .showing.view import View
from .sources import source_of, text_of
from .targets import Target

_NONE = object()
_LONGEST_IN_NAME = 48
_LONGEST_CALL = 600
_LONGEST_TEXT = 1_000_000
# Others may hold an id or a time, for which the whole call would be left out.
_STEADY_HEADERS = frozenset(
    [
        *["access-control-allow-credentials", "access-control-allow-origin", "cache-control"],
        *["content-disposition", "content-type", "www-authenticate", "x-frame-options"],
    ]
)
_find_cookie_flags = re.compile(r"; *(httponly|secure|(?:samesite|path|max-age)=[^;,]*)").findall
# By convention these leave their object as it was.
_READING = frozenset(
    f"__{name}__"
    for name in [
        *["bool", "bytes", "contains", "eq", "float", "format", "ge", "getattr", "getitem", "gt"],
        *["index", "int", "iter", "le", "len", "lt", "ne", "repr", "reversed", "str"],
    ]
)


class Argument(NamedTuple):
    name: str
    value: object
    text: str
    is_blank: bool
    """Whether it shows nothing but its class."""


@dataclass(slots=True, eq=False, repr=False)
class Given:
    """What a call was given."""

    function: str
    key: str
    """A digest of all of it, with the function's name."""
    size: int
    brief: str
    text: str
    receiver: object
    changeable: list[Argument]

    def release(self) -> None:
        """Let go of the test's objects."""
        self.receiver, self.changeable = None, []


class Describer:
    def __init__(self, view: View) -> None:
        self.view = view
        self.lineage = Lineage()

    def given(
        self, target: Target, function: str, variables: dict[str, Any], test_files: list[str]
    ) -> Given:
        self.view.masks.read_environment()
        passed = _passed(target, variables)
        has_receiver = target.kind != "function" and bool(passed)
        receiver = passed[0][2] if has_receiver else None
        if has_receiver and target.member == "__init__":
            # It has no state yet.
            passed[0] = ("self", "", type(receiver))
        texts, unshown, changeable = [], [], []
        for name, prefix, value in passed:
            text = self._argument(name, value)
            texts.append(prefix + text)
            unshown += self.view.unshown
            unshown += map(self.lineage.of, self.view.objects)
            # A reader could test guesses against a digest, but these are in the repository.
            for secret in self.view.secrets:
                if any(secret in source_of(file) for file in test_files):
                    unshown.append(secret)
            if type(value) not in PLAIN or TEMPORARY in text:
                changeable.append(Argument(name, value, text, self.view.is_blank))
        # In ASCII, since what `repr` escapes depends on the version of Python.
        whole = "\0".join([function, *texts, *unshown]).encode("ascii", "backslashreplace")
        hashed = sha256(whole)
        if target.kind == "getter" or target.member in _READING:
            changeable = []
        elif has_receiver and target.kind == "method" and target.member != "__init__":
            # `next_id()` gives something else each time, though its object shows the same.
            hashed.update(b"%d" % self.lineage.occurrence(hashed.digest()))
        key = hashed.hexdigest()[:12]
        if has_receiver and target.member == "__init__":
            self.lineage.constructed(receiver, key)
        brief, text = _spelled(target, function, texts, passed[0][2] if has_receiver else _NONE)
        return Given(function, key, len(whole), brief, text, receiver, changeable)

    def changes(self, given: Given) -> dict[str, str]:
        changes = {}
        for name, value, before, _ in given.changeable:
            if (text := self._argument(name, value)) != before:
                changes[name] = shortened(text)
        return changes

    def note_use(self, target: Target, given: Given, result: object) -> None:
        """Add the call to its object's lineage, unless it looks like a mere question.

        A test may ask questions in any order, as when it takes them from a set.
        """
        if target.kind not in ("method", "setter") or target.member in (*_READING, "__init__"):
            return
        if not given.changeable or given.changeable[0].value is not given.receiver:
            return
        if given.changeable[0].is_blank or result is None or result is given.receiver:
            self.lineage.took_part(given.receiver, given.key)

    def result(self, value: object, key: str) -> object:
        if type(value) is str and "\n" in value:
            # As text, so that a review compares its lines.
            return {"text": self.view.masks.text(value)}
        text = self.view.result(value)
        for number, each in enumerate(self.view.objects):
            self.lineage.returned(each, f"{key}.{number}")
        return shortened(text)

    def is_response(self, value: object) -> bool:
        return type(value) not in PLAIN and self.view.layouts[type(value)].kind == "response"

    def response(self, value: Any) -> object:
        """Only once its test has ended, since reading a body is a change."""
        stored = vars(value)
        is_open = stored.get("_content") is False or getattr(value, "is_streamed", False)
        # A stream may never end.
        if is_open and "content-length" not in getattr(value, "headers", ()):
            return f"{getattr(value, 'status_code', '')} <stream>"
        text = response_text(value)
        if text is None:
            return self.result(value, "")
        return {"text": self.view.masks.text(text), "headers": self._headers(value)}

    def _headers(self, response: Any) -> list[str]:
        pairs = [(name.lower(), text) for name, text in getattr(response, "headers", {}).items()]
        lines = [f"{name}: {text}" for name, text in pairs if name in _STEADY_HEADERS]
        cookies = [text for name, text in pairs if name == "set-cookie"]
        # Django keeps them out of its headers.
        jar = vars(response).get("cookies", {})
        if type(jar).__module__ == "http.cookies":
            cookies += [each.OutputString() for each in jar.values()]
        # A cookie's value is secret, and its expiry follows the clock.
        for cookie in cookies:
            flags = sorted(_find_cookie_flags(cookie.lower()))
            lines.append("; ".join([f"set-cookie: {cookie.partition('=')[0]}", *flags]))
        return sorted(map(self.view.masks.text, lines))

    def _argument(self, name: str, value: object) -> str:
        text = self.view.argument(name, value)
        if TEMPORARY in text and (type(value) is str or issubclass(type(value), PurePath)):
            content = text_of(str(value))
            if content is not None:
                text += f" holding {self.view.masks.text(content)!r}"
        return text


def name_of(given: Given, suffix: str = "") -> str:
    return f"{given.function}({given.brief}){suffix} #{given.key}"


def shortened(text: str, longest: int = _LONGEST_TEXT) -> str:
    return text if len(text) <= longest else f"{text[:longest]}... {digest(text[longest:])}"


def _spelled(target: Target, function: str, texts: list[str], first: Any) -> tuple[str, str]:
    """The start of the arguments, and the call as it might be written. `first` is `self`."""
    has_receiver = first is not _NONE
    arguments = ", ".join(texts[has_receiver:])
    brief = (arguments or (texts[0] if texts else ""))[: _LONGEST_IN_NAME + 1]
    brief = brief.encode("ascii", "backslashreplace").decode().replace("\n", " ")
    if len(brief) > _LONGEST_IN_NAME:
        brief = brief[: _LONGEST_IN_NAME - 3] + "..."
    arguments = shortened(arguments, _LONGEST_CALL)
    if not has_receiver:
        return brief, f"{function}({arguments})"
    owner = public_name(first) if issubclass(type(first), type) else texts[0]
    owner = shortened(owner, _LONGEST_CALL)
    if target.member == "__init__":
        return brief if arguments else "", f"{owner}({arguments})"
    endings = {"getter": "", "setter": f" = {arguments}"}
    return brief, f"{owner}.{target.member}{endings.get(target.kind, f'({arguments})')}"


def _passed(target: Target, variables: dict[str, Any]) -> list[tuple[str, str, Any]]:
    """Each argument's name, what is written before it, and its value.

    Those that equal their defaults are left out, so a new option renames nothing, and a changed
    default changes the results of the calls that rely on it.
    """
    function, code = target.function, target.code
    # It is built anew each time.
    parameters = code.co_varnames
    positional = parameters[: code.co_argcount]
    end = code.co_argcount + code.co_kwonlyargcount
    defaults = dict(zip(reversed(positional), reversed(function.__defaults__ or ()), strict=False))
    defaults |= function.__kwdefaults__ or {}
    passed = [(name, "", variables[name]) for name in positional if name not in defaults]
    keywords = {
        name: variables[name]
        for name in parameters[len(passed) : end]
        if name not in defaults or not _is_same(variables[name], defaults[name])
    }
    if code.co_flags & CO_VARARGS:
        rest = variables[parameters[end]]
        names = _wrapped_names(function)[len(passed) :]
        for place, value in enumerate(rest):
            passed.append((names[place] if place < len(names) else f"#{place + 1}", "", value))
        end += 1
    ordered = sorted(keywords.items())
    if code.co_flags & CO_VARKEYWORDS:
        # A function can see the order of these.
        ordered += variables[parameters[end]].items()
    return passed + [(name, f"{name}=", value) for name, value in ordered]


def _wrapped_names(function: Any) -> tuple[str, ...]:
    """A decorator takes `*args`, and one of them may be a password."""
    if "__wrapped__" not in vars(function):
        return ()
    while type(vars(function).get("__wrapped__")) is FunctionType:
        function = function.__wrapped__
    names: tuple[str, ...] = function.__code__.co_varnames[: function.__code__.co_argcount]
    return names


def _is_same(value: object, default: object) -> bool:
    if value is default:
        return True
    return type(value) is type(default) and type(value) in PLAIN and repr(value) == repr(default)
