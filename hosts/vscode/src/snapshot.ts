/** What one inspection says, fetched a page at a time so that other extensions get their turn. */

import type { Cause, Change, Inspection, NotRun, Page, Verdict } from "./engine.ts";
import { Problem } from "./problem.ts";

const PAGE_SIZE = 250;

export interface Snapshot {
  verdict: Verdict;
  changes: Change[];
  causes: Cause[];
  notRun: NotRun[];
  unknownBecause?: string;
}

/** A store that cannot be read has no verdict. */
export type Reading = Snapshot | Problem;

export async function readSnapshot(inspection: Inspection): Promise<Snapshot> {
  const verdict = await inspection.verdict();
  const bare = { verdict, changes: [], causes: [], notRun: [] };
  if (verdict.boundary === "unknown") {
    const status: { unknown_because: string } = JSON.parse(await inspection.statusJson());
    return { ...bare, unknownBecause: status.unknown_because };
  }
  try {
    return {
      verdict,
      changes: await everyPage((page) => inspection.changes(page)),
      causes: await everyPage((page) => inspection.causes(page)),
      notRun: await everyPage((page) => inspection.notRun(page)),
    };
  } catch (error) {
    // The values of a stale verdict may be gone, as they are while a run is under way.
    if (verdict.boundary === "stale" && Problem.from(error).kind === "stale") return bare;
    throw error;
  }
}

async function everyPage<Item>(fetch: (page: Page) => Promise<Item[]>): Promise<Item[]> {
  const items: Item[] = [];
  for (;;) {
    const page = await fetch({ start: items.length, count: PAGE_SIZE });
    items.push(...page);
    if (page.length < PAGE_SIZE) return items;
  }
}
