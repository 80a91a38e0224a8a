/** Makes text that came from a project safe to show, and words what several views name. */

import { visible } from "@nightward/web/visible";
import type { Cause, Change, Line } from "./engine.ts";
import type { CodeLine, Finding } from "./snapshot.ts";

const WORD_JOINER = "\u2060";

/** As `visible`, for where VS Code turns `$(name)` into an icon or `[text](target)` into a link. */
export function inert(text: string): string {
  return visible(text).replace(/(?<=[$\]])\(/g, `${WORD_JOINER}(`);
}

export function counted(count: number, noun: string): string {
  return `${count.toLocaleString("en")} ${noun}${count === 1 ? "" : "s"}`;
}

export function someOf(items: string[], most: number): string {
  const rest = items.length - most;
  return items.slice(0, most).join(", ") + (rest > 0 ? ` and ${rest} more` : "");
}

export function lineText(line: Line): string {
  return line.map((span) => span.text).join("");
}

/** Such as `shop.py:3  fee`. */
export function placeText(place: CodeLine): string {
  return [`${place.file}:${place.line}`, place.function].filter(Boolean).join("  ");
}

export function causeText({ path, summary }: Cause): string {
  return `${path}  ${summary}`;
}

/** One cause in full, or the paths of several. */
export function causesText(causes: [Cause, ...Cause[]]): string {
  if (causes.length === 1) return causeText(causes[0]);
  return someOf([...new Set(causes.map(({ path }) => path))], 3);
}

/** Such as `changed, reviewed`. */
export function stateText(change: Change): string {
  const state = change.rejection ? "rejected" : change.reviewed && "reviewed";
  return state ? `${change.kind}, ${state}` : change.kind;
}

export function rejectionNote({ rejection }: Change): string[] {
  if (!rejection) return [];
  return [`Rejected by ${rejection.by}${rejection.reason ? `: ${rejection.reason}` : ""}`];
}

export function hunksNote(hunks: CodeLine[]): string[] {
  return hunks.length > 0 ? [`Edits that can explain it: ${someOf(hunks.map(placeText), 3)}`] : [];
}

/** A call of several lines, on one. */
export function callText({ call }: Finding): string {
  return call.split("\n").join("; ");
}
