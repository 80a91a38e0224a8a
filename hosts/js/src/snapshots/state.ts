/**
 * Takes over the `SnapshotState` of one Jest or Vitest file (docs/existing-tests.md).
 *
 * Every snapshot matcher ends in its `match`, custom ones too, and only after the property
 * matchers have passed. The two runners' classes are alike, and neither is a public interface.
 */

import { createHash } from "node:crypto";
import type { Call } from "../capture/behavior.ts";
import { fileLabel, siteOf, withoutRoot } from "../capture/project.ts";
import { fromRaw, fromSerialized } from "./stored.ts";

/** What `nightward import` learns of one snapshot. */
export interface Fact {
  name: string;
  file: string;
  equal: boolean;
  left_out: string[];
}

/** One attempt at a test. */
export interface Taker {
  id: string;
  file: string;
  /** What the runner puts before a hint. */
  hintPrefix: string;
  /** The names so far. */
  names: Set<string>;
  facts: Fact[];
}

export interface Runner {
  /** None leaves the assertion with the runner. */
  taker(): Taker | undefined;
  capture(call: Call): void;
  /** Whether this text from a snapshot file or an inline snapshot is that of the value. */
  isEqual(expected: string, text: string): boolean;
}

interface Assertion {
  testName: string;
  received: unknown;
  isInline?: boolean;
  inlineSnapshot?: string;
  /** Made where the test called the matcher. */
  error?: Error;
  rawSnapshot?: { file: string; content?: string };
}

interface Match {
  pass: boolean;
  key: string;
  actual: string;
}

export interface SnapshotState {
  match(assertion: Assertion): Match;
  snapshotPath?: string;
  _snapshotPath?: string;
  _snapshotData: Record<string, string | undefined>;
}

// Read now, because tests replace the environment.
const IS_IMPORTING = process.env.NIGHTWARD_IMPORT === "1";
/** A title can be longer than a name may be. */
const LONGEST_NAME = 1000;

export function takeOver(state: SnapshotState, runner: Runner): void {
  const own = state.match;
  Object.assign(state, {
    _updateSnapshot: "none",
    save: () => ({ deleted: false, saved: false }),
    getUncheckedCount: () => 0,
    getUncheckedKeys: () => [],
  });
  state.match = function match(assertion) {
    const taker = runner.taker();
    if (taker === undefined) {
      return own.call(state, assertion);
    }
    const result = serialize(state, own, assertion);
    const { received, rawSnapshot, testName } = assertion;
    const isRaw = rawSnapshot !== undefined && typeof received === "string";
    const text = result.actual;
    const { value, scrub, leftOut } = isRaw ? fromRaw(text) : fromSerialized(text, received);
    const name = newName(taker, testName);
    const stack = callerStack(assertion.error);
    runner.capture({ name, value, options: { group: taker.file, scrub }, stack });
    if (IS_IMPORTING) {
      const [file, equal] = compare(state, runner, assertion, result, stack);
      taker.facts.push({ name, file, equal, left_out: leftOut });
    }
    return { ...result, pass: true };
  };
}

/** A match that finds no snapshot gives the value's text and its key, and counts the key as used. */
function serialize(state: SnapshotState, own: SnapshotState["match"], assertion: Assertion): Match {
  const uncounted = { _incrementSnapshotCount() {}, _unmatched: { increment() {} } };
  const empty = Object.assign(Object.create(state), uncounted, {
    _snapshotData: Object.create(null),
  });
  const rawSnapshot = assertion.rawSnapshot && { file: assertion.rawSnapshot.file };
  const result = own.call(empty, { ...assertion, isInline: false, rawSnapshot });
  if (result.pass || typeof result.actual !== "string") {
    throw new Error("nightward-gate cannot take snapshots from this version of the test runner");
  }
  return result;
}

function compare(
  state: SnapshotState,
  runner: Runner,
  { isInline, inlineSnapshot, rawSnapshot }: Assertion,
  { key, actual }: Match,
  stack: string,
): [file: string, isEqual: boolean] {
  if (rawSnapshot !== undefined) {
    const { file, content } = rawSnapshot;
    // Vitest allows for a checkout that has changed the line ends.
    const isConverted = content?.includes("\r\n") && !actual.includes("\r\n");
    return [fileLabel(file), actual === (isConverted ? content?.replace(/\r\n?/g, "\n") : content)];
  }
  const expected = isInline ? inlineSnapshot : state._snapshotData[key];
  const path = state.snapshotPath ?? state._snapshotPath;
  const file = isInline ? siteOf(stack)?.file : path && fileLabel(path);
  return [file ?? "", Boolean(file) && expected !== undefined && runner.isEqual(expected, actual)];
}

function newName({ id, hintPrefix, names }: Taker, testName: string): string {
  const hint = testName.startsWith(hintPrefix) ? testName.slice(hintPrefix.length) : "";
  for (let number = 1; ; number++) {
    const suffix = hint === "" ? number : number === 1 ? hint : `${hint}#${number}`;
    const name = shortened(withoutRoot(`${id}#${suffix}`)).toWellFormed();
    if (!names.has(name)) {
      names.add(name);
      return name;
    }
  }
}

function shortened(name: string): string {
  if (name.length <= LONGEST_NAME) {
    return name;
  }
  const digest = createHash("sha256").update(name).digest("hex");
  return `${name.slice(0, LONGEST_NAME)}~${digest.slice(0, 16)}`;
}

/** The frames of the project's own code. After `resolves`, only `error` has any. */
function callerStack(error?: Error): string {
  const { stackTraceLimit } = Error;
  Error.stackTraceLimit = 50;
  const frames = `${new Error().stack}\n${error?.stack}`.split("\n");
  Error.stackTraceLimit = stackTraceLimit;
  const isOwn = (frame: string) => frame.includes(import.meta.dirname.replaceAll("\\", "/"));
  return frames
    .filter((frame) => !/[\\/]node_modules[\\/]/.test(frame) && !isOwn(frame))
    .join("\n");
}
