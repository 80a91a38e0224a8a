/** The interface that both backends have. `bindings/node/addon.d.ts` documents it. */

import type * as addon from "@nightward/addon";

export type {
  Behavior,
  Cause,
  Change,
  Decision,
  Display,
  EngineError,
  Inspection,
  Line,
  NotRun,
  Page,
  Picture,
  PictureChange,
  Receipt,
  Recorder,
  Run,
  Sides,
  Site,
  Verdict,
} from "@nightward/addon";

export type Backend = "native" | "wasm";

export interface Project extends addon.Project {
  readonly backend: Backend;
}

export interface ProjectOptions {
  /** The store's folder. By default it is found as the command line finds it. */
  store?: string;
  /** The folder that holds `<platform>-<arch>/`, with the addon and the command line. */
  native: string;
  /** The folder of the jco build. */
  wasm: string;
  /** The `nightward` through which the jco build decides. By default the carried one, else the PATH's. */
  cli?: string;
  /** By default `NIGHTWARD_BACKEND`, else the addon where there is one. */
  backend?: Backend;
}
