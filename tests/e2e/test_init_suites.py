"""`init` finds every suite, says what it chose, and offers the line that is missing."""

import json

import pytest
from javascript import JEST, NODE_TEST, VITEST, Installation, JavaScriptProject, verdict

from harness import Project, changes

TEST = 'test("total", () => behavior("total", 1));'


@pytest.fixture(scope="module")
def installation(tmp_path_factory):
    return Installation(tmp_path_factory.mktemp("installation"))


def offered(output):
    """The indented lines, which are to be pasted."""
    return [line.strip() for line in output.splitlines() if line.startswith("  ")]


@pytest.mark.parametrize("scripts", [{"build": "sass a b"}, {"test": "stylelint ."}])
def test_a_package_json_for_assets_does_not_replace_pytest(tmp_path, scripts):
    project = Project(tmp_path)
    project.captures('behavior("total", 1)')
    project.write("package.json", json.dumps({"scripts": scripts}))
    assert "suite: pytest" in project.nightward("init").stdout
    assert changes(project.run()) == {"total": "NEW"}


def test_pytest_and_a_javascript_runner_both_become_suites(tmp_path):
    project = Project(tmp_path)
    project.captures('behavior("total", 1)')
    project.write("web/package.json", json.dumps({"scripts": {"test": "jest"}}))
    project.env["PYTEST_ADDOPTS"] = "-p nightward"
    said = project.nightward("init").stdout
    assert "suite py: pytest" in said
    assert "suite web: Jest" in said
    assert changes(project.run("--suite", "py")) == {"total": "NEW"}


@pytest.mark.packages
@pytest.mark.parametrize(
    ("runner", "config"),
    [(VITEST, "{0}\nexport default {{ {1} }};"), (JEST, "module.exports = {{ {0} }};")],
    ids=["vitest", "jest"],
)
def test_the_missing_line_is_offered_and_is_enough(tmp_path, installation, runner, config):
    js = JavaScriptProject(tmp_path, installation, runner)
    js.skip_launcher()
    (path,) = runner.config
    js.write(path, "export default {};" if runner is VITEST else "module.exports = {};")
    js.tests('test("plain", () => {});')
    lines = offered(js.nightward("init").stdout)
    first_run = js.nightward("run", expect=None)
    assert all(line in first_run.stdout + first_run.stderr for line in lines)

    js.write(path, config.format(*lines))
    js.tests(TEST)
    assert offered(js.nightward("init").stdout) == []
    assert verdict(js.run()) == ("breached", {"total": "NEW"}, {})


@pytest.mark.packages
def test_a_node_test_file_that_does_not_import_us_still_reports(tmp_path, installation):
    js = JavaScriptProject(tmp_path / 'my "project"', installation, NODE_TEST)
    js.skip_launcher()
    js.use_runner_as_suite()
    js.tests(TEST)
    # The program that it starts fails, and is no test.
    plain = """
        const { spawnSync } = require("node:child_process");
        require("node:test").test("plain", () => { spawnSync(process.execPath, ["exits.js"]); });
    """
    js.write("b.test.js", plain)
    js.write("exits.js", "process.exit(3);")
    js.approve_all()
    assert verdict(js.run("--", "b.test.js")) == ("partial", {}, {"total": "deselected"})
    js.write("a.test.js", plain)
    assert verdict(js.run()) == ("breached", {"total": "REMOVED"}, {})
