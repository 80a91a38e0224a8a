/** `nightward-gate/jest`. */

import { behaviorFor } from "../capture/behavior.ts";

export const behavior = behaviorFor(
  'add `testRunner: "nightward-gate/jest-runner"` to the Jest configuration',
);
