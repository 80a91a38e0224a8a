// What Vitest reports for a request. The package must have been built.

import assert from "node:assert/strict";
import { spawnSync } from "node:child_process";
import { cpSync, mkdirSync, readdirSync, readFileSync, rmSync, symlinkSync } from "node:fs";
import { createRequire } from "node:module";
import { dirname, join } from "node:path";
import { test } from "node:test";
import { runInNewContext } from "node:vm";
import { statementsOf } from "../src/outline/statements.ts";
import { withProbes } from "../src/reach/probes.ts";
import { PROBE } from "../src/reach/protocol.ts";
import { emptyFolder, writeFiles } from "./projects.js";

const PACKAGE = join(import.meta.dirname, "..");
const VITEST = dirname(createRequire(import.meta.url).resolve("vitest/package.json"));
const IMPORTS = 'import { beforeAll, beforeEach, describe, expect, test, vi } from "vitest";';

const positionsIn = (source, path) => [
  ...new Map(
    statementsOf(source, path).map(({ line, column }) => [`${line}:${column}`, [line, column]]),
  ).values(),
];

function project(t, files, options = "") {
  const root = emptyFolder(t);
  const installed = join(root, "node_modules/nightward-gate");
  for (const name of ["dist", "package.json"]) {
    cpSync(join(PACKAGE, name), join(installed, name), { recursive: true });
  }
  symlinkSync(join(PACKAGE, "native"), join(installed, "native"));
  symlinkSync(VITEST, join(root, "node_modules/vitest"));
  const config = `import { nightward } from "nightward-gate/vitest";
    export default { plugins: [nightward()], test: { ${options} } };`;
  writeFiles(root, { "vitest.config.mjs": config, ...files });
  return root;
}

/** Asks for all statements of the files `asked`. Gives the lines that ran. */
function run(root, asked, more = {}) {
  const folder = join(root, "shards");
  rmSync(folder, { recursive: true, force: true });
  mkdirSync(folder);
  if (asked !== undefined) {
    const all = (path) => [path, positionsIn(readFileSync(join(root, path), "utf8"), path)];
    const statements = { ...Object.fromEntries(asked.map(all)), ...more };
    writeFiles(folder, { "request.json": JSON.stringify({ statements, data: ["a.json"] }) });
  }
  const env = { ...process.env, NIGHTWARD_SHARD_DIR: folder, NIGHTWARD_ROOT: root };
  const result = spawnSync(process.execPath, [join(VITEST, "vitest.mjs"), "run"], {
    cwd: root,
    env,
  });
  assert.equal(result.status, 0, `${result.stdout}${result.stderr}`);
  const records = readdirSync(folder)
    .filter((name) => name.endsWith(".jsonl"))
    .flatMap((name) => readFileSync(join(folder, name), "utf8").trim().split("\n"))
    .map((line) => JSON.parse(line));
  const lines = (positions = {}) =>
    Object.entries(positions)
      .map(([file, list]) => `${file}:${[...new Set(list.map(([line]) => line))]}`)
      .join(" ");
  const { traced, loaded } = records.find((record) => record.whole?.length > 0);
  const tests = records.filter(({ type }) => type === "test");
  return {
    ran: Object.fromEntries(tests.map(({ id, ran }) => [id.split("::").at(-1), lines(ran)])),
    loaded: lines(loaded),
    traced: traced && Object.keys(traced),
  };
}

const SYNTAX = `"use strict"
const log = []
const f = async (a, b = () => 1) => ({ a })
const curried = a => b => a + b
function empty() { "use strict" }
class A { static x = 1; static { log.push(A.x) } y = () => {}; get z() { return 2 } }
class B extends A { constructor() { super() } }
outer: for (const i of [1, 2]) for (;;) if (i === 1) continue outer
else if (i === 2) break outer
else log.push("never")
function pick(n) {
  switch (n) { case 1: case 2: return (n), "low"; default: }
  do n--; while (n > 4)
  if (n) try { throw n } catch { return "never" in {} || n } finally { log.push(n) }
  if (!n) return
} /* c8 ignore next */ f()
empty(); new B().y()
log.push(f.name, f.length, curried(1)(2), new A().z, pick(1), pick(9), pick(1 + (1, 0) - 1 || 3) )
JSON.stringify(log)`;

test("probes change no result, name or line, and fire only where code runs", () => {
  const positions = positionsIn(SYNTAX, "a.js");
  const { code } = withProbes(SYNTAX, { path: "a.js", positions, first: 0 });
  const fired = new Set();
  const note = (probe) => void fired.add(probe);
  assert.equal(runInNewContext(code, { [PROBE]: note }), runInNewContext(SYNTAX));
  assert.equal(runInNewContext(code), runInNewContext(SYNTAX));
  const lines = SYNTAX.split("\n");
  assert.equal(code.split("\n").length, lines.length);
  const silent = positions.filter((_, probe) => !fired.has(probe));
  assert.deepEqual(
    silent.map(([line, column]) => lines[line - 1].slice(column, column + 8)),
    ["() => 1)", "1) => ({", "log.push", "if (!n) ", "return"],
  );
});

const SHOP = `export const RATE: number = 2;
export function fee(n: number): number {
  if (n > 9) throw new Error("here");
  return n * RATE;
}
export const open = () => 1;
export const prepare = () => 2;
export const slow = async (n: number) => {
  await new Promise((resolve) => setTimeout(resolve, n));
  if (n > 10) {
    return "late";
  }
  return "soon";
};
export const never = () => 3;`;

const SHOP_TESTS = `${IMPORTS}
import { EventEmitter, on } from "node:events";
import { fee, open, prepare, slow } from "./shop.ts";
import text from "./shop.ts?raw";
describe("hooks", () => {
  beforeAll(() => { open(); });
  beforeEach(() => { prepare(); });
  test("first", () => {});
  describe("inner", () => test("second", () => fee(1)));
  test.skip("skipped", () => {});
});
describe.concurrent("together", () => {
  test("late", () => slow(30));
  test("soon", () => slow(1));
});
describe("server", () => {
  const server = new EventEmitter();
  beforeAll(() => {
    (async () => { for await (const [done] of on(server, "call")) done(open()); })();
  });
  test("client", () => new Promise((done) => server.emit("call", done)));
  test("idle", () => expect(text).not.toContain("nightward"));
});
test("stack", () => {
  try { fee(10); } catch ({ stack }) { expect(stack).toContain("shop.ts:3:"); }
});`;

for (const pool of ["forks", "threads", "vmThreads", "vmForks"]) {
  test(`each test reports what it and its hooks ran, in ${pool}`, (t) => {
    const files = { "shop.ts": SHOP, "unused.js": "f()", "a.test.js": SHOP_TESTS };
    const root = project(t, files, `pool: "${pool}"`);
    assert.deepEqual(run(root, ["shop.ts", "unused.js"]), {
      ran: {
        first: "shop.ts:6,7",
        second: "shop.ts:2,3,4,6,7",
        skipped: "",
        late: "shop.ts:8,9,10,11",
        soon: "shop.ts:8,9,10,13",
        client: "shop.ts:6",
        idle: "",
        stack: "shop.ts:2,3",
      },
      loaded: "shop.ts:1",
      traced: ["shop.ts", "unused.js"],
    });
  });
}

test("files that share a worker, and tests with mocks, report their own statements", (t) => {
  const tests = (name) => `${IMPORTS} import { ${name} } from "./shop.ts"; import x from "./x.js";
    vi.mock("./x.js", () => ({ default: 2 }));
    test("${name}", () => { ${name}(); expect(x).toBe(2); });`;
  const files = { "a.test.js": tests("open"), "b.test.js": tests("prepare") };
  const options = "isolate: false, maxWorkers: 1";
  const root = project(t, { "shop.ts": SHOP, "x.js": "export default 1", ...files }, options);
  assert.deepEqual(run(root, ["shop.ts", "a.test.js"]).ran, {
    open: "shop.ts:6 a.test.js:3",
    prepare: "shop.ts:7",
  });
});

for (const pool of ["forks", "vmThreads"]) {
  test(`a file whose statements may have run unseen is not traced, in ${pool}`, (t) => {
    const files = {
      "required.cjs": "exports.f = () => 1;",
      "external.mjs": "export const f = () => 1;",
      "moved.js": "export const f = () => 1;",
      "shared.js": "export const f = () => 1;",
      "inlined.cjs": "exports.f = () => 1;",
      "a.test.js": `${IMPORTS} import "./external.mjs"; import "./moved.js";
      import { f } from "./shared.js"; import inlined from "./inlined.cjs";
      require("./required.cjs");
      let start;
      const served = new Promise((resolve) => { start = resolve; }).then(f);
      test.concurrent("one", () => served);
      test.concurrent("two", async () => { await vi.waitFor(() => {}); start(); await served; });
      test("three", () => inlined.f());`,
    };
    const root = project(t, files, `pool: "${pool}", server: { deps: { external: [/external/] } }`);
    const asked = ["required.cjs", "external.mjs", "shared.js", "inlined.cjs"];
    const { ran, traced } = run(root, asked, { "moved.js": [[7, 0]], "a.py": [[1, 0]] });
    assert.deepEqual(
      [ran, traced],
      [{ one: "", two: "", three: "inlined.cjs:1" }, ["inlined.cjs"]],
    );
  });
}

test("a cache of compiled modules neither hides probes nor keeps them", (t) => {
  const body = `${IMPORTS} import { open } from "./shop.ts"; test("t", () => open());`;
  const root = project(t, { "shop.ts": SHOP, "a.test.js": body }, "fsModuleCache: true");
  assert.deepEqual(run(root), { ran: { t: "" }, loaded: "", traced: undefined });
  assert.deepEqual(run(root, ["shop.ts"]).ran, { t: "shop.ts:6" });
  assert.deepEqual(
    run(root, [], {
      "shop.ts": [
        [7, 0],
        [6, 0],
      ],
    }).ran,
    { t: "shop.ts:6" },
  );
});

test("the text of a function holds no probe", (t) => {
  const body = `export const page = (a) => {
    if (a) return a.map((b) => b + ")").map((b) => ({ b }));
    else a = (c) => (d) => c(d);
    class Own { #x; get = () => this.#x; }
  };`;
  const tests = `${IMPORTS} import { page } from "./a.js"; import { page as typed } from "./b.ts";
    test("t", () => expect(String(page) + typed).toMatchFileSnapshot("text.txt"));`;
  const files = { "a.js": body, "b.ts": body, "a.test.js": tests };
  const root = project(t, files, 'update: "new"');
  run(root);
  assert.match(readFileSync(join(root, "text.txt"), "utf8"), /class Own.*class Own/s);
  assert.deepEqual(run(root, ["a.js", "b.ts"]).traced, ["a.js", "b.ts"]);
});
