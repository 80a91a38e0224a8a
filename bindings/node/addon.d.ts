/**
 * The addon built from this folder: the component in wasmtime, over the disk store.
 *
 * Records and variants have the shapes that jco gives the types of `wit/`, which documents them.
 * Whatever returns a promise works off the main thread. A failure is an `EngineError`.
 */

export interface EngineError extends Error {
  /** An `error-kind`, such as `not-reviewed`. */
  kind: string;
  hint?: string;
}

export interface Page {
  start: number;
  count: number;
}

export type Line = { style: string; text: string }[];

export interface Receipt {
  name: string;
  token: string;
}

export interface Site {
  /** From the project root. */
  file: string;
  /** From 1. */
  line: number;
}

export interface Behavior {
  name: string;
  alternatives: string[];
  group?: string;
  semantic: boolean;
  scrub: boolean;
  /** ASCII-escaped JSON. */
  value: string;
  test: string;
  file: string;
  attempt: number;
  site?: Site;
}

export interface Verdict {
  boundary: "unknown" | "stale" | "breached" | "incomplete" | "partial" | "intact";
  counts: Record<
    "total" | "unchanged" | "new" | "changed" | "removed" | "notRun" | "judgedSame",
    number
  >;
  digest: string;
  staleBecause: string[];
  incompleteBecause: string[];
  conflicts: string[];
}

export interface Change {
  name: string;
  kind: "new" | "changed" | "removed" | "policy";
  group?: string;
  token: string;
  depth: "brief" | "light" | "standard" | "detailed" | "exhaustive";
  test?: string;
  site?: Site;
  rejection?: { by: string; reason?: string };
  reviewed: boolean;
  causes: string[];
  explained: boolean;
  renamed?: string;
}

export interface NotRun {
  name: string;
  group?: string;
  why: "deselected" | "skipped" | "failed" | "unstable";
}

export interface Cause {
  id: string;
  path: string;
  summary: string;
  differences: number;
  behaviors: number;
  example: string;
}

export interface Sides {
  approved?: string;
  received?: string;
  /** What differs outside the two texts, for people. */
  notes: string[];
}

export interface Picture {
  /** `image/png` or `image/jpeg`. */
  mediaType: string;
  bytes: Uint8Array;
}

export interface PictureChange {
  path: string;
  approved?: Picture;
  received?: Picture;
  difference?: Picture;
  summary: string;
}

export interface Display {
  lines: Line[];
  warnings: string[];
  receipts: Receipt[];
}

export type Decision =
  | { tag: "approve-all" }
  | { tag: "approve-one"; val: string }
  | { tag: "approve-names" | "approve-groups" | "approve-causes" | "remove-names"; val: string[] }
  | { tag: "reject"; val: [names: string[], reason: string | undefined] };

export class Project {
  /** Finds the project as the command line does. Nothing is created. */
  constructor(cwd: string, store?: string);
  readonly root: string;
  readonly store: string;
  recorder(probe: boolean): Recorder;
  /** Takes the store's lock and starts a run. */
  begin(capturedBy: string): Promise<Run>;
  inspect(): Promise<Inspection>;
  /**
   * Takes the lock, inspects afresh, and makes all of the decisions or none. Says what it did.
   * With `shown`, only those receipts count as reviewed, whatever has been marked since.
   * `sign` signs with git's `user.signingkey`. If that fails, as `bad-signature`, nothing is changed.
   */
  decide(decisions: Decision[], shown?: Receipt[], sign?: boolean): Promise<Line[]>;
}

export class Recorder {
  /** Returns the shard line, with its line feed. */
  capture(behavior: Behavior): string;
  /** If so, call `setClock` before each capture. */
  needsClock(): boolean;
  /** The time as the test sees it, in seconds since 1970, and how far local time is ahead of UTC. */
  setClock(seconds: number, utcOffset: number): void;
}

export class Run {
  readonly shardFolder: string;
  /** Gives the verdict and releases the lock. */
  finish(exitCode: number): Promise<void>;
}

export class Inspection {
  verdict(): Promise<Verdict>;
  changes(page: Page): Promise<Change[]>;
  notRun(page: Page): Promise<NotRun[]>;
  causes(page: Page): Promise<Cause[]>;
  /** The ids of causes that move the same behaviors, in lists of two or more. */
  joinedCauses(): Promise<string[][]>;
  /** What `nightward compare --json` last printed, unless the code has moved since. */
  lastComparison(): Promise<string | undefined>;
  /** The folders below which an edit can make the verdict stale, from the project root. */
  watchedRoots(): Promise<string[]>;
  /** Whether the store has an `allowed_signers` file. */
  listsSigners(): Promise<boolean>;
  sides(name: string): Promise<Sides>;
  /** The first 20 images of a behavior that differ, or of all its images if none does. */
  pictures(name: string): Promise<PictureChange[]>;
  /** The review that `nightward review` prints for these names and causes. It marks nothing. */
  review(names: string[], causes: string[]): Promise<Display>;
  mark(receipts: Receipt[]): Promise<void>;
  statusJson(): Promise<string>;
  /** Frees the engine's memory now, in place of at the next garbage collection. */
  close(): void;
}
