"""The recorder of `compare` keeps credentials off the disk, and hands them to the workers."""

import json

import pytest
from compare_recorder import Recording, recorder


@pytest.fixture
def record(tmp_path):
    return recorder(tmp_path)


def test_credentials_reach_workers_and_not_the_disk(record):
    recording = record(
        """
        import os

        def test_secrets():
            shop.same("hunter2-pass", token="SELECT", key="name")
            shop.same(password="hunter2-pass", headers={"Authorization": "Bearer abc.def.ghi"})
            shop.same("postgres://me:p4ssw0rd@host/db", f"?k={os.environ['SHOP_API_KEY']}")
            shop.apply(lambda _: {"secret": "in-a-lambda"}, 1)
        """,
        conftest="""
        import os, sys
        os.environ["SHOP_API_KEY"] = "key-of-the-shop"
        os.environ["SHOP_MODE"] = "test"
        sys.path.append(os.path.join(os.path.dirname(__file__), "extra"))
        """,
    )
    secrets = ["hunter2-pass", "abc.def.ghi", "p4ssw0rd", "key-of-the-shop", "in-a-lambda"]
    assert [secret for secret in secrets if secret in recording.on_disk] == []
    calls = [code for code in recording.code if code.startswith("shop.same")]
    assert calls[0].endswith("token='SELECT', key='name')")
    replayed = record.python(
        "-c",
        "import os, sys, shop; from nightward._compare import handover, job;"
        "handover.restore(job.load());"
        f"print({calls[0]}, {calls[2]}, os.environ['SHOP_MODE'], handover.mask('a abc.def.ghi'));"
        "print(os.path.abspath('extra') in sys.path)",
    )
    assert replayed.stdout.splitlines() == [
        "('hunter2-pass',) ('postgres://me:p4ssw0rd@host/db', '?k=key-of-the-shop') test a ***",
        "True",
    ], replayed.stderr


@pytest.mark.parametrize("records", [True, False])
def test_ids_and_failures_hold_no_credential(record, records):
    test = """
        @pytest.mark.parametrize("password", ["hunter2-one", "hunter2-twö"])
        def test_login(password):
            raise ValueError(password)

        @pytest.mark.parametrize("url", ["postgres://me:hunter2@host/db", "plain"])
        def test_connect(url):
            pass
    """
    recording = record(test, passes=False, record=records)
    assert "hunter2" not in recording.on_disk
    assert list(recording.tests) == [
        "test_login[***]",
        "test_login[***] #2",
        "test_connect[postgres://me:***@host/db]",
        "test_connect[plain]",
    ]


def test_a_run_that_does_not_record_masks_what_an_earlier_one_found(record, tmp_path):
    test = """
        def test_login():
            raise ValueError(shop.same("hunter2-pass", password="hunter2-pass")[0])
    """
    record(test, passes=False)
    job = tmp_path / "job.json"
    job.write_text(json.dumps(json.loads(job.read_text()) | {"record": False}))
    record.python("-m", "pytest", "-p", "nightward._compare.plugin")
    tests = Recording(tmp_path / "logs", "").all("test")
    assert [test["message"] for test in tests] == ["ValueError: ***"] * 2


def test_credentials_in_queries_json_texts_and_key_variables(record):
    recording = record(
        """
        import os

        def test_secrets():
            shop.same("/orders?page=number-one&api_key=hunter2-query")
            shop.same('{"user": "somebody", "password": "hunter2-json"}')
            shop.same(os.environ["STRIPE_KEY"], os.environ["SORT_KEY"])
        """,
        conftest="""
        import os
        os.environ.update(STRIPE_KEY="sk_live_hunter2", SORT_KEY="date_of_order")
        """,
    )
    assert "hunter2" not in recording.on_disk
    assert all(text in recording.on_disk for text in ("number-one", "somebody", "date_of_order"))
