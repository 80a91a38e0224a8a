/** Hands the calls of one test file to the engine's recorder, and its lines to a shard. */

import type { Recorder } from "../engine/index.ts";
import { unlessFailing } from "../engine/wasm/layout.ts";
import { type Call, refusalText } from "./behavior.ts";
import { type Realm, readClock, shiftClock } from "./clock.ts";
import type { NewlyKept } from "./convert.ts";
import { encode } from "./encode.ts";
import { IS_PROBE, project, siteOf, withoutRoot } from "./project.ts";
import type { Shard } from "./shard.ts";

export interface Attempt {
  test: string;
  file: string;
  /** Counts from 0. */
  attempt: number;
}

const OPTION_TYPES = new Map([
  ["group", "string"],
  ["semantic", "boolean"],
  ["scrub", "boolean"],
]);

export class Capturer {
  readonly #shard: Shard;
  readonly #realm: Realm;
  #recorder?: Recorder;

  /** Each runner makes one before it loads a test file. */
  constructor(shard: Shard, realm: Realm = globalThis) {
    this.#shard = shard;
    this.#realm = realm;
    shiftClock(realm);
    if (project.backend === "wasm") {
      // It reads files through `fs`, which a test may fake. The first capture reports a failure.
      this.#recorder = unlessFailing(() => project.recorder(IS_PROBE));
    }
  }

  /**
   * A refusal is recorded before it is thrown, because the test may swallow it. One that belongs
   * to no test is held against `file`.
   */
  capture(call: Call, file: string, findAttempt: () => Attempt): void {
    let attempt: Attempt | undefined;
    try {
      attempt = findAttempt();
      this.#record(call, attempt);
    } catch (error) {
      this.#shard.refuse(attempt?.test ?? file, attempt?.attempt ?? 0, refusalText(error));
      throw error;
    }
  }

  #record(call: Call, attempt: Attempt): void {
    const { name, options = {}, stack } = call;
    checkText("a behavior's name", name);
    checkOptions(options);
    const { group, semantic = false, scrub = true } = options;
    this.#recorder ??= project.recorder(IS_PROBE);
    if (this.#recorder.needsClock()) {
      this.#recorder.setClock(...readClock(this.#realm));
    }
    const kept: NewlyKept = new Set();
    const line = this.#recorder.capture({
      ...attempt,
      name: withoutRoot(name),
      alternatives: [],
      group,
      semantic,
      scrub,
      value: encodeFor(call, kept),
      site: siteOf(stack),
    });
    const note = kept.size > 0 ? `"newly_kept":${JSON.stringify([...kept].sort())},` : "";
    this.#shard.append(`{${note}${line.slice(1)}`);
  }
}

/**
 * The test that a call belongs to. `origin` is the one whose code led to the call; a hook, or a
 * callback that was set up before the tests, has none.
 */
export function owner<Test>(origin: Test | undefined, running: ReadonlySet<Test>): Test {
  const [test, another] = origin === undefined ? running : [origin];
  if (test === undefined) {
    throw refusal("`behavior` was called while no test was running", "call it inside a test");
  }
  if (another !== undefined) {
    const message = "`behavior` cannot tell which of the concurrent tests called it";
    throw refusal(message, "call it from the test's own function");
  }
  if (!running.has(test)) {
    throw refusal("`behavior` was called after its test had ended", "is an `await` missing?");
  }
  return test;
}

function refusal(message: string, hint: string): Error {
  return Object.assign(new Error(message), { hint });
}

function encodeFor({ name, value, environment }: Call, kept: NewlyKept): string {
  try {
    return encode(value, kept, environment);
  } catch (error) {
    throw new Error(`behavior \`${name}\`: ${(error as Error).message}`);
  }
}

function checkOptions(options: object): void {
  if (typeof options !== "object" || options === null) {
    throw refusal("a behavior's options must be an object", 'write them as `{ group: "cart" }`');
  }
  for (const [key, value] of Object.entries(options)) {
    const type = OPTION_TYPES.get(key);
    if (type === undefined) {
      throw refusal(
        `\`behavior\` has no option \`${key}\``,
        "it has `group`, `semantic` and `scrub`",
      );
    }
    if (value !== undefined && type === "string") {
      checkText(`a behavior's ${key}`, value);
    } else if (value !== undefined && typeof value !== type) {
      throw new Error(`the option \`${key}\` must be a ${type}, not ${typeof value}`);
    }
  }
}

function checkText(what: string, text: unknown): void {
  if (typeof text !== "string") {
    throw new Error(`${what} must be a string, not ${text === null ? text : typeof text}`);
  }
  if (!text.isWellFormed()) {
    throw new Error(`${what} must be valid Unicode, but ${JSON.stringify(text)} holds a surrogate`);
  }
}
