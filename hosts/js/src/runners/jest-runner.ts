/**
 * `nightward-gate/jest-runner`: jest-circus, with a shard for each test file.
 *
 * As a test runner it works outside the sandbox, and leaves a project's preset, environment and
 * reporters as they are.
 */

import { AsyncLocalStorage } from "node:async_hooks";
import { createRequire } from "node:module";
import { join } from "node:path";
import type { JestEnvironment } from "@jest/environment";
import type { Circus, Config } from "@jest/types";
import { type Call, receiveCalls } from "../capture/behavior.ts";
import { Capturer, owner } from "../capture/capturer.ts";
import { Ids } from "../capture/ids.ts";
import { FOLDER } from "../capture/output.ts";
import { fileLabel } from "../capture/project.ts";
import { type Ending, type Outcome, Shard } from "../capture/shard.ts";
import { unlessFailing } from "../engine/wasm/layout.ts";
import { JestSnapshots } from "../snapshots/jest.ts";

type Test = Circus.TestEntry;
type Node = Test | Circus.DescribeBlock;

const origin = new AsyncLocalStorage<Test>();

export default runnerFor({ snapshots: false });

export function runnerFor({ snapshots }: { snapshots: boolean }) {
  return runFile.bind(undefined, snapshots && FOLDER !== undefined);
}

async function runFile(
  takesSnapshots: boolean,
  givenConfig: Config.GlobalConfig,
  config: Config.ProjectConfig,
  environment: JestEnvironment,
  runtime: unknown,
  path: string,
  ...rest: unknown[]
): Promise<unknown> {
  const globalConfig: Config.GlobalConfig = takesSnapshots
    ? { ...givenConfig, updateSnapshot: "none" }
    : givenConfig;
  const file = new TestFile(fileLabel(path), environment, takesSnapshots);
  let hasFailed = true;
  try {
    const result = await circus(config)(globalConfig, config, environment, runtime, path, ...rest);
    hasFailed = Boolean(result.testExecError);
    return result;
  } finally {
    file.close(hasFailed, isNarrowed(globalConfig));
  }
}

class TestFile {
  readonly #file: string;
  readonly #shard = new Shard("jest");
  readonly #running = new Set<Test>();
  readonly #ids: Ids<Node>;
  readonly #snapshots?: JestSnapshots;
  #state?: Circus.State;

  constructor(file: string, environment: JestEnvironment, takesSnapshots: boolean) {
    this.#file = file;
    this.#ids = new Ids<Node>({
      parent: (node) => node.parent,
      children: (node) => (node.type === "test" ? [] : node.children),
      title: (node) => node.name,
      file: () => file,
    });
    const capturer = new Capturer(this.#shard, environment.global);
    const capture = (call: Call) =>
      capturer.capture(call, file, () => {
        const test = owner(origin.getStore(), this.#running);
        return { test: this.#ids.of(test), file, attempt: Math.max(test.invocations - 1, 0) };
      });
    receiveCalls(environment.global, capture);
    if (takesSnapshots) {
      const test = () => unlessFailing(() => owner(origin.getStore(), this.#running));
      this.#snapshots = new JestSnapshots({ label: file, ids: this.#ids, test, capture });
    }
    const own = environment.handleTestEvent?.bind(environment) as Circus.EventHandler | undefined;
    environment.handleTestEvent = ((event: Circus.AsyncEvent, state: Circus.State) => {
      this.#follow(event, state);
      this.#snapshots?.follow(event);
      return own?.(event, state);
    }) as Circus.EventHandler;
  }

  close(hasFailed: boolean, narrowed: boolean): void {
    this.#running.clear();
    const state = this.#state;
    const outcomes: Ending["outcomes"] = state
      ? this.#tests(state).map((test) => [
          this.#ids.of(test),
          this.#outcome(test, state),
          undefined,
          this.#snapshots?.factsOf(test),
        ])
      : [];
    this.#shard.close({
      outcomes: hasFailed ? [...outcomes, [this.#file, "error"]] : outcomes,
      whole: state ? [this.#file] : [],
      narrowed: narrowed || Boolean(state?.hasFocusedTests),
    });
  }

  #follow(event: Circus.Event, state: Circus.State): void {
    if (event.name === "run_start") {
      this.#state = state;
      for (const test of this.#tests(state)) {
        // Before `--randomize` shuffles them.
        this.#ids.of(test);
        this.#trace(test);
      }
    } else if (event.name === "test_start") {
      this.#running.add(event.test);
    } else if (["test_done", "test_skip", "test_todo"].includes(event.name) && "test" in event) {
      this.#running.delete(event.test as Test);
    }
  }

  /** A proxy keeps what Jest reads from the function: its length, and whether it is a generator. */
  #trace(test: Test): void {
    test.fn = new Proxy(test.fn, {
      apply: (body, self, args) => {
        // Jest 29 starts a concurrent test before it announces it.
        this.#running.add(test);
        return origin.run(test, () => Reflect.apply(body, self, args));
      },
    });
  }

  #tests(state: Circus.State): Test[] {
    return [...this.#ids.below(state.rootDescribeBlock)].filter((node) => node.type === "test");
  }

  #outcome(test: Test, { hasFocusedTests, testNamePattern }: Circus.State): Outcome {
    if (test.status === "skip" || test.status === "todo") {
      const titles = this.#ids.lineage(test).map(({ name }) => name);
      const isMatched = testNamePattern?.test(titles.reverse().slice(1).join(" ")) ?? true;
      return !isMatched || (hasFocusedTests && test.mode !== "only") ? "deselected" : "skipped";
    }
    if (test.errors.length > 0) {
      return "failed";
    }
    return test.status !== "done" ? "unreached" : test.failing ? "xfailed" : "passed";
  }
}

/** Paths do not count: those in a suite's command define it, and nightward knows of any others. */
function isNarrowed(config: Config.GlobalConfig): boolean {
  const { testNamePattern, onlyChanged, onlyFailures, findRelatedTests, shard, filter } = config;
  return Boolean(
    testNamePattern || onlyChanged || onlyFailures || findRelatedTests || shard || filter,
  );
}

/** The jest-circus of the project's Jest, also where packages are not hoisted. */
function circus({ rootDir }: Config.ProjectConfig) {
  const step = (from: string, name: string) =>
    unlessFailing(() => createRequire(from).resolve(name)) ?? from;
  const start = step(import.meta.filename, "jest");
  const jest = unlessFailing(() => createRequire(join(rootDir, "package.json")).resolve("jest"));
  const dependent = ["@jest/core", "jest-config"].reduce(step, jest ?? start);
  const runner = createRequire(dependent)("jest-circus/runner");
  return runner.default ?? runner;
}
