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
  runCapturing,
  writeFiles,
} from "./projects.js";

const verdictOf = (project) => inspecting(project, (inspection) => inspection.verdict());
const review = (project) =>
  inspecting(project, async (inspection) =>
    inspection.mark((await inspection.review([], [])).receipts),
  );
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
  const { root } = await approved(t, "native", values(1));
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
  assert.deepEqual(plain(wasm.changes[0].site), { file: "a.js", line: 7 });
});

test("the jco build does not read half of a commit", async (t) => {
  const project = await approved(t, "wasm", { a: 1 });
  writeFiles(project.store, { "run/journal": "" });
  await assert.rejects(project.inspect(), { kind: "io", message: /unfinished/ });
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
