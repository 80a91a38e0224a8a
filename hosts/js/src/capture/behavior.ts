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
}

const RECEIVER = Symbol.for("nightward.receiver");

/** Has `receive` take the calls that are made in the realm of `global`. */
export function receiveCalls(global: object, receive: (call: Call) => void): void {
  Object.defineProperty(global, RECEIVER, { value: receive, configurable: true });
}

export function isReceiving(): boolean {
  return RECEIVER in globalThis;
}

/** `setUp` says how to configure the runner. */
export function behaviorFor(setUp: string) {
  return function behavior(name: string, value: unknown, options?: BehaviorOptions): void {
    const caller = { stack: "" };
    Error.captureStackTrace(caller, behavior);
    try {
      const receive: ((call: Call) => void) | undefined = Reflect.get(globalThis, RECEIVER);
      if (receive === undefined) {
        throw Object.assign(new Error("nightward is not set up for this runner"), { hint: setUp });
      }
      receive({ name, value, options, stack: String(caller.stack) });
    } catch (cause) {
      // A refusal is about the test's value, so the runner should point at the test.
      const { message, hint } = cause as { message: string; hint?: string };
      const error = new Error(hint ? `${message}\nhint: ${hint}` : message);
      error.name = "NightwardError";
      Error.captureStackTrace(error, behavior);
      throw error;
    }
  };
}
