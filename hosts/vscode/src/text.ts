/** Makes text that came from a project safe to show, and words the verdict. */

import { visible } from "@nightward/web/visible";
import type { Line } from "./engine.ts";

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
