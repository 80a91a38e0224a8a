/** Tells, in a worker, which test of one Vitest file ran each probe. */

import { AsyncLocalStorage } from "node:async_hooks";
import { createRequire } from "node:module";
import { normalize } from "node:path";
import { fileURLToPath } from "node:url";
import type { RunnerTask, RunnerTestSuite, TestRunner } from "vitest";
import { type Hits, KEY, PROBE } from "./protocol.ts";
import { hideProbes } from "./unprobed.ts";

type Run = () => Promise<void>;
type Hooks = typeof TestRunner.getSuiteHooks;
type Evaluated = { idToModuleMap: Map<string, { meta?: { externalize?: string } }> };

const required = createRequire(import.meta.url).cache;

export class Tracer {
  readonly #global: object;
  readonly #paths: string[];
  /** The test, or else the `describe` or the file, whose code led to what runs now. */
  readonly #origin = new AsyncLocalStorage<RunnerTask>();
  readonly #running = new Set<RunnerTask>();
  readonly #ran = new Map<RunnerTask | "loaded" | "unclear", Set<number>>();

  constructor(global: typeof globalThis, paths: string[]) {
    this.#global = global;
    this.#paths = paths;
    const value = (probe: number) => this.#note(probe);
    Object.defineProperty(global, PROBE, { value, configurable: true });
    hideProbes(global.Function);
  }

  /** Leaves the hits in the file's `meta`, which Vitest takes to the reporter. */
  async runFile(file: RunnerTestSuite, run: Run, hooksOf: Hooks): Promise<void> {
    this.#watchSuites(file, hooksOf);
    try {
      await this.runTask(file, run);
    } finally {
      this.#origin.disable();
      Reflect.set(file.meta, KEY, this.#hits());
    }
  }

  async runTask(task: RunnerTask, run: Run): Promise<void> {
    this.#running.add(task);
    try {
      await this.#origin.run(task, run);
    } finally {
      this.#running.delete(task);
    }
  }

  #watchSuites(parent: RunnerTestSuite, hooksOf: Hooks): void {
    for (const task of parent.tasks) {
      if (task.type === "suite") {
        hooksOf(task)?.aroundAll.unshift((run) => this.runTask(task, run));
        this.#watchSuites(task, hooksOf);
      }
    }
  }

  #note(probe: number): void {
    const owner = this.#owner();
    const probes = this.#ran.get(owner);
    if (probes === undefined) {
      this.#ran.set(owner, new Set([probe]));
    } else {
      probes.add(probe);
    }
  }

  #owner(): RunnerTask | "loaded" | "unclear" {
    const origin = this.#origin.getStore();
    const isLive = origin !== undefined && this.#running.has(origin);
    if (isLive && origin.type === "test") {
      return origin;
    }
    // A server that an import, a hook or an earlier test started works for the test that runs now.
    const [test, another] = [...this.#running].filter(
      (task) => task.type === "test" && (!isLive || isUnder(task, origin)),
    );
    if (test === undefined) {
      return isLive ? origin : "loaded";
    }
    return another === undefined ? test : "unclear";
  }

  #hits(): Hits {
    const hits: Hits = { tasks: {}, loaded: [], unclear: [], bypassed: this.#bypassed() };
    for (const [owner, probes] of this.#ran) {
      if (typeof owner === "string") {
        hits[owner] = [...probes];
      } else {
        hits.tasks[owner.id] = [...probes];
      }
    }
    return hits;
  }

  /** Vite sees neither what `require` loads nor what Vitest takes for an external package. */
  #bypassed(): string[] {
    const worker = Reflect.get(this.#global, "__vitest_worker__");
    const evaluated: Evaluated | undefined = worker?.evaluatedModules;
    if (evaluated === undefined) {
      return this.#paths;
    }
    const native = new Set(Object.keys(required));
    for (const { meta } of evaluated.idToModuleMap.values()) {
      const url = meta?.externalize ?? "";
      native.add(url.startsWith("file:") ? fileURLToPath(url) : normalize(url));
    }
    return this.#paths.filter((path) => native.has(normalize(path)));
  }
}

function isUnder(task: RunnerTask, suite: RunnerTask): boolean {
  return (
    task.file === suite ||
    (task.suite !== undefined && (task.suite === suite || isUnder(task.suite, suite)))
  );
}
