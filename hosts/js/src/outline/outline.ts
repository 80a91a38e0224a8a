/** `dist/outline.js` reads a JSON list of paths, and prints one line for each. */

import { readFileSync } from "node:fs";
import { json } from "node:stream/consumers";
import { outline } from "./describe.ts";

function answer(path: string): object {
  try {
    return outline(readFileSync(path, "utf8"), path);
  } catch (error) {
    return { error: (error as Error).message };
  }
}

for (const path of (await json(process.stdin)) as string[]) {
  process.stdout.write(`${JSON.stringify(answer(path))}\n`);
}
