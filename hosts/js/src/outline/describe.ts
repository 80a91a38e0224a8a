/** Describes each statement of a file, so that the engine can tell what an edit changed. */

import { createHash } from "node:crypto";
import { statementsOf } from "./statements.ts";

/** The answer for one file, as docs/formats.md gives it. */
export function outline(source: string, path: string): object {
  try {
    const statements = statementsOf(source, path).map((statement) => {
      const { unit, place, line, column, content, defines, reads } = statement;
      const digest = createHash("sha256").update(JSON.stringify(content)).digest("hex");
      const names = { defines: sorted(defines), reads: sorted(reads) };
      return {
        unit: unit.toWellFormed(),
        place,
        line,
        column,
        fingerprint: digest.slice(0, 16),
        ...names,
      };
    });
    return { statements };
  } catch (error) {
    if (error instanceof RangeError) {
      return { error: "too deeply nested to parse" };
    }
    const { message, loc } = error as Error & { loc?: { line: number } };
    const problem = message.replace(/ \(\d+:\d+\)$/, "").toWellFormed();
    return { error: loc ? `line ${loc.line}: ${problem}` : problem };
  }
}

function sorted(names: Set<string>): string[] {
  return [...names].filter((name) => name !== "" && name.isWellFormed()).sort();
}
