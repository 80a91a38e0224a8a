/** The answer of /api/runs. A run folder without a state.json still has a log and files. */

import { type Amount, total, UNKNOWN } from "./amount.ts";
import { type Fields, fields, instant, quantity, records, score, text, texts } from "./loose.ts";

export interface Usage {
  tokens: Amount;
  cost: Amount;
}

export interface Attempt extends Usage {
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
  started: number | null;
  finished: number | null;
  tampering: string[];
  attempts: Attempt[];
  stages: Stage[];
}

export interface Run extends Usage {
  id: string;
  mode: string;
  state: string;
  live: boolean;
  started: number | null;
  finished: number | null;
  stoppedBecause: string;
  branch: string;
  awaitingReview: { name: string; kind: string; task: string }[];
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
    finished: instant(run.finished_at),
    stoppedBecause: text(run.stopped_because),
    branch: text(run.branch),
    ...readUsage(run.usage),
    awaitingReview: records(run.awaiting_review).map((change) => ({
      name: text(change.name),
      kind: text(change.kind),
      task: text(change.task),
    })),
    tasks: records(run.tasks).map((task) => readTask(task, live)),
    log: texts(run.log),
    files: texts(run.files),
  };
}

/** A runner that was killed could not record that it stopped. */
function readState(state: unknown, live: boolean): string {
  return state === "running" && !live ? "interrupted" : text(state) || "unknown";
}

function readTask(task: Fields, live: boolean): Task {
  return {
    id: text(task.id),
    title: text(task.title),
    state: readState(task.state, live),
    reason: text(task.reason),
    commit: text(task.commit),
    started: instant(task.started_at),
    finished: instant(task.finished_at),
    tampering: texts(task.tampering),
    attempts: records(task.attempts).map(readAttempt),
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
  const both = [readUsage(attempt.builder), readUsage(attempt.evaluator)];
  return {
    score: score(attempt.score),
    feedback: text(attempt.feedback),
    seconds: quantity(attempt.seconds),
    tokens: total(both.map((usage) => usage.tokens)),
    cost: total(both.map((usage) => usage.cost)),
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
