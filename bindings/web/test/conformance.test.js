// The corpus of tests/conformance, through jco and a store in memory.

import assert from "node:assert/strict";
import { readdirSync, readFileSync } from "node:fs";
import { test } from "node:test";
import { modules } from "../files.js";
import { loadEngine, MemoryStore, sha256 } from "../src/index.ts";
import { encode } from "./text.js";

const CASES = new URL("../../../tests/conformance/cases/", import.meta.url);
const STORE = ".nightward";

class Project {
  store = new MemoryStore();
  sources = new Map();

  write(files) {
    for (const [path, text] of Object.entries(files)) {
      if (path.startsWith(`${STORE}/`)) {
        const bytes = typeof text === "string" ? encode(text) : text && Uint8Array.from(text);
        this.store.write(path.slice(STORE.length + 1), bytes ?? undefined);
      } else if (text === null) {
        this.sources.delete(path);
      } else {
        this.sources.set(path, text);
      }
    }
  }

  get config() {
    const text = this.sources.get("pyproject.toml");
    return text === undefined ? undefined : { path: "pyproject.toml", text };
  }

  listing(path) {
    if (this.sources.has(path)) {
      return { tag: "file" };
    }
    const prefix = path === "" || path === "." ? "" : `${path}/`;
    const below = [...this.sources.keys()]
      .filter((source) => source.startsWith(prefix))
      .map((source) => source.slice(prefix.length).split("/"));
    const names = (ways) => [...new Set(ways.map(([name]) => name))];
    const files = names(below.filter((way) => way.length === 1));
    const folders = names(below.filter((way) => way.length > 1));
    return { tag: "folder", val: { identity: path, files, folders } };
  }

  observed(survey) {
    const observe = ({ path, peek, onlyIfTracked }) => {
      if (onlyIfTracked || !this.sources.has(path)) {
        return undefined;
      }
      const bytes = encode(this.sources.get(path));
      return { digest: sha256(bytes), stamp: "", head: bytes.slice(0, peek ? 256 : 0) };
    };
    let paths = survey.nextFolders([]);
    while (paths.length > 0) {
      paths = survey.nextFolders(paths.map((path) => this.listing(path)));
    }
    survey.observe(survey.wantedFiles().map(observe));
    return survey;
  }
}

function shardText(records) {
  const line = (record) => (typeof record === "string" ? record : JSON.stringify(record));
  return records.map((record) => `${line(record)}\n`).join("");
}

async function statusOf({ files, shards, exit_code: exitCode, then = {} }) {
  const project = new Project();
  const { capture, inspect } = await loadEngine(modules, project.store);
  const lastRun = () => project.observed(inspect.Survey.forLastRun());

  project.write(files);
  const sources = project.observed(inspect.Survey.forNewRun(project.config, undefined, STORE));
  capture.begin(project.config, { id: "case", capturedBy: "conformance", rejudge: false }, sources);
  for (const [index, records] of shards.entries()) {
    project.store.write(`run/shards/case/${index}.jsonl`, encode(shardText(records)));
  }
  capture.finish({ at: "2026-01-02T03:04:05+00:00", exitCode, parts: [], suites: [] }, lastRun());
  project.write(then);
  return JSON.parse(inspect.Inspection.open(project.config, lastRun(), false).statusJson());
}

const names = readdirSync(CASES);
assert.notEqual(names.length, 0);

for (const name of names) {
  const { about, expect, ...steps } = JSON.parse(readFileSync(new URL(name, CASES), "utf8"));
  test(`${name}: ${about}`, async () => {
    if ("error" in expect) {
      await assert.rejects(
        statusOf(steps),
        (error) => "kind" in error && error.message.includes(expect.error),
      );
      return;
    }
    const status = await statusOf(steps);
    const outcome = {
      boundary: status.boundary,
      changes: Object.fromEntries(status.changes.map((change) => [change.name, change.kind])),
      not_run: status.not_run.map((behavior) => behavior.name),
      verdict_digest: status.verdict_digest,
    };
    assert.deepEqual(outcome, expect);
  });
}
