"""Probes report what ran, and change nothing that a program can see."""

import json
import os
import subprocess
import sys
from textwrap import dedent

import pytest

from nightward._compare.outline import outline

START = """
import json
from nightward._compare import job, probes
probes.install(job.load())
def show(*values):
    print(json.dumps(values, default=sorted))
"""


@pytest.fixture
def run(tmp_path):
    """Run `script` with every statement of the module `m` probed, under its line as the id."""

    def run(source, script, *, probed=True):
        source = dedent(source).lstrip().encode()
        (tmp_path / "m.py").write_bytes(source)
        probes = [[s["line"], s["column"], s["line"], True] for s in outline(source) if probed]
        job = {"checkout": "", "top": str(tmp_path), "probes": {"m.py": probes}}
        (tmp_path / "job.json").write_text(json.dumps({**job, "data": {"rates.csv": 99}}))
        environment = {**os.environ, "NIGHTWARD_COMPARE_JOB": str(tmp_path / "job.json")}
        environment.pop("PYTHONDONTWRITEBYTECODE", None)
        command = [sys.executable, "-c", START + dedent(script)]
        return json.loads(subprocess.check_output(command, cwd=tmp_path, env=environment))

    return run


BRANCHES = '''
    """Doc."""
    from __future__ import annotations
    def f(a, b=0):
        """Of f."""
        global last
        if a > 1 and not b:
            return 1
        elif a:
            return a == 1 or b
'''


def test_hits_are_the_statements_that_ran(run, tmp_path):
    script = """
        import m
        loaded = set(probes.hits)
        probes.hits.clear()
        m.f(1)
        show(loaded, probes.hits, m.__doc__, m.f.__doc__)
    """
    assert run(BRANCHES, script) == [[2], [3, 5, 6, 8, 9], "Doc.", "Of f."]
    assert not (tmp_path / "__pycache__").exists()


@pytest.mark.parametrize(
    "load",
    [
        "import m, importlib; probes.hits.clear(); importlib.reload(m)",
        "import runpy; runpy.run_module('m')",
        "import runpy; runpy.run_path('m.py')",
        "import py_compile; py_compile.compile('m.py'); import m",
    ],
)
def test_each_way_to_load_is_probed(run, load):
    assert run("x = 1", f"{load}; show(probes.hits)") == [[1]]


def test_paths_tell_conditions_apart(run):
    script = """
        import m
        def way(*arguments):
            probes.paths.clear()
            m.f(*arguments)
            return frozenset(probes.paths)
        show(len({way(0), way(1), way(-1), way(2), way(2, 1)}), way(2) == way(3))
    """
    assert run(BRANCHES, script) == [5, True]


def test_operands_are_kept_up_to_a_bound_between_clears(run):
    source = """
        def f(text):
            for n in range(10):
                if n == 50 or text is None: break
            return text.startswith(("x", "y")) or text in {"q": f} or text == f or 1 < len(text) < 2
    """
    script = """
        import m
        m.f("other")
        probes.compared.clear()
        m.f("abc")
        show(*probes.compared_nodes())
    """
    text = ["str", "abc", []]
    assert run(source, script) == [
        *([["int", n, []], ["int", "50", []]] for n in "012"),
        [text, ["tuple", "", [["str", "x", []], ["str", "y", []]]]],
        [text, ["set", "", [["str", "q", []]]]],
        [["int", "1", []], ["int", "3", []]],
        [["int", "3", []], ["int", "2", []]],
    ]


def test_a_program_sees_no_difference(run):
    source = """
        import enum, itertools, sys, traceback
        log = []
        class Loud:
            def __init__(self, value): self.value = value
            def __bool__(self):
                log.append([self.value, sys._getframe(1).f_code.co_name])
                return self.value
            def __lt__(self, other): return other
        class Names(dict):
            def __missing__(self, name):
                log.append(name)
                raise KeyError(name)
        class Meta(type):
            def __prepare__(name, bases): return Names()
        class Odd(metaclass=Meta):
            "Doc."
            x = [n for n in (1, 2) if n > 1] if 1 < 2 else None
        class Color(enum.Enum):
            RED = 1
        def conditions(a, b, c):
            if (a and b) or not c: log.append("if")
            if a < b < c: log.append("chain")
            if (a if b else c): log.append("choice")
            match a:
                case Loud(value=True) if (kept := b): log.append(kept.value)
            return ((a and b) or c).value, (a or b or c).value, (a < b < c).value, not (a and b)
        for values in itertools.product([True, False], repeat=3):
            log.append(conditions(*map(Loud, values)))
        try:
            assert (1 <
                    "a")
        except TypeError:
            log.append(traceback.format_exc())
    """
    script = "import m; show(m.log, list(vars(m)), list(vars(m.Odd)), list(m.Color.__members__))"
    assert run(source, script) == run(source, script, probed=False)


def test_a_data_file_reports_when_it_is_opened(run, tmp_path):
    (tmp_path / "other").mkdir()
    (tmp_path / "other/rates.csv").touch()
    (tmp_path / "rates.csv").touch()
    script = """
        import os, pathlib
        open(os.open("other/rates.csv", os.O_RDONLY)).close()
        before = set(probes.hits)
        pathlib.Path("rates.csv").read_text()
        show(before, probes.hits)
    """
    assert run("", script) == [[], [99]]


def test_decimal_operands_are_numbers(run):
    source = """
        from decimal import Decimal
        def f(price):
            return Decimal(price) == Decimal("250.00")
    """
    script = """
        import m
        m.f("9.5"), m.f("NaN")
        show(*probes.compared_nodes())
    """
    assert run(source, script) == [[["float", "9.5", []], ["float", "250.0", []]]]
