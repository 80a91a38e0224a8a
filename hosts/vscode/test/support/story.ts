/** Tests that share a window, each starting where the last one ended. */

import { test } from "node:test";
import type { Window } from "./window.ts";

/** After one failure the rest fail at once, in place of each waiting for what cannot come. */
export function story(window: () => Window) {
  let failed: string | undefined;
  return (name: string, body: () => Promise<void>): void => {
    test(name, async () => {
      if (failed) throw new Error(`not tried, because this failed: ${failed}`);
      try {
        await body();
      } catch (error) {
        failed = name;
        await window().picture("failure");
        throw error;
      }
    });
  };
}
