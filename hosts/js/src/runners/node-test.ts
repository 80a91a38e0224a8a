/**
 * `nightward-gate/node-test`. Importing it records the process's tests, with no configuration.
 *
 * node:test has no public way to ask which test is running, and its reporters are not told of
 * filtered tests. But each test is an async resource, which gives both. Where that finds no test,
 * `behavior` throws and nothing is recorded, so a change in Node cannot open the gate.
 */

import { createHook, executionAsyncResource } from "node:async_hooks";
import { behaviorFor, isReceiving, receiveCalls } from "../capture/behavior.ts";
import { Capturer, owner } from "../capture/capturer.ts";
import { Ids } from "../capture/ids.ts";
import { fileLabel } from "../capture/project.ts";
import { type Ending, type Outcome, Shard } from "../capture/shard.ts";

/** What is read of Node's `Test`, `Suite` and `TestHook`. */
interface Test {
  name: string;
  parent: Test | null;
  subtests: Test[];
  loc?: { file: string };
  startTime: bigint | null;
  finished: boolean;
  passed: boolean;
  skipped: boolean;
  isTodo: boolean;
  expectFailure?: unknown;
  /** Set where `--test-rerun-failures` repeats an earlier pass, and does not run the test. */
  passedAttempt?: number;
  filtered?: boolean;
  message?: string;
}

const FILTER_FLAG =
  /--(experimental-)?test-(name-pattern|skip-pattern|only|shard|rerun-failures|tag-filter)\b/;
// Read now, because tests replace the environment.
const IS_FILTERED = FILTER_FLAG.test([...process.execArgv, process.env.NODE_OPTIONS].join(" "));
/** How Node 20 marks a filtered test. */
const FILTER_MESSAGE = /^(test name does not match pattern|'only' option not set)$/;

/** Without process isolation, one process runs every file. */
const ENTRY = process.execArgv.includes("--test") ? undefined : process.argv[1];

const ids = new Ids<Test>({
  parent: (test) => test.parent ?? undefined,
  children: (test) => test.subtests,
  title: (test) => test.name,
  file: (test) => fileLabel(ENTRY ?? test.loc?.file ?? "."),
});

export { file } from "../capture/file.ts";
export { withBody } from "../capture/web/with-body.ts";

export const behavior = behaviorFor("import nightward-gate/node-test");

// The ES module and the CommonJS one may both be loaded.
if (!isReceiving()) {
  record();
}

function record(): void {
  const shard = new Shard("node-test");
  const capturer = new Capturer(shard);
  const created = new Set<Test>();
  const origins = new WeakMap<object, Test>();
  createHook({
    init(_id, type, _trigger, resource) {
      const origin = type === "Test" ? (resource as Test) : origins.get(executionAsyncResource());
      if (origin !== undefined) {
        origins.set(resource, origin);
        created.add(origin);
      }
    },
  }).enable();

  const findAttempt = () => {
    const origin = origins.get(executionAsyncResource());
    const test =
      origin && isCase(origin)
        ? owner(origin, new Set(origin.finished ? [] : [origin]))
        : owner(undefined, new Set([...created].filter(isInnermostRunning)));
    return { test: ids.of(test), file: fileOf(test), attempt: 0 };
  };
  const file = fileLabel(ENTRY ?? ".") || ".";
  receiveCalls(globalThis, (call) => capturer.capture(call, file, findAttempt));

  let hasRunOut = process.execArgv.includes("--test-force-exit");
  process.on("beforeExit", () => {
    hasRunOut = true;
  });
  process.on("exit", (code) => {
    const end = ending([...created], code);
    // `process.exit()` outside a test or a hook may come before tests are even declared.
    const origin = origins.get(executionAsyncResource());
    if (!hasRunOut && origin === undefined) {
      end.outcomes.push([file, "skipped"]);
    }
    shard.close(end);
  });
}

function ending(created: Test[], exitCode: number): Ending {
  const declared = created.filter((test) => test.parent);
  const roots = new Set(declared.map((test) => ids.lineage(test).at(-1) as Test));
  const tests = [...roots].flatMap((root) => [...ids.below(root)]);
  const outcomes: Ending["outcomes"] = tests
    .map((test) => [test, outcomeOf(test)] as const)
    .filter(([test, outcome]) => isCase(test) || outcome !== "passed")
    .map(([test, outcome]) => [ids.of(test), outcome]);
  const whole = [...new Set(tests.map(fileOf))];
  const has = (wanted: Outcome) => outcomes.some(([, outcome]) => outcome === wanted);
  if (exitCode !== 0 && !has("failed") && ENTRY !== undefined) {
    outcomes.push([fileLabel(ENTRY), "error"]);
  }
  return { outcomes, whole, narrowed: IS_FILTERED || has("deselected") };
}

function outcomeOf(test: Test): Outcome {
  const lineage = ids.lineage(test);
  const isLeftOut = lineage.some((each) => each.filtered || each.passedAttempt !== undefined);
  if (isLeftOut || (test.skipped && FILTER_MESSAGE.test(test.message ?? ""))) {
    return "deselected";
  }
  if (!test.finished) {
    return "unreached";
  }
  const isTodo = lineage.some((each) => each.isTodo);
  if (!test.passed) {
    return isTodo ? "xfailed" : "failed";
  }
  if (test.skipped || isTodo) {
    return "skipped";
  }
  return test.expectFailure ? "xfailed" : "passed";
}

/** Not a `describe`, a hook or the root. */
function isCase(test: Test): boolean {
  return test.constructor.name === "Test" && test.parent !== null;
}

function isRunning(test: Test): boolean {
  return test.startTime !== null && !test.finished;
}

function isInnermostRunning(test: Test): boolean {
  return isCase(test) && isRunning(test) && !test.subtests.some(isRunning);
}

function fileOf(test: Test): string {
  return fileLabel(ENTRY ?? ids.lineage(test).at(-2)?.loc?.file ?? ".");
}
