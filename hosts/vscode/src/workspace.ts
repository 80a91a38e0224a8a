/** The stores of the open folders, kept in step with the disk. */

import { existsSync } from "node:fs";
import { realpath } from "node:fs/promises";
import path from "node:path";
import * as vscode from "vscode";
import { openProject } from "./engine.ts";
import { concerned, outermost, type Place, rootsBelow, STORE_NAME, within } from "./places.ts";
import type { Reading } from "./snapshot.ts";
import { Store } from "./store.ts";

const SEARCH_DELAY_MS = 300;

export class Workspace implements vscode.Disposable {
  readonly #changed = new vscode.EventEmitter<void>();
  readonly onDidChange = this.#changed.event;
  /** Parents before the stores nested in them. */
  stores: Store[] = [];

  readonly #subscriptions: vscode.Disposable[];
  /** By folder, for sources that lie outside the workspace. */
  readonly #outerWatchers = new Map<string, vscode.Disposable>();
  #search: Promise<void> = Promise.resolve();
  #searchTimer: NodeJS.Timeout | undefined;

  constructor() {
    const { workspace, window } = vscode;
    this.#subscriptions = [
      this.#changed,
      this.onDidChange(() => this.#watchOutside()),
      this.#watch("**/*"),
      // Watchers obey `files.watcherExclude` and can drop events. These two cover for them.
      workspace.onDidSaveTextDocument(({ uri }) => this.#touched(uri)),
      window.onDidChangeWindowState(({ focused }) => focused && this.#refreshSoon(this.stores)),
      workspace.onDidChangeWorkspaceFolders(() => this.search()),
      workspace.onDidGrantWorkspaceTrust(() => this.search()),
      workspace.onDidChangeConfiguration((event) => {
        if (event.affectsConfiguration("nightward.stores")) this.search();
      }),
    ];
    this.search();
  }

  get readings(): (Reading | undefined)[] {
    return this.stores.map((store) => store.reading);
  }

  /** The stores, once each has been read. */
  async ready(): Promise<Store[]> {
    await this.#search;
    await Promise.all(this.stores.map((store) => store.reading ?? store.refresh()));
    return this.stores;
  }

  async refresh(): Promise<void> {
    await this.search();
    await Promise.all(this.stores.map((store) => store.refresh()));
  }

  search(): Promise<void> {
    this.#search = this.#search.then(() => this.#findStores());
    return this.#search;
  }

  dispose(): void {
    clearTimeout(this.#searchTimer);
    for (const store of this.stores) store.dispose();
    for (const watcher of this.#outerWatchers.values()) watcher.dispose();
    for (const subscription of this.#subscriptions) subscription.dispose();
  }

  async #findStores(): Promise<void> {
    const found = new Map<string, Store>();
    const folders = (vscode.workspace.workspaceFolders ?? []).toSorted(
      // The innermost folder names a store that two of them hold.
      (one, other) => other.uri.fsPath.length - one.uri.fsPath.length,
    );
    for (const folder of folders) {
      for (const place of await placesOf(folder)) {
        if (found.has(place.store)) continue;
        const known = this.stores.find(({ store }) => store === place.store);
        found.set(place.store, known ?? this.#open(place, folder));
      }
    }
    for (const store of this.stores) if (!found.has(store.store)) store.dispose();
    this.stores = [...found.values()].sort((one, other) => one.label.localeCompare(other.label));
    vscode.commands.executeCommand("setContext", "nightward.noStore", found.size === 0);
    this.#changed.fire();
  }

  #open(place: Place, folder: vscode.WorkspaceFolder): Store {
    const named =
      path.basename(place.store) === STORE_NAME ? path.dirname(place.store) : place.store;
    const below = within(folder.uri.fsPath, named);
    const label = below === undefined ? path.basename(named) : path.posix.join(folder.name, below);
    const store = new Store(place, folder.uri.fsPath, label, () => this.#changed.fire());
    store.refresh();
    return store;
  }

  #watchOutside(): void {
    const open = (vscode.workspace.workspaceFolders ?? []).map(({ uri }) => uri.fsPath);
    const sources = this.stores.flatMap((store) => store.sourceFolders);
    const wanted = outermost(sources, open);
    for (const [folder, watcher] of this.#outerWatchers) {
      if (wanted.includes(folder)) continue;
      watcher.dispose();
      this.#outerWatchers.delete(folder);
    }
    for (const folder of wanted.filter((folder) => !this.#outerWatchers.has(folder))) {
      this.#outerWatchers.set(folder, this.#watch(new vscode.RelativePattern(folder, "**/*")));
    }
  }

  #watch(pattern: vscode.GlobPattern): vscode.Disposable {
    const watcher = vscode.workspace.createFileSystemWatcher(pattern);
    watcher.onDidChange((uri) => this.#touched(uri));
    watcher.onDidCreate((uri) => {
      const isKnown = this.stores.some(({ store }) => within(store, uri.fsPath) !== undefined);
      if (!isKnown && uri.path.split("/").includes(STORE_NAME)) this.#searchSoon();
      this.#touched(uri);
    });
    watcher.onDidDelete((uri) => {
      const isGone = this.stores.some(({ store }) => within(uri.fsPath, store) !== undefined);
      if (isGone) this.#searchSoon();
      this.#touched(uri);
    });
    return watcher;
  }

  #touched(uri: vscode.Uri): void {
    if (uri.scheme === "file") this.#refreshSoon(concerned(this.stores, uri.fsPath));
  }

  #refreshSoon(stores: Store[]): void {
    for (const store of stores) store.refreshSoon();
  }

  #searchSoon(): void {
    this.#searchTimer ??= setTimeout(() => {
      this.#searchTimer = undefined;
      this.search();
    }, SEARCH_DELAY_MS);
  }
}

async function placesOf(folder: vscode.WorkspaceFolder): Promise<Place[]> {
  const top = folder.uri.fsPath;
  const roots = await rootsBelow(top);
  if (!roots.includes(top)) roots.push(...(await rootAbove(top)));
  const listed = vscode.workspace.getConfiguration("nightward", folder).get<unknown>("stores");
  const custom = (Array.isArray(listed) ? listed : [])
    .filter((store) => typeof store === "string")
    .map((store) => ({ root: top, store: path.resolve(top, store) }));
  return [...roots.map((root) => ({ root, store: path.join(root, STORE_NAME) })), ...custom];
}

/** The root that the command line would use in `folder`, spelled as the workspace spells it. */
async function rootAbove(folder: string): Promise<string[]> {
  try {
    const project = await openProject(folder, folder);
    const root = path.resolve(folder, path.relative(await realpath(folder), project.root));
    return existsSync(path.join(root, STORE_NAME)) ? [root] : [];
  } catch {
    return [];
  }
}
