/** `nightward-gate/vitest`. */

import { join, sep } from "node:path";
import type { VitestPluginContext } from "vitest/node";
import { behaviorFor } from "../capture/behavior.ts";
import { type Request, readRequest } from "../reach/request.ts";
import { follow, transform } from "../reach/vitest-transform.ts";
import { KEY as SNAPSHOTS } from "../snapshots/vitest-key.ts";

// With `/`, as Vitest spells a resolved path. On Windows it would otherwise get each file twice.
const beside = (file: string) => join(import.meta.dirname, file).replaceAll(sep, "/");
// Vitest leaves a package's `.js` to Node, which would run it once a worker and not once a file.
const SETUP_FILE = beside("vitest-setup.mts");
const REPORTER = beside("vitest-reporter.js");

export { file } from "../capture/file.ts";
export { withBody } from "../capture/web/with-body.ts";

export const behavior = behaviorFor(
  "add `plugins: [nightward()]`, from nightward-gate/vitest, to the Vitest configuration",
);

/** Workers write what they capture, and a reporter writes how each test ended. */
export function nightward({ snapshots = false } = {}) {
  const request = readRequest();
  return {
    name: "nightward",
    ...(request && { transform: transform(request) }),
    config: () => ({ test: { setupFiles: [SETUP_FILE] } }),
    // Here, and not in `config`, so that `--reporter` does not replace it.
    configureVitest(context: VitestPluginContext) {
      const { vitest, project } = context;
      // An inline project may share the root's server, and so miss what `config` added.
      // It comes first, before a setup file that fakes the disk or the environment.
      project.config.setupFiles = [...new Set([SETUP_FILE, ...project.config.setupFiles])];
      const { requests } = addReporter(vitest.config.reporters);
      if (snapshots && process.env.NIGHTWARD_SHARD_DIR) {
        project.provide(SNAPSHOTS as never, true as never);
      }
      if (request !== undefined) {
        follow(request, context);
        requests.push(request);
      }
    },
  };
}

/** All projects share one. Returns its options. */
function addReporter(reporters: unknown[]): { requests: Request[] } {
  for (const reporter of reporters) {
    if (Array.isArray(reporter) && reporter[0] === REPORTER) {
      return reporter[1];
    }
  }
  const options = { requests: [] };
  reporters.push([REPORTER, options]);
  return options;
}
