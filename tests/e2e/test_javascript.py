"""Vitest, Jest and node:test give the verdicts that pytest gives."""

import pytest
from javascript import (
    JEST,
    NODE_TEST,
    RUNNERS,
    VITEST,
    Installation,
    JavaScriptProject,
    captures,
    payloads,
    sources,
    verdict,
)


@pytest.fixture(scope="module")
def installation(tmp_path_factory):
    return Installation(tmp_path_factory.mktemp("installation"))


@pytest.fixture(params=RUNNERS, ids=lambda runner: runner.name)
def js(request, tmp_path, installation):
    project = JavaScriptProject(tmp_path / "my project (1)", installation, request.param)
    project.use_runner_as_suite()
    project.skip_launcher()
    return project


def only(*runners):
    return pytest.mark.parametrize("js", runners, indirect=True, ids=lambda runner: runner.name)


@pytest.mark.parametrize("runner", RUNNERS, ids=lambda runner: runner.name)
def test_the_package_gates_a_project_that_has_no_python(tmp_path, installation, runner):
    js = JavaScriptProject(tmp_path / "my project (1)", installation, runner)
    js.tests('test("e", () => behavior("e", new Error("no", { cause: "x" })));')
    js.command("npx", "--no", "nightward", "init")
    js.approve_all()
    js.nightward("gate")

    js.tests('test("e", () => behavior("e", new Error("no", { cause: "y" })));')
    assert js.status()["boundary"] == "stale"
    assert verdict(js.run()) == ("breached", {"e": "CHANGED"}, {})
    assert "$.cause" in js.nightward("review").stdout
    js.nightward("gate", expect=1)


def test_values_are_taken_at_the_call_and_alike_on_both_backends(js):
    js.tests("""
        test("values", () => {
          const list = [1];
          behavior("early", list, { group: "g" });
          list.push(2);
          class User { name = "a"; }
          behavior("typed", [new Map([["k", new Set([2n ** 64n])]]), new Date(0), new User()]);
          behavior("odd", { none: undefined, nan: NaN, zero: -0, "!set": Buffer.from("hi") });
          behavior("masked", "2026-01-02T03:04:05Z");
          behavior("kept", "2026-01-02T03:04:05Z", { scrub: false });
        });
    """)
    js.approve_all()
    assert payloads(js) == {
        "early": [1],
        "typed": [
            {"!map": [["k", {"!set": [2**64]}]]},
            {"!datetime": "1970-01-01T00:00:00+00:00"},
            {"!type": "User", "name": "a"},
        ],
        "odd": {
            "none": {"!type": "undefined"},
            "nan": {"!float": "nan"},
            "zero": -0.0,
            "!!set": {"!bytes": "hi"},
        },
        "masked": "<TIMESTAMP>",
        "kept": "2026-01-02T03:04:05Z",
    }
    native = captures(js)
    assert [native["early"][key] for key in ("file", "line", "group")] == ["a.test.js", 4, "g"]
    assert verdict(js.run(env={"NIGHTWARD_BACKEND": "wasm"})) == ("intact", {}, {})
    assert captures(js) == native


def test_each_capture_belongs_to_its_own_test(js):
    together = 'describe("both", { concurrency: true },' if js.runner is NODE_TEST else None
    opening, test = (together, "test") if together else ('describe("both",', "test.concurrent")
    js.tests(f"""
        let release;
        const released = new Promise((resolve) => {{ release = resolve; }});
        {opening} () => {{
          {test}("same", async () => {{ await released; behavior("a", 1); }});
          {test}("same", async () => {{ await null; behavior("b", 2); release(); }});
        }});
        describe("hooks", () => {{
          beforeEach(() => behavior("before", 1));
          afterEach(async () => {{ await null; behavior("after", 1); }});
          test("t", () => new Promise((done) => setTimeout(() => done(behavior("timer", 1)))));
        }});
    """)
    js.tests('test("same", () => behavior("other", 1));', path="sub/b.test.js")
    js.approve_all()
    assert sources(js) == {
        "a": "js::a.test.js::both::same",
        "b": "js::a.test.js::both::same[2]",
        "before": "js::a.test.js::hooks::t",
        "after": "js::a.test.js::hooks::t",
        "timer": "js::a.test.js::hooks::t",
        "other": "js::sub/b.test.js::same",
    }


SUITE = """
    test("kept", () => behavior("kept", 1));
    test("twin", () => behavior("twin-1", 1));
    test("twin", () => behavior("twin-2", 1));
    test("later", () => behavior("later", 1));
    describe("group", () => { test("inner", () => behavior("inner", 1)); });
    test("steps", () => { behavior("first", 1); behavior("second", 1); });
"""
ALL = {"kept", "twin-1", "twin-2", "later", "inner", "first", "second", "elsewhere"}


@pytest.fixture(scope="module")
def approvals():
    """The committed files that approving `SUITE` gave, by runner."""
    return {}


@pytest.fixture
def approved(js, approvals):
    js.tests(SUITE)
    js.tests('test("t", () => behavior("elsewhere", 1));', path="b.test.js")
    if js.runner.name not in approvals:
        js.approve_all()
        approvals[js.runner.name] = js.committed_files()
    for path, content in approvals[js.runner.name].items():
        js.write(f".nightward/{path}", content)
    return js


def test_what_is_skipped_is_not_run_and_what_is_deleted_is_removed(approved):
    skipping = (
        SUITE.replace(
            'test("twin", () => behavior("twin-2"', 'test.skip("twin", () => behavior("x"'
        )
        .replace('test("later", () => behavior("later", 1))', 'test.todo("later")')
        .replace("describe(", "describe.skip(")
    )
    approved.tests(skipping)
    approved.tests('test.skip("t", () => behavior("elsewhere", 1));', path="b.test.js")
    skipped = dict.fromkeys(["twin-2", "later", "inner"], "skipped")
    assert verdict(approved.run()) == ("partial", {}, skipped | {"elsewhere": "skipped"})
    approved.nightward("gate", "--allow-not-run", expect=1)
    approved.nightward("gate", "--allow-skipped")

    (approved.root / "b.test.js").unlink()
    approved.tests(skipping.replace('behavior("second", 1);', ""))
    removed = dict.fromkeys(["elsewhere", "second"], "REMOVED")
    assert verdict(approved.run()) == ("breached", removed, skipped)


def test_what_a_filter_leaves_out_is_not_run(approved):
    others = ("partial", {}, dict.fromkeys(ALL - {"inner"}, "deselected"))
    assert verdict(approved.run("--", f"{approved.runner.name_filter}=inner")) == others
    approved.nightward("gate", "--allow-not-run")

    others = ("partial", {}, dict.fromkeys(ALL - {"elsewhere"}, "deselected"))
    assert verdict(approved.run("--", "b.test.js")) == others

    approved.tests(SUITE.replace('test("kept"', 'test.only("kept"'))
    flags, ran = (["--test-only"], {"kept"}) if approved.runner is NODE_TEST else ([], None)
    others = dict.fromkeys(ALL - (ran or {"kept", "elsewhere"}), "deselected")
    assert verdict(approved.run("--", *flags)) == ("partial", {}, others)


def test_a_failure_hides_nothing_and_removes_nothing(approved):
    approved.tests(
        SUITE.replace('behavior("first", 1);', 'behavior("first", 2); throw new Error();').replace(
            'test("inner"', 'beforeAll(() => { throw new Error(); }); test("inner"'
        )
    )
    approved.write("b.test.js", "this does not load(")
    failed = dict.fromkeys(["first", "second", "inner", "elsewhere"], "failed")
    assert verdict(approved.run(expect=1)) == ("incomplete", {}, failed)


def test_a_process_that_dies_is_incomplete_even_if_the_command_succeeds(approved):
    approved.write(
        "nightward.toml",
        f'[[suite]]\nname = "js"\ncommand = ["sh", "-c", "{approved.runner.script}; true"]',
    )
    approved.tests(SUITE.replace('behavior("second", 1)', 'process.kill(process.pid, "SIGKILL")'))
    boundary, changes, not_run = verdict(approved.run(expect=1))
    assert (boundary, changes, not_run["second"]) == ("incomplete", {}, "failed")


@only(VITEST, JEST)
def test_a_retry_is_one_capture_and_an_expected_failure_is_a_skip(js):
    retry, options, fails = ("jest.retryTimes(1);", "", "failing")
    if js.runner is VITEST:
        retry, options, fails = ("", "{ retry: 1 },", "fails")
    body = f"""
        {retry}
        let tries = 0;
        test("r", {options} () => {{ behavior("r", 1); if (tries++ === 0) throw new Error(); }});
        test("x", () => {{ behavior("x", 1); }});
    """
    js.tests(body)
    js.approve_all()
    assert verdict(js.status()) == ("intact", {}, {})

    js.tests(body.replace('test("x", () => {', f'test.{fails}("x", () => {{ throw new Error();'))
    assert verdict(js.run()) == ("partial", {}, {"x": "skipped"})


@only(VITEST, JEST)
def test_workers_give_the_verdict_of_a_serial_run(js):
    for index in range(3):
        js.tests(f'test("t", () => behavior("v{index}", {index}));', path=f"{index}.test.js")
    js.approve_all()
    digest = js.status()["verdict_digest"]
    ways = [["--runInBand"], ["--maxWorkers=2", "--no-cache"], ["--workerThreads", "--no-cache"]]
    if js.runner is VITEST:
        ways = [["--pool=threads", "--reporter=dot"], ["--no-isolate", "--maxWorkers=1"]]
    assert [js.run("--", *way)["verdict_digest"] for way in ways] == [digest] * len(ways)


@only(VITEST)
def test_projects_inherit_the_plugin_also_where_files_share_a_worker(js):
    js.write(
        "vitest.config.mjs",
        """
        import { nightward } from "nightward-gate/vitest";
        const projects = [
          { extends: true, test: { name: "a", include: ["a*"], isolate: false } },
          { extends: true, test: { name: "b", include: ["b*"], pool: "vmThreads" } },
        ];
        export default { plugins: [nightward()], test: { projects, maxWorkers: 1 } };
        """,
    )
    names = ["a1", "a2", "b"]
    for name in names:
        js.tests(f'test("t", () => behavior("{name}", 1));', path=f"{name}.test.js")
    assert verdict(js.run()) == ("breached", dict.fromkeys(names, "NEW"), {})


@only(VITEST)
def test_the_site_is_a_line_of_the_typescript_source(js):
    body = 'interface Cart {\n  n: number;\n}\n\n\ntest("t", () =>\n  behavior("v", 1 as number));'
    js.tests(body, path="a.test.ts")
    js.run()
    assert [captures(js)["v"][key] for key in ("file", "line")] == ["a.test.ts", 8]


@only(NODE_TEST)
def test_subtests_have_ids_of_their_own_and_may_skip_midway(js):
    body = """
        test("outer", async (t) => {
          await t.test("inner", (t) => { behavior("a", 1); behavior("b", 1); });
          behavior("c", 1);
        });
    """
    js.tests(body)
    js.approve_all()
    outer = "js::a.test.js::outer"
    assert sources(js) == {"a": f"{outer}::inner", "b": f"{outer}::inner", "c": outer}
    js.tests(body.replace('behavior("b", 1)', "t.skip()"))
    assert verdict(js.run()) == ("partial", {}, {"b": "skipped"})


def test_outside_a_run_values_are_checked_and_nothing_is_written(js):
    js.tests("""
        test("function", () => behavior("f", { a: [() => 1] }));
        test("twice", () => { behavior("d", 1); behavior("d", 1); });
        test("option", () => behavior("o", 1, { grop: "g" }));
        test("name", () => behavior(7, 1));
        describe("early", () => { beforeAll(() => behavior("e", 1)); test("t", () => {}); });
    """)
    result = js.command("npm", "test", expect=1)
    expected = [
        "$.a[0]",
        "behavior `d` is captured twice",
        "has no option `grop`",
        "name must be a string, not number",
        "no test was running",
    ]
    assert [text for text in expected if text not in result.stdout + result.stderr] == []
    assert not js.store.exists()


@only(VITEST, JEST)
def test_a_runner_that_is_not_configured_says_which_line_is_missing(js):
    for path in js.runner.config:
        (js.root / path).unlink()
    js.tests('test("t", () => behavior("v", 1));')
    result = js.nightward("run", expect=1)
    line = "plugins: [nightward()]" if js.runner is VITEST else "nightward-gate/jest-runner"
    assert line in result.stdout + result.stderr
    assert js.status()["boundary"] == "incomplete"
