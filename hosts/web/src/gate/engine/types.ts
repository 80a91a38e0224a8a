/** What crosses from the worker to the page. */

import type {
  Absence,
  Cause,
  Change,
  ChangeKind,
  Display,
  Group,
  Verdict,
} from "@nightward/web/inspect";

export type {
  Boundary,
  Cause,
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

export type Kind = ChangeKind | "judged-same" | "not-run";

/** A behavior that there is something to say about, or the policy. */
export interface Item {
  name: string;
  kind: Kind;
  /** The label of its group. The policy has none. */
  group: string | undefined;
  change?: Change;
  absence?: Absence;
  ruling?: { judge: string; reason: string };
}

export interface StatusItem {
  name: string;
  group: string | null;
  judge_model?: string;
  judge_reason?: string;
}

/** The part of `status --json` that the typed calls do not give. */
export interface Status {
  changes: StatusItem[];
  judged_same: StatusItem[];
  generated_at: string | null;
  unknown_because: string | null;
  judge: { spec: string | null; unavailable: string | null; compared_exactly: string[] } | null;
  scrub_rules: { rule: string; values: number; behaviors: string[] }[];
  masked: { values: number; behaviors: number };
  policy: { pinned: boolean; judge_override: string | null };
  tests: Record<string, number> | null;
}

export interface Report {
  /** Every fingerprint was recomputed from its value. */
  thorough: boolean;
  verdict: Verdict;
  groups: Group[];
  causes: Cause[];
  items: Item[];
  masked: string[];
  status: Omit<Status, "changes" | "judged_same">;
  /** How many signed decisions the store holds, valid or not. */
  signatures: number;
}

export interface Review extends Display {
  domainRules: Line[];
  /** The length of the whole diff, if `lines` only count some of the differences. */
  wholeLength?: number;
}

export interface Problem {
  message: string;
  hint?: string;
}
