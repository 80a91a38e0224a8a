/** Starts the `nightward` program. Its output is for people, and is never parsed. */

import { type ChildProcess, spawn } from "node:child_process";
import { once } from "node:events";
import * as vscode from "vscode";
import { programFor } from "./engine.ts";
import { Problem } from "./problem.ts";
import type { Store } from "./store.ts";
import { inert } from "./text.ts";

/** A run is incomplete, or a comparison found a difference. */
const EXIT_FOUND_FAULT = 1;

export type Job = "run" | "compare";

export class Runner implements vscode.Disposable {
  readonly #output = vscode.window.createOutputChannel("Nightward");
  readonly #running = new Set<Store>();
  readonly #children = new Set<ChildProcess>();

  /** One after another. Cancelling one leaves out the rest. */
  async run(job: Job, stores: Store[]): Promise<void> {
    await vscode.workspace.saveAll(false);
    const options = { location: vscode.ProgressLocation.Notification, cancellable: true };
    await vscode.window.withProgress(options, async (progress, cancel) => {
      for (const store of stores) {
        if (cancel.isCancellationRequested) return;
        const doing = job === "run" ? "running" : "comparing";
        progress.report({ message: inert(`Nightward is ${doing} ${store.label}`) });
        const code = await this.#runOne(job, store, cancel);
        if (cancel.isCancellationRequested) return;
        if (job === "run") this.#reportRun(store, code);
        else this.#reportComparison(store, code);
      }
    });
  }

  async init(folder: string): Promise<void> {
    const code = await this.#execute(folder, folder, ["init"]);
    if (code !== 0) this.#complain("The store could not be created.");
  }

  dispose(): void {
    for (const child of this.#children) interrupt(child);
    this.#output.dispose();
  }

  async #runOne(job: Job, store: Store, cancel: vscode.CancellationToken) {
    if (this.#running.has(store)) throw new Problem(`${store.label} is already running`);
    this.#running.add(store);
    try {
      const dir = store.customDir ? ["--dir", store.customDir] : [];
      return await this.#execute(store.root, store.folder, [job, ...dir], cancel);
    } finally {
      this.#running.delete(store);
      await store.refresh();
    }
  }

  #reportRun({ label, snapshot }: Store, code: number | null): void {
    if (code === 0) return;
    const outcome = code === EXIT_FOUND_FAULT ? "is incomplete" : "was aborted";
    const reason = snapshot?.unknownBecause;
    this.#complain(reason ? `${label}: ${reason}` : `The run of ${label} ${outcome}.`);
  }

  #reportComparison({ label, snapshot }: Store, code: number | null): void {
    const summary = snapshot?.comparison?.summary;
    const hasAnswer = code === 0 || code === EXIT_FOUND_FAULT;
    if (hasAnswer && summary) vscode.window.showInformationMessage(inert(`${label}: ${summary}`));
    else if (hasAnswer) this.#output.show(true);
    else this.#complain(`The comparison of ${label} has no answer.`);
  }

  async #execute(root: string, folder: string, words: string[], cancel?: vscode.CancellationToken) {
    const program = await programFor(root, folder);
    if (cancel?.isCancellationRequested) return null;
    this.#output.appendLine(`${root}> ${[program, ...words].join(" ")}`);
    const child = spawn(program, words, {
      cwd: root,
      env: { ...process.env, NO_COLOR: "1" },
      stdio: ["ignore", "pipe", "pipe"],
      // A group of its own lets an interrupt reach the program behind a launcher script.
      detached: process.platform !== "win32",
      windowsHide: true,
    });
    for (const stream of [child.stdout, child.stderr]) {
      stream.setEncoding("utf8").on("data", (text: string) => this.#output.append(text));
    }
    const listener = cancel?.onCancellationRequested(() => interrupt(child));
    this.#children.add(child);
    try {
      // Not `close`: a server that a test left behind would hold the pipes open.
      const [code] = await once(child, "exit");
      return code as number | null;
    } finally {
      this.#children.delete(child);
      listener?.dispose();
    }
  }

  #complain(message: string): void {
    vscode.window.showWarningMessage(inert(message), "Show Output").then((show) => {
      if (show) this.#output.show();
    });
  }
}

/** As Ctrl-C would. The program then stops its tests, by force if it must. */
function interrupt({ pid }: ChildProcess): void {
  if (pid === undefined) return;
  if (process.platform === "win32") {
    spawn("taskkill", ["/T", "/F", "/PID", String(pid)], { windowsHide: true }).on(
      "error",
      () => {},
    );
    return;
  }
  try {
    process.kill(-pid, "SIGINT");
  } catch {
    // It has just ended.
  }
}
