/** How each state of a store is named and drawn. */

import { Problem } from "./problem.ts";
import type { Reading } from "./snapshot.ts";
import { counted } from "./text.ts";

/** In the order in which they claim the status bar, where there are several stores. */
export const LOOKS = {
  error: { icon: "error", tone: "error" },
  breached: { icon: "error", tone: "error" },
  stale: { icon: "history", tone: "warning" },
  incomplete: { icon: "warning", tone: "warning" },
  unknown: { icon: "question", tone: undefined },
  partial: { icon: "circle-large-outline", tone: "warning" },
  reading: { icon: "sync~spin", tone: undefined },
  intact: { icon: "pass", tone: undefined },
} as const;

export type State = keyof typeof LOOKS;

function stateOf(reading: Reading | undefined): State {
  if (!reading) return "reading";
  return reading instanceof Problem ? "error" : reading.verdict.boundary;
}

function countOf(reading: Reading | undefined): number {
  if (!reading || reading instanceof Problem) return 0;
  const { boundary, counts } = reading.verdict;
  if (boundary === "breached") return reading.changes.length;
  if (boundary === "intact") return counts.unchanged;
  return boundary === "partial" || boundary === "incomplete" ? counts.notRun : 0;
}

function unreachedOf(reading: Reading | undefined): number {
  return !reading || reading instanceof Problem ? 0 : reading.unreached.length;
}

const COUNTS: Partial<Record<State, string>> = {
  breached: "unapproved",
  intact: "unchanged",
  partial: "not run",
  incomplete: "not run",
};

/** The state that most needs attention, with the count of the stores that are in it. */
export function headline(readings: (Reading | undefined)[]): { state: State; text: string } {
  const states = readings.map(stateOf);
  const state = (Object.keys(LOOKS) as State[]).find((one) => states.includes(one)) ?? "reading";
  const inState = readings.filter((reading) => stateOf(reading) === state);
  const count = inState.reduce((sum, reading) => sum + countOf(reading), 0);
  const text = count ? `${state} (${count.toLocaleString("en")} ${COUNTS[state]})` : state;
  const unreached = inState.reduce((sum, reading) => sum + unreachedOf(reading), 0);
  if (state !== "intact" || unreached === 0) return { state, text };
  return { state, text: `${text}, but ${counted(unreached, "changed line")} ran in no capture` };
}
