"""The text that pins an encoder moves when the encoder does, and with nothing else."""

import importlib
import os
import sys
import textwrap

import pytest

import nightward
from nightward._values import registered_encoders

PRELUDE = "import functools, operator, os, nightward\nclass Bill: pass\n"


@pytest.fixture
def pins(tmp_path, monkeypatch):
    """Import `shop.py` from a new folder, and give the encoders that it registers."""

    def load(source, helpers=""):
        folder = tmp_path / str(len(list(tmp_path.iterdir())))
        folder.mkdir()
        (folder / "shop.py").write_text(PRELUDE + textwrap.dedent(source), encoding="utf-8")
        (folder / "shop_helpers.py").write_text(helpers)
        monkeypatch.syspath_prepend(folder)
        earlier = nightward._encoders[:]
        nightward._encoders.clear()
        try:
            importlib.import_module("shop")
            return registered_encoders(lambda file: os.path.relpath(file, folder))
        finally:
            nightward._encoders[:] = earlier
            sys.modules.pop("shop", None)
            sys.modules.pop("shop_helpers", None)

    return load


def test_no_encoder_gives_an_empty_list(pins):
    assert pins("") == []


def test_an_encoder_is_pinned_with_what_it_uses(pins):
    source = '''
        HIDDEN = {"fee"}  # why
        ROOT = os.path.dirname(__file__)
        UNUSED = 1
        HIDDEN.add("tip")

        def label(é): return f"{é!r:>{3}} {ROOT}"

        if True:
          @nightward.encoder(Bill)
          def bill(value, digits=2):
            """The bill."""
            # A comment.
            for name in (
                "net",
                "fee",
            ):
              if name not in HIDDEN:
                return {name: label(value)}
    '''
    code = """\
        def bill(value, digits=2):
            for name in ("net", "fee"):
                if name not in HIDDEN:
                    return {name: label(value)}
        digits = 2

        HIDDEN = {"fee"}

        HIDDEN.add("tip")

        def label(é): return f"{é!r:>{3}} {ROOT}"

        ROOT = os.path.dirname(__file__)"""
    assert pins(source) == [{"type": "shop.Bill", "file": "shop.py", "code": textwrap.dedent(code)}]


@pytest.mark.parametrize(
    ("function", "code"),
    [
        ("str", "str"),
        ("str.upper", "str.upper"),
        ("'{0.net}'.format", "'{0.net}'.format"),
        ("operator.attrgetter('net')", "operator.attrgetter('net')"),
        ("operator.neg", "operator.neg"),
        ("__import__('dataclasses').asdict", "dataclasses.asdict"),
        ("functools.partial(format, only={'b', 'a'})", "partial(format, only={'a', 'b'})"),
        ("functools.partial(format, __file__)", "partial(format, <an absolute path>)"),
        ("[lambda b: b.x + b.y, lambda b: b.x - b.y][1]", "lambda b: b.x - b.y"),
        ("(lambda: lambda b: (b.x,\n  b.y))()", "lambda b: (b.x, b.y)"),
        (
            "eval('lambda b: {k: b.net + 1 for k in b.keys}')",
            "<lambda>, which has no source, and uses: + 1 keys net",
        ),
    ],
)
def test_the_text_of_each_kind_of_callable(pins, function, code):
    assert pins(f"nightward.encoder(Bill)({function})")[0]["code"] == code


# Each defines `f`, which depends on what stands for NAME.
DEPENDENCIES = {
    "closure": "def make(n):\n  return lambda b: getattr(b, n)\nf = make('NAME')",
    "default": "n = 'NAME'\nf = lambda b, n=n: getattr(b, n)",
    "partial": "def g(b, n): return getattr(b, n)\nf = functools.partial(g, n='NAME')",
    "inside a partial": "def g(b, n): return b.NAME\nf = functools.partial(g, n=1)",
    "method": "class C:\n  def m(self, b): return b.NAME\nf = C().m",
    "method's object": "class C:\n  def m(s, b): return s.n\nc = C(); c.n = 'NAME'; f = c.m",
    "other method": "class C:\n  def h(s): return 'NAME'\n  def m(s, b): return s.h()\nf = C().m",
    "class method": "class C:\n  n = 'NAME'\n  @classmethod\n  def m(c, b): return c.n\nf = C.m",
    "class": "class f(dict):\n  def __init__(s, b): s['n'] = b.NAME",
    "global object": "class C:\n  def m(s, b): return b.NAME\nc = C()\nf = lambda b: c.m(b)",
    "own method": "class Bill:\n  N = 'NAME'\n  def m(s): return s.N\nf = Bill.m",
    "class constant": "class C:\n  n = 'NAME'\nf = lambda b: getattr(b, C.n)",
    "static method": "class C:\n  @staticmethod\n  def m(b): return b.NAME\nf = lambda b: C.m(b)",
    "callable object": "class C:\n  def __call__(s, b): return b.NAME\nf = C()",
    "cached": "@functools.cache\ndef f(b): return b.NAME",
    "decorated": "def d(g): return functools.wraps(g)(lambda b: g(b))\n@d\ndef f(b): return b.NAME",
    "dispatched": "f = functools.singledispatch(str)\nf.register(Bill, lambda b: b.NAME)",
    "table": "def g(b): return b.NAME\nT = {1: g}\nf = lambda b: T[1](b)",
    "conditional": "if os.sep:\n  N = 'NAME'\nf = lambda b: getattr(b, N)",
    "imported constant": "from shop_helpers import N as M\nf = lambda b: getattr(b, M)",
    "imported function": "from shop_helpers import pick\nf = lambda b: pick(b)",
    "imported module": "import shop_helpers\nf = lambda b: shop_helpers.pick(b)",
    "no source": "f = eval('lambda b: b.NAME')",
}


@pytest.mark.parametrize("case", DEPENDENCIES)
def test_the_text_follows_what_the_encoder_depends_on(pins, case):
    def pinned(name, above=""):
        source = f"{above}{DEPENDENCIES[case]}\nnightward.encoder(Bill)(f)".replace("NAME", name)
        return pins(source, f"N = '{name}'\ndef pick(b): return getattr(b, N)")

    assert pinned("net") == pinned("net", "# Moved down.\n\n") != pinned("fee")


def test_the_methods_of_the_encoded_class_are_not_pinned(pins):
    source = "class Bill:\n  def total(s): return {}\nnightward.encoder(Bill)(lambda b: b.total())"
    assert pins(source.format("1 + 1")) == pins(source.format("2"))


def test_a_cache_that_the_encoder_fills_is_not_pinned(pins):
    source = """
        SEEN = {{}}
        def make(cache):
            return lambda b: (cache.setdefault(b, 1), SEEN.setdefault(b, 1))
        def use(f):
            for _ in range({}): f(Bill())
        use(nightward.encoder(Bill)(make({{}})))
    """
    assert pins(source.format(0)) == pins(source.format(3))
