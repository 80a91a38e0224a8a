/** The words and the tone for each of the engine's cases. */

import type { Boundary, Item, Kind, Report } from "../engine/types.ts";
import type { Standing } from "./showing.ts";

export type Tone = "good" | "warning" | "bad" | "accent" | "neutral";

export const KINDS: Record<Kind, { label: string; tone: Tone }> = {
  changed: { label: "changed", tone: "warning" },
  new: { label: "new", tone: "accent" },
  removed: { label: "removed", tone: "bad" },
  policy: { label: "policy", tone: "warning" },
  "judged-same": { label: "judged same", tone: "good" },
  "not-run": { label: "not run", tone: "neutral" },
  unchanged: { label: "unchanged", tone: "neutral" },
  approved: { label: "approved", tone: "neutral" },
};

export const ABSENCES: Record<NonNullable<Item["absence"]>, string> = {
  deselected: "its test was not selected",
  skipped: "its test was skipped",
  failed: "its test failed",
  unstable: "it gave different values in one run",
};

const BOUNDARIES: Record<Boundary, { label: string; tone: Tone }> = {
  unknown: { label: "Unknown", tone: "neutral" },
  stale: { label: "Stale", tone: "warning" },
  breached: { label: "Breached", tone: "bad" },
  incomplete: { label: "Incomplete", tone: "bad" },
  partial: { label: "Partial", tone: "warning" },
  intact: { label: "Intact", tone: "good" },
};

/** Caches can be forged and projects move on, so only the thorough pass of the latest bundle may say that all is well. */
export function isUnproven({ verdict, thorough }: Report, standing: Standing): boolean {
  const isWell = verdict.boundary === "intact" || verdict.boundary === "partial";
  return isWell && (!thorough || standing === "behind");
}

export function headline(report: Report, standing: Standing): { label: string; tone: Tone } {
  if (standing === "gone") return { label: "Disconnected", tone: "neutral" };
  if (isUnproven(report, standing)) return { label: "Checking…", tone: "neutral" };
  return BOUNDARIES[report.verdict.boundary];
}

export function titleOf({ name, kind }: Item): string {
  return kind === "policy" ? "The policy" : name;
}
