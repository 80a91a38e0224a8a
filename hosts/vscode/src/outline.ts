/** Arranges what the engine said of a store into the rows of the tree. */

import type { Cause, Change, NotRun } from "./engine.ts";
import { Problem } from "./problem.ts";
import type { Reading, Snapshot } from "./snapshot.ts";
import { counted } from "./text.ts";

/** VS Code converts all of a row's children in one go, so longer lists are split into ranges. */
const MOST_CHILDREN = 200;
const MOST_EXPANDED = 25;

export type Arrangement = "cause" | "group";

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
  children?: () => Row[];
  expanded?: boolean;
}

const KINDS = {
  changed: { icon: "diff-modified", color: "gitDecoration.modifiedResourceForeground" },
  new: { icon: "diff-added", color: "gitDecoration.addedResourceForeground" },
  removed: { icon: "diff-removed", color: "gitDecoration.deletedResourceForeground" },
  policy: { icon: "law", color: "list.warningForeground" },
};

export function outline(reading: Reading, arrangement: Arrangement): Row[] {
  if (reading instanceof Problem) {
    const error = note(reading.message, "error");
    return reading.hint ? [error, note(reading.hint, "lightbulb")] : [error];
  }
  const { verdict, unknownBecause } = reading;
  const failed = reading.notRun.filter(({ why }) => why === "failed");
  const notRun = reading.notRun.filter(({ why }) => why !== "failed");
  const isIntact = verdict.boundary === "intact";
  return [
    ...(unknownBecause ? [note(unknownBecause, "question")] : []),
    ...(isIntact
      ? [note(`${counted(verdict.counts.unchanged, "behavior")} as approved`, "pass")]
      : []),
    ...section("Why it is stale", verdict.staleBecause, (text) => note(text, "history")),
    ...section("Merge conflicts", verdict.conflicts, (text) => note(text, "git-merge")),
    ...section("Why it is incomplete", verdict.incompleteBecause, (text) => note(text, "warning")),
    ...(arrangement === "cause" ? byCause(reading) : byGroup(reading)),
    ...section("Failed", failed, absentRow),
    ...section("Not run", notRun, absentRow),
  ];
}

/** Such as `changed, reviewed`. */
export function standing(change: Change): string {
  const state = change.rejection ? "rejected" : change.reviewed && "reviewed";
  return state ? `${change.kind}, ${state}` : change.kind;
}

export function rejectionNote({ rejection }: Change): string[] {
  if (!rejection) return [];
  return [`Rejected by ${rejection.by}${rejection.reason ? `: ${rejection.reason}` : ""}`];
}

function byCause({ changes, causes }: Snapshot): Row[] {
  const members = indexBy(changes, (change) => change.causes);
  const unexplained = indexBy(
    changes.filter(({ explained, causes }) => !explained || causes.length === 0),
    ({ kind }) => [kind],
  );
  const ofKind = (kind: Change["kind"]) => unexplained.get(kind) ?? [];
  return [
    ...section("Outliers", [...ofKind("policy"), ...ofKind("changed")], changeRow),
    ...ranged(causes, (cause) => causeRow(cause, members.get(cause.id) ?? [])),
    ...section("New", ofKind("new"), changeRow),
    ...section("Removed", ofKind("removed"), changeRow),
  ];
}

function byGroup({ changes }: Snapshot): Row[] {
  const groups = [...indexBy(changes, ({ group }) => [group ?? ""])];
  return ranged(groups, ([group, members]) => ({
    ...branch(group || "(ungrouped)", members, changeRow),
    key: `group ${group}`,
  }));
}

function causeRow(cause: Cause, members: Change[]): Row {
  const label = `${cause.path}  ${cause.summary}`;
  const reach = `${counted(cause.differences, "value")} in ${counted(cause.behaviors, "behavior")}`;
  return {
    ...branch(label, members, changeRow),
    key: `cause ${cause.id}`,
    description: counted(cause.behaviors, "behavior"),
    tooltip: [label, reach, `Cause ${cause.id}`],
    cause: cause.id,
  };
}

function changeRow(change: Change): Row {
  const { name, kind, group, test, renamed } = change;
  return {
    ...KINDS[kind],
    key: `${kind} ${name}`,
    label: name,
    description: standing(change),
    tooltip: [
      name,
      ...(group ? [`Group: ${group}`] : []),
      ...(test ? [`Test: ${test}`] : []),
      ...(renamed ? [`Likely a rename; the other half is ${renamed}`] : []),
      ...rejectionNote(change),
    ],
    name,
  };
}

function absentRow({ name, why }: NotRun): Row {
  return { ...note(name, why === "failed" ? "error" : "debug-step-over"), description: why };
}

function note(text: string, icon: string): Row {
  return { key: `note ${text}`, label: text, icon };
}

function section<Item>(label: string, items: Item[], row: (item: Item) => Row): Row[] {
  return items.length ? [branch(label, [...new Set(items)], row)] : [];
}

function branch<Item>(label: string, items: Item[], row: (item: Item) => Row): Row {
  return {
    key: label,
    label,
    description: items.length.toLocaleString("en"),
    children: () => ranged(items, row),
    expanded: items.length <= MOST_EXPANDED,
  };
}

function ranged<Item>(items: Item[], row: (item: Item) => Row): Row[] {
  if (items.length <= MOST_CHILDREN) return items.map(row);
  return Array.from({ length: Math.ceil(items.length / MOST_CHILDREN) }, (_, index) => {
    const start = index * MOST_CHILDREN;
    const part = items.slice(start, start + MOST_CHILDREN);
    const label = `${start + 1} to ${start + part.length}`;
    return { key: `from ${start}`, label, children: () => part.map(row) };
  });
}

export function indexBy<Item, Key>(items: Item[], keys: (item: Item) => Key[]): Map<Key, Item[]> {
  const index = new Map<Key, Item[]>();
  for (const item of items) {
    for (const key of keys(item)) {
      const list = index.get(key);
      if (list) list.push(item);
      else index.set(key, [item]);
    }
  }
  return index;
}
