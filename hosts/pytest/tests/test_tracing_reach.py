"""What a shard says about the requested statements, and about the tests that are carried."""

import pytest
from tracing import make, trace

from nightward._compare.outline import outline

SHOP = '''
    """Of the shop."""
    RATE = 7
    def fee(cents):
        """Of the fee."""
        if cents > 100: return 0
        return RATE
    def rates():
        with open("rates.json") as file:
            return file.read()
    def close():
        return None
'''
FILES = {
    "shop.py": SHOP,
    "rates.json": "{}",
    "conftest.py": """
        import pytest, shop
        @pytest.fixture(scope="session")
        def rates():
            yield shop.rates()
            shop.close()
    """,
    "test_shop.py": """
        import shop
        def test_first(rates):
            assert shop.fee(500) == 0
        def test_by_name(request):
            request.getfixturevalue("rates")
        def test_nothing():
            pass
        def test_last():
            pass
    """,
}


def every_statement(project, *files):
    outlines = {file: outline((project.root / file).read_bytes()) for file in files}
    return {file: [[it["line"], it["column"]] for it in outlines[file]] for file in files}


@pytest.mark.parametrize("options", ["", "-p xdist -n2", "-p pytest_cov --cov=. --assert=plain"])
def test_each_test_has_what_it_and_its_wider_fixtures_ran(tmp_path, options):
    project = make(tmp_path, FILES)
    request = {"statements": every_statement(project, "shop.py"), "data": ["rates.json"]}
    request["statements"] |= {"conftest.py": [[4, 4]], "test_shop.py": [[3, 4]]}
    shards = trace(project, request, *options.split())
    of_fixture = [[7, 0], [8, 4], [9, 8], [10, 0], [11, 4]]
    shared = {"conftest.py": [[4, 4]], "rates.json": [1]}
    assert shards.tests["test_by_name"]["ran"] == {"shop.py": of_fixture, **shared}
    assert shards.tests["test_first"]["ran"] == {
        "shop.py": [[3, 0], [5, 4], [5, 20], *of_fixture],
        "test_shop.py": [[3, 4]],
        **shared,
    }
    assert "rates.json" not in shards.tests["test_last"].get("ran", {})
    assert "needs" not in shards.tests["test_first"]
    for end in shards.ends:
        assert end["loaded"] == {"shop.py": [[2, 0]]}
        assert set(end["traced"]) == {"shop.py", "conftest.py", "test_shop.py", "rates.json"}


def test_bytecode_is_neither_trusted_nor_replaced(tmp_path):
    project = make(tmp_path, FILES)
    trace(project, None)
    compiled = {file: file.read_bytes() for file in project.root.rglob("*.pyc")}
    request = {"statements": every_statement(project, "shop.py", "test_shop.py"), "needs": True}
    assert set(trace(project, request).tests["test_first"]["ran"]) == {"shop.py", "test_shop.py"}
    assert len(compiled) == 3
    assert {file: file.read_bytes() for file in project.root.rglob("*.pyc")} == compiled


def test_probes_change_nothing_that_a_test_sees(tmp_path):
    test = """
        import pytest, shop, traceback
        def test_it(behavior):
            behavior("module", [list(vars(shop)), shop.__doc__, shop.fee.__doc__, list(globals())])
            with pytest.raises(TypeError) as raised:
                shop.fee("a")
            behavior("lines", traceback.format_tb(raised.tb))
            with pytest.raises(AssertionError) as raised:
                assert shop.fee(1) == 8
            behavior("rewritten", str(raised.value).splitlines()[0])
    """
    project = make(tmp_path, {"shop.py": SHOP, "test_it.py": test})
    request = {"statements": every_statement(project, "shop.py", "test_it.py"), "needs": True}
    captures = trace(project, request).captures
    assert "7 == 8" in captures["rewritten"]
    assert captures == trace(project, None).captures


def test_a_probed_function_runs_where_there_are_no_probes(tmp_path):
    test = """
        import marshal, shop, subprocess, sys
        def test_it():
            script = "import marshal, sys; f = lambda: 0; "
            script += "f.__code__ = marshal.load(sys.stdin.buffer); f(500)"
            code = marshal.dumps(shop.fee.__code__)
            subprocess.run([sys.executable, "-c", script], input=code, check=True)
    """
    project = make(tmp_path, {"shop.py": SHOP, "test_it.py": test})
    trace(project, {"statements": every_statement(project, "shop.py"), "needs": True})


def test_a_file_that_may_have_run_unprobed_is_not_traced(tmp_path):
    files = {
        "early.py": "X = 1",
        "numba.py": "",
        "fast.py": "import numba",
        "unused.py": "X = 1",
        "a.ts": "let x",
        "test_it.py": "import fast\ndef test_it(): pass",
    }
    statements = {file: [[1, 0]] for file in ("early.py", "fast.py", "unused.py", "a.ts")}
    shards = trace(make(tmp_path, files), {"statements": statements}, "-p", "early")
    assert shards.end["traced"] == {"unused.py": []}


def test_after_a_worker_crashed_nothing_is_known(tmp_path):
    project = make(tmp_path, {"test_it.py": "import os\ndef test_it(): os._exit(1)"})
    request = {"statements": {"test_it.py": [[2, 15]]}, "needs": True}
    shards = trace(project, request, "-p", "xdist", "-n1", "--max-worker-restart=0", expect=1)
    assert "needs" not in shards.tests["test_it"]
    assert not any(end.get("traced") for end in shards.ends)


def test_without_a_request_nothing_is_imported_or_reported(tmp_path):
    test = "import sys\ndef test_it(): assert 'nightward._tracing' not in sys.modules"
    assert "traced" not in trace(make(tmp_path, {"test_it.py": test}), None).end


CARRIED = {
    "registry.py": "NAMES = []",
    "test_a.py": """
        import registry
        registry.NAMES.append("a")
        def test_a(): raise AssertionError
        class TestA:
            def test_in_class(self): raise AssertionError
    """,
    "test_b.py": """
        import pytest, registry
        @pytest.mark.parametrize("n", [1, 2])
        def test_b(n):
            assert (n, registry.NAMES) == (2, ["a"])
    """,
}


@pytest.mark.parametrize("options", ["", "-p xdist -n1"])
@pytest.mark.parametrize(("carried", "left"), [([1], ["test_b[2]"]), ([1, 2], [])])
def test_carried_tests_are_imported_and_leave_no_record(tmp_path, options, carried, left):
    tests = [f"test_b.py::test_b[{n}]" for n in carried]
    request = {"needs": True, "carried": {"files": ["test_a.py"], "tests": tests}}
    shards = trace(make(tmp_path, CARRIED), request, *options.split())
    assert list(shards.tests) == left
    assert [""] in [end["whole"] for end in shards.ends]
    assert not any(end["narrowed"] for end in shards.ends)
    assert "deselected" not in shards.output
