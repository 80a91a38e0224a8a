"""Nodes and responses reach the store from each runner, and their secrets reach no file."""

import pytest
from javascript import RUNNERS, VITEST, Installation, JavaScriptProject, payloads

pytestmark = pytest.mark.packages

SECRET = "k9Zq4tXw81"


@pytest.fixture(scope="module")
def installation(tmp_path_factory):
    return Installation(tmp_path_factory.mktemp("installation"))


def project_for(folder, installation, runner):
    project = JavaScriptProject(folder / "project", installation, runner)
    project.use_runner_as_suite()
    project.skip_launcher()
    return project


@pytest.mark.parametrize("runner", RUNNERS, ids=lambda runner: runner.name)
def test_a_response_is_stored_without_a_variable_that_the_test_set(tmp_path, installation, runner):
    js = project_for(tmp_path, installation, runner)
    body = f"""
        test("t", async () => {{
          process.env.SHOP_SECRET = "{SECRET}";
          behavior("r", await withBody(Response.json({{ n: 1.5, echo: "{SECRET}" }})));
        }});
    """
    js.write("a.test.js", runner.imports.replace("{ behavior }", "{ behavior, withBody }") + body)
    js.approve_all()
    assert payloads(js)["r"] == {
        "!type": "Response",
        "status": 200,
        "headers": {"content-type": "application/json"},
        "body": {"n": 1.5, "echo": {"!secret": "variable SHOP_SECRET"}},
    }
    files = [file for file in js.store.rglob("*") if file.is_file()]
    assert [file for file in files if SECRET.encode() in file.read_bytes()] == []


def test_jsdom_and_happy_dom_store_one_form(tmp_path, installation):
    js = project_for(tmp_path, installation, VITEST)
    for name in ("jsdom", "happy-dom"):
        body = f"""
            // @vitest-environment {name}
            test("t", () => {{
              document.body.innerHTML = "<p id=a>b</p>";
              behavior("{name}", document.body.firstChild);
            }});
        """
        js.tests(body, path=f"{name}.test.js")
    js.approve_all()
    form = {"!type": "Element", "tag": "p", "attributes": {"id": "a"}, "children": ["b"]}
    assert payloads(js) == {"jsdom": form, "happy-dom": form}
