/** One store: its latest inspection, and the turns that callers take with it. */

import path from "node:path";
import { isDeepStrictEqual } from "node:util";
import {
  type Decision,
  type Inspection,
  type Line,
  openProject,
  type Project,
  type Receipt,
} from "./engine.ts";
import { type Place, STORE_NAME } from "./places.ts";
import { Problem } from "./problem.ts";
import { type Reading, readSnapshot, type Snapshot } from "./snapshot.ts";

/** Events within this time of the first are answered together. */
const SETTLE_MS = 150;

export class Store implements Place {
  readonly root: string;
  readonly store: string;
  /** For people: the workspace folder's name, and the way from there. */
  readonly label: string;
  /** The workspace folder that it was found from. */
  readonly folder: string;
  /** Undefined until the first inspection ends. */
  reading: Reading | undefined;

  readonly #onChange: () => void;
  #inspection: Inspection | undefined;
  #turns: Promise<unknown> = Promise.resolve();
  #timer: NodeJS.Timeout | undefined;
  #lastReadMs = 0;
  #disposed = false;

  constructor(place: Place, folder: string, label: string, onChange: () => void) {
    this.root = place.root;
    this.store = place.store;
    this.folder = folder;
    this.label = label;
    this.#onChange = onChange;
  }

  get snapshot(): Snapshot | undefined {
    return this.reading instanceof Problem ? undefined : this.reading;
  }

  /** What `--dir` must say, if anything. */
  get customDir(): string | undefined {
    return this.store === path.join(this.root, STORE_NAME) ? undefined : this.store;
  }

  /** Waits at least as long as the last inspection took, so a stream of events cannot fill a core. */
  refreshSoon(): void {
    this.#timer ??= setTimeout(
      () => this.#inTurn(async () => this.#timer && this.#read()),
      Math.max(SETTLE_MS, this.#lastReadMs),
    );
  }

  refresh(): Promise<void> {
    return this.#inTurn(() => this.#read());
  }

  /** Lends out an inspection and what was read from that same one. */
  look<Result>(
    use: (inspection: Inspection, snapshot: Snapshot) => Promise<Result>,
  ): Promise<Result> {
    const attempt = () => {
      if (this.reading instanceof Problem) throw this.reading;
      if (!this.#inspection || !this.reading) throw new Problem(`${this.label} was closed`);
      return use(this.#inspection, this.reading);
    };
    return this.#inTurn(async () => {
      if (this.#timer || !this.#inspection) await this.#read();
      try {
        return await attempt();
      } catch (error) {
        if (Problem.from(error).kind !== "stale") throw error;
        await this.#read();
        return attempt();
      }
    });
  }

  decide(decision: Decision, shown: Receipt[]): Promise<Line[]> {
    return this.#inTurn(async () => {
      try {
        return await (await this.#project()).decide([decision], shown);
      } finally {
        await this.#read();
      }
    });
  }

  dispose(): void {
    this.#disposed = true;
    this.refresh();
  }

  #inTurn<Result>(work: () => Promise<Result>): Promise<Result> {
    const result = this.#turns.then(work);
    this.#turns = result.catch(() => {});
    return result;
  }

  /** Found anew each time, because a configuration file may have come or gone. */
  #project(): Promise<Project> {
    return openProject(this.root, this.folder, this.customDir);
  }

  async #read(): Promise<void> {
    clearTimeout(this.#timer);
    this.#timer = undefined;
    this.#inspection?.close();
    this.#inspection = undefined;
    if (this.#disposed) return;
    const before = this.reading;
    const started = performance.now();
    try {
      this.#inspection = await (await this.#project()).inspect();
      this.reading = await readSnapshot(this.#inspection);
    } catch (error) {
      this.reading = Problem.from(error);
    }
    this.#lastReadMs = performance.now() - started;
    // VS Code drops a click that falls into a redraw, and most file events change nothing.
    if (!isDeepStrictEqual(this.reading, before)) this.#onChange();
  }
}
