/** The body of a table in which long runs of unchanged rows are folded away. */

import type { ComponentChildren } from "preact";
import { useMemo, useState } from "preact/hooks";
import { counted } from "../../look/words.ts";
import { useSteps } from "./parts.tsx";

interface Props<T> {
  rows: T[];
  /** How many unchanged rows stay in sight beside a changed one. */
  context: number;
  columns: number;
  noun: string;
  children(row: T): ComponentChildren;
}

/** Rows from `start` up to `end`. */
type Fold = [start: number, end: number];

const FIRST_ROWS = 150;
const ROWS_PER_UNFOLDING = 200;

function fold(rows: { changed: boolean }[], context: number, unfolded: Fold[]): (number | Fold)[] {
  // Where nothing changed, there is nothing to stand out from the rest.
  const isShown = new Uint8Array(rows.length).fill(rows.some(({ changed }) => changed) ? 0 : 1);
  rows.forEach(({ changed }, index) => {
    if (changed) isShown.fill(1, Math.max(0, index - context), index + context + 1);
  });
  for (const [start, end] of unfolded) isShown.fill(1, start, end);
  const parts: (number | Fold)[] = [];
  for (let start = 0; start < rows.length; ) {
    const next = isShown.indexOf(1, start);
    const end = Math.max(next < 0 ? rows.length : next, start + 1);
    // A fold would be no shorter than one row.
    parts.push(end - start > 1 ? [start, end] : start);
    start = end;
  }
  return parts;
}

export function FoldingBody<T extends { changed: boolean }>(props: Props<T>) {
  const { rows, context, columns, noun, children } = props;
  const [unfolded, setUnfolded] = useState<Fold[]>([]);
  const parts = useMemo(() => fold(rows, context, unfolded), [rows, context, unfolded]);
  const reopened = unfolded.reduce((total, [start, end]) => total + end - start, 0);
  const { some, more } = useSteps(parts, FIRST_ROWS, reopened);
  const unfold = ([start, end]: Fold) =>
    setUnfolded([...unfolded, [start, Math.min(end, start + ROWS_PER_UNFOLDING)]]);
  const across = (content: ComponentChildren) => (
    <tr class="fold">
      <td colSpan={columns}>{content}</td>
    </tr>
  );
  return (
    <tbody>
      {some.map((part) =>
        typeof part === "number"
          ? children(rows[part] as T)
          : across(
              <button type="button" onClick={() => unfold(part)}>
                ⋯ {counted(part[1] - part[0], `unchanged ${noun}`)}
              </button>,
            ),
      )}
      {more && across(more)}
    </tbody>
  );
}
