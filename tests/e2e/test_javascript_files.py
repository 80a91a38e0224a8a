"""Files and the masks of times, from each JavaScript runner and through each backend."""

import pytest
from javascript import JEST, NODE_TEST, RUNNERS, VITEST, Installation, JavaScriptProject, payloads

from harness import changes

pytestmark = pytest.mark.packages

FAKE_TIMERS = {
    VITEST.name: "context.onTestFinished(() => vi.useRealTimers()); vi.useFakeTimers({ now });",
    JEST.name: "jest.useFakeTimers({ now });",
    NODE_TEST.name: 'context.mock.timers.enable({ apis: ["Date"], now });',
}
TESTS = """
    const DAY = 86400000;
    const day = (time) => new Date(time).toISOString().slice(0, 10);
    // Only the round on another day tells that these follow the clock.
    const due = day(Date.now() + Number(process.env.DAYS ?? 30) * DAY);
    class Later extends Date {{}}
    test("real", () => {{
      behavior("page", file(`<p>Due ${{due}}</p>\\n<p>Since 2001-02-03</p>\\n`, "html"));
      behavior("new", day(new Later().getTime() + 9 * DAY));
    }});
    test("faked", ({parameter}) => {{
      const now = 1000 * DAY + 5000;
      {fake}
      behavior("faked", day(Date.now() + DAY));
    }});
"""


@pytest.fixture(scope="module")
def installation(tmp_path_factory):
    return Installation(tmp_path_factory.mktemp("installation"))


@pytest.mark.parametrize("runner", RUNNERS, ids=lambda runner: runner.name)
def test_a_date_in_a_file_is_found_and_keeps_its_distance(tmp_path, installation, runner):
    js = JavaScriptProject(tmp_path / "project", installation, runner)
    js.use_runner_as_suite()
    js.skip_launcher()
    js.env["TZ"] = "UTC0"
    imports = runner.imports.replace("{ behavior }", "{ behavior, file }")
    imports += 'import { vi } from "vitest";' * (runner is VITEST)
    # Jest would take a parameter for a callback.
    parameter = "" if runner is JEST else "context"
    js.write(
        "a.test.js", imports + TESTS.format(fake=FAKE_TIMERS[runner.name], parameter=parameter)
    )
    js.nightward("doctor", "--twice", "--write", "--rounds", "3")
    js.approve_all()
    assert (js.store / "baseline/files/page.approved.html").read_text() == (
        "<p>Due <TIME now+30d as YYYY-MM-DD></p>\n<p>Since 2001-02-03</p>\n"
    )
    assert payloads(js)["new"] == "<TIME now+9d as YYYY-MM-DD>"
    assert payloads(js)["faked"] == "<TIME now+1d as YYYY-MM-DD>"
    assert changes(js.run(env={"NIGHTWARD_BACKEND": "wasm", "DAYS": "31"})) == {"page": "CHANGED"}
