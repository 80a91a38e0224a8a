/** The answer of /api/runs. A run folder without a state.json still has a log and files. */

import { type Amount, amount, total, UNKNOWN } from "./amount.ts";
import { type Comparison, readComparison } from "./comparison.ts";
import { type Fields, fields, instant, quantity, records, score, text, texts } from "./loose.ts";
import type { Spending } from "./spending.ts";

export interface Attempt extends Spending {
  /** Null unless the evaluator gave it. */
  score: number | null;
  feedback: string;
  seconds: number | null;
}

export interface Stage {
  id: string;
  attempt: number | null;
  result: string;
  reason: string;
  /** A file name in the task's folder, or empty. */
  output: string;
  seconds: number | null;
}

export interface Task {
  id: string;
  title: string;
  state: string;
  reason: string;
  commit: string;
  tampering: string[];
  attempts: Attempt[];
  stages: Stage[];
  /** The time of its attempts. */
  seconds: Amount;
  /** It was worked on in place and is not done, and its edit is still there. */
  leftEdit: boolean;
  /** How often it has started over. */
  interruptions: number;
  comparison: Comparison | null;
}

export interface Change {
  name: string;
  kind: string;
  /** Empty if no task is known to have made it. */
  task: string;
}

interface Usage {
  tokens: Amount;
  cost: Amount;
}

export interface Run extends Usage {
  id: string;
  mode: string;
  state: string;
  live: boolean;
  started: number | null;
  /** How long it has worked, without the pauses before a resume. */
  seconds: number | null;
  /** The rounds that looked for gaps. Null if there were none. */
  planning: Spending | null;
  stoppedBecause: string;
  branch: string;
  awaitingReview: Change[];
  unallowed: Change[];
  lastGateProblem: string;
  tasks: Task[];
  log: string[];
  files: string[];
}

export interface Runs {
  project: string;
  /** Newest first. */
  runs: Run[];
}

export function readRuns(source: string): Runs {
  const answer = fields(JSON.parse(source));
  return { project: text(answer.project), runs: records(answer.runs).map(readRun) };
}

function readRun(run: Fields): Run {
  const live = run.live === true;
  return {
    id: text(run.id),
    mode: text(run.mode),
    state: readState(run.state, live),
    live,
    started: instant(run.started_at),
    seconds: quantity(run.seconds),
    planning: fields(fields(run.planning).builder).calls ? readAttempt(fields(run.planning)) : null,
    stoppedBecause: text(run.stopped_because),
    branch: text(run.branch),
    ...readUsage(run.usage),
    awaitingReview: records(run.awaiting_review).map(readChange),
    unallowed: records(run.unallowed).map(readChange),
    lastGateProblem: text(run.last_gate_problem),
    tasks: records(run.tasks).map((task) => readTask(task, live)),
    log: texts(run.log),
    files: texts(run.files),
  };
}

function readChange(change: Fields): Change {
  return { name: text(change.name), kind: text(change.kind), task: text(change.task) };
}

/** A runner that was killed could not record that it stopped. */
function readState(state: unknown, live: boolean): string {
  return state === "running" && !live ? "interrupted" : text(state) || "unknown";
}

function readTask(task: Fields, live: boolean): Task {
  const attempts = records(task.attempts).map(readAttempt);
  return {
    id: text(task.id),
    title: text(task.title),
    state: readState(task.state, live),
    reason: text(task.reason),
    commit: text(task.commit),
    tampering: texts(task.tampering),
    attempts,
    seconds: total(attempts.map((attempt) => amount(attempt.seconds))),
    leftEdit: task.left_edit === true,
    interruptions: quantity(task.interruptions) ?? 0,
    comparison: readComparison(task.comparison),
    stages: records(task.stages).map((stage) => ({
      id: text(stage.id),
      attempt: quantity(stage.attempt),
      result: text(stage.result),
      reason: text(stage.reason),
      output: text(stage.output),
      seconds: quantity(stage.seconds),
    })),
  };
}

function readAttempt(attempt: Fields): Attempt {
  const [builder, evaluator] = [readUsage(attempt.builder), readUsage(attempt.evaluator)];
  return {
    // An attempt that the evaluator never saw has a 0. Release 0.4.0 did not write `unscored`.
    score: !attempt.unscored && fields(attempt.evaluator).calls ? score(attempt.score) : null,
    feedback: text(attempt.feedback),
    seconds: quantity(attempt.seconds),
    builder: builder.tokens,
    evaluator: evaluator.tokens,
    cost: total([builder.cost, evaluator.cost]),
  };
}

function readUsage(value: unknown): Usage {
  const usage = fields(value);
  const part = (reported: unknown, silentCalls: unknown): Amount => {
    const known = usage.calls === 0 ? 0 : quantity(reported);
    return known === null ? UNKNOWN : { known, whole: !silentCalls };
  };
  return {
    tokens: total([
      part(usage.input_tokens, usage.calls_without_tokens),
      part(usage.output_tokens, usage.calls_without_tokens),
    ]),
    cost: part(usage.cost_usd, usage.calls_without_cost),
  };
}

/** Only a file that the server listed has an address, so none can be made to point elsewhere. */
export function artifactUrl(run: Run, path: string): string | null {
  if (!run.files.includes(path)) return null;
  return `/runs/${[run.id, ...path.split("/")].map(encodeURIComponent).join("/")}`;
}
