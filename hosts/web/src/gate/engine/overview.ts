/** Reads the first screen as `nightward view` gives it, from the engine that `gate` runs. */

import { outliersOf } from "./report.ts";
import type { Change, Counts, Item, Line, Report, Status, StatusItem } from "./types.ts";

type WrittenCounts = Omit<Counts, "notRun" | "judgedSame"> & {
  not_run: number;
  judged_same: number;
};

/** What `state.json?overview` adds. */
export interface Overview {
  /** The text of `status --json`. */
  status: string;
  /** One for each change of the status, in order. */
  changes: Pick<Change, "token" | "causes" | "explained">[];
  groups: { label: string; counts: WrittenCounts }[];
  joined: string[][];
  outliers: { name: string; lines: Line[] }[];
  comparison: string | null;
  project: string | null;
  dir: string | null;
}

interface WrittenChange extends StatusItem {
  kind: Uppercase<Change["kind"]>;
  depth: Change["depth"];
  rejected_by?: string;
  rejected_reason?: string;
}

interface WholeStatus extends Omit<Status, "changes" | "causes"> {
  boundary: Report["verdict"]["boundary"];
  counts: WrittenCounts;
  verdict_digest: string;
  stale_because: string[];
  incomplete_because: string[];
  conflicts: string[];
  changes: WrittenChange[];
  causes: Report["causes"];
}

/** It holds only what the overview page draws. The other pages wait for the bundle. */
export function readOverview(overview: Overview): Report {
  const { changes, causes, ...status }: WholeStatus = JSON.parse(overview.status);
  return {
    thorough: false,
    verdict: {
      boundary: status.boundary,
      counts: countsOf(status.counts),
      digest: status.verdict_digest,
      staleBecause: status.stale_because,
      incompleteBecause: status.incomplete_because,
      conflicts: status.conflicts,
    },
    groups: overview.groups.map(({ label, counts }) => ({ label, counts: countsOf(counts) })),
    causes,
    joined: overview.joined,
    outliers: outliersOf(overview.outliers),
    items: overview.changes.map((rest, index) => itemOf(changes[index] as WrittenChange, rest)),
    others: [],
    masked: [],
    status,
    comparison: overview.comparison === null ? undefined : JSON.parse(overview.comparison),
    signatures: 0,
    origin: { project: overview.project ?? undefined, dir: overview.dir ?? undefined },
  };
}

function countsOf({ not_run, judged_same, ...others }: WrittenCounts): Counts {
  return { ...others, notRun: not_run, judgedSame: judged_same };
}

function itemOf(written: WrittenChange, rest: Overview["changes"][number]): Item {
  const { name, depth, hunks, rejected_by: by, rejected_reason: reason } = written;
  const kind = written.kind.toLowerCase() as Change["kind"];
  const group = written.group ?? undefined;
  const rejection = by === undefined ? undefined : { by, reason };
  const change = { ...rest, name, kind, group, depth, rejection, reviewed: false };
  return { name, kind, group, hunks, change };
}
