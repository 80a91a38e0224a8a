/** Gathers what the page lists. */

import type { Store } from "@nightward/web";
import type { Inspection, Item, Origin, Outlier, Report, Status, StatusItem } from "./types.ts";

export const EVERYTHING = { start: 0, count: 2 ** 32 - 1 };
const UNGROUPED = "(ungrouped)";
/** Enough differences to find the first few behaviors that have any. */
const ODDEST = { start: 0, count: 500 };

export function readReport(run: Inspection, store: Store, thorough: boolean): Report {
  const { changes, judged_same, causes, ...status }: Status = JSON.parse(run.statusJson());
  const verdict = run.verdict();
  const items = itemsOf(run, changes, judged_same);
  const hunks = new Map(causes.map(({ id, hunks }) => [id, hunks]));
  const comparison = run.lastComparison();
  return {
    thorough,
    verdict,
    groups: run.groups(),
    causes: run.causes(EVERYTHING).map((cause) => ({ ...cause, hunks: hunks.get(cause.id) ?? [] })),
    joined: run.joinedCauses(),
    outliers: outliersOf(run.outliers(ODDEST)),
    masked: run.masked(EVERYTHING),
    items,
    // While a run is under way, or there is none, nothing has been compared.
    others: othersOf(run, items, verdict.counts.unchanged > 0 ? "unchanged" : "approved"),
    status,
    comparison: comparison === undefined ? undefined : JSON.parse(comparison),
    signatures: store.list("working", "signatures", ".json").length,
    origin: originOf(store),
  };
}

function itemsOf(run: Inspection, changes: StatusItem[], judgedSame: StatusItem[]): Item[] {
  const byName = new Map(changes.map((change) => [change.name, change]));
  const valueTokens = run.valueTokens(EVERYTHING);
  return [
    ...run.changes(EVERYTHING).map((change, index) => ({
      name: change.name,
      kind: change.kind,
      group: change.kind === "policy" ? undefined : (change.group ?? UNGROUPED),
      change,
      valueToken: valueTokens[index],
      hunks: byName.get(change.name)?.hunks,
      ruling: rulingOf(byName.get(change.name)),
    })),
    ...judgedSame.map((item) => ({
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
}

function othersOf(run: Inspection, items: Item[], kind: Item["kind"]): Item[] {
  const listed = new Set(items.map(({ name }) => name));
  const others = run.behaviors(EVERYTHING).filter(({ name }) => !listed.has(name));
  return others.map(({ name, group }) => ({ name, kind, group: group ?? UNGROUPED }));
}

export function outliersOf(oddest: ReturnType<Inspection["outliers"]>): Outlier[] {
  const byName = Map.groupBy(oddest, ({ name }) => name);
  return [...byName].map(([name, own]) => ({ name, differences: own.map(({ lines }) => lines) }));
}

function rulingOf(item: StatusItem | undefined): Item["ruling"] {
  if (item?.judge_model === undefined) return undefined;
  return { judge: item.judge_model, reason: item.judge_reason ?? "" };
}

/** A bundle of 0.4.0 has none, and anyone can have written it. */
function originOf(store: Store): Origin {
  const text = (value: unknown) => (typeof value === "string" ? value : undefined);
  try {
    const [bytes] = store.read("working", [{ path: "origin.json", extent: { tag: "whole" } }]);
    const { project, dir } = JSON.parse(new TextDecoder().decode(bytes));
    return { project: text(project), dir: text(dir) };
  } catch {
    return {};
  }
}
