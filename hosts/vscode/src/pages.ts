/** The texts of the read-only tabs. */

import { visible } from "@nightward/web/visible";
import type { Display, Sides } from "./engine.ts";
import type { Comparison, Finding } from "./snapshot.ts";
import { lineText, placeText } from "./text.ts";

export function diffPages({ approved, received, notes }: Sides): [string, string] {
  const comments = notes.map((note) => `// ${visible(note)}\n`).join("");
  return [valuePage(approved), comments + valuePage(received)];
}

export function reviewPage({ warnings, lines }: Display): string {
  const text = [...warnings.map((warning) => `warning: ${warning}`), ...lines.map(lineText)];
  return `${text.join("\n").trimStart()}\n`;
}

export function comparisonPage({ summary, differences }: Comparison): string {
  const lines = [summary, ...differences.flatMap(findingLines)];
  return `${lines.map(visible).join("\n")}\n`;
}

/** The line and the column, from 0, at which `after` first departs from `before`. */
export function firstDifference(before: string, after: string): [number, number] {
  let offset = 0;
  while (offset < after.length && before[offset] === after[offset]) offset++;
  const lines = after.slice(0, offset).split("\n");
  return [lines.length - 1, lines.at(-1)?.length ?? 0];
}

/**
 * Canonical text, with each line of a string as a literal of its own, so that the diff is by line.
 * A real item is always followed by a comma, so no two values get the same page.
 */
function valuePage(canonical: string | undefined): string {
  if (canonical === undefined) return "";
  const lines = canonical.split("\n").map((line) => {
    const indent = line === canonical ? "" : `${/^ */.exec(line)?.[0]}  `;
    // Every escape is matched, so that the `\n` of `\\n` is not taken for one.
    return line.replace(/(\\n)(?!")|\\./g, (match, feed) => (feed ? `\\n"\n${indent}"` : match));
  });
  return `${lines.join("\n")}\n`;
}

function findingLines(finding: Finding): string[] {
  const code = [...finding.imports, ...finding.call.split("\n")];
  const outcomes = [`    before  ${finding.before}`, `    now     ${finding.now}`];
  return ["", placeText(finding), ...code.map((line) => `  ${line}`), ...outcomes];
}
