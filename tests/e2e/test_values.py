"""What real programs return is captured exactly, and the same on every machine."""

import pytest
from capturing import ID_A, ID_B, gate, payloads, records, write_values

from harness import Project, changes

PRELUDE = """
import attrs, numpy as np, pandas as pd, polars as pl, pydantic, types
import nightward

Color = enum.Enum("Color", ["RED", "BLUE"])
User = dataclasses.make_dataclass("User", ["roles"])
Box = attrs.make_class("Box", ["size"])
Order = pydantic.create_model("Order", due=(datetime, ...))

class Cart:
    def __init__(self, text):
        self.text = text

nightward.encoder(Cart)(lambda cart: cart.text)

class Node:
    def __init__(self, weight, next=None):
        self._weight, self.next = weight, next or self

def caused_by(text):
    error = ValueError("no")
    error.__cause__ = KeyError(text)
    return error

def nested(value, depth):
    for _ in range(depth):
        value = [value]
    return value
"""
# Each value, and another that a user would call different.
PAIRS = {
    "dataclass": ("User({'r', 'w', 'x'})", "User({'r', 'w'})"),
    "attrs": ("Box(1)", "Box(2)"),
    "class": ("Box(1)", "{'size': 1}"),
    "due date": ("Order(due='2024-01-02T00:00:00Z')", "Order(due='2024-01-29T00:00:00Z')"),
    "enum": ("Color.RED", "Color.BLUE"),
    "enum value": ("enum.Enum('Rate', {'VAT': 0.19}).VAT", "enum.Enum('Rate', {'VAT': 0.21}).VAT"),
    "enum pair": ("enum.Enum('Box', {'S': (1, 2)}).S", "enum.Enum('Box', {'S': (1, 3)}).S"),
    "decimal": ("Decimal('1.50')", "Decimal('1.5')"),
    "decimal or text": ("Decimal('1.50')", "'1.50'"),
    "date": ("date(2024, 1, 2)", "datetime(2024, 1, 2)"),
    "zone": ("datetime(2024, 1, 2)", "datetime(2024, 1, 2, tzinfo=timezone.utc)"),
    "time": ("datetime(2024, 1, 2, 3).time()", "datetime(2024, 1, 2, 4).time()"),
    "duration": ("timedelta(30)", "timedelta(3)"),
    "uuid": (f"UUID('{ID_A}')", f"UUID('{ID_B}')"),
    "path": ("Path(__file__).parent / 'a'", "Path(__file__).parent / 'b'"),
    "bytes": ("b'\\xff\\x00'", "b'\\xff\\x01'"),
    "sets": ("{frozenset('abc'), frozenset('xy'), 1, None}", "{frozenset('abc'), 1, None}"),
    "mapping": ("types.MappingProxyType({'a': 1})", "types.MappingProxyType({'a': 2})"),
    "number key": ("{404: 'a'}", "{404: 'b'}"),
    "colliding keys": ("{1: 'a', '1': 'b'}", "{1: 'b', '1': 'a'}"),
    "keys from a set": ("{(key,): 1 for key in set('abcd')}", "{(key,): 2 for key in 'abcd'}"),
    "nan or null": ("float('nan')", "None"),
    "nan or zero": ("float('nan')", "0.0"),
    "infinity": ("float('inf')", "float('-inf')"),
    "last digit": ("{'v': 0.3}", "{'v': 0.1 + 0.2}"),
    "integer or float": ("7", "7.0"),
    "integer or boolean": ("1", "True"),
    "huge": ("10 ** 5000", "10 ** 5000 + 1"),
    "deep": ("nested(Decimal(1), 500)", "nested(Decimal(2), 500)"),
    "cause": ("caused_by('x')", "caused_by('y')"),
    "subclass": ("type('P', (int,), {'unit': 'm'})(1)", "type('P', (int,), {'unit': 'km'})(1)"),
    "end of text": ("'ok\\n\\n'", "'ok'"),
    "line-end spaces": ("'p \\n\\nq'", "'p\\n\\nq'"),
    "line ends": ("'x\\ny'", "'x\\r\\ny'"),
    "plain": ("Node(1)", "Node(2)"),
    "shared": ("[Node(1)] * 2", "[Node(1), Node(1)]"),
    "shared in a set": ("{Node(n, Node(0)) for n in range(5)}", "{Node(n) for n in range(5)}"),
    "hook": ("Cart('Cart\\n')", "Cart('Cart')"),
    "spelled tag": ("{'!set': [2, 1]}", "{'!set': [1, 2]}"),
    "spelled refusal": ("{'!unsupported': 'a'}", "{'!unsupported': 'b'}"),
    "numpy scalar": ("[np.float64(2.5)]", "[np.float64(2.25)]"),
    "array": ("np.arange(4).reshape(2, 2)", "np.arange(4)"),
    "pandas cell": ("pd.DataFrame({'n': [1, 2]})", "pd.DataFrame({'n': [1, 3]})"),
    "pandas type": ("pd.DataFrame({'n': [1]})", "pd.DataFrame({'n': [1]}, dtype='int8')"),
    "polars cell": ("pl.DataFrame({'n': [1, 2]})", "pl.DataFrame({'n': [1, 3]})"),
    "polars type": ("pl.DataFrame({'n': [1]})", "pl.DataFrame({'n': [1]}).cast(pl.Int8)"),
}


def write_side(project, side):
    write_values(project, {name: pair[side] for name, pair in PAIRS.items()}, PRELUDE)


def test_every_type_is_stable_and_every_difference_shows(project, tmp_path):
    project.env["PYTHONHASHSEED"] = "1"
    write_side(project, 0)
    project.approve_all()
    stored = project.committed_files()
    assert not any(str(tmp_path).encode() in text for text in stored.values())
    assert not any(b" \n" in text for text in stored.values())
    assert b'"payload": [\n    2.5\n  ]' in next(
        text for path, text in stored.items() if "numpy_scalar" in path
    )

    elsewhere = Project(project.root.rename(tmp_path / "elsewhere"))
    assert elsewhere.run(env={"PYTHONHASHSEED": "2"})["boundary"] == "intact"
    assert elsewhere.committed_files() == stored

    write_side(elsewhere, 1)
    assert changes(elsewhere.run()) == dict.fromkeys(PAIRS, "CHANGED")
    assert "$.rows[1].n  2 → 3" in elsewhere.nightward("review", "pandas cell").stdout


def test_default_masks_apply_to_text_and_not_to_typed_values(project):
    stamp = "2024-01-02T03:04:05"
    project.captures(
        f"behavior('text', ['at {stamp}Z', '/u/{ID_A}', {{'{ID_A}': 1}}, '2024-01-02'])",
        f"behavior('typed', [datetime.fromisoformat('{stamp}'), UUID('{ID_A}')])",
        f"behavior('unscrubbed', '{stamp}', scrub=False)",
        imports="from datetime import datetime\nfrom uuid import UUID",
    )
    project.approve_all()
    assert payloads(project) == {
        "text": ["at <TIMESTAMP>", "/u/<UUID>", {"<UUID>": 1}, "2024-01-02"],
        "typed": [{"!datetime": stamp}, {"!uuid": ID_A}],
        "unscrubbed": stamp,
    }


def test_a_review_says_that_only_the_masked_part_of_a_text_is_ignored(project):
    table = "name,at\ncat,2024-01-02T03:04:05Z\ndog,2024-01-02T03:04:06Z\n"
    project.captures(f"behavior('file', {table!r})", f"behavior('page', {{'body': {table!r}}})")
    project.nightward("run")
    shown = project.nightward("review").stdout
    assert "the gate ignores what is masked in this value\n" in shown
    assert "the gate ignores what is masked in $.body\n" in shown


def test_the_value_is_taken_at_the_call_and_never_altered(project):
    project.captures(
        f"value = {{'ids': ['{ID_A}'], 'tags': {{'b', 'a'}}}}",
        "behavior('v', value)",
        f"assert value == {{'ids': ['{ID_A}'], 'tags': {{'b', 'a'}}}}",
        "value['ids'].append('later')",
    )
    project.approve_all()
    assert payloads(project) == {"v": {"ids": ["<UUID>"], "tags": {"!set": ["a", "b"]}}}


@pytest.mark.parametrize("flags", [[], ["--nightward-record"]], ids=["plain", "recording"])
def test_a_bad_value_fails_its_test_with_its_path(project, flags):
    project.write(
        "test_app.py",
        """
        import pytest, threading
        class Socket(threading.local): pass
        loop = []
        loop.append(loop)
        VALUES = [{"a": [1, Socket()]}, {"loop": loop}, ["\\ud800"], {"rows": (n for n in [1])}]

        @pytest.mark.parametrize("n", range(4))
        def test_bad(behavior, n):
            behavior(f"v{n}", VALUES[n])
        """,
    )
    output = project.pytest(*flags, expect=1).stdout
    for message in [
        "cannot capture $.a[1]: a value of type Socket cannot be captured",
        "@nightward.encoder(Socket)",
        "cannot capture $.loop[0]: the value contains itself",
        "cannot capture $[0]: text that holds a surrogate",
        "cannot capture $.rows: reading a generator would use it up",
        "4 failed",
    ]:
        assert message in output
    assert project.store.exists() == bool(flags)


def test_no_file_of_the_store_holds_a_secret_of_an_object(project):
    project.captures(
        "options = argparse.Namespace(password=os.environ['WORD'], url=os.environ['SHOP_TOKEN'])",
        "behavior('options', options)",
        imports="import argparse, os",
    )
    project.env |= {"WORD": "hunter2-word", "SHOP_TOKEN": "hunter2-token"}
    project.approve_all()
    files = [file for file in project.store.rglob("*") if file.is_file()]
    assert [file for file in files if b"hunter2" in file.read_bytes()] == []
    assert project.run(env={"WORD": "another", "SHOP_TOKEN": "a-new-one"})["boundary"] == "intact"


def test_a_baseline_converted_to_crlf_is_intact_and_is_not_rewritten(project):
    project.captures("behavior('memo', 'x\\ny')")
    project.approve_all()
    for path, text in project.committed_files().items():
        (project.store / path).write_bytes(text.replace(b"\n", b"\r\n"))
    converted = project.committed_files()
    assert project.status()["boundary"] == "intact"
    project.approve_all()
    assert (gate(project), project.committed_files()) == (0, converted)


def test_files_are_utf8_in_any_locale(project):
    project.captures("behavior('\\ub3c4\\uc2dc', '\\uc11c\\uc6b8')")
    ascii_locale = {"LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0"}
    project.nightward("run", env=ascii_locale)
    assert "서울" in project.nightward("review", env=ascii_locale).stdout
    project.nightward("approve", "--all", env=ascii_locale)
    assert '"서울"'.encode() in project.committed_files()["baseline/도시.approved.json"]
    assert project.run(env={"LC_ALL": "C.UTF-8"})["boundary"] == "intact"


def test_a_baseline_in_another_encoding_is_an_error_that_names_it(project):
    project.captures("behavior('n', 'ñ')")
    project.approve_all()
    file = project.store / "baseline/n.approved.json"
    file.write_bytes(file.read_bytes().decode().encode("latin-1"))
    for command in ("gate", "run"):
        assert "n.approved.json" in project.nightward(command, expect=2).stderr


def test_only_the_line_of_the_value_changes_in_git(project):
    project.captures("behavior('v', 1)")
    project.approve_all()
    project.commit()
    project.captures("", "behavior('v', 2)")
    project.approve_all()
    diff = project.git("diff", "--unified=0", ".nightward").splitlines()
    assert diff[5:] == ['-  "payload": 1,', '+  "payload": 2,']


def test_a_nested_package_has_its_own_store(project):
    project.write("pyproject.toml", '[tool.nightward]\npath = "tests"\n')
    project.captures("behavior('v', 1)", path="tests/test_root.py")
    package = Project(project.root / "pkg")
    package.write("pyproject.toml", "[tool.nightward]\n")
    package.captures("behavior('v', 1)", path="tests/test_package.py")
    for each in (project, package):
        each.nightward("init")
        for command in ("run", "review"):
            assert f"Store: {each.store}\n" in each.nightward(command, cwd="tests").stdout
        each.nightward("approve", "--all")
    assert [records(each)["v.approved.json"]["source"] for each in (project, package)] == [
        "tests/test_root.py::test_app",
        "tests/test_package.py::test_app",
    ]


def test_a_review_says_which_cell_of_a_workbook_moved(project):
    project.write(
        "test_app.py",
        """
        import os, openpyxl
        from nightward.adapters import from_xlsx

        def test_report(behavior, tmp_path):
            book = openpyxl.Workbook()
            book.active.append(["total", int(os.environ.get("TOTAL", 12))])
            book.save(tmp_path / "report.xlsx")
            behavior("report", from_xlsx(tmp_path / "report.xlsx", content=True))
        """,
    )
    project.approve_all()
    assert changes(project.run(env={"TOTAL": "13"})) == {"report": "CHANGED"}
    assert "$.sheets.Sheet.B1  12 → 13" in project.nightward("review").stdout


def test_a_review_says_why_a_cookie_is_stored_anew(project):
    imports = "from http.cookies import SimpleCookie"
    # What release 0.4.0 stored: the cookie's settings, without its value.
    project.captures(
        "behavior('c', {'role': dict(SimpleCookie('role=a')['role'])})", imports=imports
    )
    project.approve_all()
    project.captures("behavior('c', SimpleCookie('role=a'))", imports=imports)
    assert changes(project.run()) == {"c": "CHANGED"}
    assert "a cookie's value" in project.nightward("review").stdout


def test_an_encoder_that_hides_a_new_field_is_a_policy_change(project):
    shop = "import dataclasses, nightward\n@dataclasses.dataclass\nclass Bill:\n    net: int = 1\n"
    encoder = "nightward.encoder(Bill)(lambda bill: {'net': bill.net})\n"
    project.write("shop.py", shop)
    project.captures("behavior('bill', shop.Bill())", imports="import shop")
    project.approve_all()
    project.write("shop.py", f"{shop}    fee: int = 9\n{encoder}")
    assert changes(project.run()) == {":policy": "POLICY"}
    assert "lambda bill: {'net': bill.net}" in project.nightward("review").stdout
    project.nightward("approve", "--all")
    project.write("shop.py", f"# Moved down.\n{shop}    fee: int = 9\n{encoder}")
    assert project.run()["boundary"] == "intact"
