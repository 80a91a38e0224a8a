/** Takes Vitest's snapshots in a worker, and their facts to the reporter. */

import type { RunnerTask, RunnerTestCase } from "vitest";
import type { Call } from "../capture/behavior.ts";
import { ids } from "../runners/vitest-ids.ts";
import { type Fact, type SnapshotState, type Taker, takeOver } from "./state.ts";
import { KEY } from "./vitest-key.ts";

/** What is used of the prototype of Vitest's `TestRunner`. */
export interface TestRunner {
  onBeforeRunSuite(suite: RunnerTask): Promise<void>;
  snapshotClient: { getSnapshotState(path: string): SnapshotState };
}

export interface Worker {
  /** The test whose code is running, if that is certain. */
  test(): RunnerTestCase | undefined;
  capture(call: Call): void;
}

export class VitestSnapshots {
  readonly #worker: Worker;
  readonly #takers = new WeakMap<RunnerTestCase, Taker>();

  /** Vitest makes a file's state after its setup files have run, and before any hook. */
  constructor(runner: TestRunner, worker: Worker) {
    this.#worker = worker;
    const own = runner.onBeforeRunSuite;
    const take = (state: SnapshotState) =>
      takeOver(state, {
        taker: () => this.#taker(),
        capture: worker.capture,
        isEqual: (expected, text) => expected.trim() === text.trim(),
      });
    runner.onBeforeRunSuite = async function (suite) {
      // The worker may go on to a file of another project.
      runner.onBeforeRunSuite = own;
      await own.call(this, suite);
      if (suite.mode !== "skip") {
        take(this.snapshotClient.getSnapshotState(suite.file.filepath));
      }
    };
  }

  /** After each attempt. */
  finish(task: RunnerTestCase): void {
    const facts = this.#takers.get(task)?.facts ?? [];
    this.#takers.delete(task);
    if (facts.length > 0) {
      Reflect.set(task.meta, KEY, facts);
    }
  }

  #taker(): Taker | undefined {
    const task = this.#worker.test();
    // A test that is meant to fail may fail by its snapshot.
    if (task === undefined || task.fails) {
      return undefined;
    }
    const taker = this.#takers.get(task) ?? {
      id: ids.of(task),
      file: ids.of(task.file),
      hintPrefix: `${task.fullTestName} > `,
      names: new Set(),
      facts: [],
    };
    this.#takers.set(task, taker);
    return taker;
  }
}

export function factsOf(task: RunnerTask): Fact[] | undefined {
  return Reflect.get(task.meta, KEY);
}
