/** What a snapshot has to say about lines of the project's files. */

import path from "node:path";
import type { Change } from "./engine.ts";
import { indexBy } from "./lists.ts";
import type { Finding, Snapshot } from "./snapshot.ts";
import { callText, causesText, counted, rejectionNote, someOf } from "./text.ts";
import { bundles, hunksOf } from "./topics.ts";

/** A line with more than this many of a kind has one mark for them all. */
const MOST_ON_A_LINE = 5;
const MOST_CAUSES_ON_A_LINE = 2;
const WIDEST_OUTCOME = 40;

export interface Lens {
  title: string;
  command: string;
  /** What the command is about, within the store. */
  wish: object;
  decides?: boolean;
}

export interface Mark {
  /** Absolute. */
  path: string;
  /** From 1. */
  line: number;
  lenses?: Lens[];
  warnings?: string[];
  /** What failed to run this line. */
  unreached?: string;
}

/** A run's line numbers are those of the files that it ran, so a file that has moved has no marks. */
export function marksOf(snapshot: Snapshot, root: string): Mark[] {
  const moved = new Set(snapshot.verdict.staleBecause.map((file) => path.resolve(root, file)));
  const ofRun: Mark[] = [
    ...captureMarks(snapshot, root),
    ...hunkMarks(snapshot),
    ...snapshot.unreached.map(({ path, line }) => ({
      path,
      line,
      unreached: "This line changed, and no test that captures a behavior ran it.",
    })),
  ];
  const { differences = [], unreached = [] } = snapshot.comparison ?? {};
  return [
    ...ofRun.filter((mark) => !moved.has(mark.path)),
    ...byLine(differences).map(findingMark),
    ...unreached.map(({ path, line }) => ({
      path,
      line,
      unreached: "This line changed, and no test or call of the last comparison ran it.",
    })),
  ];
}

function captureMarks({ changes, verdict }: Snapshot, root: string): Mark[] {
  const sites = changes.flatMap((change) =>
    change.site ? [{ path: path.resolve(root, change.site.file), ...change.site, change }] : [],
  );
  const age = verdict.boundary === "stale" ? " (stale)" : "";
  return byLine(sites).map((onLine) => {
    const [{ path, line, change }] = onLine;
    const names = onLine.map(({ change }) => change.name);
    const title = `${counted(names.length, "behavior")} moved`;
    const warnings =
      names.length > MOST_ON_A_LINE
        ? [`${title}: ${someOf(names, 3)}`]
        : onLine.map(({ change }) => [phrase(change), ...rejectionNote(change)].join(". "));
    const lenses =
      names.length > 1 ? [{ title, command: "openDiff", wish: { names } }] : changeLenses(change);
    return { path, line, lenses, warnings: warnings.map((warning) => warning + age) };
  });
}

function phrase({ name, kind }: Change): string {
  return `${name} ${kind === "new" ? "is new" : "changed"}`;
}

function changeLenses(change: Change): Lens[] {
  const wish = { name: change.name };
  return [
    { title: phrase(change), command: "openDiff", wish },
    { title: "Approve", command: "approve", wish, decides: true },
    { title: "Reject", command: "reject", wish, decides: true },
  ];
}

/** A lens on each edit for what it can explain: causes, then outliers. */
function hunkMarks(snapshot: Snapshot): Mark[] {
  const ofCauses = bundles(snapshot).flatMap((causes) => {
    const title = `Can explain ${causesText(causes)} in ${counted(causes[0].behaviors, "behavior")}`;
    const lens = { title, command: "reviewCause", wish: { cause: causes[0].id } };
    const hunks = hunksOf({ kind: "cause", ids: causes.map(({ id }) => id) }, snapshot);
    return hunks.map((hunk) => ({ ...hunk, lens }));
  });
  const ofOutliers = snapshot.changes
    .filter(({ explained }) => !explained)
    .flatMap(({ name }) =>
      hunksOf({ kind: "change", name }, snapshot).map((hunk) => ({ ...hunk, name })),
    );
  return [
    ...byLine(ofCauses).map((onLine) => {
      const [{ path, line }] = onLine;
      const title = `Can explain ${onLine.length} causes`;
      const isCrowded = onLine.length > MOST_CAUSES_ON_A_LINE;
      const lenses = onLine.map(({ lens }) => lens);
      return {
        path,
        line,
        lenses: isCrowded ? [{ title, command: "reviewCause", wish: {} }] : lenses,
      };
    }),
    ...byLine(ofOutliers).map((onLine) => {
      const [{ path, line, name }] = onLine;
      const names = onLine.map(({ name }) => name);
      const title = `Can explain ${someOf(names, 2)}`;
      const wish = names.length > 1 ? { names } : { name };
      return { path, line, lenses: [{ title, command: "openDiff", wish }] };
    }),
  ];
}

function findingMark(findings: [Finding, ...Finding[]]): Mark {
  const [first] = findings;
  const example = `${cut(callText(first))}: ${cut(first.before)} → ${cut(first.now)}`;
  const title = findings.length > 1 ? `${example}, and ${findings.length - 1} more` : example;
  return {
    path: first.path,
    line: first.line,
    lenses: [{ title, command: "showComparison", wish: {} }],
    warnings: findings
      .slice(0, MOST_ON_A_LINE)
      .map((finding) => `${callText(finding)}  before: ${finding.before}  now: ${finding.now}`),
  };
}

function cut(text: string): string {
  const characters = [...text];
  const start = characters.slice(0, WIDEST_OUTCOME).join("");
  return characters.length > WIDEST_OUTCOME ? `${start}…` : text;
}

function byLine<Item extends { path: string; line: number }>(items: Item[]): [Item, ...Item[]][] {
  const lines = indexBy(items, ({ path, line }) => [`${line}:${path}`]);
  return [...lines.values()] as [Item, ...Item[]][];
}
