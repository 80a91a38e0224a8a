/**
 * `nightward run` has every Node process of a suite load this, through `NODE_OPTIONS`.
 *
 * node:test has no configuration, so a file that does not import this package would otherwise
 * report nothing, and a run of such files could not be told from one that never started.
 */

import { createRequire } from "node:module";
import { isMainThread } from "node:worker_threads";
import { ignoreObsoleteFiles } from "../snapshots/jest-files.ts";

const OWN_OPTION = / ?--require "(\\.|[^"\\])*nightward-gate[\\/]+dist[\\/]+preload\.cjs"/g;
const { env } = process;

// Node sets it for the process of each test file.
if (env.NODE_TEST_CONTEXT && env.NIGHTWARD_SHARD_DIR && isMainThread) {
  // The programs that a test starts inherit that variable, but are no tests.
  env.NODE_OPTIONS = env.NODE_OPTIONS?.replace(OWN_OPTION, "") ?? "";
  createRequire(import.meta.filename)("./node-test.cjs");
} else if (env.NIGHTWARD_SHARD_DIR) {
  ignoreObsoleteFiles();
}
