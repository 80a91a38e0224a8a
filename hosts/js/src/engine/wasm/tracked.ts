/** Asks git which files it tracks. */

import { spawnSync } from "node:child_process";
import { lstatSync } from "node:fs";
import { join } from "node:path";
import { fromRoot, type Layout, unlessFailing } from "./layout.ts";

/** None where there is no git. A repository's file monitor is a program, so it is not started. */
export function trackedFiles(root: string, pathspec: string): string[] {
  const args = ["-c", "core.fsmonitor=false", "ls-files", "-z", "--recurse-submodules"];
  const env = { ...process.env, GIT_OPTIONAL_LOCKS: "0" };
  const options = { env, encoding: "utf8", maxBuffer: Infinity, windowsHide: true } as const;
  // Not as `cwd`, where Windows would look for the program first.
  const git = spawnSync("git", ["-C", root, ...args, "--", pathspec], options);
  return git.status === 0 ? git.stdout.split("\0").slice(0, -1) : [];
}

/** The tracked files of the whole repository, less the store's, that are newer than the last run. */
export function writtenSinceTheRun({ root, store }: Layout): string[] {
  const runEnded = modified(join(store, "run/nightward-sources.json"));
  if (runEnded === undefined) {
    return [];
  }
  const inStore = `${fromRoot(root, store)}/`;
  return trackedFiles(root, ":/").filter(
    (path) => !path.startsWith(inStore) && (modified(join(root, path)) ?? 0n) > runEnded,
  );
}

function modified(path: string): bigint | undefined {
  return unlessFailing(() => lstatSync(path, { bigint: true }).mtimeNs);
}
