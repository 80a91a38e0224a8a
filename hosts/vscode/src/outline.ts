/** Arranges what the engine said of a store into the rows of the tree. */

import type { Cause, Change, NotRun } from "./engine.ts";
import { indexBy } from "./lists.ts";
import { Problem } from "./problem.ts";
import { branch, note, type Row, ranged, section } from "./rows.ts";
import type { CodeLine, Comparison, Finding, Reading, Snapshot } from "./snapshot.ts";
import {
  callText,
  causesText,
  causeText,
  counted,
  hunksNote,
  placeText,
  rejectionNote,
  stateText,
} from "./text.ts";
import { bundles, hunksOf } from "./topics.ts";

export type Arrangement = "cause" | "group";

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
  const { verdict, unknownBecause, comparison, carried } = reading;
  const failed = reading.notRun.filter(({ why }) => why === "failed");
  const notRun = reading.notRun.filter(({ why }) => why !== "failed");
  const isIntact = verdict.boundary === "intact";
  return [
    ...(unknownBecause ? [note(unknownBecause, "question")] : []),
    ...(isIntact
      ? [note(`${counted(verdict.counts.unchanged, "behavior")} as approved`, "pass")]
      : []),
    ...(carried
      ? [note(`${counted(carried, "test")} carried over, not run again`, "history")]
      : []),
    ...section("Why it is stale", verdict.staleBecause, (text) => note(text, "history")),
    ...section("Merge conflicts", verdict.conflicts, (text) => note(text, "git-merge")),
    ...section("Why it is incomplete", verdict.incompleteBecause, (text) => note(text, "warning")),
    ...(arrangement === "cause" ? byCause(reading) : byGroup(reading)),
    ...section("Failed", failed, absentRow),
    ...section("Not run", notRun, absentRow),
    ...section("Changed, but ran in no capture", reading.unreached, unreachedRow),
    ...section("Changed, and reach is unknown", reading.reachUnknown, (file) => note(file, "file")),
    ...(comparison ? [comparisonRow(comparison)] : []),
  ];
}

function byCause(snapshot: Snapshot): Row[] {
  const { changes } = snapshot;
  const members = indexBy(changes, (change) => change.causes);
  const unexplained = indexBy(
    changes.filter(({ explained, causes }) => !explained || causes.length === 0),
    ({ kind }) => [kind],
  );
  const ofKind = (kind: Change["kind"]) => unexplained.get(kind) ?? [];
  const row = (change: Change) => changeRow(change, snapshot);
  const outliers = [...ofKind("policy"), ...ofKind("changed")];
  const holdsAll = ofKind("new").length + ofKind("policy").length === changes.length;
  return [
    ...section("Outliers", outliers, (change) => outlierRow(change, snapshot)),
    ...ranged(bundles(snapshot), (causes) =>
      causeRow(causes, members.get(causes[0].id) ?? [], snapshot),
    ),
    ...section("New", ofKind("new"), row).map((branch) => ({ ...branch, holdsAll })),
    ...section("Removed", ofKind("removed"), row),
  ];
}

function byGroup(snapshot: Snapshot): Row[] {
  const groups = [...indexBy(snapshot.changes, ({ group }) => [group ?? ""])];
  return ranged(groups, ([group, members]) => ({
    ...branch(group || "(ungrouped)", members, (change) => changeRow(change, snapshot)),
    key: `group ${group}`,
  }));
}

/** One cause, or several that move the same behaviors. */
function causeRow(causes: [Cause, ...Cause[]], members: Change[], snapshot: Snapshot): Row {
  const ids = causes.map(({ id }) => id);
  const hunks = hunksOf({ kind: "cause", ids }, snapshot);
  const size = counted(members.length, "behavior");
  const row = (change: Change) => changeRow(change, snapshot);
  const parts = causes.length > 1 ? causes : [];
  const why = [...ranged(parts, partRow), ...ranged(hunks, hunkRow)];
  const listed = branch(causesText(causes), members, row);
  // With many members, those are folded, so that the causes and the edits stay in sight.
  const foldsMembers = why.length > 0 && !listed.expanded;
  const folded = { ...listed, key: "members", label: size, description: undefined };
  return {
    ...listed,
    key: `cause ${ids.join(" ")}`,
    description: size,
    tooltip: causes.map(
      (cause) => `${causeText(cause)} (${counted(cause.differences, "value")}, cause ${cause.id})`,
    ),
    cause: causes[0].id,
    children: () => [...why, ...(foldsMembers ? [folded] : ranged(members, row))],
    expanded: listed.expanded || foldsMembers,
  };
}

function partRow(cause: Cause): Row {
  return { ...note(causeText(cause), "symbol-field"), key: `part ${cause.id}` };
}

function hunkRow(hunk: CodeLine): Row {
  return { ...placeRow(hunk, "edit"), tooltip: hunksNote([hunk]) };
}

function unreachedRow(line: CodeLine): Row {
  return placeRow(line, "eye-closed");
}

function placeRow(place: CodeLine, icon: string): Row {
  const label = `${place.file}:${place.line}`;
  return { key: `line ${label}`, label, description: place.function ?? undefined, icon, place };
}

function outlierRow(change: Change, snapshot: Snapshot): Row {
  const row = changeRow(change, snapshot);
  const hunks = hunksOf({ kind: "change", name: change.name }, snapshot);
  if (hunks.length === 0) return row;
  return { ...row, children: () => ranged(hunks, hunkRow), expanded: true };
}

function changeRow(change: Change, snapshot: Snapshot): Row {
  const { name, kind, group, test, renamed } = change;
  return {
    ...KINDS[kind],
    key: `${kind} ${name}`,
    label: name,
    description: stateText(change),
    tooltip: [
      name,
      ...(group ? [`Group: ${group}`] : []),
      ...(test ? [`Test: ${test}`] : []),
      ...(renamed ? [`Likely a rename; the other half is ${renamed}`] : []),
      ...hunksNote(hunksOf({ kind: "change", name }, snapshot)),
      ...rejectionNote(change),
    ],
    name,
  };
}

function absentRow({ name, why }: NotRun): Row {
  return { ...note(name, why === "failed" ? "error" : "debug-step-over"), description: why };
}

function comparisonRow({ summary, differences, unreached, doubt }: Comparison): Row {
  const rows = [
    ...ranged([...differences.entries()], ([index, finding]) => findingRow(finding, index)),
    ...(doubt ? [note(doubt.message, "question"), note(doubt.hint, "lightbulb")] : []),
    ...section("Changed, but never ran", unreached, unreachedRow),
  ];
  const row = { key: "Compare", label: "Compare", description: summary, tooltip: [summary] };
  return rows.length > 0 ? { ...row, children: () => rows, expanded: true } : row;
}

function findingRow(finding: Finding, index: number): Row {
  const outcomes = [
    { key: "before", label: finding.before, description: "before", ...KINDS.removed },
    { key: "now", label: finding.now, description: "now", ...KINDS.new },
  ];
  return {
    key: `finding ${index}`,
    label: callText(finding),
    description: placeText(finding),
    tooltip: finding.call.split("\n"),
    place: finding,
    children: () => outcomes,
    expanded: true,
  };
}
