/**
 * Appends text to a new file in the run's folder, whatever a test has faked.
 *
 * mock-fs works below the functions of `fs`, so keeping those is not enough. While the disk is
 * out of reach, text waits. If it still is at the end, another process writes it.
 */

import { spawnSync } from "node:child_process";
import { randomFillSync } from "node:crypto";
import { closeSync, openSync, statSync, writeSync } from "node:fs";
import { join, resolve } from "node:path";
import { unlessFailing } from "../engine/wasm/layout.ts";

// Taken now, because tests replace the environment, `process` and the functions of modules.
const { execPath, env } = process;
const real = { closeSync, join, openSync, randomFillSync, spawnSync, statSync, writeSync };
const ENVIRONMENT = { ...env, NODE_OPTIONS: "", NODE_V8_COVERAGE: "" };
const APPEND = "fs.appendFileSync(process.argv[1], fs.readFileSync(0))";

/** None outside a run. */
export const FOLDER = env.NIGHTWARD_SHARD_DIR ? resolve(env.NIGHTWARD_SHARD_DIR) : undefined;
const FOLDER_IDENTITY = folderIdentity();

export class Output {
  readonly #path: string;
  #file?: number;
  #waiting: Buffer[] = [];

  constructor(folder: string, prefix: string) {
    const name = `${prefix}-${real.randomFillSync(Buffer.alloc(8)).toString("hex")}.jsonl`;
    this.#path = real.join(folder, name);
  }

  append(text: string): void {
    this.#waiting.push(Buffer.from(text));
    if (isDiskInReach()) {
      this.#file ??= real.openSync(this.#path, "ax");
      const bytes = this.#takeWaiting();
      for (let written = 0; written < bytes.length; ) {
        written += real.writeSync(this.#file, bytes, written);
      }
    }
  }

  close(): void {
    if (this.#waiting.length > 0) {
      const options = { input: this.#takeWaiting(), env: ENVIRONMENT };
      const { status, error, stderr } = real.spawnSync(
        execPath,
        ["-e", APPEND, this.#path],
        options,
      );
      if (status !== 0) {
        throw new Error(`could not write ${this.#path}: ${error ?? stderr}`);
      }
    } else if (this.#file !== undefined) {
      real.closeSync(this.#file);
    }
  }

  #takeWaiting(): Buffer {
    return Buffer.concat(this.#waiting.splice(0));
  }
}

/** Whether this process is the first of the run to ask for `name`. In doubt, it is. */
export function claim(name: string): boolean {
  try {
    if (FOLDER !== undefined && isDiskInReach()) {
      real.closeSync(real.openSync(real.join(FOLDER, `${name}.claimed`), "wx"));
    }
    return true;
  } catch (error) {
    return (error as NodeJS.ErrnoException).code !== "EEXIST";
  }
}

function isDiskInReach(): boolean {
  return FOLDER_IDENTITY !== undefined && folderIdentity() === FOLDER_IDENTITY;
}

function folderIdentity(): string | undefined {
  const stats = FOLDER === undefined ? undefined : unlessFailing(() => real.statSync(FOLDER));
  return stats && `${stats.dev}:${stats.ino}`;
}
