/** One store: its latest inspection, and the turns that callers take with it. */

import path from "node:path";
import { setTimeout as pause } from "node:timers/promises";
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
import { StoreWatcher } from "./store-watcher.ts";

/** Events within this time of the first are answered together. */
const SETTLE_MS = 150;
/** With no event, a store is read again after this long, or after so many times as long as a read takes. */
const RECHECK_MS = 5000;
const RECHECK_FACTOR = 50;

export class Store implements Place {
  readonly root: string;
  readonly store: string;
  /** For people: the workspace folder's name, and the way from there. */
  readonly label: string;
  /** The workspace folder that it was found from. */
  readonly folder: string;
  /** Undefined until the first inspection ends. */
  reading: Reading | undefined;
  /** The folders that hold its sources. They outlast a reading that cannot tell, as during a run. */
  sourceFolders: string[];

  readonly #onChange: () => void;
  readonly #watcher: StoreWatcher;
  #inspection: Inspection | undefined;
  #turns: Promise<unknown> = Promise.resolve();
  #due: Promise<void> | undefined;
  /** Something has happened since the last read began. */
  #isBehind = false;
  #recheck: NodeJS.Timeout | undefined;
  #lastReadMs = 0;
  #disposed = false;

  constructor(place: Place, folder: string, label: string, onChange: () => void) {
    this.root = place.root;
    this.store = place.store;
    this.folder = folder;
    this.label = label;
    this.sourceFolders = [place.root];
    this.#onChange = onChange;
    this.#watcher = new StoreWatcher(place, () => this.refreshSoon());
  }

  get snapshot(): Snapshot | undefined {
    return this.reading instanceof Problem ? undefined : this.reading;
  }

  /** What `--dir` must say, if anything. */
  get customDir(): string | undefined {
    return this.store === path.join(this.root, STORE_NAME) ? undefined : this.store;
  }

  /**
   * Waits at least as long as the last inspection took, so a stream of events cannot fill a core.
   * The promise is kept once a read that began after this call has ended.
   */
  refreshSoon(): Promise<void> {
    this.#due ??= pause(Math.max(SETTLE_MS, this.#lastReadMs)).then(() =>
      this.#inTurn(async () => {
        this.#due = undefined;
        if (this.#isBehind) await this.#read();
      }),
    );
    this.#isBehind = true;
    return this.#due;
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
      if (this.#isBehind || !this.#inspection) await this.#read();
      try {
        return await attempt();
      } catch (error) {
        if (Problem.from(error).kind !== "stale") throw error;
        await this.#read();
        return attempt();
      }
    });
  }

  decide(decision: Decision, shown: Receipt[], sign: boolean): Promise<Line[]> {
    return this.#inTurn(async () => {
      try {
        return await (await this.#project()).decide([decision], shown, sign);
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
    clearTimeout(this.#recheck);
    this.#isBehind = false;
    this.#inspection?.close();
    this.#inspection = undefined;
    if (this.#disposed) return this.#watcher.close();
    this.#watcher.renew();
    const before = this.reading;
    const started = performance.now();
    try {
      this.#inspection = await (await this.#project()).inspect();
      this.reading = await readSnapshot(this.#inspection, this.root);
      const { watchedRoots } = this.reading;
      if (watchedRoots.length > 0) this.sourceFolders = [this.root, ...watchedRoots];
    } catch (error) {
      this.reading = Problem.from(error);
    }
    this.#lastReadMs = performance.now() - started;
    // No watcher sees everything: not an excluded folder, an installed package or a network drive.
    const quietMs = Math.max(RECHECK_MS, RECHECK_FACTOR * this.#lastReadMs);
    this.#recheck = setTimeout(() => this.refreshSoon(), quietMs);
    // VS Code drops a click that falls into a redraw, and most file events change nothing.
    if (!isDeepStrictEqual(this.reading, before)) this.#onChange();
  }
}
