import type { Item, Report } from "../engine/types.ts";
import type { Marks } from "./marks.ts";
import type { Route } from "./route.ts";

type Test = (item: Item, marks: Marks) => boolean;

/** What the route's `only` may be: a label, and who passes. */
export const STATES = new Map<string, [string, Test]>([
  ["unreviewed", ["Not reviewed", (item, marks) => !!item.change && !marks.isReviewed(item)]],
  ["reviewed", ["Reviewed", (item, marks) => marks.isReviewed(item)]],
  ["outliers", ["With an outlier", isOutlier]],
  ["rejected", ["Rejected", isRejected]],
  ["judged", ["Judged", (item) => item.ruling !== undefined]],
]);

export function isRejected({ change }: Item): boolean {
  return change?.rejection !== undefined;
}

export function isOutlier({ kind, change }: Item): boolean {
  return kind === "changed" && !change?.explained;
}

/** Behaviors that have not moved are listed only when they are searched for or asked for. */
export function candidates({ items, others }: Report, { kind, search }: Route): Item[] {
  return search?.trim() || kind === others[0]?.kind ? [...items, ...others] : items;
}

export function filterItems(items: Item[], route: Route, marks: Marks): Item[] {
  const { behavior, cause, group, kind, only = "", search = "" } = route;
  const words = search.toLowerCase().split(/\s+/).filter(Boolean);
  const hasState = STATES.get(only)?.[1] ?? (() => true);
  const hasWords = (item: Item) => {
    const text = `${item.name} ${item.group ?? ""} ${item.change?.test ?? ""}`.toLowerCase();
    return words.every((word) => text.includes(word));
  };
  return items.filter(
    (item) =>
      (!kind || item.kind === kind) &&
      (!group || item.group === group) &&
      (!cause || item.change?.causes.includes(cause)) &&
      // Opening a change reviews it, which must not take it from under the reader.
      (hasState(item, marks) || (only === "unreviewed" && item.name === behavior)) &&
      (words.length === 0 || hasWords(item)),
  );
}
