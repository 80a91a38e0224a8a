/** metrics.json, as nightshift writes it and as AgentForge did. */

import { labelOf } from "../format.ts";
import { type Amount, amount, extent, total, UNKNOWN } from "./amount.ts";
import {
  type Fields,
  fields,
  instant,
  isFields,
  quantity,
  records,
  score,
  secondsBetween,
  text,
} from "./loose.ts";
import type { Run } from "./runs.ts";

export interface Spending {
  builder: Amount;
  evaluator: Amount;
  cost: Amount;
}

export interface Feature extends Spending {
  /** Its place in the file. Ids may be missing or repeated. */
  key: number;
  id: string;
  label: string;
  description: string;
  category: string;
  /** `passed`, `skipped`, `pending`, or whatever else the file says. */
  status: string;
  /** Why it was skipped, or else the last feedback that it got. */
  reason: string;
  attempts: number | null;
  firstScore: number | null;
  score: number | null;
  started: number | null;
  completed: number | null;
  seconds: Amount;
  lines: number | null;
  commit: string;
}

export interface Metrics extends Spending {
  project: string;
  /** The run that wrote the file, if nightshift did. */
  run: string;
  started: number | null;
  features: Feature[];
  seconds: Amount;
  /** The costs are AgentForge's flat guess, and not what a provider reported. */
  estimated: boolean;
}

/** AgentForge's prices, in dollars a token. */
const FLAT = { builder: 10e-6, evaluator: 3e-6 };
/** Half a cent: the coarsest rounding that a stated cost may have had. */
const ROUNDING = 0.005;

export function readMetrics(source: string): Metrics {
  const file: unknown = JSON.parse(source.replace(/^\uFEFF/, ""));
  if (!isFields(file) || !("features" in file)) throw new Error("it has no list of features");
  const totals = fields(file.totals);
  const estimated = !file.run && hasFlatPrices(totals);
  const features = records(file.features).map((entry, key) => readFeature(entry, key, estimated));
  const overall = (stated: unknown, part: keyof Spending | "seconds") =>
    reconcile(quantity(stated), total(features.map((feature) => feature[part])));
  return {
    project: text(file.project),
    run: text(file.run),
    started: instant(file.started_at) ?? extent(features.map((f) => f.started))?.[0] ?? null,
    features,
    builder: overall(totals.tokens_coder, "builder"),
    evaluator: overall(totals.tokens_evaluator, "evaluator"),
    cost: overall(totals.cost_usd, "cost"),
    seconds: overall(totals.elapsed_sec, "seconds"),
    estimated,
  };
}

/** The file has no cost for each feature, so prices are used only if they explain its total. */
function hasFlatPrices(totals: Fields): boolean {
  const [cost, builder] = [quantity(totals.cost_usd), quantity(totals.tokens_coder)];
  if (!cost || builder === null) return false;
  const flat = builder * FLAT.builder + (quantity(totals.tokens_evaluator) ?? 0) * FLAT.evaluator;
  return Math.abs(flat - cost) <= ROUNDING;
}

/** A stated total that only adds up the known parts has counted the others as zero. */
function reconcile(stated: number | null, summed: Amount): Amount {
  if (stated === null) return summed;
  return summed.whole || stated > summed.known + ROUNDING ? amount(stated) : summed;
}

function readFeature(entry: Fields, key: number, estimated: boolean): Feature {
  const id = text(entry.id);
  const status = text(entry.status).toLowerCase() || "unknown";
  const attempts = records(entry.attempts);
  // A feature that passed was worked on, whatever its list of attempts says.
  const untried = status === "pending" || (status !== "passed" && Array.isArray(entry.attempts));
  const recorded = attempts.length > 0 || untried;
  const sum = (field: string) =>
    recorded ? total(attempts.map((attempt) => amount(quantity(attempt[field])))) : UNKNOWN;
  const [builder, evaluator] = [sum("tokens_coder"), sum("tokens_evaluator")];
  const [started, completed] = [instant(entry.started_at), instant(entry.completed_at)];
  const [worked, span] = [sum("duration_sec"), secondsBetween(started, completed)];
  return {
    key,
    id,
    label: labelOf(id),
    description: text(entry.description),
    category: text(entry.category),
    status,
    reason: text(entry.skip_reason) || text(attempts.at(-1)?.feedback),
    attempts: recorded ? attempts.length : quantity(entry.attempts),
    firstScore: score(attempts[0]?.score),
    // The 0 of a feature that was never tried is a placeholder.
    score: attempts.length === 0 && untried ? null : score(entry.final_score),
    started,
    completed,
    seconds: worked.whole || span === null ? worked : amount(span),
    builder,
    evaluator,
    cost: estimated ? flatCost(builder, evaluator) : sum("cost_usd"),
    lines: quantity(entry.lines_added),
    commit: text(entry.commit_sha),
  };
}

function flatCost(builder: Amount, evaluator: Amount): Amount {
  return {
    known: builder.known * FLAT.builder + evaluator.known * FLAT.evaluator,
    whole: builder.whole && evaluator.whole,
  };
}

/** The file has null where any part of a cost is unknown. The run's state has the other parts. */
export function withKnownCosts(metrics: Metrics, runs: Run[]): Metrics {
  const run = runs.find(({ id }) => id === metrics.run);
  if (!run || metrics.cost.whole) return metrics;
  const attempts = new Map(run.tasks.map((task) => [task.id, task.attempts]));
  const features = metrics.features.map((feature) => {
    const costs = attempts.get(feature.id)?.map((attempt) => attempt.cost);
    return costs && !feature.cost.whole ? { ...feature, cost: total(costs) } : feature;
  });
  return { ...metrics, features, cost: total(features.map((feature) => feature.cost)) };
}

export function tokens({ builder, evaluator }: Spending): Amount {
  return total([builder, evaluator]);
}

export function withStatus(features: Feature[], status: string): Feature[] {
  return features.filter((feature) => feature.status === status);
}

/** The features that were worked on. */
export function tried(features: Feature[]): Feature[] {
  return features.filter((feature) => feature.attempts !== 0);
}

/** Oldest first. Those with no time keep the file's order, after the others. */
export function byCompletion(features: Feature[]): Feature[] {
  const time = (feature: Feature) => feature.completed ?? Number.MAX_SAFE_INTEGER;
  return features.toSorted((a, b) => time(a) - time(b));
}
