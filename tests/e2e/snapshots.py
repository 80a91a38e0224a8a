"""One small shop, with snapshots of every kind, for syrupy, Jest and Vitest."""

import sys
from dataclasses import dataclass

from javascript import JEST, VITEST, JavaScriptProject

from harness import Project

SHOP_PY = """
    from dataclasses import dataclass
    from datetime import datetime
    from decimal import Decimal
    from threading import Lock
    from uuid import uuid4

    @dataclass
    class Line:
        sku: str
        price: Decimal

    class User:
        def __init__(self):
            self.name, self._id = "ada", 7

        def __repr__(self):
            return f"User(name={self.name!r})"

    class Till:
        def __init__(self):
            self.lock = Lock()

        def __repr__(self):
            return "<Till open>"

    def cart():
        return {"tax": 140, "lines": [Line("a", Decimal("1.50"))], "user": User()}

    def order():
        return {"id": uuid4(), "at": datetime.now(), "due": "2024-01-02T03:04:05Z"}
"""
TESTS_PY = """
    from datetime import datetime

    from shop import Till, cart, order
    from syrupy.extensions.json import JSONSnapshotExtension
    from syrupy.extensions.single_file import SingleFileSnapshotExtension
    from syrupy.filters import props
    from syrupy.matchers import path_type

    def test_cart(snapshot):
        assert cart() == snapshot
        assert snapshot(name="till") == Till()

    def test_order(snapshot):
        assert order() == snapshot(exclude=props("id"), matcher=path_type({"at": (datetime,)}))

    def test_files(snapshot):
        assert order() == snapshot(include=props("due"), extension_class=JSONSnapshotExtension)
        snapshot.use_extension(SingleFileSnapshotExtension).assert_match(b"receipt")
"""
SHOP_JS = """
    exports.cart = () => ({ tax: 140, lines: [{ sku: "a" }], tags: new Set(["b", "a"]) });
    exports.order = () => ({ id: Math.random(), due: "2024-01-02T03:04:05Z" });
    exports.till = () => ({ state: "open", print() {}, paid: { cents: 5, nonce: Math.random() } });
    exports.pay = () => {
      throw Object.assign(new Error("declined"), { code: 51 });
    };
"""
TESTS_JS = """
    expect.addSnapshotSerializer({ test: (it) => it?.cents, print: (it) => `${it.cents}c` });

    test("cart", () => {
      expect(cart()).toMatchSnapshot();
      expect(till()).toMatchSnapshot("till");
    });
    test("order", () => {
      expect(order()).toMatchSnapshot({ id: expect.any(Number) });
    });
    describe("paying", () => {
      test("fails", async () => {
        expect(pay).toThrowErrorMatchingSnapshot();
        await expect(Promise.resolve(cart().lines.length)).resolves.toMatchInlineSnapshot(`1`);
      });
    });
"""


@dataclass
class Shop:
    project: Project
    source: str
    tests: str
    snapshots: str
    config: str
    configured: str
    """The configuration with the one line changed."""
    plain_run: list[str]
    update_flag: str

    def name(self, end):
        """The behavior of a test that both languages have."""
        return f"{self.tests}::{'test_' if self.tests.endswith('.py') else ''}{end}"

    def edit(self, path, old, new):
        text = (self.project.root / path).read_text()
        assert old in text
        self.project.write(path, text.replace(old, new).encode())

    def switch_over(self):
        self.project.write(self.config, self.configured)

    def test_files(self):
        """The tests and their snapshots."""
        root = self.project.root
        files = [root / self.tests, *root.glob("__snapshots__/**/*.*")]
        return {file.relative_to(root).as_posix(): file.read_bytes() for file in files}


def syrupy_shop(root):
    project = Project(root)
    project.write("shop.py", SHOP_PY)
    project.write("test_shop.py", TESTS_PY)
    project.write("pytest.ini", "[pytest]\naddopts = -p syrupy -p xdist.plugin\n")
    project.write(".gitignore", "__pycache__\n")
    snapshots = "__snapshots__/test_shop.ambr"
    run = [sys.executable, "-m", "pytest"]
    config = ("nightward.toml", "snapshots = true\n")
    return Shop(project, "shop.py", "test_shop.py", snapshots, *config, run, "--snapshot-update")


def javascript_shop(root, installation, runner):
    project = JavaScriptProject(root, installation, runner)
    project.use_runner_as_suite()
    project.skip_launcher()
    project.write(".gitignore", "node_modules\n")
    project.write("shop.cjs", SHOP_JS)
    imports = {
        JEST.name: 'const { cart, order, pay, till } = require("./shop.cjs");',
        VITEST.name: 'import { describe, expect, test } from "vitest"; '
        'import { cart, order, pay, till } from "./shop.cjs";',
    }
    project.write("shop.test.js", f"    {imports[runner.name]}{TESTS_JS}")
    ((config, text),) = runner.config.items()
    configured = text.replace("jest-runner", "jest-runner/snapshots")
    configured = configured.replace("nightward()", "nightward({ snapshots: true })")
    program, *arguments = runner.script.split()
    run = [f"node_modules/.bin/{program}", *arguments]
    snapshots = "__snapshots__/shop.test.js.snap"
    return Shop(project, "shop.cjs", "shop.test.js", snapshots, config, configured, run, "-u")
