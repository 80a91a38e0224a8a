/** Shows the engine the project's files, as `bindings/rust/src/sources.rs` does. */

import { spawnSync } from "node:child_process";
import { createHash } from "node:crypto";
import { existsSync, readlinkSync, statSync } from "node:fs";
import { join, posix, sep } from "node:path";
import type { Observation, Survey, Walk } from "@nightward/web/inspect";
import { namesIn, unlessFailing } from "./layout.ts";
import { hashFile, readRange } from "./store.ts";

const HEAD_BYTES = 256n;

export function completeSurvey(survey: Survey, root: string): void {
  const wanted = survey.select(walk(root, survey.walk()));
  const tracked = new Set(wanted.some((file) => file.onlyIfTracked) ? trackedFiles(root) : []);
  survey.observe(
    wanted.map(({ path, peek, onlyIfTracked }) =>
      onlyIfTracked && !tracked.has(path) ? undefined : observe(join(root, path), peek),
    ),
  );
}

/** None where there is no git. A repository's file monitor is a program, so it is not started. */
function trackedFiles(root: string): string[] {
  const args = ["-c", "core.fsmonitor=false", "ls-files", "-z", "--recurse-submodules", "--", "."];
  const env = { ...process.env, GIT_OPTIONAL_LOCKS: "0" };
  const options = { env, encoding: "utf8", maxBuffer: Infinity, windowsHide: true } as const;
  // Not as `cwd`, where Windows would look for the program first.
  const git = spawnSync("git", ["-C", root, ...args], options);
  return git.status === 0 ? git.stdout.split("\0") : [];
}

function walk(root: string, rules: Walk): string[] {
  const found: string[] = [];
  const isSkipped = (path: string) =>
    rules.skipNames.includes(posix.basename(path)) ||
    rules.skipPaths.includes(path) ||
    rules.skipMarkers.some((marker) => existsSync(join(root, path, marker)));
  // Source links are followed, as imports follow them, except back to a folder on the way here.
  const visit = (path: string, entered: string[]) => {
    const stats = statOf(join(root, path));
    if (stats?.isFile()) {
      found.push(path);
    } else if (stats?.isDirectory() && (entered.length === 0 || !isSkipped(path))) {
      const identity = `${stats.dev}:${stats.ino}`;
      for (const name of entered.includes(identity) ? [] : namesIn(join(root, path))) {
        visit(posix.join(path, name), [...entered, identity]);
      }
    }
  };
  for (const start of rules.roots) {
    visit(start, []);
  }
  return found;
}

function observe(path: string, peek: boolean): Observation | undefined {
  const stats = statOf(path);
  if (!stats?.isFile()) {
    return unlessFailing(() => observeLink(path));
  }
  const changed = process.platform === "win32" ? stats.birthtimeNs : stats.ctimeNs;
  const stamp = [stats.mtimeNs, changed]
    .map((time) => (time > 0n ? time : 0n).toString(16))
    .join(".");
  const head = peek ? unlessFailing(() => readRange(path, 0n, HEAD_BYTES)) : new Uint8Array();
  const digest = unlessFailing(() => hashFile(path).digest) ?? `unreadable ${stamp}`;
  return head && { digest, stamp, head };
}

function observeLink(path: string): Observation {
  const target = readlinkSync(path).replaceAll(sep, "/");
  const digest = createHash("sha256").update(target).digest("hex");
  return { digest, stamp: "", head: new Uint8Array() };
}

function statOf(path: string) {
  return unlessFailing(() => statSync(path, { bigint: true }));
}
