/** The read-only texts that are shown, each with the values that it stands for. */

import { createHash, randomUUID } from "node:crypto";
import * as vscode from "vscode";
import type { Receipt } from "./engine.ts";
import type { Topic } from "./topics.ts";

/** What a tab shows. A decision made in that tab is about this, and nothing newer. */
export interface Shown {
  store: string;
  topic: Topic;
  /** The topic's changes, as they were. */
  members: Receipt[];
  /** What the text accounts for. */
  receipts: Receipt[];
  /** The page of its pictures, from the same inspection as the text. */
  pictures?: string;
}

/** Menus tell tabs apart by these. */
const SCHEMES = {
  change: "nightward-change",
  cause: "nightward-cause",
  all: "nightward-all",
  other: "nightward-text",
};
/** The newest texts may be about to open. */
const ALWAYS_KEPT = 8;
const GONE = "This text is no longer held. Open it again from the Nightward view.\n";

export class Documents implements vscode.TextDocumentContentProvider, vscode.Disposable {
  readonly #added = new vscode.EventEmitter<void>();
  readonly onDidAdd = this.#added.event;
  readonly #held = new Map<string, { text: string; shown?: Shown }>();
  /** Keeps a tab that VS Code restored from standing in for a text of this window. */
  readonly #salt = randomUUID();
  readonly #subscriptions = vscode.Disposable.from(
    this.#added,
    ...Object.values(SCHEMES).map((scheme) =>
      vscode.workspace.registerTextDocumentContentProvider(scheme, this),
    ),
  );

  /** The address depends on the content, so what a tab shows never changes under its reader. */
  hold(fileName: string, text: string, shown?: Shown): vscode.Uri {
    const hash = createHash("sha256").update(JSON.stringify([this.#salt, shown]));
    const uri = vscode.Uri.from({
      scheme: SCHEMES[shown?.topic.kind ?? "other"],
      path: `/${fileName}`,
      query: hash.update(text).digest("hex"),
    });
    this.#dropClosed();
    this.#held.delete(uri.toString());
    this.#held.set(uri.toString(), { text, shown });
    this.#added.fire();
    return uri;
  }

  shownAt(uri: vscode.Uri): Shown | undefined {
    return this.#held.get(uri.toString())?.shown;
  }

  /** Oldest first. */
  everyShown(): { address: string; shown: Shown }[] {
    return [...this.#held].flatMap(([address, { shown }]) => (shown ? [{ address, shown }] : []));
  }

  provideTextDocumentContent(uri: vscode.Uri): string {
    return this.#held.get(uri.toString())?.text ?? GONE;
  }

  dispose(): void {
    this.#subscriptions.dispose();
  }

  #dropClosed(): void {
    const open = new Set(vscode.workspace.textDocuments.map(({ uri }) => uri.toString()));
    for (const address of [...this.#held.keys()].slice(0, -ALWAYS_KEPT)) {
      if (!open.has(address)) this.#held.delete(address);
    }
  }
}
