"""Works out the folders that a Python started by a command would have before the installed ones.

Any program may start Python, unless it is known not to. A shell's commands are read only to learn
where they put this checkout first. What cannot be read gets the path that it inherits.
"""

from __future__ import annotations

import os
import re
import shlex
import shutil
from collections.abc import Iterator, Sequence
from typing import NamedTuple

_PYTHON = re.compile(r"(python|pypy|py)[\d.w]*|coverage")
_SHELLS = {"sh", "bash", "dash", "zsh", "ksh"}
_WRAPPERS = {
    *["env", "timeout", "nice", "nohup", "time", "stdbuf", "setsid", "exec", "command", "xargs"],
    *["uv", "poetry", "pdm", "hatch", "pipenv"],
}
_WITHOUT_PYTHON = {
    *["[", "[[", ":", "basename", "cat", "chmod", "cmp", "cp", "cut", "date", "diff", "dirname"],
    *["echo", "exit", "false", "grep", "gzip", "head", "hostname", "id", "kill", "ln", "ls"],
    *["mkdir", "mktemp", "mv", "printf", "ps", "pwd", "rm", "set", "sleep", "sort", "tail", "tee"],
    *["test", "touch", "tr", "true", "uniq", "wc", "which", "whoami", "fi", "done", "esac", "}"],
    # Libraries start these to learn about the machine.
    *["uname", "file", "ldconfig", "ld", "gcc", "cc", "objdump", "lscpu", "sysctl", "getconf"],
    *["lsb_release", "sw_vers", "fc-list", "nvidia-smi", "ver"],
}
_GIT_WITHOUT_HOOKS = {
    *["--version", "version", "add", "branch", "cat-file", "config", "describe", "diff", "init"],
    *["log", "ls-files", "remote", "rev-list", "rev-parse", "show", "status", "tag"],
}
_KEYWORDS = {"if", "then", "elif", "else", "while", "until", "do", "!", "{"}
_BRANCH = re.compile(r"\b(if|case|while|until|for)\b|\|\||(?<!\$)\(|(\]|\btest\b.*)\s*&&")
_ASSIGNMENT = re.compile(r"(\w+)=(.*)", re.DOTALL)
_SHELL_SCRIPT = re.compile(rf"#!.*\b({'|'.join(_SHELLS)})\b")
_OWN_FOLDER = re.compile(r'\$\(dirname "?\$0"?\)')
_SEPARATORS = ";&|()\n"
_MAX_SCRIPT = 2**16
_MAX_DEPTH = 4
_MAX_SETTINGS = 16

Folders = tuple[str, ...]


class Setting(NamedTuple):
    """What a command inherits."""

    cwd: str | None
    """None after a `cd` to a place that cannot be told."""
    python_path: str
    program_path: str | None


def folders_of(words: Sequence[str], setting: Setting, depth: int = 0) -> Iterator[Folders]:
    """One answer for each Python that the command may start."""
    words, setting = _unwrapped(words, setting)
    if not words or _starts_no_python(words, setting):
        return
    if _PYTHON.fullmatch(_name(words[0])):
        options = set(words[1:])
        first = [] if {"-I", "-P"} & options else [_first_folder(words[1:])]
        yield _absolute(first + ([] if {"-I", "-E"} & options else _entries(setting)), setting)
    elif depth < _MAX_DEPTH and (text := _shell_text(words, setting)):
        yield from folders_of_text(text, setting, depth + 1)
    else:
        yield _inherited(setting)


def folders_of_text(text: str, setting: Setting, depth: int = 0) -> Iterator[Folders]:
    text = re.sub(r"(?m)^\s*#.*|\\\n", "", text).replace("$(pwd)", "${PWD}")
    try:
        commands = _commands_in(text)
    except ValueError:
        yield _inherited(setting)
        return
    has_branches = _BRANCH.search(text) is not None
    settings = {setting}
    for words in commands:
        for each in settings:
            if any("$(" in word or "`" in word for word in words):
                yield _inherited(each)
            if words[0] not in ("cd", "export"):
                yield from folders_of(words, each, depth)
        after = {_after(words, each) for each in settings}
        # In a branch, the command may not have run.
        settings = settings | after if has_branches else after
        if len(settings) > _MAX_SETTINGS:
            settings = {setting._replace(cwd=None)}


def _commands_in(text: str) -> list[list[str]]:
    lexer = shlex.shlex(re.sub(r"\d?>&\d", "", text), posix=True, punctuation_chars=_SEPARATORS)
    lexer.whitespace, lexer.whitespace_split, lexer.commenters = " \t\r", True, ""
    if os.name == "nt":
        lexer.escape = ""
    commands: list[list[str]] = [[]]
    for word in lexer:
        if word and not word.strip(_SEPARATORS):
            commands.append([])
        elif commands[-1] or word not in _KEYWORDS:
            commands[-1].append(word)
    return [words for words in commands if words]


def _after(words: Sequence[str], setting: Setting) -> Setting:
    """What the next command of the same shell inherits."""
    if words[0] in ("cd", "pushd", "popd"):
        folders = _absolute([_expanded(word, setting) for word in words[1:2]], setting)
        return setting._replace(cwd=folders[0] if folders else None)
    if words[0] == "unset" and "PYTHONPATH" in words:
        return setting._replace(python_path="")
    is_exported = words[0] == "export" or bool(setting.python_path)
    if is_exported and all(word == "export" or _ASSIGNMENT.fullmatch(word) for word in words):
        for word in words:
            setting = _assigned(word, setting)
    return setting


def _unwrapped(words: Sequence[str], setting: Setting) -> tuple[Sequence[str], Setting]:
    """Without leading assignments, and without a program such as `timeout` that runs the rest."""
    is_wrapped = False
    for position, word in enumerate(words):
        if _ASSIGNMENT.fullmatch(word) and not word.startswith("-"):
            setting = _assigned(word, setting)
        elif _name(word) in _WRAPPERS:
            is_wrapped = True
        elif is_wrapped and word.startswith(("-C", "--chdir", "--directory")):
            return [word], setting._replace(cwd=None)
        elif is_wrapped and word in ("-i", "-u"):
            return [word], setting._replace(python_path="")
        elif not (is_wrapped and re.fullmatch(r"-.*|[\d.]+[smhd]?|run", word)):
            return words[position:], setting
    return [], setting


def _assigned(word: str, setting: Setting) -> Setting:
    name, _, value = word.partition("=")
    if name != "PYTHONPATH":
        return setting
    value = _expanded(value, setting)
    if "$" in value:
        value += os.pathsep + setting.python_path if setting.python_path else ""
    return setting._replace(python_path=value)


def _expanded(text: str, setting: Setting) -> str:
    text = re.sub(r"\$PYTHONPATH\b|\$\{PYTHONPATH(:?-)?\}", lambda _: setting.python_path, text)
    return re.sub(r"\$PWD\b|\$\{PWD\}", lambda found: setting.cwd or found[0], text)


def _starts_no_python(words: Sequence[str], setting: Setting) -> bool:
    name = _name(words[0])
    if name == "git":
        rest = words[3:] if "-C" in words[1:2] else words[1:]
        is_known = not _GIT_WITHOUT_HOOKS.isdisjoint(rest[:1])
    else:
        is_known = name in _WITHOUT_PYTHON
    if not is_known:
        return False
    # A project's own script may have such a name.
    program = _program(words[0], setting)
    if program is None:
        return not os.path.dirname(words[0]) or words[0].startswith(("/usr/", "/bin/", "/sbin/"))
    return program.startswith(("/usr/", "/bin/", "/sbin/")) or not _read(program).startswith("#!")


def _shell_text(words: Sequence[str], setting: Setting) -> str:
    """Empty unless the command runs shell code that can be read."""
    if _name(words[0]) not in _SHELLS:
        program = _program(words[0], setting)
        text = _script(program) if program else ""
        return text if _SHELL_SCRIPT.match(text) else ""
    operand = next((word for word in words[1:] if not word.startswith("-")), None)
    if operand is None:
        return ""
    if any(re.fullmatch(r"-[a-z]*c[a-z]*", word) for word in words[1 : words.index(operand, 1)]):
        return operand
    return "".join(map(_script, _absolute([operand], setting)))


def _script(file: str) -> str:
    text = _read(file)
    if len(text) == _MAX_SCRIPT:
        return ""
    return _OWN_FOLDER.sub(lambda _: os.path.dirname(file), text)


def _read(file: str) -> str:
    if not os.path.isfile(file):
        return ""
    try:
        with open(file, encoding="utf-8", errors="replace") as opened:
            return opened.read(_MAX_SCRIPT)
    except OSError:
        return ""


def _program(word: str, setting: Setting) -> str | None:
    if not os.path.dirname(word):
        return shutil.which(word, path=setting.program_path)
    return next(filter(os.path.isfile, _absolute([word], setting)), None)


def _name(word: str) -> str:
    return os.path.basename(word).removesuffix(".exe")


def _first_folder(arguments: Sequence[str]) -> str:
    """A script's own folder, or else the working folder."""
    for position, argument in enumerate(arguments):
        if argument.startswith(("-m", "-c")):
            break
        is_value = position > 0 and arguments[position - 1] in ("-W", "-X")
        if not argument.startswith("-") and not is_value and argument != "run":
            return argument if "$" in argument else os.path.dirname(argument)
    return ""


def _entries(setting: Setting) -> list[str]:
    return setting.python_path.split(os.pathsep) if setting.python_path else []


def _inherited(setting: Setting) -> Folders:
    return _absolute(_entries(setting), setting)


def _absolute(paths: Sequence[str], setting: Setting) -> Folders:
    """Without those whose place cannot be told."""
    return tuple(
        os.path.normpath(os.path.join(setting.cwd or "", path))
        for path in paths
        if os.path.isabs(path) or (setting.cwd and "$" not in path)
    )
