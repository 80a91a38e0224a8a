/**
 * All that needs jco's glue. It is bundled as `wasm/component.cjs`, beside the core modules, so
 * that a process with the addon never parses it. Started as a worker, it serves one inspection.
 */

import { readFileSync } from "node:fs";
import { join } from "node:path";
import { type MessagePort, parentPort, workerData } from "node:worker_threads";
import { loadEngine } from "@nightward/web";
import { instantiate } from "@nightward/web/glue";
import { engineError, isTrap, type Problem, problemOf } from "../errors.ts";
import type { Page, Recorder } from "../types.ts";
import { type Layout, readConfig, readDomainMaps } from "./layout.ts";
import { completeSurvey } from "./sources.ts";
import { ReadOnlyStore } from "./store.ts";

/** The default of `nightward review`. */
const REVIEW_LINES = 60;

export type Queries = Awaited<ReturnType<typeof inspect>>;
export type Question = { id: number; method: keyof Queries; args: unknown[] };
export type Answer = { id: number; value?: unknown; problem?: Problem };

const compiled = new Map<string, WebAssembly.Module>();

function coreModule(file: string): WebAssembly.Module {
  const module = compiled.get(file) ?? new WebAssembly.Module(readFileSync(join(__dirname, file)));
  compiled.set(file, module);
  return module;
}

export function openRecorder(layout: Layout, probe: boolean): Recorder {
  // `loadEngine` returns a promise, which a test's call to `behavior` cannot wait for.
  const open = () => {
    const refuse = () => {
      throw new Error("a recorder does not use the store");
    };
    const store = { list: refuse, read: refuse, commit: refuse };
    const imports = { "nightward:engine/store@0.1.0": store, "nightward:engine/store": store };
    const engine = instantiate(
      coreModule,
      imports,
      (core, to) => new WebAssembly.Instance(core, to),
    );
    return engine.capture.Recorder.open(readConfig(layout), probe);
  };
  let recorder: ReturnType<typeof open> | undefined;
  const using = <T>(call: (opened: ReturnType<typeof open>) => T): T => {
    try {
      recorder ??= open();
      return call(recorder);
    } catch (error) {
      // A trap fails the one test that caused it, and not all that follow.
      recorder = isTrap(error) ? undefined : recorder;
      throw engineError(problemOf(error));
    }
  };
  // A bad configuration is an error now, as it is with the addon.
  using(() => {});
  return { capture: (behavior) => using((opened) => opened.capture(behavior)) };
}

async function inspect(layout: Layout) {
  const api = (await loadEngine(coreModule, new ReadOnlyStore(layout.store))).inspect;
  const config = readConfig(layout);
  const survey = api.Survey.forLastRun();
  completeSurvey(survey, layout.root);
  const inspection = api.Inspection.open(config, survey, false);
  return {
    verdict: () => inspection.verdict(),
    changes: (page: Page) => inspection.changes(page),
    notRun: (page: Page) => inspection.notRun(page),
    causes: (page: Page) => inspection.causes(page),
    sides: (name: string) => inspection.sides(name),
    statusJson: () => inspection.statusJson(),
    review: (names: string[], causes: string[]) =>
      inspection.review({
        selection: { names, groups: [], causes },
        maxLines: REVIEW_LINES,
        summary: false,
        unified: false,
        domainMaps: readDomainMaps(layout, api.readSettings(config).domainFolder),
      }),
  };
}

function serve(port: MessagePort, layout: Layout): void {
  let queries: Promise<Queries> | undefined;
  port.on("message", async ({ id, method, args }: Question) => {
    try {
      queries ??= inspect(layout);
      const value = Reflect.apply((await queries)[method], undefined, args);
      port.postMessage({ id, value } satisfies Answer);
    } catch (error) {
      port.postMessage({ id, problem: problemOf(error) } satisfies Answer);
    }
  });
}

if (parentPort && workerData?.nightwardLayout) {
  serve(parentPort, workerData.nightwardLayout);
}
