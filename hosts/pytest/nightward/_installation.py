"""Looks at how this package is installed, without the slow scan of `importlib.metadata`."""

import csv
import os
import platform
import sys
import sysconfig
from collections.abc import Iterator
from pathlib import Path

from ._labels import valid_text

INSTALL_FOLDERS = ("site-packages", "dist-packages")
_SITE = Path(__file__).parent.parent


def interpreter() -> dict[str, object]:
    """This Python, as a shard's header describes it."""
    folders = dict.fromkeys(map(os.path.abspath, sys.path))
    return {
        "name": "python",
        "version": platform.python_version(),
        "path": valid_text(os.path.abspath(sys.executable)),
        "packages": [valid_text(folder) for folder in folders if _holds_distributions(folder)],
    }


def find_program(name: str) -> str | None:
    places = _program_places(f"{name}.exe" if os.name == "nt" else name)
    return next((os.path.normpath(path) for path in places if path.is_file()), None)


def conflict_warning() -> str | None:
    if not any(_SITE.glob("nightward-[0-9]*.dist-info")):
        return None
    return (
        "warning: `nightward` and `nightward-gate` are both installed, and own the same files\n"
        "hint: run `pip uninstall nightward`, then install our wheel with `--force-reinstall`"
    )


def _holds_distributions(folder: str) -> bool:
    try:
        names = os.listdir(folder)
    except OSError:
        return False
    # An empty one counts too, since something may be installed there later.
    return os.path.basename(folder) in INSTALL_FOLDERS or any(
        name.endswith((".dist-info", ".egg-info", ".egg-link")) for name in names
    )


def _program_places(program: str) -> Iterator[Path]:
    # `pip install --target` moves the scripts here and leaves their records wrong.
    yield _SITE / "bin" / program
    for record in _SITE.glob("nightward_gate-*.dist-info/RECORD"):
        for row in csv.reader(record.read_text(encoding="utf-8").splitlines()):
            if row and os.path.basename(row[0]) == program:
                yield _SITE / row[0]
    yield Path(sysconfig.get_path("scripts"), program)
