// Throwaway projects for the engine layer. The package must have been built.

import { mkdirSync, mkdtempSync, realpathSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { openProject } from "../src/engine/index.ts";

export const BACKENDS = ["native", "wasm"];
export const EVERYTHING = { start: 0, count: 1000 };

const PACKAGE = join(import.meta.dirname, "..");
const CARRIED = { native: join(PACKAGE, "native"), wasm: join(PACKAGE, "wasm") };

export function open(root, backend, options = {}) {
  return openProject(root, { ...CARRIED, backend, ...options });
}

export function emptyFolder(t) {
  const root = realpathSync(mkdtempSync(join(tmpdir(), "nightward-")));
  t.after(() => rmSync(root, { recursive: true, force: true }));
  return root;
}

/** `null` deletes, and an array holds bytes. */
export function writeFiles(root, files) {
  for (const [path, text] of Object.entries(files)) {
    const file = join(root, path);
    if (text === null) {
      rmSync(file);
    } else {
      mkdirSync(dirname(file), { recursive: true });
      writeFileSync(file, Array.isArray(text) ? Buffer.from(text) : text);
    }
  }
}

/** Only the addon can run. A record that is a string is written as it is. */
export async function run(root, shards, exitCode = 0) {
  const started = await open(root, "native", { store: ".nightward" }).begin("conformance");
  const line = (record) => `${typeof record === "string" ? record : JSON.stringify(record)}\n`;
  const files = shards.map((records, index) => [`${index}.jsonl`, records.map(line).join("")]);
  writeFiles(started.shardFolder, Object.fromEntries(files));
  await started.finish(exitCode);
}

export function behaviorOf(name, value, more = {}) {
  const flags = { alternatives: [], semantic: false, scrub: true, attempt: 0 };
  return { name, value, test: "a.js::t", file: "a.js", ...flags, ...more };
}

/** A whole run in which one test captures `values` with the project's own recorder. */
export async function runCapturing(project, values) {
  const recorder = project.recorder(false);
  const site = { file: "a.js", line: 7 };
  const captures = Object.entries(values).map(([name, value]) =>
    recorder.capture(behaviorOf(name, JSON.stringify(value), { group: "g", site })).trimEnd(),
  );
  const passed = { type: "test", id: "a.js::t", outcome: "passed" };
  const shard = [{ type: "header", format: 1 }, ...captures, passed, { type: "end", whole: [""] }];
  await run(project.root, [shard]);
}

export async function inspecting(project, use) {
  const inspection = await project.inspect();
  try {
    return await use(inspection);
  } finally {
    inspection.close();
  }
}
