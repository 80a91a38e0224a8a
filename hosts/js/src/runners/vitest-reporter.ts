/** Writes the shard that says how each Vitest test ended. */

import type { RunnerTask, RunnerTestFile } from "vitest";
import type { Reporter, TestModule, TestSpecification, Vitest } from "vitest/node";
import { type Ending, type Outcome, Shard } from "../capture/shard.ts";
import type { Request } from "../reach/request.ts";
import { Reach } from "../reach/vitest-report.ts";
import { factsOf } from "../snapshots/vitest.ts";
import { ids } from "./vitest-ids.ts";

export { Tracer } from "../reach/vitest-tracer.ts";
export { VitestFile } from "./vitest-worker.ts";

export default class NightwardReporter implements Reporter {
  readonly #requests: Request[];
  #vitest!: Vitest;
  #shard?: Shard;
  #specifications: readonly TestSpecification[] = [];

  constructor({ requests }: { requests: Request[] }) {
    this.#requests = requests;
  }

  onInit(vitest: Vitest): void {
    this.#vitest = vitest;
  }

  onTestRunStart(specifications: readonly TestSpecification[]): void {
    this.#specifications = specifications;
    this.#shard = new Shard("vitest");
  }

  onTestRunEnd(modules: readonly TestModule[]): void {
    const ending: Ending = { outcomes: [], whole: [], narrowed: this.#isNarrowed() };
    const reach = this.#requests.length > 0 ? new Reach(this.#requests) : undefined;
    const byLine = new Set(
      this.#specifications.flatMap((s) => (s.testLines?.length ? s.moduleId : [])),
    );
    for (const module of modules) {
      const file: RunnerTestFile & { containsOnly?: boolean } = Reflect.get(module, "task");
      const isFocused = byLine.has(module.moduleId) || Boolean(file.containsOnly);
      ending.narrowed ||= isFocused;
      reach?.add(file);
      if (file.tasks.length > 0) {
        ending.whole.push(ids.of(file));
      }
      for (const task of [file, ...ids.below(file)]) {
        const outcome = task.type === "test" ? this.#outcome(task, isFocused) : suiteOutcome(task);
        if (outcome) {
          const hasRun = task.type === "test" && task.result?.startTime !== undefined;
          const ran = hasRun ? reach?.ran(task) : undefined;
          ending.outcomes.push([ids.of(task), outcome, ran, factsOf(task)]);
        }
      }
    }
    this.#shard?.close({ ...ending, ...reach?.ending() });
  }

  #outcome(task: RunnerTask, isFocused: boolean): Outcome {
    const { state, startTime } = task.result ?? {};
    if (state === "fail") {
      return "failed";
    }
    if (state === "pass") {
      return "fails" in task && task.fails ? "xfailed" : "passed";
    }
    // Vitest calls a test skipped when a hook around it has failed.
    if (ids.lineage(task).some(({ result }) => result?.errors?.length)) {
      return "error";
    }
    if (state === "skip" && startTime !== undefined) {
      return "skipped";
    }
    if (task.mode !== "skip" && task.mode !== "todo") {
      return "unreached";
    }
    const pattern = this.#vitest.config.testNamePattern;
    return isFocused || (pattern && !task.fullTestName?.match(pattern)) ? "deselected" : "skipped";
  }

  /** Paths do not count: those in a suite's command define it, and nightward knows of any others. */
  #isNarrowed(): boolean {
    const { testNamePattern, changed, related, shard, project, tagsFilter } = this.#vitest.config;
    const lists = [related, project, tagsFilter];
    return Boolean(testNamePattern || changed || shard || lists.some((list) => list?.length));
  }
}

/** A file or a `describe` speaks only where its tests cannot. */
function suiteOutcome(suite: RunnerTask): Outcome | undefined {
  if (suite.result?.errors?.length) {
    return "error";
  }
  if (suite.type === "suite" && suite.tasks.length === 0 && suite.result?.state !== "pass") {
    return suite.mode === "skip" || suite.mode === "todo" ? "skipped" : "unreached";
  }
  return undefined;
}
