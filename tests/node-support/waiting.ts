/** All waiting in the tests is for a condition. */

import { setTimeout as pause } from "node:timers/promises";

export const PATIENCE_MS = Number(process.env.NIGHTWARD_PATIENCE_MS ?? 120_000);
const POLL_MS = 50;

/** Repeats `check` until it passes, and fails as its last attempt did. */
export async function eventually(check: () => unknown): Promise<void> {
  const deadline = Date.now() + PATIENCE_MS;
  for (;;) {
    try {
      await check();
      return;
    } catch (error) {
      if (Date.now() > deadline) throw error;
    }
    await pause(POLL_MS);
  }
}
