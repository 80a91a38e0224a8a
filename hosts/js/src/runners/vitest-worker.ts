/** Takes the captures of one Vitest file at a time. */

import { AsyncLocalStorage } from "node:async_hooks";
import type { RunnerTestCase } from "vitest";
import type { Call } from "../capture/behavior.ts";
import { Capturer, owner } from "../capture/capturer.ts";
import { fileLabel } from "../capture/project.ts";
import { Shard } from "../capture/shard.ts";
import { unlessFailing } from "../engine/wasm/layout.ts";
import { type TestRunner, VitestSnapshots } from "../snapshots/vitest.ts";
import { ids } from "./vitest-ids.ts";

export class VitestFile {
  readonly #file: string;
  // A file that is skipped or does not load is never closed, so its shard must not be begun.
  readonly #shard = new Shard("vitest", { waits: true });
  readonly #capturer = new Capturer(this.#shard);
  readonly #origin = new AsyncLocalStorage<RunnerTestCase>();
  readonly #running = new Set<RunnerTestCase>();
  readonly #attempts = new WeakMap<RunnerTestCase, number>();
  #snapshots?: VitestSnapshots;

  constructor(path: string) {
    this.#file = fileLabel(path);
  }

  capture(call: Call): void {
    this.#capturer.capture(call, this.#file, () => {
      const task = owner(this.#origin.getStore(), this.#running);
      return {
        test: ids.of(task),
        file: ids.of(task.file),
        attempt: this.#attempts.get(task) ?? 0,
      };
    });
  }

  takeSnapshots(runner: TestRunner): void {
    this.#snapshots = new VitestSnapshots(runner, {
      test: () => unlessFailing(() => owner(this.#origin.getStore(), this.#running)),
      capture: (call) => this.capture(call),
    });
  }

  async run(task: RunnerTestCase, runTest: () => Promise<void>): Promise<void> {
    this.#attempts.set(task, (this.#attempts.get(task) ?? -1) + 1);
    this.#running.add(task);
    try {
      await this.#origin.run(task, runTest);
    } finally {
      this.#running.delete(task);
      this.#snapshots?.finish(task);
    }
  }

  close(): void {
    this.#origin.disable();
    this.#shard.close();
  }
}
