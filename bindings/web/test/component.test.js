import assert from "node:assert/strict";
import { readFile } from "node:fs/promises";
import { test } from "node:test";
import { brotliCompressSync } from "node:zlib";
import { componentWit } from "@bytecodealliance/jco-transpile/wasm-tools";
import { COMPONENT } from "../component.js";
import { modules } from "../files.js";
import { loadEngine, MemoryStore } from "../src/index.ts";

const CANONICAL = new URL("../../../tests/fixtures/canonical.jsonl", import.meta.url);

test("the component imports nothing but the store", async () => {
  const wit = await componentWit(await readFile(COMPONENT));
  assert.deepEqual(wit.match(/(?<=^\s*import ).*(?=;)/gm), ["nightward:engine/store@0.1.0"]);
});

test("a browser loads the component in at most 1.5 MB", async () => {
  const { length } = brotliCompressSync(await readFile(COMPONENT));
  assert.ok(length <= 1_500_000, `it has ${length} bytes with brotli`);
});

test("canonical text is that of 0.3.4, though JavaScript could not hold the numbers", async () => {
  const { capture } = await loadEngine(modules, new MemoryStore());
  const recorder = capture.Recorder.open(undefined, false);
  const lines = (await readFile(CANONICAL, "utf8")).trimEnd().split("\n");
  const accepted = lines.map((line) => JSON.parse(line)).filter(({ error }) => !error);
  // No host's encoder writes a key twice, so the engine refuses that.
  const sendable = accepted.filter(({ input }) => !/"a":.*"a":/.test(input));
  assert.equal(sendable.length, 140);
  // 0.3.4 saw only what a float holds of these. No Python float is written so.
  const tooLong = ["0.3333333333333333333333", "1234567890123456.7", "9007199254740993.0"];
  for (const { input, scrub, stored, fingerprint } of sendable) {
    const normalized = recorder.normalize(input, scrub, undefined);
    if (tooLong.includes(input)) {
      assert.deepEqual(JSON.parse(normalized.text), { "!decimal": input });
    } else {
      assert.deepEqual(normalized, { text: stored, fingerprint });
    }
  }
});

test("a failure of the store is a typed error, and the instance goes on working", async () => {
  const store = new MemoryStore();
  const { inspect } = await loadEngine(modules, store);
  assert.throws(
    () =>
      inspect.auditBranch({
        name: "main",
        retiredSignatures: [],
        trackedRunFiles: [],
        requireSigners: false,
        now: "2026-01-02T03:04:05+00:00",
      }),
    ({ kind, message }) => kind === "io" && message.includes("a store in memory has no"),
  );
  const inspection = inspect.Inspection.open(undefined, inspect.Survey.forLastRun(), false);
  assert.equal(inspection.verdict().boundary, "unknown");
});
