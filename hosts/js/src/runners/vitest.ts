/** `nightward-gate/vitest`. */

import { join } from "node:path";
import type { VitestPluginContext } from "vitest/node";
import { behaviorFor } from "../capture/behavior.ts";

const SETUP_FILE = join(import.meta.dirname, "vitest-setup.js");
const REPORTER = join(import.meta.dirname, "vitest-reporter.js");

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
      project.config.setupFiles = [...new Set(project.config.setupFiles)];
      const { reporters } = vitest.config;
      if (!reporters.some((reporter) => Array.isArray(reporter) && reporter[0] === REPORTER)) {
        reporters.push([REPORTER, {}]);
      }
    },
  };
}
