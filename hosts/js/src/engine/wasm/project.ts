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
import { decisionArguments, runCli } from "./cli.ts";
import type * as Component from "./component.ts";
import { type Layout, locate } from "./layout.ts";
import { Reader } from "./reader.ts";

export class WasmProject implements Project {
  readonly backend = "wasm";
  readonly root: string;
  readonly store: string;
  readonly #layout: Layout;
  readonly #script: string;
  readonly #cli: string;

  constructor(cwd: string, options: ProjectOptions) {
    this.#layout = locate(cwd, options.store);
    this.root = this.#layout.root;
    this.store = this.#layout.store;
    this.#script = resolve(options.wasm, "component.cjs");
    this.#cli = options.cli ?? carriedCli(options.native) ?? "nightward";
  }

  recorder(probe: boolean): Recorder {
    const component: typeof Component = createRequire(this.#script)(this.#script);
    return component.openRecorder(this.#layout, probe);
  }

  async begin(): Promise<Run> {
    const message = "the WebAssembly backend cannot start a run";
    throw engineError({ kind: "io", message, hint: "use `nightward run`" });
  }

  async inspect(): Promise<Inspection> {
    const reader = new Reader(this.#script, this.#layout);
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
      sides: (name) => reader.ask("sides", name),
      review: (names, causes) => reader.ask("review", names, causes),
      statusJson: () => reader.ask("statusJson"),
      mark: (receipts) => this.#mark(receipts),
      close: () => reader.close(),
    };
  }

  async decide(decisions: Decision[]): Promise<Line[]> {
    const [decision, another] = decisions;
    if (decision === undefined || another !== undefined) {
      // Two commands would not be all or nothing.
      const message = "the WebAssembly backend makes one decision at a time";
      throw engineError({ kind: "bad-selection", message });
    }
    const printed = await runCli(this.#cli, this.#layout, decisionArguments(decision));
    // The verdict follows, after an empty line.
    const [done = ""] = printed.split(/\r?\n\r?\n/);
    return done.split(/\r?\n/).map((text) => [{ style: "plain", text }]);
  }

  async #mark(receipts: Receipt[]): Promise<void> {
    const plain = receipts.map(({ name, token }) => ({ name, token }));
    await runCli(this.#cli, this.#layout, ["mark"], JSON.stringify(plain));
  }
}
