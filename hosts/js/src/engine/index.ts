/**
 * The engine for Node: the addon where there is one, else the jco build.
 *
 * Nothing here decides anything, and nothing assumes where it is installed, so it can be bundled.
 */

import { createRequire } from "node:module";
import type * as Addon from "@nightward/addon";
import { engineError } from "./errors.ts";
import { carriedAddon, PLATFORM } from "./platform.ts";
import type { Project, ProjectOptions } from "./types.ts";
import { WasmProject } from "./wasm/project.ts";

export { isEngineError } from "./errors.ts";
export { carriedCli, PLATFORM } from "./platform.ts";
export type * from "./types.ts";

/** Finds the project as the command line does. Nothing is created. */
export function openProject(cwd: string, options: ProjectOptions): Project {
  const wanted = options.backend ?? (process.env.NIGHTWARD_BACKEND || undefined);
  if (wanted !== undefined && wanted !== "native" && wanted !== "wasm") {
    const message = `NIGHTWARD_BACKEND is \`${wanted}\``;
    throw engineError({ kind: "bad-config", message, hint: "set it to `native` or `wasm`" });
  }
  const addon = wanted === "wasm" ? undefined : loadAddon(options.native, wanted === "native");
  if (addon === undefined) {
    return new WasmProject(cwd, options);
  }
  return nativeProject(new addon.Project(cwd, options.store));
}

function nativeProject(project: Addon.Project): Project {
  return {
    backend: "native",
    root: project.root,
    store: project.store,
    recorder: (probe) => project.recorder(probe),
    begin: (capturedBy) => project.begin(capturedBy),
    inspect: () => project.inspect(),
    // The addon reads decisions as JSON values, so a missing reason must reach it as `null`.
    decide: (decisions, shown, sign) =>
      project.decide(JSON.parse(JSON.stringify(decisions)), shown, sign),
  };
}

function loadAddon(native: string, isRequired: boolean): typeof Addon | undefined {
  const path = carriedAddon(native);
  let reason = "none is carried";
  try {
    if (path !== undefined) {
      return createRequire(path)(path);
    }
  } catch (error) {
    // The platform's name does not tell which C library it has.
    reason = (error as Error).message;
  }
  if (isRequired) {
    const message = `could not load the addon for ${PLATFORM}: ${reason}`;
    throw engineError({ kind: "io", message, hint: "unset NIGHTWARD_BACKEND" });
  }
  return undefined;
}
