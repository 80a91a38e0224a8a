/** `nightward-gate/jest-runner/snapshots`: the runner, with snapshot assertions as behaviors. */

import { runnerFor } from "./jest-runner.ts";

export default runnerFor({ snapshots: true });
