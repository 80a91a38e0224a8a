"""Notes the processes that the tests start, and the files that they open.

What such a process imports cannot be seen from here. So one that may be Python is taken to import
whichever of the project's packages its path gives it.
"""

from __future__ import annotations

import os
import re
import shutil
import sys
import sysconfig
from collections.abc import Iterator, Mapping, Sequence
from typing import Any, NamedTuple

_PYTHON = re.compile(r"(python|pypy|py)[\d.w]*(\.exe)?|coverage")
_RUNNERS = {"make", "just", "uv", "poetry", "pdm", "hatch", "pipenv"}
_WORD = re.compile(r"[^\s;&|()'\"]+")


class _Launch(NamedTuple):
    words: tuple[str, ...]
    cwd: str
    python_path: str
    program_path: str | None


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
            launch = _Launch(
                tuple(map(text, words)),
                self._getcwd() if cwd is None else os.path.join(self._getcwd(), text(cwd)),
                text(variables.get("PYTHONPATH", "")),
                text(variables["PATH"]) if "PATH" in variables else None,
            )
        except (OSError, TypeError):  # An error here would be raised in the test.
            self._has_forked = True
        else:
            self._launches.add(launch)


def _paths_of(launch: _Launch, installed: Sequence[str]) -> Iterator[tuple[str, ...]]:
    words = list(launch.words)
    is_shell = len(words) == 1 or (
        "-c" in words[1:2] and not _PYTHON.fullmatch(os.path.basename(words[0]))
    )
    if is_shell and not os.path.isfile(words[-1]):
        words = _WORD.findall(words[-1])
    entries = launch.python_path.split(os.pathsep) if launch.python_path else []
    for position, word in enumerate(words):
        if _PYTHON.fullmatch(os.path.basename(word)):
            options = words[position + 1 :]
            first = [] if {"-I", "-P"} & set(options) else [_first_folder(options)]
            entries = first + ([] if {"-I", "-E"} & set(options) else entries)
            break
    else:
        if not any(_may_start_python(word, launch) for word in words[: None if is_shell else 1]):
            return
    yield (*(os.path.abspath(os.path.join(launch.cwd, entry)) for entry in entries), *installed)


def _first_folder(arguments: Sequence[str]) -> str:
    """A script's own folder, or else the working folder."""
    for argument in arguments:
        if argument in ("-m", "-c"):
            break
        if argument.endswith(".py"):
            return os.path.dirname(argument)
    return ""


def _may_start_python(word: str, launch: _Launch) -> bool:
    name = os.path.join(launch.cwd, word) if os.path.dirname(word) else word
    if word in _RUNNERS or word.endswith(".sh"):
        return True
    program = shutil.which(name, path=launch.program_path)
    if program is None:
        # A test may have removed its script again.
        return name != word and not os.path.exists(name)
    if os.path.dirname(program) == sysconfig.get_path("scripts") and program.endswith(".exe"):
        return True
    try:
        with open(program, "rb") as file:
            head = file.read(4096)
    except OSError:
        return False
    # A system's own shell scripts, such as `ldconfig`, are started by many a library.
    is_near = not program.startswith(("/usr/", "/bin/", "/sbin/"))
    return head.startswith(b"#!") and (is_near or b"python" in head)
