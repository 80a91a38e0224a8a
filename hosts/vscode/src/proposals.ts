/** Each decision, with the words in which a person is asked about it. */

import type { Change, Decision } from "./engine.ts";
import { indexBy } from "./lists.ts";
import { Problem } from "./problem.ts";
import type { Snapshot } from "./snapshot.ts";
import { causeText, counted, hunksNote, rejectionNote, someOf } from "./text.ts";
import { causesOf, hunksOf, membersOf, type Topic, whyLeft } from "./topics.ts";

const MOST_CAUSES = 6;
const TAKEN_WHOLE = "A value that the review only summarizes is taken whole.";

export interface Proposal {
  decision: Decision;
  verb: "Approve" | "Reject";
  question: string;
  details: string[];
}

const CONSEQUENCES: Record<Change["kind"], string> = {
  changed: "The received value replaces the approved one.",
  new: "The received value becomes the approved one.",
  removed: "The approved value is deleted.",
  policy: "These rules will decide what counts as the same.",
};

export function approval(topic: Topic, snapshot: Snapshot): Proposal {
  const members = membersOf(topic, snapshot);
  const edits = hunksNote(hunksOf(topic, snapshot));
  if (topic.kind === "change") {
    const isRemoval = members.some(({ kind }) => kind === "removed");
    const lifted = members.flatMap(rejectionNote).map((note) => `Approving lifts this: ${note}`);
    return {
      decision: { tag: "approve-one", val: topic.name },
      verb: "Approve",
      question: `Approve ${isRemoval ? "the removal of " : ""}${topic.name}?`,
      details: [...members.map(({ kind }) => CONSEQUENCES[kind]), ...edits, ...lifted],
    };
  }
  const taken = members.filter((change) => !whyLeft(topic, change));
  const left = tally(members, (change) => whyLeft(topic, change));
  if (taken.length === 0) {
    throw new Problem(`these can only be approved one by one: ${left}`, "open the diff of each");
  }
  const rest = left ? [`These stay unapproved: ${left}.`] : [];
  if (topic.kind === "all") {
    return {
      decision: { tag: "approve-all" },
      verb: "Approve",
      question: `Approve ${counted(taken.length, "change")}?`,
      details: [`${tally(taken, ({ kind }) => kind)}.`, TAKEN_WHOLE, ...rest],
    };
  }
  return {
    decision: { tag: "approve-causes", val: topic.ids },
    verb: "Approve",
    question: `Approve ${theseCauses(topic.ids)} in ${counted(taken.length, "behavior")}?`,
    details: [...causeLines(topic, snapshot), ...edits, ...rest],
  };
}

export function rejection(topic: Topic, snapshot: Snapshot, reason?: string): Proposal {
  const names = membersOf(topic, snapshot).map(({ name }) => name);
  return {
    decision: { tag: "reject", val: [names, reason] },
    verb: "Reject",
    question: `Reject ${topic.kind === "change" ? topic.name : counted(names.length, "behavior")}?`,
    details: [...causeLines(topic, snapshot), reason ? `Reason: ${reason}` : "No reason is given."],
  };
}

export function staleWarning({ verdict }: Snapshot): string[] {
  if (verdict.boundary !== "stale") return [];
  const because = someOf(verdict.staleBecause, 3);
  return [`The verdict is stale (${because}). The code may no longer give what is shown.`];
}

function theseCauses(ids: string[]): string {
  return ids.length === 1 ? "this cause" : `these ${ids.length} causes`;
}

function causeLines(topic: Topic, snapshot: Snapshot): string[] {
  const lines = causesOf(topic, snapshot).map(causeText);
  const rest = lines.length - MOST_CAUSES;
  return rest > 0 ? [...lines.slice(0, MOST_CAUSES), `and ${rest} more`] : lines;
}

/** Such as `3 new, 1 changed`. */
function tally(changes: Change[], label: (change: Change) => string | undefined): string {
  return [...indexBy(changes, (change) => [label(change)])]
    .flatMap(([word, { length }]) => (word ? [`${length.toLocaleString("en")} ${word}`] : []))
    .join(", ");
}
