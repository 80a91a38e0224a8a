/** What crosses from the worker to the page. */

import type {
  Absence,
  Change,
  ChangeKind,
  Display,
  Cause as EngineCause,
  Group,
  Verdict,
} from "@nightward/web/inspect";

export type {
  Boundary,
  Change,
  Counts,
  Group,
  Inspection,
  LocatedDifference,
  PathStep,
  ReviewLine,
  RuleTrial,
} from "@nightward/web/inspect";

export type Line = Display["lines"][number];
export type Receipt = Display["receipts"][number];

/** `approved`: it has a baseline, and there is no capture to compare that with. */
export type Kind = ChangeKind | "judged-same" | "not-run" | "unchanged" | "approved";

/** A place in the project's code. */
export interface Hunk {
  file: string;
  line: number;
  function?: string | null;
}

export interface Cause extends EngineCause {
  /** The edits that can explain it. */
  hunks: Hunk[];
}

/** A behavior, or the policy. */
export interface Item {
  name: string;
  kind: Kind;
  /** The label of its group. The policy has none. */
  group: string | undefined;
  change?: Change;
  /** Of the old and the new value alone. */
  valueToken?: string;
  hunks?: Hunk[];
  absence?: Absence;
  ruling?: { judge: string; reason: string };
}

export interface StatusItem {
  name: string;
  group: string | null;
  hunks?: Hunk[];
  judge_model?: string;
  judge_reason?: string;
}

/** The part of `status --json` that the typed calls do not give. */
export interface Status {
  changes: StatusItem[];
  judged_same: StatusItem[];
  causes: { id: string; hunks?: Hunk[] }[];
  generated_at: string | null;
  unknown_because: string | null;
  judge: { spec: string | null; unavailable: string | null; compared_exactly: string[] } | null;
  scrub_rules: { rule: string; values: number; behaviors: string[] }[];
  masked: { values: number; behaviors: number };
  policy: { pinned: boolean; judge_override: string | null };
  tests: Record<string, number> | null;
  /** The changed lines that ran in no capture. Null if that is not known. */
  unreached: Hunk[] | null;
  reach: { base: string; changed_lines: number; unknown: string[] } | null;
  /** How many tests were not run again. */
  carried: number;
}

/** A call, a test or a captured value on which the old code and the new disagree. */
export interface Finding extends Hunk {
  kind: "call" | "test" | "capture";
  imports: string[];
  call: string;
  before: string;
  now: string;
}

/** The part of `compare --json` that the page shows. */
export interface Comparison {
  summary: string;
  base: string;
  differences: Finding[];
  unreached: Hunk[];
  doubt: { message: string; hint?: string } | null;
}

/** A behavior's differences that no cause explains, oddest first. */
export interface Outlier {
  name: string;
  differences: Line[][];
}

/** Where a bundle says that it was packed. */
export interface Origin {
  project?: string;
  /** The store, if it is not the default one. */
  dir?: string;
}

export interface Report {
  /** Every fingerprint was recomputed from its value. */
  thorough: boolean;
  verdict: Verdict;
  groups: Group[];
  causes: Cause[];
  /** The ids of causes that move the same behaviors. */
  joined: string[][];
  /** Only the oddest. */
  outliers: Outlier[];
  /** What there is something to say about. */
  items: Item[];
  /** Every other behavior. */
  others: Item[];
  masked: string[];
  status: Omit<Status, "changes" | "judged_same" | "causes">;
  /** The last `nightward compare`, if it was about the code of this run. */
  comparison?: Comparison;
  /** How many signed decisions the store holds, valid or not. */
  signatures: number;
  origin: Origin;
}

export interface Review extends Display {
  domainRules: Line[];
  /** The length of the whole diff, if `lines` only count some of it. */
  wholeLength?: number;
}

export interface Problem {
  message: string;
  hint?: string;
}
