"""What a shard says that each test depends on."""

import pytest
from tracing import make, trace

FILES = {
    "shop.py": """
        import functools, os
        def table():
            return {"a": os.environ.get("AT_IMPORT")}
        TABLE = table()
        @functools.lru_cache
        def fee():
            def inner():
                return 1
            return inner()
        def unused():
            return 2
        def broken():
            raise ValueError
    """,
    "late.py": """
        def rate():
            return open("late.txt").read()
        RATE = rate()
        def use():
            return RATE
    """,
    "early.py": "X = 1",
    "late.txt": "1",
    "data/a.txt": "a",
    "cases/one.txt": "",
    "site-packages/reader.py": "def read(path): return open(path).read()",
    "data/kept.txt": "",
    "conftest.py": """
        import os, pytest, sys
        sys.path.append(os.path.abspath("site-packages"))
        @pytest.fixture(scope="session")
        def inner():
            return open("data/a.txt").read()
        @pytest.fixture(scope="module")
        def outer(request):
            return request.getfixturevalue("inner")
    """,
    "test_it.py": """
        import asyncio, concurrent.futures, ctypes, importlib.resources, inspect, multiprocessing
        import os, pathlib, pkgutil, pytest, shop, socket, sqlite3, subprocess, sys, tempfile

        def test_function(): shop.fee()
        def test_late():
            import late
            late.use()
        def test_inner(inner): pass
        def test_outer(outer): pass
        def test_outer_again(outer): pass
        @pytest.mark.parametrize("name", os.listdir("cases"))
        def test_case(name): pass

        def test_open(): pathlib.Path("data/a.txt").read_text()
        def test_exists(): os.path.exists("data/none.txt")
        def test_is_file(): pathlib.Path("data/none.txt").is_file()
        def test_glob(): list(pathlib.Path("data").glob("*.txt"))
        def test_package_data(): pkgutil.get_data("shop", "data/a.txt")
        def test_thread():
            with concurrent.futures.ThreadPoolExecutor() as pool:
                pool.submit(pathlib.Path("data/a.txt").read_text).result()
        def test_source(): inspect.getsource(shop.unused)
        def test_cached_source(): inspect.getsource(shop.unused)
        def test_line():
            with pytest.raises(ValueError) as raised:
                shop.broken()
            assert raised.tb.tb_next.tb_lineno
        def test_package():
            import reader
            reader.read("data/kept.txt")

        def test_getenv(): os.getenv("ONE"), "TWO" in os.environ
        def test_environment(): dict(os.environ)

        def test_process(): subprocess.run([sys.executable, "-Sc", ""])
        def test_spawn():
            child = multiprocessing.get_context("spawn").Process(target=int)
            child.start(), child.join()
        def test_socket():
            with socket.socket() as server: server.bind(("127.0.0.1", 0))
        def test_database(tmp_path): sqlite3.connect(tmp_path / "db").close()
        def test_ctypes(): ctypes.CDLL(None)
        def test_counter():
            count = pathlib.Path("count.txt")
            count.write_text(str(count.exists()))

        def test_harmless(tmp_path, behavior):
            (tmp_path / "a").write_text("a"), (tmp_path / "a").read_text()
            with tempfile.TemporaryDirectory() as folder:
                pathlib.Path(folder, "a").write_text("a"), os.listdir(folder)
            sqlite3.connect(":memory:").close()
            asyncio.run(asyncio.sleep(0))
            import colorsys
            behavior("a", pathlib.Path.cwd().resolve())
    """,
}


@pytest.fixture(scope="module", params=["", "-p pytest_cov --cov=.", "-p xdist -n1"])
def shards(tmp_path_factory, request):
    project = make(tmp_path_factory.mktemp("needs"), FILES)
    return trace(project, {"needs": True}, "-p", "early", *request.param.split())


def outside(shards, key):
    return [it for end in shards.ends for it in end["needs"].get(key, [])]


def test_a_test_needs_the_functions_that_it_entered(shards):
    assert shards.needs("test_function", "functions") == {"shop.py": [5, 7], "test_it.py": [4]}


def test_what_an_import_runs_is_outside_tests_even_if_a_test_imports(shards):
    assert shards.needs("test_late", "functions") == {"late.py": [4], "test_it.py": [5]}
    functions = [end["needs"].get("functions") for end in shards.ends]
    assert {"late.py": [1], "shop.py": [2]} in functions
    assert set(outside(shards, "modules")) == {"conftest.py", "late.py", "shop.py", "test_it.py"}
    assert "AT_IMPORT" in outside(shards, "variables")


def test_outside_tests_only_what_the_project_or_a_package_read_counts(shards):
    settings = {"pytest.ini", ".pytest.ini", "pytest.toml", ".pytest.toml"}
    settings |= {"pyproject.toml", "tox.ini", "setup.cfg"}
    read = {"cases", "late.txt", "early.py", "data/kept.txt"}
    assert set(outside(shards, "files")) - settings == read
    assert "*" not in outside(shards, "variables")
    assert not any(end["needs"].get("untraced") for end in shards.ends)


@pytest.mark.parametrize(
    ("test", "file"),
    [
        ("test_open", "data/a.txt"),
        ("test_exists", "data/none.txt"),
        ("test_is_file", "data/none.txt"),
        ("test_glob", "data"),
        ("test_package_data", "data/a.txt"),
        ("test_thread", "data/a.txt"),
        ("test_cached_source", "shop.py"),
        ("test_line", "shop.py"),
        ("test_outer_again", "data/a.txt"),
    ],
)
def test_a_test_needs_the_files_that_it_looked_at(shards, test, file):
    assert file in shards.needs(test, "files")


def test_a_test_needs_the_variables_that_it_read(shards):
    assert shards.needs("test_getenv", "variables") == ["ONE", "TWO"]
    assert "*" in shards.needs("test_environment", "variables")


def test_what_cannot_be_followed_is_untraced(shards):
    untraced = {test for test in shards.tests if shards.needs(test, "untraced")}
    kinds = ("process", "spawn", "socket", "database", "ctypes", "counter")
    assert untraced == {f"test_{kind}" for kind in kinds}


def test_temporary_files_and_the_standard_library_are_no_needs(shards):
    assert set(shards.tests["test_harmless"]["needs"]) <= {"functions", "uses", "variables"}
