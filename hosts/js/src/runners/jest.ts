/** `nightward-gate/jest`. */

import { behaviorFor } from "../capture/behavior.ts";

export { file } from "../capture/file.ts";
export { withBody } from "../capture/web/with-body.ts";

export const behavior = behaviorFor(
  'add `testRunner: "nightward-gate/jest-runner"` to the Jest configuration',
);
