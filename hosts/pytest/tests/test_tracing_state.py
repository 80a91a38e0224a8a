"""A test that leaves something behind `changes` an id that each test which can see it `uses`."""

import textwrap

import pytest
from tracing import make, trace

# Each case: a module, what one test does with it as `m`, and what a later one does.
LEFT_BEHIND = {
    "lru_cache": ("@functools.lru_cache\ndef f(): return 1", "m.f()", "m.f()"),
    "cache": ("@functools.cache\ndef f(x): return 1", "m.f(1)", "m.f(1)"),
    "cached_value": ("@functools.cache\ndef f(): return []\nf()", "m.f().append(1)", "m.f()"),
    "cache_hits": ("@functools.cache\ndef f(): pass\nf()", "m.f()", "m.f.cache_info()"),
    "dict": ("C = {}\ndef f(): return C.setdefault('a', 1)", "m.f()", "m.f()"),
    "key": ("C = {'a': True}", "m.C.clear(); m.C['b'] = True", "m.C"),
    "nested": ("C = ({'a': [set()]},)", "m.C[0]['a'][0].add(1)", "m.C"),
    "moved_item": ("C = ([1], [])", "m.C[1].append(m.C[0].pop())", "m.C"),
    "equal_value": ("C = [1]", "m.C[0] = True", "m.C"),
    "rebound": ("X = None\ndef f():\n global X\n X = X or [1]", "m.f()", "m.f()"),
    "new_global": ("def f():\n global X\n X = 1\ndef g(): return X", "m.f()", "m.g()"),
    "set_by_test": ("X = 1\ndef f(): return X", "m.X = 2", "m.f()"),
    "replaced_function": ("def f(): pass\ndef g(): f()", "m.f = int", "m.g()"),
    "singleton": (
        "class A:\n it = None\n @classmethod\n def get(cls): cls.it = cls.it or cls()",
        "m.A.get()",
        "m.A.get()",
    ),
    "base_class": (
        "class A:\n seen = []\nclass B(A):\n def f(self): self.seen.append(1)\nb = B()",
        "m.b.f()",
        "m.A.seen",
    ),
    "cached_property": (
        "class A:\n @functools.cached_property\n def x(self): return 1\na = A()",
        "m.a.x",
        "m.a.x",
    ),
    "slots": ("class A:\n __slots__ = ['x']\na = A()", "m.a.x = 1", "m.a"),
    "closure": (
        "def make():\n n = 0\n def f():\n  nonlocal n\n  n += 1\n return f\nf = make()",
        "m.f()",
        "m.f()",
    ),
    "default": ("def f(seen=[]): seen.append(1)", "m.f()", "m.f()"),
    "method_default": ("class A:\n def f(self, *, s=[]): s.append(1)", "m.A().f()", "m.A().f()"),
    "function_attribute": ("def f(): f.calls = 1", "m.f()", "m.f()"),
    "lambda": ("C = []\nT = {'a': lambda: C.append(1)}", "m.T['a']()", "m.C"),
    "alias": ("A = []\nB = {'x': A}", "m.B['x'].append(1)", "m.A"),
    "dropped_alias": ("A = [[]]\nB = A[:]", "m.A.clear()\nm.B[0].append(1)", "m.B"),
    "bound_method": ("C = []\nadd = C.append", "m.add(1)", "m.C"),
    "getattr": ("Cx = []", "getattr(m, 'c'.upper() + 'x').append(1)", "m.Cx"),
    "globals": ("Cx = []\ndef f(n): return globals()[n + 'x']", "m.Cx.append(1)", "m.f('C')"),
    "module_dict": ("Cx = []", "m.Cx.append(1)", "m.__dict__['c'.upper() + 'x']"),
    "import_module": (
        "Cx = []",
        "m.Cx.append(1)",
        "getattr(__import__('THE_IMPORT_MODULE'.lower()), 'c'.upper() + 'x')",
    ),
    "passed_module": ("C = []\ndef f(it): it.C.append(1)", "m.f(m)", "m.C"),
    "count": ("import itertools\nIDS = itertools.count()", "next(m.IDS)", "next(m.IDS)"),
    "generator": ("IDS = (n for n in range(9))", "next(m.IDS)", "next(m.IDS)"),
    "bytes": ("B = bytearray(1)", "m.B[0] = 1", "m.B"),
    "own_random": ("import random\nR = random.Random(1)", "m.R.random()", "m.R.random()"),
    "stream": ("import io\nS = io.StringIO()", "m.S.write('a')", "m.S"),
    "log": (
        "import io, logging\nS = io.StringIO()\nlog = logging.getLogger('kept')\n"
        "log.addHandler(logging.StreamHandler(S))",
        "m.log.error('a')",
        "m.S",
    ),
    "context": ("import contextvars\nV = contextvars.ContextVar('v')", "m.V.set(1)", "m.V.get()"),
    "thread_local": ("import threading\nL = threading.local()", "m.L.x = 1", "m.L.x"),
    "large": ("T = [[n] for n in range(60_000)]", "m.T[5].append(1)", "m.T"),
    "variable": ("", "os.environ['LEFT'] = '1'", "os.getenv('LEFT')"),
    "every_variable": ("", "os.environ['MORE'] = '1'", "list(os.environ)"),
    "file": ("", "open('left.txt', 'w').close()", "open('left.txt').close()"),
    "listing": ("os.mkdir('out')", "open('out/a', 'w').close()", "os.listdir('out')"),
    "random": ("import random", "m.random.seed(1)", "m.random.random()"),
    "decimal": ("import decimal", "m.decimal.getcontext().prec = 5", "pass"),
    "library": ("import string", "m.string.digits = '1'", "pass"),
    "logger": ("import logging", "m.logging.getLogger('a').setLevel(1)", "pass"),
    "folder": ("os.mkdir('in')", "os.chdir('in')", "pass"),
}
RESTORED = {
    "monkeypatch": ("X = 1\nC = {'a': 1}", "patch.setattr(m, 'X', 2); patch.setitem(m.C, 'a', 2)"),
    "deleted": ("X = 1\nY = 2", "patch.delattr(m, 'X')"),
    "mock": ("class A:\n def f(self): pass", "with mock.patch.object(m.A, 'f'): m.A().f()"),
    "environment": ("", "patch.setenv('A', 'b'); patch.chdir('..')"),
    "read": (
        "import dataclasses, decimal, enum, logging, pathlib, re\n"
        "@dataclasses.dataclass\nclass A:\n x: int = 1\nclass E(enum.Enum):\n ONE = 1\n"
        "T = [A(), E.ONE, re.compile('a').match, pathlib.Path('a'), decimal.Decimal(1)]\n"
        "log = logging.getLogger('b')\ndef f(x: int = 1): log.info('%s', T); return T[4] / 3",
        "m.f(), vars(m.T[0]), m.E(1), str(m.T), inspect.signature(m.f)",
    ),
    "cache_hit": ("@functools.lru_cache(4)\ndef f(x): pass\nf(1), f(2)", "m.f(1)"),
}


def case(name, module, *bodies):
    tests = "".join(
        f"@pytest.mark.usefixtures('monkeypatch')\ndef test_{name}_{number}(monkeypatch):\n"
        f"    patch = monkeypatch\n{textwrap.indent(body, '    ')}\n"
        for number, body in enumerate(bodies)
    )
    imports = f"import inspect, os, pytest\nfrom unittest import mock\nimport the_{name} as m\n"
    return {
        f"the_{name}.py": f"import functools, os\n{module}\n",
        f"test_{name}.py": imports + tests,
    }


def run(folder, cases):
    files = {}
    for name, parts in cases.items():
        files |= case(name, *parts)
    shards = trace(make(folder, files), {"needs": True}, *(f"test_{name}.py" for name in cases))
    assert "untraced" not in shards.end["needs"]
    return shards


@pytest.fixture(scope="module")
def left_behind(tmp_path_factory):
    return run(tmp_path_factory.mktemp("left"), LEFT_BEHIND)


@pytest.mark.parametrize("name", LEFT_BEHIND)
def test_what_is_left_behind_ties_two_tests(left_behind, name):
    shared = left_behind.shared(f"test_{name}_0", f"test_{name}_1")
    is_of_the_process = LEFT_BEHIND[name][2] == "pass"
    assert shared == {"process"} if is_of_the_process else shared and "process" not in shared


def test_what_is_restored_or_only_read_is_no_change(tmp_path):
    shards = run(tmp_path, RESTORED)
    assert {test: shards.needs(test, "changes") for test in shards.tests} == {
        f"test_{name}_0": [] for name in RESTORED
    }


def test_state_that_a_test_does_not_name_does_not_tie_it(tmp_path):
    module = "C = {}\ndef f(): C[1] = 1\ndef g(): return getattr(2, 'real')"
    assert not run(tmp_path, {"a": (module, "m.f()", "m.g()")}).shared("test_a_0", "test_a_1")


def test_a_change_that_no_name_explains_ties_every_test(tmp_path):
    hidden = "import gc\nC = ['marker']"
    body = "import gc\n[it for it in gc.get_objects() if it == ['marker']][0].append(1)"
    shards = run(
        tmp_path,
        {"a": (hidden, body.replace("it ==", "type(it) is list and it ==")), "b": ("", "")},
    )
    assert shards.shared("test_a_0", "test_b_0")


SHARED_BY_PYTEST = """
    import pytest
    @pytest.fixture(scope="session")
    def rows(): return []
    @pytest.fixture(scope="module")
    def folder(tmp_path_factory): return tmp_path_factory.mktemp("shared")
    @pytest.fixture
    def first_row(rows): return rows[0]

    def test_fixture_0(rows): rows.append({})
    def test_fixture_1(request): request.getfixturevalue("rows")
    def test_part_0(first_row): first_row["a"] = 1
    def test_part_1(rows): pass
    def test_folder_0(folder): (folder / "a").touch()
    def test_folder_1(folder): (folder / "a").read_text()

    @pytest.mark.parametrize("items", [[]], ids=[""])
    class TestParameter:
        def test_parameter_0(self, items): items.append(1)
        def test_parameter_1(self, items): pass

    class TestClass:
        seen = []
        def test_class_0(self): self.seen.append(1)
        def test_class_1(self): pass

    def test_late_0():
        from package import late
        late.fill()
    def test_late_1():
        from package.late import C
    def test_registry_0():
        import package.plugin
    def test_registry_1():
        from package import REGISTRY
"""


def test_fixtures_parameters_classes_and_late_imports_tie_tests(tmp_path):
    files = {
        "test_it.py": SHARED_BY_PYTEST,
        "package/__init__.py": "REGISTRY = []",
        "package/late.py": "C = []\ndef fill(): C.append(1)",
        "package/plugin.py": "from . import REGISTRY\nREGISTRY.append(1)",
    }
    shards = trace(make(tmp_path, files), {"needs": True})
    tests = list(shards.tests)
    ties = {
        one: shards.shared(one, other) for one, other in zip(tests[::2], tests[1::2], strict=True)
    }
    assert ties == {
        "test_fixture_0": {"fixture:test_it.py:rows"},
        "test_part_0": {"fixture:test_it.py:rows"},
        "test_folder_0": {"fixture:test_it.py:folder"},
        "test_parameter_0[]": {"parameter:items"},
        "test_class_0": {"test_it.TestClass"},
        "test_late_0": {"package.late.C"},
        "test_registry_0": {"package.REGISTRY"},
    }
