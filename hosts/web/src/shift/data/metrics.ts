/** metrics.json, as nightshift writes it and as AgentForge did. */

import { labelOf } from "../format.ts";
import { type Amount, amount, extent, present, total } from "./amount.ts";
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
import type { Run, Task } from "./runs.ts";
import {
  type Disagreement,
  hasFlatPrices,
  readSpending,
  reconcile,
  type Spending,
  sum,
} from "./spending.ts";

export interface Feature extends Spending {
  /** Its place in the file. Ids may be missing or repeated. */
  key: number;
  id: string;
  label: string;
  description: string;
  category: string;
  /** `passed`, `pending`, a task's state such as `failed`, or whatever else the file says. */
  status: string;
  /** Why it was not done, or else the last feedback that it got. */
  reason: string;
  attempts: number | null;
  /** Only the scores that an evaluator gave count. */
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
  /** The rounds that looked for gaps, which the totals include. Null if there were none. */
  planning: Spending | null;
  seconds: Amount;
  /** The costs are AgentForge's flat guess, and not what a provider reported. */
  estimated: boolean;
  disagreements: Disagreement[];
}

/** AgentForge knows only the first. */
const GIVEN_UP = ["skipped", "failed", "parked", "blocked"];
const STATUS_OF_STATE = new Map([
  ["complete", "passed"],
  ["waiting", "pending"],
]);

const statusOf = (state: string) => STATUS_OF_STATE.get(state) ?? state;

export function readMetrics(source: string): Metrics {
  const file: unknown = JSON.parse(source.replace(/^\uFEFF/, ""));
  if (!isFields(file) || !("features" in file)) throw new Error("it has no list of features");
  const totals = fields(file.totals);
  const estimated = !file.run && hasFlatPrices(totals);
  const features = records(file.features).map((entry, key) => readFeature(entry, key, estimated));
  const rounds = records(Object.values(fields(file.planning)));
  const planning = rounds.map((round) => readSpending(round, estimated));
  const seconds = quantity(totals.elapsed_sec);
  return {
    project: text(file.project),
    run: text(file.run),
    started: instant(file.started_at) ?? extent(features.map((f) => f.started))?.[0] ?? null,
    features,
    planning: planning.length > 0 ? sum(planning) : null,
    ...reconcile(sum([...features, ...planning]), totals),
    // AgentForge's 0 is a placeholder.
    seconds: seconds ? amount(seconds) : total(features.map((feature) => feature.seconds)),
    estimated,
  };
}

function readFeature(entry: Fields, key: number, estimated: boolean): Feature {
  const id = text(entry.id);
  const status = statusOf(text(entry.state)) || text(entry.status).toLowerCase() || "unknown";
  const attempts = records(entry.attempts);
  // A feature that passed was worked on, whatever its list of attempts says.
  const untried = status === "pending" || (status !== "passed" && Array.isArray(entry.attempts));
  const recorded = attempts.length > 0 || untried;
  const spent = recorded ? attempts : [{}];
  const worked = total(spent.map((attempt: Fields) => amount(quantity(attempt.duration_sec))));
  const [started, completed] = [instant(entry.started_at), instant(entry.completed_at)];
  const span = secondsBetween(started, completed);
  const [scores, final] = [present(attempts.map(givenScore)), score(entry.final_score)];
  return {
    key,
    id,
    label: labelOf(id),
    description: text(entry.description),
    category: text(entry.category),
    status,
    reason: text(entry.skip_reason) || text(attempts.at(-1)?.feedback),
    attempts: recorded ? attempts.length : quantity(entry.attempts),
    firstScore: scores[0] ?? null,
    // The 0 of a feature that was never scored is a placeholder.
    score: final === 0 && recorded && scores.length === 0 ? null : final,
    started,
    completed,
    seconds: worked.whole || span === null ? worked : amount(span),
    ...sum(spent.map((attempt) => readSpending(attempt, estimated))),
    lines: quantity(entry.lines_added),
    commit: text(entry.commit) || text(entry.commit_sha),
  };
}

/** A file without `scored` has a 0, and no tokens of the evaluator, where the build failed. */
function givenScore(attempt: Fields): number | null {
  const given = score(attempt.score);
  const scored = attempt.scored ?? (given !== 0 || quantity(attempt.tokens_evaluator) !== 0);
  return scored ? given : null;
}

/**
 * A file that holds one run alone takes its figures from that run's state, as the run's page does.
 * The state is written first, and a file of release 0.4.0 says less than its state.
 */
export function withState(metrics: Metrics, runs: Run[]): Metrics {
  const run = runs.find(({ id, started }) => id === metrics.run && started === metrics.started);
  if (!run) return metrics;
  const tasks = new Map(run.tasks.map((task) => [task.id, task]));
  const features = metrics.features.map((feature) => withTask(feature, tasks.get(feature.id)));
  return {
    ...metrics,
    features,
    planning: run.planning,
    ...sum(present([...features, run.planning])),
    seconds: amount(run.seconds),
    disagreements: [],
  };
}

function withTask(feature: Feature, task: Task | undefined): Feature {
  if (!task) return feature;
  const scores = present(task.attempts.map((attempt) => attempt.score));
  return {
    ...feature,
    ...sum(task.attempts),
    status: statusOf(task.state),
    attempts: task.attempts.length,
    firstScore: scores[0] ?? null,
    score: extent(scores)?.[1] ?? null,
    seconds: task.seconds,
    commit: task.commit,
  };
}

export function givenUp(features: Feature[]): Feature[] {
  return features.filter((feature) => GIVEN_UP.includes(feature.status));
}

/** The lines of a feature are counted only once it has passed. */
export function hasLines({ status, lines }: Feature): boolean {
  return status === "passed" || Boolean(lines);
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
