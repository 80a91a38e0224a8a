/** The statements that `nightward run` wants to hear of. */

import { readFileSync } from "node:fs";
import { join, resolve, sep } from "node:path";
import { real, unlessFailing } from "../engine/wasm/layout.ts";
import { isScript } from "../outline/endings.ts";
import type { Position, RequestedFile } from "./protocol.ts";

export interface Request {
  /** By path. */
  files: Map<string, RequestedFile>;
  /** The paths of those that were loaded without their probes. */
  unprobed: Set<string>;
}

/** None outside a run, and none in a Vitest that a test has started. */
export function readRequest(): Request | undefined {
  const { env, pid } = process;
  const folder = env.NIGHTWARD_SHARD_DIR;
  const text = folder && unlessFailing(() => readFileSync(join(folder, "request.json"), "utf8"));
  const follower = env.NIGHTWARD_REQUEST_FOLLOWER;
  if (!text || (follower?.startsWith(`${folder}:`) && follower !== `${folder}:${pid}`)) {
    return undefined;
  }
  env.NIGHTWARD_REQUEST_FOLLOWER = `${folder}:${pid}`;
  const statements: Record<string, Position[]> = JSON.parse(text).statements ?? {};
  const files = new Map<string, RequestedFile>();
  let first = 0;
  for (const [label, positions] of Object.entries(statements)) {
    const path = viteSpelling(resolve(env.NIGHTWARD_ROOT ?? "", label));
    if (isScript(path)) {
      files.set(path, { label, path, positions, first });
      first += positions.length;
    }
  }
  return { files, unprobed: new Set() };
}

export function viteSpelling(path: string): string {
  return real(path).replaceAll(sep, "/");
}
