/** The words and the tone for each of the engine's cases. */

import { visible } from "@nightward/web/visible";
import type { Boundary, Item, Kind, Report } from "../engine/types.ts";

export type Tone = "good" | "warning" | "bad" | "accent" | "neutral";

export const KINDS: Record<Kind, { label: string; tone: Tone }> = {
  changed: { label: "changed", tone: "warning" },
  new: { label: "new", tone: "accent" },
  removed: { label: "removed", tone: "bad" },
  policy: { label: "policy", tone: "warning" },
  "judged-same": { label: "judged same", tone: "good" },
  "not-run": { label: "not run", tone: "neutral" },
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

/** Caches can be forged, so only the thorough pass may say that all is well. */
export function headline({ verdict, thorough }: Report): { label: string; tone: Tone } {
  const isUnproven = !thorough && (verdict.boundary === "intact" || verdict.boundary === "partial");
  return isUnproven ? { label: "Checking…", tone: "neutral" } : BOUNDARIES[verdict.boundary];
}

export function titleOf({ name, kind }: Item): string {
  return kind === "policy" ? "The policy" : visible(name);
}
