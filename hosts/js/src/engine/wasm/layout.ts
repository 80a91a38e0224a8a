/** Shows the engine the folders around a project, and reads the files that it chooses. */

import {
  type BigIntStats,
  lstatSync,
  readdirSync,
  readFileSync,
  realpathSync,
  statSync,
} from "node:fs";
import { basename, dirname, join, relative, resolve, sep } from "node:path";
import type { Engine } from "@nightward/web";
import type { Ancestor, FoundAt } from "@nightward/web/inspect";
import { engineError } from "../errors.ts";

export type Inspect = Engine["inspect"];

export interface Layout {
  root: string;
  store: string;
  config?: string;
}

interface Document {
  path: string;
  text: string;
}

export function locate(inspect: Inspect, from: string, chosenStore: string | undefined): Layout {
  const landmarks = inspect.landmarks();
  const here = real(resolve(from));
  const cwd = ancestors(here, landmarks);
  const named =
    chosenStore === undefined ? pathOf(cwd, inspect.defaultStore(cwd)) : resolve(here, chosenStore);
  const isLink = existsAsLink(named);
  const store = isLink ? named : real(named);
  const aboveStore = ancestors(store, landmarks);
  const root = pathOf(cwd, { level: inspect.projectRoot(cwd, aboveStore, isLink), name: "" });
  const config = inspect.findConfig(aboveStore);
  return { root, store, config: config && pathOf(aboveStore, config) };
}

export function readConfig({ root, config }: Layout): Document | undefined {
  if (config === undefined) {
    return undefined;
  }
  try {
    const decoder = new TextDecoder("utf-8", { fatal: true, ignoreBOM: true });
    return { path: fromRoot(root, config), text: decoder.decode(readFileSync(config)) };
  } catch (error) {
    const message = `could not read ${config}: ${(error as Error).message}`;
    throw engineError({ kind: "bad-config", message, hint: "it must be UTF-8 text" });
  }
}

export function readDomainMaps(inspect: Inspect, layout: Layout, folderName: string): Document[] {
  const folder = resolve(dirname(layout.config ?? layout.store), folderName);
  const files = namesIn(folder).filter((name) => statOf(join(folder, name))?.isFile());
  return inspect.domainMapFiles(files).map((name) => {
    const path = join(folder, name);
    return { path: fromRoot(layout.root, path), text: readFileSync(path, "utf8") };
  });
}

/** A path as the engine takes it. */
export function fromRoot(root: string, path: string): string {
  return relative(root, path).replaceAll(sep, "/");
}

/** None, if the folder cannot be listed. */
export function namesIn(folder: string): string[] {
  return unlessFailing(() => readdirSync(folder)) ?? [];
}

/** Changes when the file does. It is the text that `bindings/rust` records in a run. */
export function stampOf(stats: BigIntStats): string {
  const changed = process.platform === "win32" ? stats.birthtimeNs : stats.ctimeNs;
  return [stats.mtimeNs, changed].map((time) => (time > 0n ? time : 0n).toString(16)).join(".");
}

/** Follows links. */
export function statOf(path: string) {
  return unlessFailing(() => statSync(path, { bigint: true, throwIfNoEntry: false }));
}

export function unlessFailing<T>(attempt: () => T): T | undefined {
  try {
    return attempt();
  } catch {
    return undefined;
  }
}

/** Resolves links as far as the path exists. */
export function real(path: string): string {
  const resolved = unlessFailing(() => realpathSync.native(path));
  return resolved ?? (dirname(path) === path ? path : join(real(dirname(path)), basename(path)));
}

/** `path` and each folder above it. */
function ancestors(path: string, landmarks: string[]): Ancestor[] {
  const ancestor: Ancestor = { path, name: basename(path), files: [], folders: [] };
  for (const name of landmarks) {
    const stats = statOf(join(path, name));
    if (stats?.isFile()) ancestor.files.push(name);
    if (stats?.isDirectory()) ancestor.folders.push(name);
  }
  return dirname(path) === path ? [ancestor] : [ancestor, ...ancestors(dirname(path), landmarks)];
}

function pathOf(folders: Ancestor[], { level, name }: FoundAt): string {
  return join((folders[level] as Ancestor).path, name);
}

function existsAsLink(path: string): boolean {
  return unlessFailing(() => lstatSync(path).isSymbolicLink()) ?? false;
}
