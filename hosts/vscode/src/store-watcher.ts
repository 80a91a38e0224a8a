/**
 * Watches a store's own folders.
 *
 * VS Code's recursive watcher can miss a folder that is made right after its parent, as a new
 * store's are, and then never reports what happens in it.
 */

import { type FSWatcher, readdirSync, watch } from "node:fs";
import path from "node:path";
import { concerned, type Place } from "./places.ts";

export class StoreWatcher {
  readonly #place: Place;
  readonly #onEvent: () => void;
  #watchers: FSWatcher[] = [];

  constructor(place: Place, onEvent: () => void) {
    this.#place = place;
    this.#onEvent = onEvent;
  }

  /** Called before each read, so that a write is either read or reported. */
  renew(): void {
    this.close();
    const { store } = this.#place;
    try {
      this.#watch(store);
      for (const entry of readdirSync(store, { withFileTypes: true })) {
        if (entry.isDirectory()) this.#watch(path.join(store, entry.name));
      }
    } catch {
      // The folder has gone, or the system has no watches left. The store's timer covers for both.
    }
  }

  close(): void {
    for (const watcher of this.#watchers.splice(0)) watcher.close();
  }

  #watch(folder: string): void {
    const watcher = watch(folder, (_, name) => {
      if (concerned([this.#place], path.join(folder, name ?? "")).length > 0) this.#onEvent();
    });
    this.#watchers.push(watcher.on("error", this.#onEvent));
  }
}
