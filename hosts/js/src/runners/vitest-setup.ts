/**
 * Runs in a Vitest worker before each test file.
 *
 * Vitest applies a project's mocks and aliases to what this file imports. So the work is done in
 * the reporter's bundle, which Vitest leaves to Node.
 */

import { afterAll, aroundEach, expect } from "vitest";
import { receiveCalls } from "../capture/behavior.ts";
import type * as Bundle from "./vitest-reporter.ts";

if (aroundEach === undefined) {
  throw new Error("nightward-gate needs Vitest 4.1 or later");
}

const { VitestFile }: typeof Bundle = await import(`${import.meta.dirname}/vitest-reporter.js`);
const file = new VitestFile(expect.getState().testPath ?? ".");

receiveCalls(globalThis, (call) => file.capture(call));
aroundEach((runTest, { task }) => file.run(task, runTest));
afterAll(() => file.close());
