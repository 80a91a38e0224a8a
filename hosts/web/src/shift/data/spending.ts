/** Tokens and cost. A total is the sum of the attempts and of planning, wherever those are known. */

import { type Amount, amount, total } from "./amount.ts";
import { type Fields, fields, quantity } from "./loose.ts";

export interface Spending {
  builder: Amount;
  evaluator: Amount;
  cost: Amount;
}

/** A total that a file states, and that its attempts do not add up to. */
export interface Disagreement {
  part: keyof Spending;
  stated: number;
}

const KEYS = { builder: "tokens_coder", evaluator: "tokens_evaluator", cost: "cost_usd" } as const;
/** AgentForge's prices, in dollars a token. */
const FLAT = { builder: 10e-6, evaluator: 3e-6 };
/** Half a cent: the coarsest rounding that a stated cost may have had. */
const ROUNDING = 0.005;

export function tokens({ builder, evaluator }: Spending): Amount {
  return total([builder, evaluator]);
}

export function sum(parts: Spending[]): Spending {
  const cost = total(parts.map((part) => part.cost));
  return {
    builder: total(parts.map((part) => part.builder)),
    evaluator: total(parts.map((part) => part.evaluator)),
    // Rounded as nightshift rounds it, so that the order of the parts cannot move a cent.
    cost: { ...cost, known: Math.round(cost.known * 1e9) / 1e9 },
  };
}

/** One entry of a metrics.json. Where a figure is null, `at_least` has what was reported. */
export function readSpending(entry: Fields, estimated: boolean): Spending {
  const read = (key: string): Amount => {
    const value = quantity(entry[key]);
    if (value !== null) return amount(value);
    return { known: quantity(fields(entry.at_least)[key]) ?? 0, whole: false };
  };
  const [builder, evaluator] = [read(KEYS.builder), read(KEYS.evaluator)];
  return { builder, evaluator, cost: estimated ? flatCost(builder, evaluator) : read(KEYS.cost) };
}

function flatCost(builder: Amount, evaluator: Amount): Amount {
  return {
    known: builder.known * FLAT.builder + evaluator.known * FLAT.evaluator,
    whole: builder.whole && evaluator.whole,
  };
}

/** AgentForge has no cost for each feature, so its prices are used only if they explain its total. */
export function hasFlatPrices(totals: Fields): boolean {
  const { builder, evaluator, cost } = readSpending(totals, false);
  if (cost.known === 0 || !builder.whole) return false;
  return Math.abs(flatCost(builder, evaluator).known - cost.known) <= ROUNDING;
}

/** A stated total counts only where it makes up for attempts whose figures are missing. */
export function reconcile(
  summed: Spending,
  totals: Fields,
): Spending & { disagreements: Disagreement[] } {
  const result = { ...summed, disagreements: [] as Disagreement[] };
  for (const part of ["builder", "evaluator", "cost"] as const) {
    const [stated, { known, whole }] = [quantity(totals[KEYS[part]]), summed[part]];
    if (stated === null || Math.abs(stated - known) <= ROUNDING) continue;
    if (stated > known && !whole) result[part] = amount(stated);
    else result.disagreements.push({ part, stated });
  }
  return result;
}
