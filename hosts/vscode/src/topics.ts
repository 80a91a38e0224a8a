/**
 * What one tab shows and one decision takes.
 *
 * This chooses words and buttons. What may be decided is the engine's affair: it checks the
 * receipts under the store's lock.
 */

import type { Cause, Change, Receipt } from "./engine.ts";
import { indexBy } from "./lists.ts";
import type { CodeLine, Snapshot } from "./snapshot.ts";

export type Topic =
  { kind: "change"; name: string } | { kind: "cause"; ids: string[] } | { kind: "all" };

/** How what a tab shows relates to the last run. */
export type Standing = "current" | "moved" | "settled";

export function membersOf(topic: Topic, { changes }: Snapshot): Change[] {
  if (topic.kind === "all") return changes;
  if (topic.kind === "change") return changes.filter(({ name }) => name === topic.name);
  return changes.filter(({ causes }) => causes.some((id) => topic.ids.includes(id)));
}

export function causesOf(topic: Topic, { causes }: Snapshot): Cause[] {
  return topic.kind === "cause" ? causes.filter(({ id }) => topic.ids.includes(id)) : [];
}

export function hunksOf(topic: Topic, { hunks }: Snapshot): CodeLine[] {
  if (topic.kind === "all") return [];
  if (topic.kind === "change") return hunks.ofChange.get(topic.name) ?? [];
  const all = topic.ids.flatMap((id) => hunks.ofCause.get(id) ?? []);
  return [...new Map(all.map((hunk) => [`${hunk.line}:${hunk.file}`, hunk])).values()];
}

/** The causes, largest first, with those that move the same behaviors in one list. */
export function bundles({ causes, joined }: Snapshot): [Cause, ...Cause[]][] {
  const leaders = new Map(joined.flatMap((ids) => ids.map((id) => [id, ids[0]] as const)));
  const lists = indexBy(causes, ({ id }) => [leaders.get(id) ?? id]);
  return [...lists.values()] as [Cause, ...Cause[]][];
}

/** A cause with those joined to it. If they explain no behavior by themselves, the others that do. */
export function topicOfCause(id: string, snapshot: Snapshot): Topic {
  const ids = snapshot.joined.find((ids) => ids.includes(id)) ?? [id];
  const topic: Topic = { kind: "cause", ids };
  const explained = membersOf(topic, snapshot).filter((change) => change.explained);
  if (explained.some((change) => isExplainedBy(ids, change))) return topic;
  const others = explained.flatMap(({ causes }) => causes);
  return { kind: "cause", ids: [...new Set([...ids, ...others])] };
}

/** Why an approval of many changes leaves this one, if it does. */
export function whyLeft(topic: Topic, change: Change): string | undefined {
  if (topic.kind === "cause" && !isExplainedBy(topic.ids, change)) return "with other differences";
  if (change.kind === "removed") return "removed";
  if (change.rejection) return "rejected";
  if (change.kind !== "policy" && change.depth === "exhaustive") return "reviewed exhaustively";
  return undefined;
}

/** `shown` are the topic's members as they were when the tab was opened. */
export function standingOf(topic: Topic, shown: Receipt[], now: Snapshot): Standing {
  const tokens = new Map(shown.map(({ name, token }) => [name, token]));
  const members = membersOf(topic, now);
  const unseen = members.filter(({ name, token }) => tokens.get(name) !== token);
  if (unseen.length === 0 && members.length === shown.length) return "current";
  return unseen.some(({ rejection }) => !rejection) ? "moved" : "settled";
}

function isExplainedBy(ids: string[], { explained, causes }: Change): boolean {
  return explained && causes.every((id) => ids.includes(id));
}
