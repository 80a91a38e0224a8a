"""Notes the processes that the tests start, and the files that they open.

What such a process imports cannot be seen from here. So one that may be Python is taken to import
whichever of the project's packages its path gives it.
"""

from __future__ import annotations

import os
import sys
from collections.abc import Iterator, Mapping, Sequence
from typing import Any, NamedTuple

from .commands import Setting, folders_of, folders_of_text


class _Launch(NamedTuple):
    words: tuple[str, ...]
    setting: Setting


class ProcessLog:
    def __init__(self) -> None:
        self._is_listening = False
        self._has_listened = False
        self._has_forked = False
        self._launches: set[_Launch] = set()
        self._opened: set[str] = set()
        # Held here, where a test that fakes `os` does not reach them.
        self._getcwd, self._environ, self._fsdecode = os.getcwd, os.environ, os.fsdecode

    def start(self) -> None:
        self._is_listening = self._has_listened = True
        sys.addaudithook(self._hear)

    def stop(self) -> None:
        # An audit hook cannot be removed.
        self._is_listening = False

    def discard(self) -> None:
        self._is_listening = self._has_listened = False

    def opened_files(self) -> list[str]:
        return [file for file in self._opened if os.path.isabs(file) and not file.endswith(".pyc")]

    def import_paths(self, installed: Sequence[str]) -> set[tuple[str, ...]]:
        if not self._has_listened:
            return set()
        paths = {path for launch in self._launches for path in _paths_of(launch, installed)}
        # multiprocessing hands its children this process's path, and raises no event.
        has_children = any(name.startswith("multiprocessing.popen_") for name in sys.modules)
        if self._has_forked or has_children:
            paths.add(tuple(map(os.path.abspath, sys.path)))
        return paths

    def _hear(self, event: str, details: tuple[Any, ...]) -> None:
        if not self._is_listening:
            return
        if event == "open":
            if isinstance(details[0], str):
                self._opened.add(details[0])
        elif event == "subprocess.Popen":
            self._note(details[1], details[2], details[3])
        elif event == "os.posix_spawn":
            self._note(details[1], None, details[2])
        elif event == "os.system":
            self._note(details[0], None, None)
        elif event in ("os.fork", "os.forkpty"):
            self._has_forked = True

    def _note(self, command: Any, cwd: Any, env: Mapping[Any, Any] | None) -> None:
        text = self._fsdecode
        try:
            variables = self._environ if env is None else {text(k): env[k] for k in env}
            words = command if isinstance(command, list | tuple) else [command]
            setting = Setting(
                self._getcwd() if cwd is None else os.path.join(self._getcwd(), text(cwd)),
                text(variables.get("PYTHONPATH", "")),
                text(variables["PATH"]) if "PATH" in variables else None,
            )
            launch = _Launch(tuple(map(text, words)), setting)
        except (OSError, TypeError):  # An error here would be raised in the test.
            self._has_forked = True
        else:
            self._launches.add(launch)


def _paths_of(launch: _Launch, installed: Sequence[str]) -> Iterator[tuple[str, ...]]:
    words, setting = launch
    # `os.system`, and every launch on Windows, gives one line of text.
    is_text = len(words) == 1 and not os.path.isfile(os.path.join(setting.cwd or "", words[0]))
    for folders in folders_of_text(words[0], setting) if is_text else folders_of(words, setting):
        yield (*folders, *installed)
