// The npm package's fallback, less the worker thread that it would start for each case.

import { loadEngine } from "../../../bindings/web/src/engine.ts";
import { modules } from "../../../bindings/web/test/modules.js";
import { locate, readConfig } from "../../../hosts/js/src/engine/wasm/layout.ts";
import { completeSurvey } from "../../../hosts/js/src/engine/wasm/sources.ts";
import { ReadOnlyStore } from "../../../hosts/js/src/engine/wasm/store.ts";
import { answerEach } from "./answers.mjs";

await answerEach(async (root) => {
  const layout = locate(root, ".nightward");
  const { inspect } = await loadEngine(modules, new ReadOnlyStore(layout.store));
  const survey = inspect.Survey.forLastRun();
  completeSurvey(survey, layout.root);
  return inspect.Inspection.open(readConfig(layout), survey, true).statusJson();
});
