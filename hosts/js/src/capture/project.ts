/** The project under test, and spellings that hold nothing of this machine. */

import path, { isAbsolute, join } from "node:path";
import { fileURLToPath } from "node:url";
import { openProject, type Project, type Site } from "../engine/index.ts";
import { fromRoot, real, unlessFailing } from "../engine/wasm/layout.ts";
import { rootMask } from "./root.ts";

// Every bundle is directly in dist/.
const PACKAGE = join(import.meta.dirname, "..");
const { NIGHTWARD_ROOT, NIGHTWARD_STORE, NIGHTWARD_PROBE } = process.env;

export const IS_PROBE = NIGHTWARD_PROBE === "1";

export const project: Project = openProject(NIGHTWARD_ROOT || process.cwd(), {
  store: NIGHTWARD_STORE || undefined,
  native: join(PACKAGE, "native"),
  wasm: join(PACKAGE, "wasm"),
});

const labels = new Map<string, string>();

/** A path or a `file:` URL, as a path from the project root. */
export function fileLabel(file: string): string {
  const label =
    labels.get(file) ??
    fromRoot(project.root, real(file.startsWith("file:") ? fileURLToPath(file) : file));
  labels.set(file, label);
  return label;
}

/** Names and titles are often made from the paths of fixtures. */
export const withoutRoot = rootMask(project.root, path);

/** The first frame of a stack that is in a file. The runner has applied its source maps. */
export function siteOf(stack: string): Site | undefined {
  for (const frame of stack.split("\n")) {
    const [, file, line] = /^\s*at (?:async )?(?:[^/\\]*? \()?(.+):(\d+):\d+\)?$/.exec(frame) ?? [];
    if (file !== undefined && (file.startsWith("file:") || isAbsolute(file))) {
      return unlessFailing(() => ({ file: fileLabel(file), line: Number(line) }));
    }
  }
  return undefined;
}
