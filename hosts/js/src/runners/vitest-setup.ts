/** Runs in a Vitest worker before each test file, and takes that file's captures. */

import { AsyncLocalStorage } from "node:async_hooks";
import { afterAll, aroundEach, type RunnerTestCase } from "vitest";
import { receiveCalls } from "../capture/behavior.ts";
import { Capturer, owner } from "../capture/capturer.ts";
import { Shard } from "../capture/shard.ts";
import { ids } from "./vitest-ids.ts";

const origin = new AsyncLocalStorage<RunnerTestCase>();
const running = new Set<RunnerTestCase>();
const attempts = new WeakMap<RunnerTestCase, number>();
let shard: Shard | undefined;
let capturer: Capturer | undefined;

receiveCalls(globalThis, (call) => {
  const task = owner(origin.getStore(), running);
  shard ??= new Shard("vitest");
  capturer ??= new Capturer(shard);
  const attempt = attempts.get(task) ?? 0;
  capturer.capture(call, { test: ids.of(task), file: ids.of(task.file), attempt });
});

if (aroundEach === undefined) {
  throw new Error("nightward-gate needs Vitest 4.1 or later");
}

aroundEach(async (runTest, { task }) => {
  attempts.set(task, (attempts.get(task) ?? -1) + 1);
  running.add(task);
  try {
    await origin.run(task, runTest);
  } finally {
    running.delete(task);
  }
});

afterAll(() => {
  origin.disable();
  shard?.close();
});
