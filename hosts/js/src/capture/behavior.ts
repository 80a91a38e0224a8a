/**
 * The function that tests call. It only hands the call to the runner's side of this package,
 * so it imports nothing: under Jest it runs in a sandbox whose modules may be mocked.
 */

import type { BehaviorOptions } from "../../types/behavior.cjs";

export interface Call {
  name: string;
  value: unknown;
  options?: BehaviorOptions;
  /** From the caller outward. */
  stack: string;
  /** As the test sees it. Jest gives each file a copy. */
  environment?: Record<string, string | undefined>;
}

const RECEIVER = Symbol.for("nightward.receiver");
const SHARD_FOLDER = globalThis.process?.env.NIGHTWARD_SHARD_DIR;

/** Has `receive` take the calls that are made in the realm of `global`. */
export function receiveCalls(global: object, receive: (call: Call) => void): void {
  Object.defineProperty(global, RECEIVER, { value: receive, configurable: true });
}

export function isReceiving(): boolean {
  return RECEIVER in globalThis;
}

export function refusalText(cause: unknown): string {
  const { message = String(cause), hint } = Object(cause) as { message?: string; hint?: string };
  return hint ? `${message}\nhint: ${hint}` : message;
}

/** With no receiver there is no shard, so the refusal gets one of its own. */
function reportAlone(refused: string): void {
  if (SHARD_FOLDER) {
    const records = [
      { type: "header", format: 1 },
      { type: "test", id: "behavior", outcome: "error", refused },
      { type: "end", encoders: [] },
    ];
    const text = records.map((record) => `${JSON.stringify(record)}\n`).join("");
    const path = `${SHARD_FOLDER}/not-set-up-${process.pid}.jsonl`;
    process.getBuiltinModule?.("node:fs").writeFileSync(path, text);
  }
}

/** `setUp` says how to configure the runner. */
export function behaviorFor(setUp: string) {
  return function behavior(name: string, value: unknown, options?: BehaviorOptions): void {
    const caller = { stack: "" };
    Error.captureStackTrace(caller, behavior);
    try {
      const receive: ((call: Call) => void) | undefined = Reflect.get(globalThis, RECEIVER);
      if (receive === undefined) {
        const error = new Error("nightward is not set up for this runner");
        reportAlone(refusalText(Object.assign(error, { hint: setUp })));
        throw error;
      }
      const environment = globalThis.process?.env;
      receive({ name, value, options, stack: String(caller.stack), environment });
    } catch (cause) {
      // A refusal is about the test's value, so the runner should point at the test.
      const error = new Error(refusalText(cause));
      error.name = "NightwardError";
      Error.captureStackTrace(error, behavior);
      throw error;
    }
  };
}
