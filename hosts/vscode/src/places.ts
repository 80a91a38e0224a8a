/** Where stores are, and which file events concern them. */

import { existsSync } from "node:fs";
import { readdir } from "node:fs/promises";
import path from "node:path";

export const STORE_NAME = ".nightward";
const DEEPEST = 6;
const NEVER_SOURCE = new Set([".git", "node_modules", "__pycache__"]);
const NOT_A_PROJECT = new Set(["pyvenv.cfg", "CACHEDIR.TAG", "conda-meta"]);
/** Looking at a store writes some of these, so reacting to them would never end. */
const SCRATCH = /^run\/([a-z]+-cache|shards(\/.*)?|.*\.lock)$|^report\.json$|(^|\/)\.tmp[^/]*$/;

export interface Place {
  root: string;
  store: string;
}

/** The path of `file` from `folder`, with `/`, if it is that folder or in it. */
export function within(folder: string, file: string): string | undefined {
  const relative = path.relative(folder, file);
  const parts = relative.split(path.sep);
  return parts[0] === ".." || path.isAbsolute(relative) ? undefined : parts.join("/");
}

/** The fewest of `folders` that hold them all, less those that are in one of `covered`. */
export function outermost(folders: string[], covered: string[]): string[] {
  const kept: string[] = [];
  for (const folder of folders.toSorted((one, other) => one.length - other.length)) {
    if (![...covered, ...kept].some((top) => within(top, folder) !== undefined)) kept.push(folder);
  }
  return kept;
}

/** The top of the git checkout that holds `folder`. */
export function checkoutOf(folder: string): string | undefined {
  if (existsSync(path.join(folder, ".git"))) return folder;
  return path.dirname(folder) === folder ? undefined : checkoutOf(path.dirname(folder));
}

/** The folders at or below `folder` that hold a store. Links are not followed. */
export async function rootsBelow(folder: string, depth = 0): Promise<string[]> {
  const entries = await readdir(folder, { withFileTypes: true }).catch(() => []);
  if (depth > 0 && entries.some(({ name }) => NOT_A_PROJECT.has(name))) return [];
  const roots = entries.some(({ name }) => name === STORE_NAME) ? [folder] : [];
  for (const entry of depth < DEEPEST ? entries : []) {
    if (entry.isDirectory() && !entry.name.startsWith(".") && !NEVER_SOURCE.has(entry.name)) {
      roots.push(...(await rootsBelow(path.join(folder, entry.name), depth + 1)));
    }
  }
  return roots;
}

/**
 * The places to inspect again after an event on `file`.
 *
 * Only the engine knows what is watched, and that may lie outside a project's root. So this leaves
 * out just what cannot matter.
 */
export function concerned<Item extends Place>(places: Item[], file: string): Item[] {
  for (const place of places) {
    const inStore = within(place.store, file);
    if (inStore !== undefined) return SCRATCH.test(inStore) ? [] : [place];
  }
  // Two windows on one repository would otherwise answer each other's looks.
  const inOtherStore = file.split(`${path.sep}${STORE_NAME}${path.sep}`)[1];
  if (inOtherStore !== undefined && SCRATCH.test(inOtherStore.replaceAll(path.sep, "/"))) return [];
  return places.filter(({ root }) => {
    const parts = path.relative(root, file).split(path.sep);
    return !parts.some((part) => NEVER_SOURCE.has(part));
  });
}
