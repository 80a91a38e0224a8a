/** Lines up two canonical texts. This is for reading only: the engine says what differs. */

import { diffArrays } from "diff";

export interface LinePair {
  changed: boolean;
  /** The number of a line and its text. */
  old?: [number, string];
  new?: [number, string];
}

export interface SideBySide {
  rows: LinePair[];
  /** There were too many edits to align, so lines are paired by their place. */
  byPosition: boolean;
}

const MOST_EDITS = 3000;

export function sideBySide(approved: string | undefined, received: string | undefined): SideBySide {
  const [old, fresh] = [linesOf(approved), linesOf(received)];
  const rows: LinePair[] = [];
  let [oldAt, newAt] = [0, 0];
  const pair = (oldCount: number, newCount: number) => {
    for (let index = 0; index < Math.max(oldCount, newCount); index++) {
      const left = index < oldCount ? old[oldAt++] : undefined;
      const right = index < newCount ? fresh[newAt++] : undefined;
      rows.push({
        changed: left === undefined || right === undefined || bare(left) !== bare(right),
        old: left === undefined ? undefined : [oldAt, left],
        new: right === undefined ? undefined : [newAt, right],
      });
    }
  };

  const hasBoth = approved !== undefined && received !== undefined;
  const parts = hasBoth
    ? diffArrays(old.map(bare), fresh.map(bare), { maxEditLength: MOST_EDITS })
    : [];
  let [removed, added] = [0, 0];
  for (const part of parts ?? []) {
    if (part.removed) removed += part.count;
    else if (part.added) added += part.count;
    else {
      pair(removed, added);
      pair(part.count, part.count);
      [removed, added] = [0, 0];
    }
  }
  pair(old.length - oldAt, fresh.length - newAt);
  return { rows, byPosition: parts === undefined };
}

/** An approved value that has nothing to be compared with. */
export function oneSide(approved: string | undefined): SideBySide {
  const rows = linesOf(approved).map(
    (line, index): LinePair => ({ changed: false, old: [index + 1, line] }),
  );
  return { rows, byPosition: false };
}

/** Text with line feeds in it is broken there too, so that one line of a letter can differ. */
function linesOf(text: string | undefined): string[] {
  const broken = text?.replace(/\\./g, (sequence) => (sequence === "\\n" ? "\\n\n" : sequence));
  return broken?.split("\n") ?? [];
}

/** A line gains a comma when an item is added after it, which is no change to that line. */
function bare(line: string): string {
  return line.endsWith(",") ? line.slice(0, -1) : line;
}
