/** The part of the Vitest plugin that exists only while there is a request. */

import { readFileSync } from "node:fs";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import type { VitestPluginContext } from "vitest/node";
import { unlessFailing } from "../engine/wasm/layout.ts";
import type * as Probes from "./probes.ts";
import { KEY, type RequestedFile } from "./protocol.ts";
import { type Request, viteSpelling } from "./request.ts";

// A bundle of its own, because it holds the parser.
const PROBES = pathToFileURL(join(import.meta.dirname, "probes.js")).href;

/** A Vite hook that comes before those of all compilers. */
export function transform(request: Request) {
  async function handler(source: string, id: string) {
    const file = fileOf(id, request);
    if (file === undefined || file.positions.length === 0) {
      return undefined;
    }
    const { withProbes }: typeof Probes = await import(PROBES);
    const isOriginal = source === unlessFailing(() => readFileSync(file.path, "utf8"));
    const probed = isOriginal ? unlessFailing(() => withProbes(source, file)) : undefined;
    // With a query such as `?raw`, other text is not the file's code.
    if (probed === undefined && (isOriginal || !id.includes("?"))) {
      request.unprobed.add(file.path);
    }
    return probed;
  }
  return { order: "pre" as const, handler };
}

export function follow(request: Request, context: VitestPluginContext): void {
  const { project, defineCacheKeyGenerator, experimental_defineCacheKeyGenerator } = context;
  const paths = [...request.files.keys()];
  project.provide(KEY as never, paths as never);
  // `fsModuleCache` must neither serve these files without probes, nor keep them with probes.
  const define = defineCacheKeyGenerator ?? experimental_defineCacheKeyGenerator;
  define(({ id }) => (fileOf(id, request) === undefined ? undefined : false));
  if (project.config.experimental.viteModuleRunner === false) {
    request.unprobed = new Set(paths);
  }
}

function fileOf(id: string, { files }: Request): RequestedFile | undefined {
  const path = id.replace(/\?.*/, "");
  return files.get(path) ?? (path.includes("\0") ? undefined : files.get(viteSpelling(path)));
}
