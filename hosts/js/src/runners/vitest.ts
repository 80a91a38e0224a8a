/** `nightward-gate/vitest`. */

import { join, sep } from "node:path";
import type { VitestPluginContext } from "vitest/node";
import { behaviorFor } from "../capture/behavior.ts";

// With `/`, as Vitest spells a resolved path. On Windows it would otherwise get each file twice.
const beside = (file: string) => join(import.meta.dirname, file).replaceAll(sep, "/");
// Vitest leaves a package's `.js` to Node, which would run it once a worker and not once a file.
const SETUP_FILE = beside("vitest-setup.mts");
const REPORTER = beside("vitest-reporter.js");

export const behavior = behaviorFor(
  "add `plugins: [nightward()]`, from nightward-gate/vitest, to the Vitest configuration",
);

/** Workers write what they capture, and a reporter writes how each test ended. */
export function nightward() {
  return {
    name: "nightward",
    config: () => ({ test: { setupFiles: [SETUP_FILE] } }),
    // Here, and not in `config`, so that `--reporter` does not replace it.
    configureVitest({ vitest, project }: VitestPluginContext) {
      // An inline project may share the root's server, and so miss what `config` added.
      // It comes first, before a setup file that fakes the disk or the environment.
      project.config.setupFiles = [...new Set([SETUP_FILE, ...project.config.setupFiles])];
      const { reporters } = vitest.config;
      if (!reporters.some((reporter) => Array.isArray(reporter) && reporter[0] === REPORTER)) {
        reporters.push([REPORTER, {}]);
      }
    },
  };
}
