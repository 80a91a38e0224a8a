/** The parts that need no editor. */

import assert from "node:assert/strict";
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import path from "node:path";
import { after, test } from "node:test";
import { Project } from "@nightward/testing/project";
import { eventually } from "@nightward/testing/waiting";
import { outline } from "../src/outline.ts";
import { diffPages, firstDifference } from "../src/pages.ts";
import { concerned, outermost, rootsBelow } from "../src/places.ts";
import { findProgram } from "../src/program.ts";
import { StoreWatcher } from "../src/store-watcher.ts";
import { inert } from "../src/text.ts";
import { changed, snapshotOf } from "./support/snapshots.ts";

const scratch = mkdtempSync(path.join(tmpdir(), "nightward-editor-"));
after(() => rmSync(scratch, { recursive: true }));

test("what the engine writes while it looks at a store sets off no new look", () => {
  const places = ["/a", "/a/b"].map((root) => ({ root, store: `${root}/.nightward` }));
  const expected = {
    "/a/.nightward/run/stat-cache": [],
    "/a/.nightward/run/.tmpX1b2c3": [],
    "/a/.nightward/run/commit.lock": [],
    "/a/.git/index": [],
    "/other/.nightward/run/stat-cache": [],
    "/a/.nightward/run/seal": ["/a"],
    "/a/b/.nightward/baseline/x.approved.json": ["/a/b"],
    "/a/b/code.py": ["/a", "/a/b"],
    "/shared/code.py": ["/a", "/a/b"],
  };
  const roots = (file: string) => [file, concerned(places, file).map(({ root }) => root)];
  assert.deepEqual(Object.fromEntries(Object.keys(expected).map(roots)), expected);
});

test("a folder that is made in a store is watched from the next read on", async (t) => {
  const project = new Project(path.join(scratch, "watched"), { ".nightward/project-id": "" });
  let events = 0;
  const watcher = new StoreWatcher(project, () => events++);
  t.after(() => watcher.close());
  for (const file of ["run/begun", "run/seal"]) {
    watcher.renew();
    events = 0;
    project.write(`.nightward/${file}`, "");
    await eventually(() => assert.ok(events > 0, file));
  }
});

test("sources outside the open folders get one watcher for each tree", () => {
  const sources = ["/mono/web/src", "/mono/api", "/mono/web", "/mono/api/lib", "/mono/apis"];
  assert.deepEqual(outermost(sources, ["/mono/api"]), ["/mono/web", "/mono/apis"]);
});

test("stores are found in projects, and not in what is installed", async () => {
  const root = path.join(scratch, "search");
  const holders = ["", "apps/api/", "node_modules/x/", "env/lib/", ".hidden/"];
  const files = [...holders.map((holder) => `${holder}.nightward/project-id`), "env/pyvenv.cfg"];
  new Project(root, Object.fromEntries(files.map((file) => [file, ""])));
  assert.deepEqual(await rootsBelow(root), [root, path.join(root, "apps/api")]);
});

test("the program is the setting's, the project's, the PATH's or the carried one", async () => {
  const top = new Project(path.join(scratch, "programs"));
  const at = (file: string) => path.join(top.root, file);
  const search = {
    setting: "",
    root: at("app"),
    folder: top.root,
    searchPath: at("path"),
    carried: at("carried"),
  };
  await assert.rejects(findProgram(search), /was not found/);
  for (const folder of [
    "carried",
    "path",
    `node_modules/nightward-gate/native/${process.platform}-${process.arch}`,
    "node_modules/.bin",
    "app/node_modules/.bin",
    "app/.venv/bin",
  ]) {
    top.write(`${folder}/nightward`, "", 0o755);
    assert.equal(await findProgram(search), at(`${folder}/nightward`));
  }
  assert.equal(await findProgram({ ...search, setting: "path/nightward" }), at("path/nightward"));
  await assert.rejects(findProgram({ ...search, setting: "missing" }), /is not a program/);
});

test("captured text can make no icon, link, line or change of direction", () => {
  assert.equal(inert("$(x) [a](b)\n\u202e"), "$\u2060(x) [a]\u2060(b)\\n\\u202e");
});

test("a long list is split into ranges that leave nothing out", () => {
  const names = Array.from({ length: 450 }, (_, index) => `b${index}`);
  const snapshot = snapshotOf(names.map((name) => changed(name, [])));
  const ranges = outline(snapshot, "group")[0]?.children?.() ?? [];
  assert.deepEqual(
    ranges.map(({ label }) => label),
    ["1 to 200", "201 to 400", "401 to 450"],
  );
  assert.deepEqual(
    ranges.flatMap((range) => range.children?.().map(({ name }) => name)),
    names,
  );
});

test("the tree says what was carried over, and where reach is unknown", () => {
  const rows = outline(snapshotOf([], { carried: 2, reachUnknown: ["rates.go"] }), "cause");
  assert.deepEqual(
    rows.flatMap((row) => [row, ...(row.children?.() ?? [])]).map(({ label }) => label),
    ["2 tests carried over, not run again", "Changed, and reach is unknown", "rates.go"],
  );
});

test("a text is shown by line, and no two values look the same", () => {
  const page = (value: unknown) =>
    diffPages({ received: JSON.stringify(value, null, 2), notes: [] })[1];
  assert.equal(page("a\nb\n"), '"a\\n"\n"b\\n"\n');
  assert.equal(page({ text: 'a\n"b' }), '{\n  "text": "a\\n"\n    "\\"b"\n}\n');
  assert.equal(page("C:\\new"), '"C:\\\\new"\n');
  assert.notEqual(page(["a\nb"]), page(["a\n", "b"]));
  assert.deepEqual(firstDifference(page("a\nold"), page("a\nowl")), [1, 2]);
});
