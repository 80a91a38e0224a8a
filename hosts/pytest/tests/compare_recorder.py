"""Runs the recorder of `compare` on small projects, and reads what it wrote."""

import ast
import json
import os
import subprocess
import sys
import textwrap
from pathlib import Path

import nightward

HOST = str(Path(nightward.__file__).parent.parent)

SHOP = """
import enum, functools, warnings, weakref

class Size(enum.Enum):
    SMALL = 1
    LARGE = 2

def price(amount, rounded: bool = False, unit: "str | None" = None, size=Size.SMALL, **options):
    '''Add tax.

    :param unit: either "kg" or "lb".
    '''
    if amount < 0:
        raise ValueError("negative")
    return amount * options.get("rate", 2)

@functools.cache
def cached(amount):
    return amount

def same(*values, **named):
    return values

def apply(function, value):
    return function(value)

def doubled(function):
    @functools.wraps(function)
    def wrapper(value):
        return 2 * function(value)
    return wrapper

def old():
    warnings.warn("old", stacklevel=2)

def read(path):
    with open(path) as file:
        return file.read()

async def fetch(amount):
    return Cart(amount)

def carts(count):
    for number in range(count):
        yield Cart(number)

class Cart:
    alive = weakref.WeakSet()

    def __init__(self, *items):
        self.items = list(items)
        self.alive.add(self)

    def add(self, item):
        self.items.append(item)

    def total(self):
        return sum(self.items)

    def split(self):
        return Cart(self.items[0]), Cart(*self.items[1:])

    def __getitem__(self, key):
        return self.items[key]

    def __lt__(self, other):
        return self.total() < other.total()

    def __enter__(self):
        return self

    def __exit__(self, *error):
        self.items.clear()
"""


def render(node):
    kind, text, parts = node
    shown = [render(part) for part in parts]
    listed = ", ".join(shown)
    if kind in ("str", "bytes"):
        return repr(text if kind == "str" else text.encode("latin-1"))
    if kind == "dict":
        return "{" + ", ".join(map("{}: {}".format, shown[::2], shown[1::2])) + "}"
    if kind == "operator":
        return f"({f' {text} '.join(shown)})" if len(shown) == 2 else f"({text} {listed})"
    if kind == "call":
        return f"{shown[0]}({', '.join(shown[1:])})"
    forms = {
        "none": "None",
        "list": f"[{listed}]",
        "tuple": f"({listed},)" if shown else "()",
        "set": f"{{{listed}}}",
        "import": text.rpartition(":")[2],
        "step": f"s{text}",
        "attribute": f"{listed}.{text}",
        "index": "[".join(shown) + "]",
        "slice": ":".join(shown),
        "keyword": f"{text}={listed}",
        "source": f"{text} where {listed}" if shown else text,
        "assign": " = ".join(shown),
        "delete": f"del {listed}",
        "with": f"with {listed}",
        "end": f"end s{text}",
        "definition": f"define {listed}",
    }
    return forms.get(kind, text)


class Recording:
    def __init__(self, logs, output):
        self.output = output
        self.files = [
            [json.loads(line) for line in file.read_text().splitlines()]
            for file in sorted(logs.glob("*.jsonl"))
        ]
        self.on_disk = "".join(file.read_text() for file in logs.iterdir())
        self.steps = self.all("step")
        self.tests = {test["id"].rpartition("::")[2]: test for test in self.all("test")}
        # Steps are numbered again, so that the expectations do not depend on dropped steps.
        numbers = {str(step["id"]): str(n) for n, step in enumerate(self.steps, 1)}

        def renumbered(node):
            text = numbers[node[1]] if node[0] in ("step", "end") else node[1]
            return [node[0], text, [renumbered(part) for part in node[2]]]

        self.code = [render(renumbered(step["node"])) for step in self.steps]

    def all(self, kind):
        return [line[kind] for lines in self.files for line in lines if kind in line]

    def step(self, code):
        return self.steps[self.code.index(code)]


def recorder(tmp_path):
    """A function that writes a project with one test file, and records its tests."""
    top, logs = tmp_path / "copy", tmp_path / "logs"
    environment = os.environ | {
        "PYTHONPATH": HOST,
        "NIGHTWARD_COMPARE_JOB": str(tmp_path / "job.json"),
        "NIGHTWARD_COMPARE_KEY": "ab" * 32,
        "PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1",
    }

    def run(test, *options, source=SHOP, conftest="", passes=True, **keys):
        top.mkdir()
        logs.mkdir()
        (top / "shop.py").write_text(textwrap.dedent(source))
        (top / "conftest.py").write_text(textwrap.dedent(conftest))
        (top / "test_shop.py").write_text("import pytest, shop\n" + textwrap.dedent(test))
        returns = ast.walk(ast.parse(textwrap.dedent(source)))
        probes = [
            [part.lineno, part.col_offset, part.lineno, False]
            for part in returns
            if isinstance(part, ast.Return | ast.Raise)
        ]
        job = {
            "checkout": str(tmp_path / "checkout"),
            "top": str(top),
            "changed": ["shop.py"],
            "tests": ["conftest.py", "test_shop.py"],
            "probes": {"shop.py": probes},
            "logs": str(logs),
        }
        (tmp_path / "job.json").write_text(json.dumps(job | keys))
        plugin = ["-p", "nightward._compare.plugin", "--assert=plain"]
        done = python("-m", "pytest", *plugin, f"--basetemp={tmp_path / 'base'}", *options)
        assert (done.returncode == 0) == passes, done.stdout + done.stderr
        return Recording(logs, done.stdout)

    def python(*arguments):
        command = [sys.executable, "-B", *arguments]
        return subprocess.run(command, cwd=top, env=environment, capture_output=True, text=True)

    run.python = python
    return run
