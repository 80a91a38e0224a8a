/** What `nightward compare` found about the edit of one task. */

import { fields, isFields, quantity, records, text } from "./loose.ts";

export interface Comparison {
  differences: { place: string; call: string; before: string; now: string }[];
  /** The changed lines that nothing ran, as `file:3, 4` for each file. */
  unreached: string[];
  /** Why `compare` could not tell. Empty if it could. */
  unchecked: string;
  /** How many more inputs and lines the task's compare.json has. */
  leftOut: number;
}

export function readComparison(value: unknown): Comparison | null {
  if (!isFields(value)) return null;
  const couldTell = value.conclusion === "differs" || value.conclusion === "none-found";
  const byFile = Map.groupBy(records(value.unreached), (place) => text(place.file));
  return {
    differences: records(value.differences).map((found) => ({
      place: `${text(found.file)}:${text(found.line)}`,
      call: text(found.call),
      before: text(found.before),
      now: text(found.now),
    })),
    unreached: [...byFile].map(
      ([file, places]) => `${file}:${places.map((place) => text(place.line)).join(", ")}`,
    ),
    unchecked: couldTell ? "" : text(fields(value.doubt).message) || "no reason was given",
    leftOut: quantity(value.left_out) ?? 0,
  };
}
