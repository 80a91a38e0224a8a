// The npm package's fallback, less the worker thread that it would start for each case.

import { join } from "node:path";
import { openInspection } from "@nightward/engine/wasm/inspection";
import { locate } from "@nightward/engine/wasm/layout";
import { ReadOnlyStore } from "@nightward/engine/wasm/store";
import { loadEngine } from "@nightward/web";
import { modules } from "@nightward/web/files";
import { answerEach } from "./answers.mjs";

await answerEach(async (root) => {
  const store = join(root, ".nightward");
  const { inspect } = await loadEngine(modules, new ReadOnlyStore(store));
  return openInspection(inspect, locate(inspect, root, store), true).statusJson();
});
