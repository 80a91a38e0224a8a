/** Tells which of the project's packages this thread took from another place. */

import { createHash, randomUUID } from "node:crypto";
import { readFileSync, renameSync, writeFileSync } from "node:fs";
import { join, normalize, sep } from "node:path";
import { fileURLToPath } from "node:url";
import { unlessFailing } from "../engine/wasm/layout.ts";
import { Inspector } from "./inspector.ts";
import { type Copy, findLinks, isIn, type Link, quoting } from "./links.ts";
import { claim, FOLDER } from "./output.ts";
import { project } from "./project.ts";

/** What code that runs outside this thread loads cannot be seen from here. */
const STARTS_OTHERS = /["'](node:)?(child_process|worker_threads|cluster|execa|cross-spawn|zx)["']/;

// Worked out now, before a test fakes the disk. Most projects have none, and pay nothing more.
const unreported = new Map(
  (FOLDER === undefined ? [] : linksOfRun(FOLDER)).map((link) => [digestOf(link.loaded), link]),
);
const scripts =
  unreported.size > 0 ? unlessFailing(() => Inspector.use((it) => it.scripts())) : undefined;
/** The files that were loaded, with the source of those that are the project's own. */
const loaded = new Map<string, string>();

/** Each package is reported once in a run. Without an inspector, all count as loaded. */
export function takeCopies(): Copy[] {
  noteScripts();
  const used = [...unreported].filter(([, link]) => scripts === undefined || isUsed(link));
  return used.flatMap(([key, link]) => (unreported.delete(key) && claim(key) ? link.copies : []));
}

function noteScripts(): void {
  for (const { url, source } of scripts?.values() ?? []) {
    const path = normalize(unlessFailing(() => fileURLToPath(url)) ?? url);
    if (!loaded.has(path)) {
      loaded.set(path, isOwn(path, project.root) ? (unlessFailing(source) ?? "") : "");
    }
  }
}

function isUsed({ name, source, entry, loaded: elsewhere, isNamed }: Link): boolean {
  const paths = [...loaded.keys()];
  // This checkout may lie within the other.
  const isTheirs = (path: string) =>
    isOwn(path, entry) ||
    (isOwn(path, elsewhere) && !(isIn(source, elsewhere) && isIn(path, source)));
  if (paths.some(isTheirs)) {
    return true;
  }
  const sources = [...loaded.values()];
  if (isNamed && sources.some((text) => STARTS_OTHERS.test(text))) {
    return true;
  }
  // Data is no script, so only the text that asks for it tells. An alias may lead here after all.
  const dataFile = quoting(name, `/[^"']*\\.(?![cm]?[jt]sx?["'])\\w+["']`);
  return sources.some((text) => dataFile.test(text)) && !paths.some((path) => isOwn(path, source));
}

/** In `folder`, and not merely installed there. */
function isOwn(path: string, folder: string): boolean {
  return isIn(path, folder) && !path.slice(folder.length).split(sep).includes("node_modules");
}

/** The first process of a run leaves the answer for the others. */
function linksOfRun(folder: string): Link[] {
  const path = join(folder, `${digestOf(project.root)}.links`);
  const known = unlessFailing(() => JSON.parse(readFileSync(path, "utf8")));
  if (known !== undefined) {
    return known;
  }
  const links = findLinks(project.root);
  unlessFailing(() => {
    const draft = `${path}-${randomUUID()}`;
    writeFileSync(draft, JSON.stringify(links));
    renameSync(draft, path);
  });
  return links;
}

function digestOf(text: string): string {
  return createHash("sha256").update(text).digest("hex").slice(0, 16);
}
