/** Causes that move the same behaviors are one thing that happened, and are shown and decided as one. */

import type { Cause, Change, Hunk, Report } from "../engine/types.ts";

export interface Joined {
  /** Largest first. */
  causes: [Cause, ...Cause[]];
  ids: string[];
}

/** Every cause is in exactly one. Largest first. */
export function joinedCauses({ causes, joined }: Report): Joined[] {
  const leaders = new Map(joined.flatMap((ids) => ids.map((id) => [id, ids[0]])));
  return [...Map.groupBy(causes, ({ id }) => leaders.get(id) ?? id).values()].map((causes) => ({
    causes: causes as Joined["causes"],
    ids: causes.map(({ id }) => id),
  }));
}

export function membersOf({ items }: Report, { ids }: Joined): Change[] {
  return items.flatMap(({ change }) =>
    change?.causes.some((id) => ids.includes(id)) ? change : [],
  );
}

export function hunksOf({ causes }: Joined): Hunk[] {
  const all = causes.flatMap(({ hunks }) => hunks);
  return [...new Map(all.map((hunk) => [`${hunk.line} ${hunk.file}`, hunk])).values()];
}
