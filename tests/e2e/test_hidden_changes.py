"""An edit that changes what a call or a capture gives closes the gate."""

import pytest

from harness import changes

# Each is the body of `shop.f(x)`, and `N` goes from 1 to 2.
RECORDED = {
    "an object shown twice": "a, b = Worker('a'), Worker('b'); return [a, b, (a, b)[N - 1]]",
    "redaction stops in a URL": "return 'postgres://me:%s@h/db' % ('***', 'hunter22')[N - 1]",
    "redaction stops in a field": "return {'password': ('***', 'hunter22')[N - 1]}",
    "a form's error": """return '{"password": "Use at least %d characters."}' % N""",
    "a linter's line": "return f'app.py:{N}: unused import'",
    "an element": "return xml.etree.ElementTree.Element('item', price=str(N))",
    "a row": "c = sqlite3.connect(''); c.row_factory = sqlite3.Row; "
    "return c.execute('select ? as n', [N]).fetchone()",
    "a read-only mapping": "return types.MappingProxyType({'a': N})",
    "a match": "return re.search('a' * N, 'aaa')",
    "a mail": "return email.message_from_string(f'To: u{N}@x.org')",
    "an image": "from PIL import Image; return Image.new('L', (2, 2), N)",
    "a late item": "yield from range(250); yield N",
    "a header": "import werkzeug; return werkzeug.Response('a', mimetype=f'text/x{N}')",
    "an error's status": "e = ValueError('no'); e.status = N; return e",
    "a lazy map": "return map(lambda n: n * N, [1, 2])",
    "a fixed time": "return f'2020-01-0{N}T03:04:05'",
}
SHOP = """
    import dataclasses, email, re, sqlite3, types, xml.etree.ElementTree
    N = {}
    Worker = dataclasses.make_dataclass("Worker", ["name"])
    Worker.__module__ = __name__
    def f(x):
        {}
"""
TEST = """
    import inspect, shop
    def test_f():
        found = shop.f(1)
        assert not inspect.isgenerator(found) or list(found)
"""


@pytest.mark.parametrize("case", RECORDED)
def test_a_recorded_call_that_gives_something_else_is_a_change(project, case):
    project.write("nightward.toml", 'record = ["shop.f"]')
    project.write("shop.py", SHOP.format(1, RECORDED[case]))
    project.write("test_shop.py", TEST)
    project.approve_all()
    project.write("shop.py", SHOP.format("+2", RECORDED[case]))
    assert list(changes(project.run()).values()) == ["CHANGED"]


def test_a_change_late_in_a_long_result_is_shown(project):
    body = "return 'word ' * 3000 + f'total={N}0 ' + 'word ' * 3000"
    project.write("nightward.toml", 'record = ["shop.f"]')
    project.write("shop.py", SHOP.format(1, body))
    project.write("test_shop.py", TEST)
    project.approve_all()
    project.write("shop.py", SHOP.format("+2", body))
    project.run()
    assert "total=[-10-]{+20+}" in project.nightward("review").stdout


def test_import_says_what_a_rule_in_code_hides_of_a_snapshot(project):
    project.env["PYTEST_ADDOPTS"] = "-p syrupy"
    project.write("conftest.py", "from nightward import scrub\nscrub.register_field('total')")
    project.write("test_cart.py", "def test_cart(snapshot):\n    assert {'total': 10} == snapshot")
    project.pytest("--snapshot-update")
    project.write("nightward.toml", "snapshots = true")
    project.commit()
    assert "the gate ignores what is masked in $.total" in project.nightward("import").stdout


@pytest.mark.parametrize(
    ("rule", "value"),
    [
        ("tolerance = { abs = 1 }", "Thing(a=a, b=b, c=a, d=b, owner=(a, b)[{}])"),
        (
            "path = '$.user'\nnumber = true",
            "dict(user=dict(id=5, photo=Image.new('L', (2, 2), {})))",
        ),
    ],
)
def test_a_rule_for_numbers_or_ids_leaves_references_and_images_alone(project, rule, value):
    imports = "from argparse import Namespace as Thing\nfrom PIL import Image\n"
    imports += "a, b = Thing(name='a'), Thing(name='b')"
    project.write("nightward.toml", f"[[rule]]\n{rule}\n")
    project.captures(f"behavior('v', {value.format(0)})", imports=imports)
    project.approve_all()
    project.captures(f"behavior('v', {value.format('+1')})", imports=imports)
    assert changes(project.run()) == {"v": "CHANGED"}
