/** The rows of the tree, and the ways in which they nest. */

import type { CodeLine } from "./snapshot.ts";

/** VS Code converts all of a row's children in one go, so longer lists are split into ranges. */
const MOST_CHILDREN = 200;
const MOST_EXPANDED = 25;

export interface Row {
  /** Unique among its siblings, and the same from one inspection to the next. */
  key: string;
  label: string;
  description?: string;
  tooltip?: string[];
  icon?: string;
  color?: string;
  /** The change or the cause that commands on this row act on. */
  name?: string;
  cause?: string;
  /** Every change of the store is below this row, so it offers to decide on them all. */
  holdsAll?: boolean;
  /** What a click opens. */
  place?: CodeLine;
  children?: () => Row[];
  expanded?: boolean;
}

export function note(text: string, icon: string): Row {
  return { key: `note ${text}`, label: text, icon };
}

export function section<Item>(label: string, items: Item[], row: (item: Item) => Row): Row[] {
  return items.length ? [branch(label, [...new Set(items)], row)] : [];
}

export function branch<Item>(label: string, items: Item[], row: (item: Item) => Row): Row {
  return {
    key: label,
    label,
    description: items.length.toLocaleString("en"),
    children: () => ranged(items, row),
    expanded: items.length <= MOST_EXPANDED,
  };
}

export function ranged<Item>(items: Item[], row: (item: Item) => Row): Row[] {
  if (items.length <= MOST_CHILDREN) return items.map(row);
  return Array.from({ length: Math.ceil(items.length / MOST_CHILDREN) }, (_, index) => {
    const start = index * MOST_CHILDREN;
    const part = items.slice(start, start + MOST_CHILDREN);
    const label = `${start + 1} to ${start + part.length}`;
    return { key: `from ${start}`, label, children: () => part.map(row) };
  });
}
