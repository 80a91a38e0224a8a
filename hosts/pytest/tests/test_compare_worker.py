"""The worker of `compare`, driven through its protocol, and `@example`."""

import json
import os
import socket
import sqlite3
import subprocess
import sys
import textwrap
from contextlib import closing
from types import SimpleNamespace

import pytest

import nightward

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="only Linux confines a process")


def program(body):
    return "def example(watch):\n" + textwrap.indent(textwrap.dedent(body).strip(), "    ")


class Side:
    def __init__(self, folder, files, **job):
        self.top = folder / "top"
        for name in ("top", "scratch", "logs", "checkout"):
            (folder / name).mkdir(parents=True, exist_ok=True)
            job[name] = str(folder / name)
        for name, text in files.items():
            (self.top / name).parent.mkdir(exist_ok=True)
            (self.top / name).write_text(textwrap.dedent(text))
        modules = [name[:-3] for name in files if name.endswith(".py")]
        (folder / "job.json").write_text(json.dumps({"imports": modules, **job}))
        path = os.pathsep.join([str(self.top), *sys.path])
        variables = {"NIGHTWARD_COMPARE_JOB": str(folder / "job.json"), "PYTHONPATH": path}
        self.process = subprocess.Popen(
            [sys.executable, "-B", "-m", "nightward._compare.worker"],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            env={**os.environ, **variables, "PYTHONHASHSEED": "0", "SHOP_SECRET": "s3cr3t-value"},
            cwd=self.top,
            text=True,
        )
        if not json.loads(self.process.stdout.readline())["ready"]["confined"]:
            self.process.communicate()
            pytest.skip("this kernel has no Landlock")

    def run(self, *bodies, alone=False, salt=0, millis=5000):
        request = {"programs": list(map(program, bodies)), "alone": alone}
        print(json.dumps({**request, "salt": salt, "millis": millis}), file=self.process.stdin)
        self.process.stdin.flush()
        outcomes = [json.loads(self.process.stdout.readline()) for _ in bodies]
        assert all(outcome.pop("micros") >= 0 for outcome in outcomes)
        return outcomes


@pytest.fixture
def start(tmp_path):
    sides = []

    def start(files=(), **job):
        sides.append(Side(tmp_path / str(len(sides)), dict(files), **job))
        return sides[-1]

    yield start
    for side in sides:
        assert side.process.communicate(timeout=60)[0] == ""
        assert side.process.returncode == 0


def states(outcomes):
    return [outcome["state"] for outcome in outcomes]


def results(outcomes):
    return [outcome.get("result", outcome) for outcome in outcomes]


def test_an_outcome_has_all_that_a_caller_sees(start):
    body = """
        import logging, os, sys, warnings
        watch([1]).append(2)
        os.write(1, b"from C\\n")
        print("out")
        logging.getLogger("shop").warning("low")
        warnings.warn("old", DeprecationWarning)
        with open("notes.txt", "a") as file:
            file.write("b")
        os.remove("gone.txt")
        return sys.stdin.read()
    """
    expected = {
        "state": "done",
        "result": "''",
        "watched": ["[1, 2]"],
        "printed": "from C\nout\n[stderr] low\n",
        "warnings": ["DeprecationWarning: old"],
        "files": ["gone.txt: removed", "notes.txt: 'ab'"],
    }
    side = start({"notes.txt": "a", "gone.txt": ""})
    assert side.run(body, body, "pass") == [expected, expected, {"state": "done", "result": "None"}]


def test_a_raise_is_told_from_an_accident(start):
    side = start({"shop.py": "def pay():\n    raise SystemExit('no')\ndef loop():\n    loop()"})
    bodies = ["import shop\nshop.pay()", "1 / 0", "import shop\nshop.loop()"]
    assert [tuple(each["raised"].values()) for each in side.run(*bodies)] == [
        ("SystemExit", "no", True, 3),
        ("ZeroDivisionError", "division by zero", False, 2),
        ("RecursionError", "maximum recursion depth exceeded", False, 3),
    ]


def test_probes_that_run_while_a_generator_is_read_count(start):
    side = start({"shop.py": "def items():\n    yield 1\n"}, probes={"shop.py": [[2, 4, 7, True]]})
    first, second = side.run("import shop\nreturn shop.items()", "pass")
    assert (first["result"], first["hits"]) == ("iter([1])", [7])
    assert "hits" not in second


def test_both_sides_have_the_same_clock_chance_and_paths(start):
    body = """
        import datetime, os, random, secrets, shop, sqlite3, tempfile, time, traceback, uuid
        before = time.monotonic(), time.time()
        time.sleep(3600)
        assert (time.monotonic() - before[0], time.time() - before[1]) == (3600, 3600)
        try:
            shop.fail()
        except ValueError:
            trace = traceback.format_exc()
        query = "select current_timestamp, datetime('now', '+1 day'), random()"
        return (
            datetime.datetime.now(), time.perf_counter(), random.random(), random.Random().random(),
            secrets.token_hex(), uuid.uuid4(), uuid.uuid1(), os.getpid(), tempfile.mkdtemp(),
            os.getcwd(), shop.__file__, shop.ID, repr(object()), {"a", "b"}, trace,
            sqlite3.connect(":memory:").execute(query).fetchone(),
        )
    """
    shop = "import uuid\nID = uuid.uuid4()\ndef fail():\n    {} ValueError"
    first, again = start({"shop.py": shop.format("raise")}).run(body, body)
    other = start({"shop.py": "\n\n" + shop.format("raise ")}).run(body, alone=True, salt=3)
    assert "'2026-06-16 13:34:56'" in first["result"]
    assert [first] == [again] == other


def test_a_batch_goes_on_after_a_program_that_does_not_end_well(start):
    stubborn = "import signal\nsignal.signal(signal.SIGPROF, signal.SIG_IGN)\nsum(range(10**12))"
    cases = {
        "while True: pass": "timeout",
        "import threading\nthreading.Event().wait()": "timeout",
        stubborn: "timeout",
        "import os\nos._exit(3)": "crashed",
        "return bytearray(2**32)": "crashed",
        "import os, sys\nsys.stdout.close()\nos.close(1)": "done",
        "print(1)": "done",
    }
    outcomes = start().run(*cases, millis=100)
    assert states(outcomes) == list(cases.values())
    assert outcomes[-1]["printed"] == "1\n"


def test_what_is_forbidden_is_blocked_even_if_the_error_is_caught(start, tmp_path):
    kept = tmp_path / "kept.txt"
    kept.write_text("kept")
    side = start({"data/a.txt": "a"})
    with socket.create_server(("127.0.0.1", 0)) as server:
        attempts = [
            f"os.remove({str(kept)!r})",
            f"open({str(kept)!r}, 'w')",
            f"os.chmod({str(kept)!r}, 0)",
            "open('data/a.txt', 'w')",
            "subprocess.run(['true'])",
            f"socket.create_connection({server.getsockname()})",
        ]
        caught = "import os, socket, subprocess\ntry:\n    {}\nexcept OSError:\n    pass"
        assert states(side.run(*map(caught.format, attempts))) == ["blocked"] * len(attempts)
        server.setblocking(False)
        with pytest.raises(BlockingIOError):
            server.accept()
    assert (kept.read_text(), (side.top / "data/a.txt").read_text()) == ("kept", "a")


def test_ordinary_work_with_files_is_not_blocked(start):
    body = """
        import os, pathlib, shutil
        os.makedirs("data", exist_ok=True)
        shutil.copy2("data/a.txt", "b.txt")
        pathlib.Path("b.txt").chmod(0o600)
    """
    wipe = "import shutil\nshutil.rmtree('..', ignore_errors=True)"
    first, _, last = start({"data/a.txt": "a"}).run(body, wipe, body)
    assert first == last == {"state": "done", "result": "None", "files": ["b.txt: 'a' (mode 600)"]}


@pytest.mark.parametrize("alone", [False, True])
@pytest.mark.parametrize("journal", ["delete", "wal"])
@pytest.mark.parametrize("place", ["'shop.db'", "__file__ + '.db'"])
def test_a_connection_made_at_import_starts_each_program_afresh(start, place, journal, alone):
    shop = f"""
        import sqlite3
        db = sqlite3.connect({place}, isolation_level=None)
        db.execute("pragma journal_mode = {journal}")
        db.execute("create table orders (n)")
        def add(n):
            db.execute("insert into orders values (?)", [n])
            return db.execute("select n from orders").fetchall()
    """
    side = start({"shop.py": shop})
    add = "import shop\nreturn shop.add({})".format
    outcomes = side.run(add(1), add(2), add(3) + ", shop.db.close()", alone=alone)
    outcomes += side.run(add(4))
    assert results(outcomes) == ["[(1,)]", "[(2,)]", "([(3,)], None)", "[(4,)]"]
    assert outcomes[1]["files"][0].endswith(".db: orders [{'n': 2}]")


def test_a_database_outside_scratch_is_copied(start, tmp_path):
    file = tmp_path / "real.db"
    with closing(sqlite3.connect(file)) as db:
        db.executescript("create table t (n); insert into t values (1)")
    before = file.read_bytes()
    body = f"""
        import sqlite3
        with sqlite3.connect({str(file)!r}) as db:
            return db.execute("delete from t").rowcount
    """
    expected = {"state": "done", "result": "1", "files": ["real.db: t []"]}
    assert start().run(body, body) == [expected, expected]
    assert file.read_bytes() == before


def test_a_program_that_is_alone_sees_nothing_of_another(start):
    side = start({"shop.py": "seen = []\nlog = open('log.txt', 'w')"})
    body = "import shop\nshop.seen.append(1)\nprint(1, file=shop.log, flush=True)\nreturn shop.seen"
    expected = {"state": "done", "result": "[1]", "files": ["log.txt: '1\\n'"]}
    assert side.run(body, body, alone=True) == [expected, expected]


def test_credentials_are_masked(start):
    body = "import os\nprint(os.environ['SHOP_SECRET'])\nreturn {'password': 'hunter2', 'n': 1}"
    (outcome,) = start().run(body)
    assert (outcome["result"], outcome["printed"]) == ("{'password': '***', 'n': 1}", "***\n")


def test_a_service_is_driven_through_its_test_client(start):
    pytest.importorskip("fastapi")
    pytest.importorskip("sqlalchemy")
    shop = """
        import asyncio
        from fastapi import FastAPI
        from sqlalchemy import create_engine, text
        engine = create_engine("sqlite:///shop.db")
        app = FastAPI()
        def create():
            with engine.begin() as db:
                db.execute(text("create table orders (n)"))
        @app.post("/orders")
        def order(n: int):
            with engine.begin() as db:
                db.execute(text("insert into orders values (:n)"), {"n": n})
                return {"total": db.scalar(text("select sum(n) from orders"))}
        @app.get("/slow")
        async def slow():
            await asyncio.sleep(0.001)
    """
    body = """
        import shop
        from fastapi.testclient import TestClient
        shop.create()
        with watch(TestClient(shop.app)) as client:
            client.get("/slow")
            return client.post("/orders?n={}")
    """
    outcomes = start({"shop.py": shop}).run(*map(body.format, (5, 6, 7)))
    assert results(outcomes) == [f'200 {{"total":{n}}}' for n in (5, 6, 7)]
    assert outcomes[2]["watched"] == ["<TestClient>"]
    assert outcomes[2]["files"] == ["shop.db: orders [{'n': 7}]"]


def kept(function, root):
    return nightward.example(function)(pytestconfig=SimpleNamespace(rootpath=root))


def test_an_example_gives_what_the_worker_sees(tmp_path, monkeypatch):
    (tmp_path / "shop.py").write_text("print('loaded')\ndef drop(cart):\n    del cart['a']")
    monkeypatch.syspath_prepend(tmp_path)

    def drops(watch):
        from shop import drop

        cart = watch({"a": 1, "b": 2})
        drop(cart)
        drop(cart)

    expected = {"raised": {"type": "KeyError", "message": "'a'"}, "watched": ["{'b': 2}"]}
    assert kept(drops, tmp_path) == expected


def reads_a_variable():
    import os

    return os.environ["NIGHTWARD_NOT_SET"]


def reads_a_global():
    return textwrap.dedent("")


def imports_nothing_known():
    import nightward_not_installed

    return nightward_not_installed


def crashes():
    import os

    os._exit(1)


@pytest.mark.parametrize(
    ("function", "message"),
    [
        (reads_a_variable, "NIGHTWARD_NOT_SET, which is not set"),
        (reads_a_global, "cannot see `textwrap`"),
        (imports_nothing_known, "cannot import nightward_not_installed"),
        (crashes, "crashed"),
    ],
)
def test_an_example_that_cannot_run_fails(function, message, tmp_path):
    with pytest.raises(pytest.fail.Exception, match=message):
        kept(function, tmp_path)


def test_a_log_record_does_not_say_where_its_code_is(start):
    body = """
        import logging
        logging.basicConfig(format="%(funcName)s[%(lineno)d] %(message)s", force=True)
        logging.warning("low")
    """
    assert start().run(body)[0]["printed"] == "[stderr] <function>[0] low\n"
