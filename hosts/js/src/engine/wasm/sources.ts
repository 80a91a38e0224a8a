/** Lists the folders and hashes the files that the engine's survey asks for. */

import { createHash } from "node:crypto";
import { readdirSync, readlinkSync } from "node:fs";
import { join, sep } from "node:path";
import type { FolderContents, Listing, Observation, Survey } from "@nightward/web/inspect";
import { stampOf, statOf, unlessFailing } from "./layout.ts";
import { hashFile, readRange } from "./store.ts";
import { trackedFiles } from "./tracked.ts";

const HEAD_BYTES = 256n;

export function completeSurvey(survey: Survey, root: string): void {
  let paths = survey.nextFolders([]);
  while (paths.length > 0) {
    paths = survey.nextFolders(paths.map((path) => list(join(root, path))));
  }
  const wanted = survey.wantedFiles();
  const tracked = new Set(wanted.some((file) => file.onlyIfTracked) ? trackedFiles(root, ".") : []);
  survey.observe(
    wanted.map(({ path, peek, onlyIfTracked }) =>
      onlyIfTracked && !tracked.has(path) ? undefined : observe(join(root, path), peek),
    ),
  );
}

function list(path: string): Listing {
  const stats = statOf(path);
  if (stats?.isFile()) {
    return { tag: "file" };
  }
  const entries = unlessFailing(() => readdirSync(path, { withFileTypes: true }));
  if (!stats || !entries) {
    return { tag: "missing" };
  }
  const contents: FolderContents = {
    identity: `${stats.dev}:${stats.ino}`,
    files: [],
    folders: [],
  };
  for (const entry of entries) {
    const target = entry.isSymbolicLink() ? statOf(join(path, entry.name)) : entry;
    if (target?.isFile()) contents.files.push(entry.name);
    if (target?.isDirectory()) contents.folders.push(entry.name);
  }
  return { tag: "folder", val: contents };
}

function observe(path: string, peek: boolean): Observation | undefined {
  const stats = statOf(path);
  if (!stats?.isFile()) {
    return unlessFailing(() => observeLink(path));
  }
  const stamp = stampOf(stats);
  const head = peek ? unlessFailing(() => readRange(path, 0n, HEAD_BYTES)) : new Uint8Array();
  const digest = unlessFailing(() => hashFile(path).digest) ?? `unreadable ${stamp}`;
  return head && { digest, stamp, head };
}

function observeLink(path: string): Observation {
  const target = readlinkSync(path).replaceAll(sep, "/");
  const digest = createHash("sha256").update(target).digest("hex");
  return { digest, stamp: "", head: new Uint8Array() };
}
