"""The outline moves with what a program does, and with nothing else."""

import json
import subprocess
import sys

import pytest

from nightward._compare.functions import outline_functions
from nightward._compare.outline import outline


def column(source, key):
    return [statement[key] for statement in outline(source.encode())]


def test_units_and_places():
    source = '''"""Doc."""
class Cart:
    rate: int
    @property
    def total(self):
        """Doc."""
        size: int
        def inner():
            pass
        class Local:
            x = 1
        return 1
if TYPE_CHECKING:
    import a
else:
    a = None
'''
    keys = ("unit", "place", "line", "column", "defines")
    assert [tuple(map(found.get, keys)) for found in outline(source.encode())] == [
        ("", "top", 2, 0, ["Cart"]),
        ("Cart", "top", 3, 4, ["Cart", "rate"]),
        ("Cart.total", "header", 5, 4, ["total"]),
        ("Cart.total", "header", 8, 8, []),
        ("Cart.total", "body", 10, 8, []),
        ("Cart.total", "body", 11, 12, []),
        ("Cart.total", "body", 12, 8, []),
        ("", "top", 16, 4, ["a"]),
    ]


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ("x = f(1,'a')", 'x = f(  # why\n    0x1,\n    u"a",\n)'),
        ("def f(a):\n x = 1", 'def f(a: int) -> str:\n """Doc."""\n x: int = 1'),
        ("@functools.cache\ndef f(a): ...", "@functools.cache\ndef f(a: int): pass"),
        ("X = 1", "X: Final = 1"),
        ("import a", "import a\nif typing.TYPE_CHECKING:\n import b"),
    ],
)
def test_what_no_program_sees_moves_nothing(before, after):
    assert column(before, "fingerprint") == column(after, "fingerprint")


@pytest.mark.parametrize(
    ("before", "after", "moved"),
    [
        ("x = 1", "x = 1.0", [0]),
        ("x = 1", "x = True", [0]),
        ("x = 1", "x = '0x1'", [0]),
        ("f([a], b)", "f([a, b])", [0]),
        ("x = lambda: a if b else c", "x = lambda: a if b else d", [0]),
        ("def f(a=1): g()", "def f(a=2): g()", [0]),
        ("def f(a): g()", "async def f(a): g()", [0]),
        ("def f(a): g()", "def f(*, a): g()", [0]),
        ("@app.get('/')\ndef f(a: int): g()", "@app.get('/')\ndef f(a: str): g()", [0]),
        ("class A:\n x: int = 1", "class A:\n x: str = 1", [1]),
        ("if a:\n f()", "if b:\n f()", [0]),
        ("if a:\n f()\n g()", "if a:\n f()\ng()", [2]),
        ("if a:\n f()\n g()", "if a:\n f()\nelse:\n g()", [2]),
        (
            "if a: f()\nelif b: g()\nelse: h()",
            "if a: f()\nelif c: k()\nelif b: g()\nelse: h()",
            [2, 3],
        ),
        ("try: f()\nexcept A: g()", "try: f()\nexcept B: g()", [0]),
        ("match a:\n case 1: f()", "match a:\n case 1 if b: f()", [0]),
    ],
)
def test_an_edit_moves_only_its_own_statements(before, after, moved):
    old, new = column(before, "fingerprint"), column(after, "fingerprint")
    assert [index for index, fingerprint in enumerate(new) if fingerprint not in old] == moved


@pytest.mark.parametrize(
    ("source", "names"),
    [
        ("import a.b, c as d", ["a", "d"]),
        ("a, *b = [c for c in d]", ["a", "b"]),
        ("TABLE[key] = value", ["TABLE"]),
        ("TABLE.update(other)", ["TABLE"]),
        ("X.attr = value", ["X", "attr"]),
        ("try:\n import a\nexcept E:\n def b():\n  c = 1", ["a", "b"]),
        ("for key in keys:\n TABLE[key] = 1", ["TABLE", "key"]),
    ],
)
def test_defines(source, names):
    assert column(source, "defines")[0] == names


def test_a_private_attribute_does_not_define_its_class():
    source = "class A:\n _x = 1\n __slots__ = ()"
    assert column(source, "defines") == [["A"], ["_x"], ["A", "__slots__"]]


def test_reads():
    source = "@cache\ndef f(a: Kind = LIMIT):\n b.c = d.e\n n += 1"
    assert column(source, "reads") == [["LIMIT", "cache"], ["b", "d", "e"], ["n"]]


def test_constants():
    source = f"f(-3, 1.5, b'\\xff', f'a{{b}}', '\\ud800', '{'x' * 301}', 0x{'f' * 5000}, 1j, None)"
    assert [node[:2] for node in column(source, "constants")[0]] == [
        ["int", "-3"],
        ["float", "1.5"],
        ["bytes", "\xff"],
        ["str", "a"],
        ["none", ""],
    ]
    assert len(column(str(list(range(10_500))), "constants")[0]) == 10_000


def test_the_command_answers_each_path(tmp_path):
    sources = [
        b"\xef\xbb\xbfx = '\xc3\xa9'\r\n",
        b"# coding: latin-1\nx = '\xe9'\n",
        b"x = 1\n\nx x\n",
        b"\0",
    ]
    paths = [tmp_path / f"{index}.py" for index in range(len(sources) + 1)]
    for path, source in zip(paths, sources, strict=False):
        path.write_bytes(source)
    printed = subprocess.check_output(
        [sys.executable, "-m", "nightward._compare.outline"],
        input=json.dumps(list(map(str, paths))).encode(),
    )
    marked, latin, invalid, binary, absent = map(json.loads, printed.splitlines())
    assert marked["statements"][0]["constants"] == [["str", "é", []]]
    assert marked["statements"][0]["fingerprint"] == latin["statements"][0]["fingerprint"]
    assert invalid == {"error": "line 3: invalid syntax"}
    assert "null bytes" in binary["error"]
    assert absent == {"error": "No such file or directory"}


FUNCTIONS = '''
RATE = 1
class Cart:
    @property
    def total(self, extra=0):
        """Doc."""
        def inner():
            yield 1
        return 1
    @total.setter
    def total(self, value): pass
if RATE:
    def fee(): return 2
'''


def test_functions_have_unique_names_and_start_at_their_decorators():
    found = outline_functions(FUNCTIONS.encode())["functions"]
    assert [(it["name"], it["first"], it["last"]) for it in found] == [
        ("Cart.total", 4, 9),
        ("Cart.total#2", 10, 11),
        ("fee", 13, 13),
    ]


@pytest.mark.parametrize(
    ("old", "new", "moved"),
    [
        ("return 1", "# Why.\n        return (1)", []),
        ("return 1", "return 1.0", ["Cart.total"]),
        ("yield 1", "return 1", ["Cart.total"]),
        ("return 2", "yield 2", ["top", "fee"]),
        ("Doc.", "Text.", ["top", "Cart.total"]),
        ("extra=0", "extra: int=0", ["top", "Cart.total"]),
        ("@property", "@staticmethod", ["top", "Cart.total"]),
        ("RATE = 1", "RATE = True", ["top"]),
    ],
)
def test_an_edit_moves_the_digests_of_what_can_show_it(old, new, moved):
    def digests(source):
        found = outline_functions(source.encode())
        return {"top": found["top"]} | {it["name"]: it["digest"] for it in found["functions"]}

    before, now = digests(FUNCTIONS), digests(FUNCTIONS.replace(old, new))
    assert [name for name in before if before[name] != now[name]] == moved
