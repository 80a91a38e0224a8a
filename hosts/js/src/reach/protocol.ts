/** What the plugin, the probes, the workers and the reporter of one Vitest process agree on. */

/** `[line, column]`, or a line, which stands for every statement that starts on it. */
export type Position = [line: number, column: number] | number;

/** The global function that a probe calls, with its number. */
export const PROBE = "__nightward_ran";
/** Comes before a probe. Both coverage providers read it, and `@preserve` gets it past the compiler. */
export const NOT_COVERED = "/* istanbul ignore next -- @preserve */";
/** The key of the requested files in what Vitest provides, and of `Hits` in a file's `meta`. */
export const KEY = "nightward:reach";

export interface RequestedFile {
  /** As the request spells it. */
  label: string;
  /** With links resolved and with `/`, as Vite spells it. */
  path: string;
  positions: Position[];
  /** The number of the first position's probe. The others follow. */
  first: number;
}

/** What the worker of one test file saw. */
export interface Hits {
  /** The probes that ran, by the id of a test, a `describe` or the file. */
  tasks: Record<string, number[]>;
  /** Those that ran outside any test or hook. */
  loaded: number[];
  /** Those that ran for one of several concurrent tests, with no telling which. */
  unclear: number[];
  /** The requested files that Node loaded itself, and so with no probes. */
  bypassed: string[];
}
