/** Recovers, from the engine's differences, which item of an old list became which of the new. */

import type { Step } from "./tree.ts";
import type { LocatedDifference } from "./types.ts";

/** A difference, with the steps that are left from some place in the value. */
export interface Below {
  /** A null leads into the JSON that a text holds. */
  steps: (Step | null)[];
  located: LocatedDifference;
}

/** One item, by its position on each side that has it. */
export interface Pair<Place extends Step = Step> {
  old?: Place;
  new?: Place;
  /** It changed its place in a list whose order counts. */
  moved?: boolean;
  /** Those at the item or in it, unless it came or went. */
  differences: Below[];
}

export function fromRoot(located: LocatedDifference): Below {
  const steps = located.steps.map((step) => (step.tag === "inside-json" ? null : step.val));
  return { steps, located };
}

export function counts({ located }: Below): boolean {
  return !located.difference.tolerated;
}

function byFirstStep(differences: Below[]): (step: Step) => Below[] {
  const groups = Map.groupBy(differences, ({ steps }) => steps[0]);
  return (step) => groups.get(step)?.map((it) => ({ ...it, steps: it.steps.slice(1) })) ?? [];
}

/** In the order of the new keys, with those that went after them. */
export function pairKeys(old: Map<string, unknown>, fresh: Map<string, unknown>, all: Below[]) {
  const under = byFirstStep(all);
  return [...new Set([...fresh.keys(), ...old.keys()])].map(
    (key): Pair<string> => ({
      old: old.has(key) ? key : undefined,
      new: fresh.has(key) ? key : undefined,
      differences: old.has(key) && fresh.has(key) ? under(key) : [],
    }),
  );
}

/** In the new order. An item that went stands where it stood. */
export function pairItems(oldLength: number, newLength: number, all: Below[]): Pair<number>[] {
  const [removed, added] = [new Set<unknown>(), new Set<unknown>()];
  const moves = new Map<number, Pick<Pair<number>, "old" | "moved">>();
  const inside: Below[] = [];
  for (const below of all) {
    const { steps, located } = below;
    const { kind } = located.difference;
    if (steps.length === 0) {
      for (const [old, fresh] of located.moves) moves.set(fresh, { old, moved: counts(below) });
    } else if (steps.length === 1 && kind === "removed") removed.add(steps[0]);
    else if (steps.length === 1 && kind === "added") added.add(steps[0]);
    else inside.push(below);
  }

  const under = byFirstStep(inside);
  const movedAway = new Set([...moves.values()].map(({ old }) => old));
  const pairs: Pair<number>[] = [];
  for (let [old, fresh] = [0, 0]; old < oldLength || fresh < newLength; ) {
    if (movedAway.has(old)) old++;
    else if (removed.has(old) || fresh >= newLength) pairs.push({ old: old++, differences: [] });
    else if (moves.has(fresh)) {
      pairs.push({ ...moves.get(fresh), new: fresh, differences: under(fresh++) });
    } else if (added.has(fresh) || old >= oldLength) pairs.push({ new: fresh++, differences: [] });
    else pairs.push({ old: old++, new: fresh, differences: under(fresh++) });
  }
  return pairs;
}
