/** What one inspection says, fetched a page at a time so that other extensions get their turn. */

import path from "node:path";
import type { Cause, Change, Inspection, NotRun, Page, Verdict } from "./engine.ts";
import { checkoutOf } from "./places.ts";
import { Problem } from "./problem.ts";

const PAGE_SIZE = 250;

/** A line as the engine names it. */
interface NamedLine {
  file: string;
  /** From 1. */
  line: number;
  function?: string | null;
}

export interface CodeLine extends NamedLine {
  /** `file`, made absolute. */
  path: string;
}

interface Outcomes {
  imports: string[];
  call: string;
  before: string;
  now: string;
}

/** An input on which `nightward compare` saw the old code and the new disagree. */
export type Finding = CodeLine & Outcomes;

/** The keys of `docs/schemas/compare.json` that are shown. */
export interface Comparison<Line = CodeLine> {
  summary: string;
  differences: (Line & Outcomes)[];
  unreached: Line[];
  doubt: { message: string; hint: string } | null;
}

/** The keys of `docs/schemas/status.json` that the engine gives in no other way. */
interface Status {
  unknown_because?: string | null;
  changes?: { name: string; hunks?: NamedLine[] }[];
  causes?: { id: string; hunks?: NamedLine[] }[];
  unreached?: NamedLine[] | null;
  reach?: { unknown: string[] } | null;
  carried?: number;
}

export interface Snapshot {
  verdict: Verdict;
  changes: Change[];
  causes: Cause[];
  /** The ids of causes that move the same behaviors. */
  joined: string[][];
  notRun: NotRun[];
  unknownBecause?: string;
  /** The edits that can explain a change, by its name, and a cause, by its id. */
  hunks: { ofChange: Map<string, CodeLine[]>; ofCause: Map<string, CodeLine[]> };
  /** Changed lines that no capturing test ran. */
  unreached: CodeLine[];
  /** Changed files of which that is not known. */
  reachUnknown: string[];
  /** The number of tests whose results were carried over from an earlier run. */
  carried: number;
  comparison?: Comparison;
  /** Absolute. */
  watchedRoots: string[];
  listsSigners: boolean;
}

/** A store that cannot be read has no verdict. */
export type Reading = Snapshot | Problem;

export async function readSnapshot(inspection: Inspection, root: string): Promise<Snapshot> {
  const verdict = await inspection.verdict();
  const bare: Snapshot = {
    verdict,
    changes: [],
    causes: [],
    joined: [],
    notRun: [],
    ...fromStatus({}, root),
    comparison: comparisonOf(await inspection.lastComparison(), root),
    watchedRoots: (await inspection.watchedRoots()).map((folder) => path.resolve(root, folder)),
    listsSigners: await inspection.listsSigners(),
  };
  try {
    const status = fromStatus(JSON.parse(await inspection.statusJson()), root);
    if (verdict.boundary === "unknown") return { ...bare, ...status };
    return {
      ...bare,
      ...status,
      changes: await everyPage((page) => inspection.changes(page)),
      causes: await everyPage((page) => inspection.causes(page)),
      joined: await inspection.joinedCauses(),
      notRun: await everyPage((page) => inspection.notRun(page)),
    };
  } catch (error) {
    // The values of a stale verdict may be gone, as they are while a run is under way.
    if (verdict.boundary === "stale" && Problem.from(error).kind === "stale") return bare;
    throw error;
  }
}

function fromStatus(status: Status, root: string) {
  return {
    unknownBecause: status.unknown_because ?? undefined,
    hunks: {
      ofChange: new Map(status.changes?.map(({ name, hunks }) => [name, located(hunks, root)])),
      ofCause: new Map(status.causes?.map(({ id, hunks }) => [id, located(hunks, root)])),
    },
    unreached: located(status.unreached, root),
    reachUnknown: status.reach?.unknown ?? [],
    carried: status.carried ?? 0,
  };
}

function comparisonOf(json: string | null | undefined, root: string): Comparison | undefined {
  if (!json) return undefined;
  const { summary, differences, unreached, doubt }: Comparison<NamedLine> = JSON.parse(json);
  // A comparison names files from the top of the checkout.
  const top = checkoutOf(root) ?? root;
  const fromRoot = <Line extends NamedLine>(line: Line): Line => {
    const file = path.relative(root, path.resolve(top, line.file)).replaceAll(path.sep, "/");
    return { ...line, file };
  };
  return {
    summary,
    doubt,
    differences: located(differences.map(fromRoot), root),
    unreached: located(unreached.map(fromRoot), root),
  };
}

function located<Line extends NamedLine>(lines: Line[] | null | undefined, folder: string) {
  return (lines ?? []).map((line) => ({ ...line, path: path.resolve(folder, line.file) }));
}

async function everyPage<Item>(fetch: (page: Page) => Promise<Item[]>): Promise<Item[]> {
  const items: Item[] = [];
  for (;;) {
    const page = await fetch({ start: items.length, count: PAGE_SIZE });
    items.push(...page);
    if (page.length < PAGE_SIZE) return items;
  }
}
