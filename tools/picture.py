"""Draws docs/images/review.svg from a real review. Run it as `python -m tools.picture`."""

import io
import os
import pty
import subprocess
import sys
import tempfile
from contextlib import suppress
from pathlib import Path

from rich.console import Console
from rich.terminal_theme import TerminalTheme
from rich.text import Text

PICTURE = Path(__file__).resolve().parent.parent / "docs" / "images" / "review.svg"
COLUMNS = 99

_NIGHTWARD = Path(sys.executable).with_name("nightward")
_TESTS = """\
import pytest
from shop import invoice

@pytest.mark.parametrize("number", range(1, 241))
def test_invoice(behavior, number):
    behavior(f"inv{number:03}", invoice(number), group="billing")
"""
_BEFORE = """\
def invoice(number):
    net = 40 + 3.5 * number
    return {
        "net": net,
        "shipping": 4.9 if number % 3 else 7.9,
        "zip": str(10100 + number),
        "terms": f"Pay #{number} within 14 days",
    }
"""
# Three edits that were meant, and one invoice that went wrong.
_AFTER = """\
def invoice(number):
    net = 40 + 3.5 * number
    return {
        "net": net,
        "shipping": -4.9 if number == 187 else 5.4 if number % 3 else 8.4,
        "postcode": str(10100 + number),
        "terms": f"Pay #{number} within 30 days",
    }
"""
# Black, red, green, yellow, blue, magenta, cyan and white.
_COLOURS = [
    (72, 79, 88),
    (255, 123, 114),
    (86, 211, 100),
    (227, 179, 65),
    (121, 192, 255),
    (210, 168, 255),
    (86, 212, 221),
    (230, 237, 243),
]
_THEME = TerminalTheme((13, 17, 23), (230, 237, 243), _COLOURS)
# rich's own template loads a font from the web.
_TEMPLATE = """\
<svg viewBox="0 0 {width} {height}" xmlns="http://www.w3.org/2000/svg" role="img">
<title>nightward review: one outlier, then the causes that explain the other changes</title>
<style>
.{unique_id}-matrix {{
  font-family: ui-monospace, Menlo, Consolas, "DejaVu Sans Mono", monospace;
  font-size: {char_height}px;
}}
{styles}
</style>
<defs>{lines}</defs>
{chrome}
<g transform="translate({terminal_x}, {terminal_y})" class="{unique_id}-matrix">
{matrix}
</g>
</svg>
"""


def review() -> str:
    """What a terminal is sent by `nightward review`, as if the project were in ~/shop."""
    with tempfile.TemporaryDirectory() as folder:
        root = Path(folder).resolve()
        (root / "test_invoices.py").write_text(_TESTS)
        (root / "shop.py").write_text(_BEFORE)
        for command in ("init", "run", "review", "approve --all"):
            _on_a_terminal(root, command)
        (root / "shop.py").write_text(_AFTER)
        _on_a_terminal(root, "run")
        return _on_a_terminal(root, "review").replace(str(root), "~/shop")


def _on_a_terminal(root: Path, command: str) -> str:
    env = {
        "PATH": os.environ["PATH"],
        "PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1",
        "PYTHONDONTWRITEBYTECODE": "1",
        "TERM": "xterm-256color",
        "VIRTUAL_ENV": sys.prefix,
    }
    screen, terminal = pty.openpty()
    arguments = [str(_NIGHTWARD), *command.split()]
    with subprocess.Popen(arguments, cwd=root, env=env, stdout=terminal, stderr=terminal) as child:
        os.close(terminal)
        sent = bytearray()
        # Linux ends a terminal's output with an error, and macOS with an empty read.
        with suppress(OSError):
            while chunk := os.read(screen, 65536):
                sent += chunk
        os.close(screen)
    output = sent.decode().replace("\r\n", "\n")
    if child.returncode:
        raise RuntimeError(f"`nightward {command}` exited {child.returncode}:\n{output}")
    return output


def draw(output: str) -> str:
    console = Console(record=True, width=COLUMNS, file=io.StringIO(), force_terminal=True)
    console.print(Text.from_ansi(f"$ nightward review\n{output.rstrip()}"))
    return console.export_svg(title="", theme=_THEME, code_format=_TEMPLATE, unique_id="review")


if __name__ == "__main__":
    PICTURE.parent.mkdir(exist_ok=True)
    PICTURE.write_text(draw(review()), encoding="utf-8")
    print(PICTURE)
