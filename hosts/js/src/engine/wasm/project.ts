/** The jco backend: it captures in this thread, reads in a worker, and writes through the CLI. */

import { createRequire } from "node:module";
import { resolve } from "node:path";
import { engineError } from "../errors.ts";
import { carriedCli } from "../platform.ts";
import type {
  Decision,
  Inspection,
  Line,
  Project,
  ProjectOptions,
  Receipt,
  Recorder,
  Run,
} from "../types.ts";
import { runCli } from "./cli.ts";
import type * as Component from "./component.ts";
import type { Layout } from "./layout.ts";
import { Reader } from "./reader.ts";

export class WasmProject implements Project {
  readonly backend = "wasm";
  readonly root: string;
  readonly store: string;
  readonly #layout: Layout;
  readonly #script: string;
  readonly #component: typeof Component;
  readonly #cli: string;

  constructor(cwd: string, options: ProjectOptions) {
    this.#script = resolve(options.wasm, "component.cjs");
    this.#component = createRequire(this.#script)(this.#script);
    this.#layout = this.#component.findLayout(cwd, options.store);
    this.root = this.#layout.root;
    this.store = this.#layout.store;
    this.#cli = options.cli ?? carriedCli(options.native) ?? "nightward";
  }

  recorder(probe: boolean): Recorder {
    return this.#component.openRecorder(this.#layout, probe);
  }

  async begin(): Promise<Run> {
    const message = "the WebAssembly backend cannot start a run";
    throw engineError({ kind: "io", message, hint: "use `nightward run`" });
  }

  async inspect(): Promise<Inspection> {
    const { compiled } = this.#component;
    const reader = new Reader(this.#script, { nightwardLayout: this.#layout, compiled });
    // The first question opens the store, which is where a corrupt one fails.
    await reader.ask("verdict").catch((error) => {
      reader.close();
      throw error;
    });
    return {
      verdict: () => reader.ask("verdict"),
      changes: (page) => reader.ask("changes", page),
      notRun: (page) => reader.ask("notRun", page),
      causes: (page) => reader.ask("causes", page),
      joinedCauses: () => reader.ask("joinedCauses"),
      lastComparison: () => reader.ask("lastComparison"),
      watchedRoots: () => reader.ask("watchedRoots"),
      listsSigners: () => reader.ask("listsSigners"),
      sides: (name) => reader.ask("sides", name),
      pictures: (name) => reader.ask("pictures", name),
      review: (names, causes) => reader.ask("review", names, causes),
      statusJson: () => reader.ask("statusJson"),
      mark: (receipts) => this.#mark(receipts),
      close: () => reader.close(),
    };
  }

  async decide(decisions: Decision[], shown?: Receipt[], sign?: boolean): Promise<Line[]> {
    const request = { decisions, shown: shown?.map(bare) ?? null, sign };
    return JSON.parse(await runCli(this.#cli, this.#layout, "decide", request));
  }

  async #mark(receipts: Receipt[]): Promise<void> {
    await runCli(this.#cli, this.#layout, "mark", receipts.map(bare));
  }
}

/** A caller may pass a whole change as its receipt. */
function bare({ name, token }: Receipt): Receipt {
  return { name, token };
}
