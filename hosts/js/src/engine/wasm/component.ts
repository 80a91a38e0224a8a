/**
 * All that needs jco's glue. It is bundled as `wasm/component.cjs`, beside the core modules, so
 * that a process with the addon never parses it. Started as a worker, it serves one inspection.
 */

import { readFileSync } from "node:fs";
import { join } from "node:path";
import { type MessagePort, parentPort, workerData } from "node:worker_threads";
import { loadEngine, type Store } from "@nightward/web";
import { instantiate } from "@nightward/web/glue";
import { engineError, isTrap, type Problem, problemOf } from "../errors.ts";
import type { Page, Recorder } from "../types.ts";
import { openInspection } from "./inspection.ts";
import {
  type Inspect,
  type Layout,
  locate,
  readConfig,
  readDomainMaps,
  unlessFailing,
} from "./layout.ts";
import { ReadOnlyStore } from "./store.ts";

/** The default of `nightward review`. */
const REVIEW_LINES = 60;

export type Queries = Awaited<ReturnType<typeof inspect>>;
export type Question = { id: number; method: keyof Queries; args: unknown[] };
export type Answer = { id: number; value?: unknown; problem?: Problem };
export type Task = { nightwardLayout: Layout; compiled: Map<string, WebAssembly.Module> };

/** The core modules by name. A worker is handed those of its parent, and so compiles nothing. */
export const compiled: Task["compiled"] = workerData?.nightwardLayout
  ? workerData.compiled
  : new Map();

function coreModule(file: string): WebAssembly.Module {
  const module = compiled.get(file) ?? new WebAssembly.Module(readFileSync(join(__dirname, file)));
  compiled.set(file, module);
  return module;
}

function refuse(): never {
  throw new Error("this instance of the engine has no store");
}

/** A recorder reads only to save time. A test may have faked the disk, so a failure finds nothing. */
function readIfPossible(folder: string): Store["read"] {
  const store = new ReadOnlyStore(folder);
  return (tree, requests) =>
    requests.map((request) => {
      const bytes = unlessFailing(() => store.read(tree, [request])[0]);
      return ArrayBuffer.isView(bytes) ? bytes : undefined;
    });
}

/** `loadEngine` returns a promise, which a test's call to `behavior` cannot wait for. */
function engineNow(read: Store["read"] = refuse) {
  const store = { list: refuse, read, commit: refuse };
  const imports = { "nightward:engine/store@0.1.0": store, "nightward:engine/store": store };
  return instantiate(coreModule, imports, (core, to) => new WebAssembly.Instance(core, to));
}

/** Kept, because the editor finds its project anew before each inspection. */
let locator: Inspect | undefined;

export function findLayout(cwd: string, store: string | undefined): Layout {
  try {
    locator ??= engineNow().inspect;
    return locate(locator, cwd, store);
  } catch (error) {
    locator = isTrap(error) ? undefined : locator;
    throw engineError(problemOf(error));
  }
}

export function openRecorder(layout: Layout, probe: boolean): Recorder {
  const open = () => {
    const { capture } = engineNow(readIfPossible(layout.store));
    const opened = capture.Recorder.open(readConfig(layout), probe);
    opened.setRoot(layout.root);
    return opened;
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
  const needsClock = using((opened) => opened.needsClock());
  let clock: [seconds: number, utcOffset: number] | undefined;
  return {
    needsClock: () => needsClock,
    setClock: (...given) => {
      clock = given;
    },
    capture: (behavior) =>
      using((opened) => {
        if (needsClock) {
          // As with the addon, the system's clock stands in where the caller gave none.
          opened.setClock(...(clock ?? [Date.now() / 1000, 0]));
          clock = undefined;
        }
        return opened.capture(behavior);
      }),
  };
}

async function inspect(layout: Layout) {
  const api = (await loadEngine(coreModule, new ReadOnlyStore(layout.store))).inspect;
  const inspection = openInspection(api, layout, false);
  const domainFolder = () => api.readSettings(readConfig(layout)).domainFolder;
  return {
    verdict: () => inspection.verdict(),
    changes: (page: Page) => inspection.changes(page),
    notRun: (page: Page) => inspection.notRun(page),
    causes: (page: Page) => inspection.causes(page),
    joinedCauses: () => inspection.joinedCauses(),
    lastComparison: () => inspection.lastComparison(),
    watchedRoots: () => inspection.watchedRoots(),
    listsSigners: () => inspection.listsSigners(),
    sides: (name: string) => inspection.sides(name),
    pictures: (name: string) => inspection.pictures(name),
    statusJson: () => inspection.statusJson(),
    review: (names: string[], causes: string[]) =>
      inspection.review({
        selection: { names, groups: [], causes },
        maxLines: REVIEW_LINES,
        summary: false,
        unified: false,
        domainMaps: readDomainMaps(api, layout, domainFolder()),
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
