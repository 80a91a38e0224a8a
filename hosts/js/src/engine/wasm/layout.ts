/** Finds a project's root, store and configuration, as `bindings/rust/src/project.rs` does. */

import { existsSync, lstatSync, readdirSync, readFileSync, realpathSync, statSync } from "node:fs";
import { basename, dirname, join, relative, resolve, sep } from "node:path";
import { engineError } from "../errors.ts";

const DEFAULT_STORE = ".nightward";
const CONFIG_FILES = ["nightward.toml", "pyproject.toml"];

export interface Layout {
  root: string;
  store: string;
  config?: string;
}

interface Document {
  path: string;
  text: string;
}

export function locate(from: string, chosenStore: string | undefined): Layout {
  const cwd = real(resolve(from));
  const named = chosenStore === undefined ? nearestStore(cwd) : resolve(cwd, chosenStore);
  if (existsAsLink(named)) {
    const hint = "if that is meant, name its target with --dir";
    throw engineError({ kind: "corrupt-store", message: `${named} is a link`, hint });
  }
  const store = real(named);
  const above = ancestors(cwd);
  const hasDefaultName = basename(store) === DEFAULT_STORE;
  if (above.includes(store) && !hasDefaultName) {
    const message = `the store cannot be ${store}, which holds the project`;
    throw engineError({ kind: "bad-config", message, hint: "give --dir a folder of its own" });
  }
  const parent = dirname(store);
  const config = ancestors(parent)
    .flatMap((folder) => CONFIG_FILES.map((name) => join(folder, name)))
    .find(isFile);
  return { root: hasDefaultName && above.includes(parent) ? parent : cwd, store, config };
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

/** In order of name. */
export function readDomainMaps({ root, store, config }: Layout, name: string): Document[] {
  const folder = resolve(dirname(config ?? store), name);
  return namesIn(folder)
    .map((file) => join(folder, file))
    .filter((path) => /\.md$/i.test(path) && isFile(path))
    .sort((a, b) => Buffer.compare(Buffer.from(a), Buffer.from(b)))
    .map((path) => ({ path: fromRoot(root, path), text: readFileSync(path, "utf8") }));
}

/** A path as the engine takes it. */
export function fromRoot(root: string, path: string): string {
  return relative(root, path).replaceAll(sep, "/");
}

/** None, if the folder cannot be listed. */
export function namesIn(folder: string): string[] {
  return unlessFailing(() => readdirSync(folder)) ?? [];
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

function nearestStore(cwd: string): string {
  const has = (folder: string, name: string) => existsSync(join(folder, name));
  const nearest = ancestors(cwd).find(
    (folder) => has(folder, DEFAULT_STORE) || has(folder, ".git"),
  );
  return join(nearest !== undefined && has(nearest, DEFAULT_STORE) ? nearest : cwd, DEFAULT_STORE);
}

function ancestors(path: string): string[] {
  return dirname(path) === path ? [path] : [path, ...ancestors(dirname(path))];
}

function isFile(path: string): boolean {
  return unlessFailing(() => statSync(path).isFile()) ?? false;
}

function existsAsLink(path: string): boolean {
  return unlessFailing(() => lstatSync(path).isSymbolicLink()) ?? false;
}
