// The npm package's fallback, less the worker thread that it would start for each case.

import { locate, readConfig } from "@nightward/engine/wasm/layout";
import { completeSurvey } from "@nightward/engine/wasm/sources";
import { ReadOnlyStore } from "@nightward/engine/wasm/store";
import { loadEngine } from "@nightward/web";
import { modules } from "@nightward/web/files";
import { answerEach } from "./answers.mjs";

await answerEach(async (root) => {
  const layout = locate(root, ".nightward");
  const { inspect } = await loadEngine(modules, new ReadOnlyStore(layout.store));
  const survey = inspect.Survey.forLastRun();
  completeSurvey(survey, layout.root);
  return inspect.Inspection.open(readConfig(layout), survey, true).statusJson();
});
