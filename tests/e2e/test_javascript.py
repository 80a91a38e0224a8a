"""Vitest, Jest and node:test give the verdicts that pytest gives."""

import json
import shutil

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
    records,
    sources,
    verdict,
)

pytestmark = pytest.mark.packages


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
    js.nightward("view", "--no-serve")
    assert (js.root / "nightward-site" / "index.html").is_file()
    js.nightward("gate", expect=1)


NODE = """JSON.stringify({
  name: "node", version: process.versions.node, path: process.execPath, packages: []
})"""


def test_values_are_taken_at_the_call_and_alike_on_both_backends(js):
    js.tests("""
        test("values", () => {
          const list = [1];
          behavior("early", list, { group: "g" });
          list.push(2);
          class User { name = "a"; }
          behavior("typed", [new Map([["k", new Set([2n ** 64n])]]), new Date(0), new User()]);
          behavior("odd", { none: undefined, nan: NaN, zero: -0, "!set": Buffer.from("hi") });
          behavior("keyed", { [Symbol.for("gte")]: 18 });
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
        "keyed": {"Symbol(gte)": 18},
        "masked": "<TIMESTAMP>",
        "kept": "2026-01-02T03:04:05Z",
    }
    native = captures(js)
    assert [native["early"][key] for key in ("file", "line", "group")] == ["a.test.js", 4, "g"]
    kept = {name: line["newly_kept"] for name, line in native.items() if "newly_kept" in line}
    assert kept == {"keyed": ["properties with symbol keys"]}
    node = json.loads(js.command("node", "-p", NODE).stdout)
    assert all(header["interpreter"] == node for header in records(js, "header"))
    assert all(end["encoders"] == end["copies"] == [] for end in records(js, "end"))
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
    js.tests("""
        test("t", () => behavior("v", 1));
        test("swallowed", () => { try { behavior("w", 1); } catch {} });
    """)
    result = js.nightward("run", expect=1)
    line = "plugins: [nightward()]" if js.runner is VITEST else "nightward-gate/jest-runner"
    assert line in result.stdout + result.stderr
    assert js.status()["boundary"] == "incomplete"
    assert [line in record["refused"] for record in records(js, "test")] == [True]


def test_a_refusal_that_is_swallowed_closes_the_gate(js):
    js.tests("""
        const quietly = (...given) => { try { behavior(...given); } catch {} };
        const states = new WeakMap();
        class Private extends Error { #status = 404; }
        class Apart extends Map { constructor() { super(); states.set(this, 404); } }
        test("private", () => quietly("p", { a: new Private() }));
        test("apart", () => quietly("a", new Apart()));
        test("option", () => quietly("o", 1, { grop: "g" }));
        test("twice", () => { behavior("t", 1); quietly("t", 1); });
        describe("early", () => { beforeAll(() => quietly("e", 1)); test("t", () => {}); });
    """)
    assert js.run(expect=1)["boundary"] == "incomplete"
    refused = {test["id"]: test["refused"] for test in records(js, "test") if "refused" in test}
    expected = {
        "a.test.js::private": "#status",
        "a.test.js::apart": "states",
        "a.test.js::option": "grop",
        "a.test.js::twice": "twice",
        "a.test.js": "no test was running",
    }
    assert refused.keys() == expected.keys()
    assert all(text in refused[test] for test, text in expected.items()), refused


@only(NODE_TEST)
def test_what_node_lets_fail_or_does_not_run_again_is_not_removed(js):
    body = 'test("x", {}, () => { behavior("x", 1); }); test("y", () => behavior("y", 1));'
    js.tests(body)
    js.approve_all()
    js.tests(body.replace("{}, () => {", "{ todo: true }, () => { throw new Error();"))
    assert verdict(js.run()) == ("partial", {}, {"x": "skipped"})

    js.tests(f"process.exit(0); {body}")
    assert verdict(js.run())[1:] == ({}, dict.fromkeys("xy", "skipped"))

    if js.command("node", "-p", '"expectFailure" in require("node:test")').stdout != "true\n":
        return
    js.tests(body.replace("{}, () => {", "{ expectFailure: true }, () => { throw new Error();"))
    assert verdict(js.run()) == ("partial", {}, {"x": "skipped"})
    js.tests(body)
    for _ in range(2):
        status = js.run("--", f"--test-rerun-failures={js.root.parent / 'state.json'}")
    assert verdict(status) == ("partial", {}, dict.fromkeys("xy", "deselected"))


FAKES = {
    "vitest": (
        'import { vi } from "vitest"; import fs from "node:fs"; import mock from "mock-fs";',
        "vi.useFakeTimers(); vi.spyOn(fs, 'writeSync').mockReturnValue(0);",
    ),
    "jest": (
        'const mock = require("mock-fs");',
        "jest.useFakeTimers();",
    ),
    "node-test": (
        'const fs = require("fs"); const mock = require("mock-fs");',
        "t.mock.timers.enable(); t.mock.method(fs, 'writeSync', () => 0);",
    ),
}


def test_capturing_works_whatever_a_test_has_faked(js, installation):
    shutil.copytree(installation.fetch("mock-fs", "5.5.0"), js.root / "node_modules/mock-fs")
    if js.command("node", "-e", 'require("mock-fs")', expect=None).returncode != 0:
        pytest.skip("mock-fs does not load on this Node")
    imports, fakes = FAKES[js.runner.name]
    body = f"""
        {imports}
        test("disk", () => {{
          mock({{ "notes.txt": "hi" }});
          try {{ behavior("disk", 1); }} finally {{ mock.restore(); }}
        }});
        test("process", ({"" if js.runner is JEST else "t"}) => {{
          const [folder, env] = [process.cwd(), {{ ...process.env }}];
          {fakes}
          process.chdir("..");
          for (const key in env) delete process.env[key];
          behavior("process", new Date(0));
          process.chdir(folder);
          Object.assign(process.env, env);
        }});
    """
    expected = {"disk": 1, "process": {"!datetime": "1970-01-01T00:00:00+00:00"}}
    if js.runner is VITEST:
        setup = 'import { vi } from "vitest"; vi.mock("node:crypto"); vi.mock("node:os");'
        js.write("setup.js", setup)
        config = js.runner.config["vitest.config.mjs"]
        js.write(
            "vitest.config.mjs", config.replace("] }", '], test: { setupFiles: "setup.js" } }')
        )
    if js.runner is not NODE_TEST:
        mocks = 'import { vi } from "vitest"; vi' if js.runner is VITEST else "jest"
        js.tests(f'{mocks}.mock("node:fs"); test("t", () => behavior("fs", 1));', path="b.test.js")
        expected["fs"] = 1
    if js.runner is not JEST:
        # Jest itself needs the disk back before the file ends.
        body += 'test("left", () => { mock({}); behavior("left", 1); });'
        expected["left"] = 1
    js.tests(body)
    js.approve_all()
    assert payloads(js) == expected
    assert verdict(js.run(env={"NIGHTWARD_BACKEND": "wasm"})) == ("intact", {}, {})


@pytest.fixture
def worktree(js):
    """Nested in a workspace, whose node_modules it finds above itself."""
    js.write(".gitignore", "node_modules\n.trees\n")
    js.write("package.json", json.dumps({"workspaces": ["packages/*"]}))
    (js.root / "node_modules/@acme").mkdir()
    for name in ("ui", "unused"):
        js.write(f"packages/{name}/package.json", json.dumps({"name": f"@acme/{name}"}))
        js.write(f"packages/{name}/index.js", "module.exports = { price: 1 };")
        (js.root / "node_modules/@acme" / name).symlink_to(f"../../packages/{name}")
    load = (
        'import ui from "@acme/ui";' if js.runner is VITEST else 'const ui = require("@acme/ui");'
    )
    js.tests(f'{load} test("t", () => behavior("price", ui.price));')
    js.approve_all()
    assert all(end["copies"] == [] for end in records(js, "end"))
    js.commit()
    js.git("worktree", "add", "--quiet", ".trees/agent")
    main, js.root = js.root, js.root / ".trees/agent"
    js.store = js.root / ".nightward"
    js.env["PATH"] += f":{main / 'node_modules/.bin'}"
    return js, main


def test_a_workspace_package_of_another_checkout_must_equal_this_ones(worktree):
    js, main = worktree
    js.write("packages/unused/index.js", "module.exports = { price: 2 };")
    assert js.run()["boundary"] == "intact"
    copies = {
        copy["source"]: copy["loaded"] for end in records(js, "end") for copy in end["copies"]
    }
    files = ["packages/ui/index.js", "packages/ui/package.json"]
    assert copies == {file: str(main / file) for file in files}

    js.write("packages/ui/index.js", "module.exports = { price: 2 };")
    result = js.nightward("run", expect=None)
    assert js.status()["boundary"] == "incomplete"
    assert str(main / files[0]) in result.stdout + result.stderr
