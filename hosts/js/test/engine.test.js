import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { renameSync, symlinkSync, unlinkSync } from "node:fs";
import { join } from "node:path";
import { describe, test } from "node:test";
import { PLATFORM } from "../src/engine/index.ts";
import {
  BACKENDS,
  behaviorOf,
  EVERYTHING,
  emptyFolder,
  inspecting,
  open,
  run,
  runCapturing,
  writeFiles,
} from "./projects.js";

const verdictOf = (project) => inspecting(project, (inspection) => inspection.verdict());
const review = (project) =>
  inspecting(project, async (inspection) =>
    inspection.mark((await inspection.review([], [])).receipts),
  );
const receiptsOf = (project) =>
  inspecting(project, async (inspection) => (await inspection.review([], [])).receipts);
/** The addon leaves an absent field out, and jco sets it to `undefined`. */
const plain = (value) => JSON.parse(JSON.stringify(value));

async function approved(t, backend, values, files = {}) {
  const root = emptyFolder(t);
  writeFiles(root, { "a.js": "", ...files });
  const project = open(root, backend);
  await runCapturing(project, values);
  await review(project);
  await project.decide([{ tag: "approve-names", val: Object.keys(values) }]);
  return project;
}

for (const backend of BACKENDS) {
  describe(backend, () => {
    test("a decision needs a review of the value as it is now", async (t) => {
      const project = await approved(t, backend, { "-a": 1 });
      const approve = () => project.decide([{ tag: "approve-one", val: "-a" }]);
      await runCapturing(project, { "-a": 2 });
      await assert.rejects(approve(), { kind: "not-reviewed" });

      const { receipts } = await inspecting(project, (inspection) => inspection.review([], []));
      await runCapturing(project, { "-a": 3 });
      await inspecting(project, (inspection) => inspection.mark(receipts));
      await assert.rejects(approve(), { kind: "not-reviewed" });

      await review(project);
      assert.match(
        (await approve())
          .flat()
          .map(({ text }) => text)
          .join(""),
        /-a/,
      );
      assert.equal((await verdictOf(project)).boundary, "intact");
    });

    test("receipts that are given count in place of the marks", async (t) => {
      const project = await approved(t, backend, { a: 1 });
      const approve = (shown) => project.decide([{ tag: "approve-one", val: "a" }], shown);
      await runCapturing(project, { a: 2 });
      const earlier = await receiptsOf(project);
      await runCapturing(project, { a: 3 });
      await review(project);
      await assert.rejects(approve(earlier), { kind: "not-reviewed" });
      await assert.rejects(approve([]), { kind: "not-reviewed" });

      await runCapturing(project, { a: 4 });
      await approve(await receiptsOf(project));
      assert.equal((await verdictOf(project)).boundary, "intact");
    });

    test("several decisions are all made, or none", async (t) => {
      const project = await approved(t, backend, { a: 1, b: 1, c: 1 });
      await runCapturing(project, { a: 2, b: 7, c: 9 });
      const decisions = [
        { tag: "approve-one", val: "a" },
        { tag: "reject", val: [["b"], undefined] },
        { tag: "reject", val: [["c"], "half a pair: \ud800"] },
      ];
      const receipts = await receiptsOf(project);
      const some = receipts.filter(({ name }) => name !== "c");
      await assert.rejects(project.decide(decisions, some), { kind: "not-reviewed" });
      assert.equal((await verdictOf(project)).counts.changed, 3);

      await project.decide(decisions, receipts);
      const left = await inspecting(project, (inspection) => inspection.changes(EVERYTHING));
      assert.deepEqual(
        left.map(({ name, rejection }) => [name, rejection.reason]),
        [
          ["b", undefined],
          ["c", "half a pair: \ufffd"],
        ],
      );
    });

    test("each kind of decision does what its name says", async (t) => {
      const project = await approved(t, backend, { a: 1, b: 1, gone: "x" });
      await runCapturing(project, { a: 2, b: 5 });
      await review(project);
      const left = () =>
        inspecting(project, async (inspection) =>
          (await inspection.changes(EVERYTHING)).map((c) => [c.name, c.rejection?.reason]),
        );
      await project.decide([{ tag: "reject", val: [["a"], "--no; $(exit 1)"] }]);
      // Whether a bulk approval that takes nothing is an error is the engine's affair.
      await project.decide([{ tag: "approve-names", val: ["a"] }]).catch(() => {});
      await project.decide([{ tag: "approve-groups", val: ["g"] }]);
      assert.deepEqual(await left(), [
        ["a", "--no; $(exit 1)"],
        ["gone", undefined],
      ]);
      await project.decide([{ tag: "remove-names", val: ["gone"] }]);
      await project.decide([{ tag: "approve-one", val: "a" }]);
      assert.deepEqual(await left(), []);
    });

    test("an edit makes the verdict stale, also behind a link or in a newly tracked file", async (t) => {
      const outside = emptyFolder(t);
      writeFiles(outside, { "b.js": "" });
      const project = await approved(t, backend, { a: 1 }, { "node_modules/c.js": "" });
      symlinkSync(outside, join(project.root, "linked"));
      symlinkSync(project.root, join(project.root, "loop"));
      execFileSync("git", ["init", "--quiet"], { cwd: project.root });
      await runCapturing(project, { a: 1 });
      writeFiles(project.root, { "node_modules/c.js": "1", "rates.csv": "1", "out.csv": "1" });
      assert.equal((await verdictOf(project)).boundary, "intact");

      writeFiles(project.root, { "linked/b.js": "1", "new.ts": "", "a.js": null });
      execFileSync("git", ["add", "rates.csv"], { cwd: project.root });
      const { boundary, staleBecause } = await verdictOf(project);
      assert.equal(boundary, "stale");
      assert.deepEqual(staleBecause.sort(), ["a.js", "linked/b.js", "new.ts", "rates.csv"]);
    });

    test("a tracked link to a folder is watched by its text", async (t) => {
      const project = await approved(t, backend, { a: 1 }, { "v1/a.bin": "1", "v2/a.bin": "2" });
      const link = join(project.root, "current");
      symlinkSync("v1", link);
      execFileSync("git", ["init", "--quiet"], { cwd: project.root });
      execFileSync("git", ["add", "current"], { cwd: project.root });
      await runCapturing(project, { a: 1 });
      assert.equal((await verdictOf(project)).boundary, "intact");

      unlinkSync(link);
      symlinkSync("v2", link);
      assert.deepEqual((await verdictOf(project)).staleBecause, ["current"]);
    });

    test("a link in the store is refused", async (t) => {
      const project = await approved(t, backend, { a: 1 });
      const moved = join(emptyFolder(t), "baseline");
      renameSync(join(project.store, "baseline"), moved);
      symlinkSync(moved, join(project.store, "baseline"));
      await assert.rejects(project.inspect(), { kind: "corrupt-store", message: /is a link/ });
    });

    test("the project is found from below, with nightward.toml before pyproject.toml", async (t) => {
      const root = emptyFolder(t);
      writeFiles(root, {
        ".nightward/x": "",
        "deep/er/x": "",
        "nightward.toml": "= 1",
        "pyproject.toml": "",
      });
      const project = open(join(root, "deep/er"), backend);
      assert.deepEqual([project.root, project.store], [root, join(root, ".nightward")]);
      assert.throws(() => project.recorder(false), {
        kind: "bad-config",
        message: /nightward\.toml/,
      });
    });

    test("a store that is a link or holds the project is refused, and a repository ends the search", (t) => {
      const root = emptyFolder(t);
      writeFiles(root, { ".nightward/x": "", "inner/.git": "", "inner/deep/x": "" });
      const deep = join(root, "inner/deep");
      symlinkSync(join(root, ".nightward"), join(root, "link"));
      assert.throws(() => open(root, backend, { store: "link" }), { kind: "corrupt-store" });
      assert.throws(() => open(deep, backend, { store: ".." }), { kind: "bad-config" });
      assert.equal(open(deep, backend).store, join(deep, ".nightward"));
      assert.equal(open(deep, backend, { store: "../other" }).root, deep);
    });

    test("a recorder outlives a refusal", (t) => {
      const recorder = open(emptyFolder(t), backend).recorder(false);
      assert.throws(() => recorder.capture(behaviorOf("a", "{")), { kind: "bad-value" });
      assert.equal(JSON.parse(recorder.capture(behaviorOf("a", "1"))).payload, 1);
      assert.throws(() => recorder.capture(behaviorOf("a", "1")), { kind: "duplicate-name" });
    });

    test("a closed inspection answers nothing", async (t) => {
      const inspection = await (await approved(t, backend, { a: 1 })).inspect();
      inspection.close();
      await assert.rejects(async () => inspection.verdict(), /closed/);
    });
  });
}

test("both backends give the same answers", async (t) => {
  const values = (rate) => Object.fromEntries([..."abcdé"].map((name) => [name, { rate, name }]));
  const map = '+++\n[rules.R]\nrule = "Rates hold"\n[behaviors]\na = "R"\n+++\n';
  const files = {
    "nightward.toml": 'review.default = "detailed"\n',
    "docs/nightward-domain/a.MD": map,
    "docs/nightward-domain/b.txt": "+++",
  };
  const { root } = await approved(t, "native", values(1), files);
  await runCapturing(open(root, "wasm"), values(2));
  const [native, wasm] = await Promise.all(
    BACKENDS.map((backend) =>
      inspecting(open(root, backend), async (inspection) => ({
        verdict: await inspection.verdict(),
        changes: await inspection.changes({ start: 1, count: 2 }),
        notRun: await inspection.notRun(EVERYTHING),
        causes: await inspection.causes(EVERYTHING),
        sides: await inspection.sides("é"),
        review: await inspection.review([], []),
      })),
    ),
  );
  assert.deepEqual(plain(wasm), plain(native));
  assert.match(JSON.stringify(wasm.review), /Rates hold/);
  assert.deepEqual(plain(wasm.changes[0].site), { file: "a.js", line: 7 });
});

test("both backends see the same packages move, and a file that git began to track", async (t) => {
  const [root, environment] = [emptyFolder(t), emptyFolder(t)];
  const npm = (version) => JSON.stringify({ version });
  writeFiles(root, {
    "package.json": "{}",
    "node_modules/plain/package.json": npm("1.0.0"),
    "node_modules/plain/node_modules/nested/package.json": npm("1.0.0"),
    "node_modules/@scope/inner/package.json": npm("1.0.0"),
    "node_modules/unversioned/package.json": "{}",
    "node_modules/.pnpm/@scope+kept@1.0.0_peer@2.0.0/x": "",
  });
  writeFiles(environment, {
    python: "1",
    "site/Two_Words-1.0.dist-info/RECORD": "",
    "site/old-2.0-py3.11.egg-info/x": "",
    "site/local-0.1.dist-info/direct_url.json": "{}",
    "site/local-0.1.dist-info/RECORD": "1",
  });
  execFileSync("git", ["init", "--quiet"], { cwd: root });
  const [path, site] = ["python", "site"].map((name) => join(environment, name));
  const interpreter = { name: "python", version: "3.11.7", path, packages: [site] };
  const captured = open(root, "native").recorder(false).capture(behaviorOf("a", "1")).trimEnd();
  const passed = { type: "test", id: "a.js::t", outcome: "passed" };
  const shard = [{ type: "header", format: 1, interpreter }, captured, passed, { type: "end" }];
  await run(root, [shard]);
  const status = async () => {
    const ask = (backend) => inspecting(open(root, backend), (opened) => opened.statusJson());
    const [native, wasm] = (await Promise.all(BACKENDS.map(ask))).map((text) => JSON.parse(text));
    assert.deepEqual(wasm, native);
    return wasm;
  };
  const fresh = await status();
  assert.deepEqual([fresh.boundary, fresh.packages], ["breached", "checked"]);

  writeFiles(root, {
    "node_modules/plain/node_modules/nested/package.json": npm("2.0.0"),
    "node_modules/@scope/inner/package.json": npm("2.0.0"),
    "rates.bin": "1",
  });
  writeFiles(environment, {
    python: "22",
    "site/local-0.1.dist-info/RECORD": "2",
    "site/New_One-3.0.dist-info/RECORD": "",
  });
  execFileSync("git", ["add", "rates.bin"], { cwd: root });
  const stale = await status();
  assert.equal(stale.boundary, "stale");
  for (const moved of ["nested", "@scope/inner", "local", "new-one", "3.11.7", "rates.bin"]) {
    assert.ok(JSON.stringify(stale).includes(moved), moved);
  }
});

test("both backends describe a decision alike", async (t) => {
  const described = [];
  for (const backend of BACKENDS) {
    const project = await approved(t, backend, { a: 1 });
    await runCapturing(project, { a: 2 });
    const shown = await receiptsOf(project);
    described.push(await project.decide([{ tag: "approve-one", val: "a" }], shown));
  }
  assert.deepEqual(described[1], described[0]);
});

test("the jco build does not read half of a commit", async (t) => {
  const project = await approved(t, "wasm", { a: 1 });
  writeFiles(project.store, { "run/journal": "" });
  await assert.rejects(project.inspect(), { kind: "stale" });
});

test("with no addon that loads, the jco build serves, and says that deciding needs the command", async (t) => {
  const { root } = await approved(t, "native", { a: 1 });
  const native = emptyFolder(t);
  writeFiles(native, { [`${PLATFORM}/nightward.node`]: "built for another machine" });
  const project = open(root, undefined, { native, cli: join(native, "nightward") });
  assert.deepEqual([project.backend, (await verdictOf(project)).boundary], ["wasm", "intact"]);
  await assert.rejects(project.decide([{ tag: "approve-one", val: "a" }]), { hint: /install/ });
  assert.throws(() => open(root, "native", { native }), /could not load the addon/);
});
