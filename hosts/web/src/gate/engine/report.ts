/** Gathers what the page lists. */

import type { Inspection, Item, Report, Status, StatusItem } from "./types.ts";

export const EVERYTHING = { start: 0, count: 2 ** 32 - 1 };
const UNGROUPED = "(ungrouped)";

export function readReport(run: Inspection): Omit<Report, "thorough" | "signatures"> {
  const { changes, judged_same, ...status }: Status = JSON.parse(run.statusJson());
  const rulings = new Map(changes.map((change) => [change.name, rulingOf(change)]));
  const items: Item[] = [
    ...run.changes(EVERYTHING).map((change) => ({
      name: change.name,
      kind: change.kind,
      group: change.kind === "policy" ? undefined : (change.group ?? UNGROUPED),
      change,
      ruling: rulings.get(change.name),
    })),
    ...judged_same.map((item) => ({
      name: item.name,
      kind: "judged-same" as const,
      group: item.group ?? UNGROUPED,
      ruling: rulingOf(item),
    })),
    ...run.notRun(EVERYTHING).map(({ name, group, why }) => ({
      name,
      kind: "not-run" as const,
      group: group ?? UNGROUPED,
      absence: why,
    })),
  ];
  return {
    verdict: run.verdict(),
    groups: run.groups(),
    causes: run.causes(EVERYTHING),
    masked: run.masked(EVERYTHING),
    items,
    status,
  };
}

function rulingOf({ judge_model, judge_reason }: StatusItem): Item["ruling"] {
  return judge_model === undefined ? undefined : { judge: judge_model, reason: judge_reason ?? "" };
}
