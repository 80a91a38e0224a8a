/** Appends records to a shard (docs/formats.md). Outside a run there is none, so they are lost. */

import { type } from "node:os";
import type { Position } from "../reach/protocol.ts";
import { takeCopies } from "./copies.ts";
import { FOLDER, Output } from "./output.ts";

export type Outcome =
  "passed" | "failed" | "error" | "skipped" | "xfailed" | "deselected" | "unreached";

/** Statements by file. */
export type Positions = Record<string, Position[]>;

export interface Ending {
  outcomes: [id: string, outcome: Outcome, ran?: Positions, snapshots?: object[]][];
  /** The files that were collected. */
  whole: string[];
  narrowed: boolean;
  traced?: Positions;
  loaded?: Positions;
}

// Taken now, because tests replace `JSON.stringify`, `os` and the fields of `process`.
const { stringify } = JSON;
const { node } = process.versions;
const HEADER = line({
  type: "header",
  format: 1,
  env: { os: process.platform === "win32" ? "Windows" : type(), node: node.split(".")[0] },
  interpreter: { name: "node", version: node, path: process.execPath, packages: [] },
});

export class Shard {
  readonly #runner: string;
  #output?: Output;
  #header = HEADER;
  #hasLostLines = false;

  /** One that `waits` makes no file before its first record. */
  constructor(runner: string, { waits = false } = {}) {
    this.#runner = runner;
    this.#output = FOLDER === undefined ? undefined : new Output(FOLDER, runner);
    if (!waits) {
      this.append("");
    }
  }

  append(lines: string): void {
    try {
      this.#output?.append(this.#header + lines);
      this.#header = "";
    } catch (error) {
      this.#hasLostLines = true;
      throw error;
    }
  }

  /** A call that comes after `close`, as from a timer, gets a shard of its own. */
  refuse(id: string, attempt: number, why: string): void {
    const shard = this.#output === undefined ? new Shard(this.#runner) : this;
    shard.append(
      line({ type: "test", id, outcome: "error", attempt, refused: why.toWellFormed() }),
    );
    if (shard !== this) {
      shard.close();
    }
  }

  /** A shard that lost a line gets no closing record, so its run is never intact. */
  close({ outcomes, ...ending }: Ending = { outcomes: [], whole: [], narrowed: false }): void {
    if (this.#output === undefined) {
      return;
    }
    if (!this.#hasLostLines) {
      const tests = outcomes.map(([id, outcome, ran, snapshots]) =>
        line({ type: "test", id, outcome, ran, facts: snapshots && { snapshots } }),
      );
      // No encoder can be registered from JavaScript.
      const end = { type: "end", ...ending, copies: takeCopies(), encoders: [] };
      this.append(tests.join("") + line(end));
    }
    this.#output.close();
    this.#output = undefined;
  }
}

function line(record: object): string {
  return `${stringify(record)}\n`;
}
