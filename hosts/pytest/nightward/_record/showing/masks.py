"""Takes out of texts what is secret, and what belongs to this process, folder or machine."""

from __future__ import annotations

import os
import re
import tempfile
from typing import Any

from ..._compare.executing import masking
from ..._credentials import SHORTEST_SECRET, is_credential_name, looks_random
from ..._labels import Labels
from ..._values.objects.secrets import Secrets, named_secret

TEMPORARY = "<tmp>"
SECRET = "<secret>"
"""Not `***`, which is what code that redacts gives: to stop redacting must be a change."""
# Only the project's own lines move with an edit. Any other number may be the result.
_LINE = re.compile(r'(<root>[^\s:]*\.py:|\.py\\?", line )\d+')
_STRING = re.compile(r"""b?'(?:[^'\\]|\\.)*'|b?"(?:[^"\\]|\\.)*\"""")
_SET = re.compile(rf"\{{(?:(?:{_STRING.pattern}), )+(?:{_STRING.pattern})\}}")
_MOST_REMEMBERED = 1 << 22
_MOST_SECRETS = 100
# As `os.environ` stores it.
_CURRENT_TEST = b"PYTEST_CURRENT_TEST" if os.supports_bytes_environ else "PYTEST_CURRENT_TEST"


class Masks:
    def __init__(self, root: str, base_folder: str | None) -> None:
        """`base_folder` is pytest's `--basetemp`."""
        self._labels = Labels(root, root)
        self._temporary = _temporary_paths(base_folder)
        # Its storage, which is quick to compare. Reading `os.environ` would count as the test's.
        self._environment: dict[Any, Any] = vars(os.environ)["_data"]
        self._known_environment = self._environment.copy()
        self._secrets = Secrets()
        self._texts: dict[str, str] = {}
        self._remembered = 0
        self._issued: dict[str, None] = {}
        self._of_test: set[str] = set()

    def end_test(self) -> None:
        self._of_test.clear()

    def read_environment(self) -> None:
        # pytest changes this one all the time.
        self._known_environment.pop(_CURRENT_TEST, None)
        if _CURRENT_TEST in self._environment:
            self._known_environment[_CURRENT_TEST] = self._environment[_CURRENT_TEST]
        if self._environment != self._known_environment:
            self._known_environment, self._secrets = self._environment.copy(), Secrets()
            self._texts.clear()

    def text(self, text: str) -> str:
        if len(text) < SHORTEST_SECRET:
            return text
        masked = self._texts.get(text)
        if masked is None:
            self._remembered += len(text)
            if self._remembered > _MOST_REMEMBERED:
                self._texts, self._remembered = {}, len(text)
            masked = self._texts[text] = self._masked(text)
        if self._issued or self._of_test:
            for secret in sorted((*self._issued, *self._of_test), key=len, reverse=True):
                masked = masked.replace(secret, SECRET)
        return masked

    def is_secret(self, name: str, text: str) -> bool:
        """Whether its name makes it one. From then on it is masked wherever it shows."""
        if named_secret(name, text) is None:
            return False
        secret = text.rpartition(" ")[2] if name.lower().endswith("authorization") else text
        if looks_random(secret):
            self._issued[secret] = None
            if len(self._issued) > _MOST_SECRETS:
                del self._issued[next(iter(self._issued))]
        # In another test it may be an ordinary word, and "password" is one in any.
        elif len(secret) >= SHORTEST_SECRET and not is_credential_name(secret):
            self._of_test.add(secret)
        return True

    def _masked(self, text: str) -> str:
        for start, end, _ in reversed(self._secrets.spans(text)):
            text = text[:start] + SECRET + text[end:]
        if os.sep in text:
            text = self._temporary.sub(TEMPORARY, self._labels.name(text))
        text = masking.without_private_names(masking.without_addresses(text))
        text = masking.without_lines(text, _LINE)
        return masking.valid(masking.without_named_credentials(text, named_secret, SECRET))


def with_sets_sorted(text: str) -> str:
    """A set of strings comes out in another order in each process."""
    if "{" not in text:
        return text
    return _SET.sub(lambda it: "{" + ", ".join(sorted(_STRING.findall(it[0]))) + "}", text)


def _temporary_paths(base_folder: str | None) -> re.Pattern[str]:
    """Matches the folders of `tmp_path`, and what `tempfile` makes."""

    def either(folder: str) -> str:
        return f"(?:{re.escape(os.path.realpath(folder))}|{re.escape(os.path.abspath(folder))})"

    system, into = either(tempfile.gettempdir()), r"[/\\]+"
    bases = [rf"{system}{into}pytest-of-[^/\\]+{into}pytest-\d+"]
    bases += [either(base_folder)] if base_folder else []
    of_pytest = rf"(?:{'|'.join(bases)})(?:{into}popen-gw\d+)?(?:{into}[\w.-]*\d(?![\w.-]))?"
    return re.compile(rf"{of_pytest}|{system}{into}tmp[a-z0-9_]{{8}}")
