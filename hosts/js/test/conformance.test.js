// The corpus of tests/conformance. The addon makes each run, and both backends give its verdict.

import assert from "node:assert/strict";
import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { BACKENDS, emptyFolder, inspecting, open, run, writeFiles } from "./projects.js";

const CASES = join(import.meta.dirname, "../../../tests/conformance/cases");
const files = readdirSync(CASES).filter((file) => file.endsWith(".json"));
assert.ok(files.length > 0);

async function outcomeOf(root, backend) {
  const project = open(root, backend, { store: ".nightward" });
  const status = JSON.parse(await inspecting(project, (inspection) => inspection.statusJson()));
  return {
    boundary: status.boundary,
    changes: Object.fromEntries(status.changes.map(({ name, kind }) => [name, kind])),
    not_run: status.not_run.map(({ name }) => name),
    verdict_digest: status.verdict_digest,
  };
}

for (const file of files) {
  test(file, async (t) => {
    const given = JSON.parse(readFileSync(join(CASES, file), "utf8"));
    const root = emptyFolder(t);
    writeFiles(root, given.files);
    const ran = run(root, given.shards, given.exit_code).then(() =>
      writeFiles(root, given.then ?? {}),
    );
    for (const backend of BACKENDS) {
      const outcome = ran.then(() => outcomeOf(root, backend));
      if (given.expect.error) {
        await assert.rejects(outcome, ({ message }) => message.includes(given.expect.error));
      } else {
        assert.deepEqual(await outcome, given.expect, backend);
      }
    }
  });
}
