"""Vitest tells which changed lines ran, and which hunks can explain a change."""

import pytest
from javascript import JEST, NODE_TEST, VITEST, Installation, JavaScriptProject, verdict

pytestmark = pytest.mark.packages

SHOP = """\
const RATE: number = 7;
const UNUSED = 1;

export const tax = (cents: number) => (cents * RATE) / 100;

export class Cart {
  total(cents: number): number {
    if (cents > 9000) {
      return cents - 100;
    }
    return cents + 5;
  }
}

export function label(name: string) {
  return name.trim() + UNUSED;
}
"""
TESTS = """
import { Cart, label, tax } from "./shop.ts";
test("tax", () => behavior("tax", tax(100)));
test.each([1, 2, 3])("total %i", (n) => behavior(`total-${n}`, { due: new Cart().total(n) }));
test("captures nothing", () => label("a"));
"""


@pytest.fixture(scope="module")
def installation(tmp_path_factory):
    return Installation(tmp_path_factory.mktemp("installation"))


def committed(folder, installation, runner, files, tests):
    project = JavaScriptProject(folder / "my project", installation, runner)
    project.use_runner_as_suite()
    project.skip_launcher()
    for path, text in {".gitignore": "node_modules\n", **files}.items():
        project.write(path, text)
    project.tests(tests)
    project.commit()
    project.approve_all()
    project.commit()
    return project


@pytest.fixture
def shop(tmp_path, installation):
    return committed(tmp_path, installation, VITEST, {"shop.ts": SHOP}, TESTS)


def edit(project, *replacements):
    text = SHOP
    for old, new in replacements:
        assert old in text
        text = text.replace(old, new)
    project.write("shop.ts", text)


def places(lines):
    return [(line["file"], line["line"], line["function"]) for line in lines]


def test_changed_lines_that_no_capture_ran_are_named(shop):
    edit(
        shop,
        ("= 7", "= 3 + 4"),
        ("UNUSED = 1", "UNUSED = 2"),
        ("cents - 100", "cents - 200"),
        ("cents + 5", "5 + cents"),
        ("trim", "trimEnd"),
    )
    status = shop.run()
    assert (status["boundary"], status["reach"]["changed_lines"]) == ("intact", 5)
    assert places(status["unreached"]) == [
        ("shop.ts", 2, "UNUSED"),
        ("shop.ts", 9, "Cart.total"),
        ("shop.ts", 16, "label"),
    ]


def test_types_comments_and_layout_are_no_changed_lines(shop):
    edit(shop, (": number", ""), (";", " // why"), ("export class", "type A = 1\nexport class"))
    status = shop.run()
    assert (status["unreached"], status["reach"]["changed_lines"]) == ([], 0)


def test_blame_names_the_hunk_that_moved_a_behavior(shop):
    edit(shop, ("= 7", "= 8"), ("> 9000", "> 8000"), ("cents + 5", "cents + 6"))
    branch, total = [("shop.ts", line, "Cart.total") for line in (8, 11)]
    (cause,) = shop.run()["causes"]
    assert places(cause["hunks"]) == [branch, total]

    shop.nightward("review", "--blame")
    status = shop.status()
    hunks = {change["name"]: places(change["hunks"]) for change in status["changes"]}
    assert (hunks["tax"], hunks["total-1"]) == ([("shop.ts", 1, "RATE")], [total])
    assert places(status["blame"]["moved_nothing"]) == [branch]


@pytest.mark.parametrize("runner", [JEST, NODE_TEST], ids=lambda runner: runner.name)
def test_reach_is_unknown_with_other_runners(tmp_path, installation, runner):
    tests = 'test("t", () => behavior("v", require("./shop.js")()));'
    files = {"shop.js": "module.exports = () => 2;"}
    project = committed(tmp_path, installation, runner, files, tests)
    project.write("shop.js", "module.exports = () => 1 + 1;")
    status = project.run()
    assert verdict(status) == ("intact", {}, {})
    assert (status["unreached"], status["reach"]["unknown"]) == (None, ["shop.js"])
