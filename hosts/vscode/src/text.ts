/** Makes text that came from a project safe to show, and words the verdict. */

import type { Line } from "./engine.ts";

const WORD_JOINER = "\u2060";
const UNSEEN = /[\p{Cc}\p{Bidi_Control}\p{Zl}\p{Zp}]/gu;

/** One line, with nothing in it that hides or reorders its neighbors. */
export function visible(text: string): string {
  return text.replace(UNSEEN, (unit) => `\\u${unit.charCodeAt(0).toString(16).padStart(4, "0")}`);
}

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
