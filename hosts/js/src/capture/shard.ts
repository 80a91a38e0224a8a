/** Appends records to a shard (docs/shards.md). Outside a run there is none, and they go nowhere. */

import { randomBytes } from "node:crypto";
import { closeSync, openSync, writeFileSync } from "node:fs";
import { type } from "node:os";
import { join } from "node:path";

export type Outcome =
  "passed" | "failed" | "error" | "skipped" | "xfailed" | "deselected" | "unreached";

export interface Ending {
  outcomes: [id: string, outcome: Outcome][];
  /** The files that were collected. */
  whole: string[];
  narrowed: boolean;
}

// Taken now, because tests replace both the environment and the functions of `fs`.
const FOLDER = process.env.NIGHTWARD_SHARD_DIR;
const fs = { closeSync, openSync, writeFileSync };

export class Shard {
  #file?: number;
  #hasLostLines = false;

  constructor(runner: string) {
    if (FOLDER) {
      const path = join(FOLDER, `${runner}-${randomBytes(8).toString("hex")}.jsonl`);
      const os = process.platform === "win32" ? "Windows" : type();
      const env = { os, node: process.versions.node.split(".")[0] };
      this.#file = fs.openSync(path, "ax");
      this.append(line({ type: "header", format: 1, env }));
    }
  }

  append(lines: string): void {
    try {
      if (this.#file !== undefined) {
        fs.writeFileSync(this.#file, lines);
      }
    } catch (error) {
      this.#hasLostLines = true;
      throw error;
    }
  }

  /** A shard that lost a line gets no closing record, so its run is never intact. */
  close(
    { outcomes, whole, narrowed }: Ending = { outcomes: [], whole: [], narrowed: false },
  ): void {
    if (this.#file === undefined) {
      return;
    }
    if (!this.#hasLostLines) {
      const tests = outcomes.map(([id, outcome]) => line({ type: "test", id, outcome }));
      this.append(tests.join("") + line({ type: "end", whole, narrowed }));
    }
    fs.closeSync(this.#file);
    this.#file = undefined;
  }
}

function line(record: object): string {
  return `${JSON.stringify(record)}\n`;
}
