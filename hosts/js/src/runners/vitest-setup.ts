/**
 * Runs in a Vitest worker before each test file.
 *
 * Vitest applies a project's mocks and aliases to what this file imports. So the work is done in
 * the reporter's bundle, which Vitest leaves to Node.
 */

import { afterAll, aroundAll, aroundEach, expect, inject, TestRunner } from "vitest";
import { receiveCalls } from "../capture/behavior.ts";
import { KEY } from "../reach/protocol.ts";
import { KEY as SNAPSHOTS } from "../snapshots/vitest-key.ts";
import type * as Bundle from "./vitest-reporter.ts";

if (aroundEach === undefined) {
  throw new Error("nightward-gate needs Vitest 4.1 or later");
}

const { Tracer, VitestFile }: typeof Bundle = await import(
  `${import.meta.dirname}/vitest-reporter.js`
);
const file = new VitestFile(expect.getState().testPath ?? ".");

receiveCalls(globalThis, (call) => file.capture(call));
aroundEach((runTest, { task }) => file.run(task, runTest));
afterAll(() => file.close());

if (inject(SNAPSHOTS as never)) {
  file.takeSnapshots(TestRunner.prototype as never);
}

const requested: string[] | undefined = inject(KEY as never);
if (requested !== undefined) {
  const tracer = new Tracer(globalThis, requested);
  // biome-ignore lint/correctness/noEmptyPattern: Vitest reads the pattern for the names of fixtures
  aroundAll((run, {}, suite) => tracer.runFile(suite, run, TestRunner.getSuiteHooks));
  aroundEach((run, { task }) => tracer.runTask(task, run));
}
