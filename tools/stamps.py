"""Skips a build step that would make what is already there."""

import hashlib
import re
from collections.abc import Callable, Sequence
from pathlib import Path

from .steps import DIST, heading

_STAMPS = DIST / ".stamps"


def unless_current(
    title: str, inputs: Sequence[Path], outputs: Sequence[Path], make: Callable[[str], None]
) -> None:
    """Call `make(title)`, unless inputs and outputs are as they were when it last succeeded.

    Each path is a file or a whole folder. The title names the stamp, so no two steps share one.
    """
    stamp = _STAMPS / re.sub(r"\W+", "-", title.lower())
    # Taken first, so that a file that is edited during the step is built again.
    before = digest(inputs)
    is_built = stamp.exists() and all(path.exists() for path in outputs)
    if is_built and stamp.read_text(encoding="ascii") == f"{before} {digest(outputs)}":
        heading(f"{title}: up to date")
        return
    stamp.unlink(missing_ok=True)
    make(title)
    _STAMPS.mkdir(parents=True, exist_ok=True)
    stamp.write_text(f"{before} {digest(outputs)}", encoding="ascii")


def digest(paths: Sequence[Path]) -> str:
    """Changes when a file at or below one of `paths` comes, goes, is renamed or is edited."""
    total = hashlib.sha256()
    for path in sorted(paths):
        for file in [path, *sorted(path.rglob("*"))]:
            if file.is_file():
                total.update(bytes(file) + b"\0" + hashlib.sha256(file.read_bytes()).digest())
    return total.hexdigest()
