/** The read-only texts that are shown: the two sides of a change, and the review of a cause. */

import { createHash, randomUUID } from "node:crypto";
import * as vscode from "vscode";

export type Subject = { store: string; name: string } | { store: string; cause: string };

/** The newest texts may be about to open. */
const ALWAYS_KEPT = 8;
const GONE = "This text is no longer held. Open it again from the Nightward view.\n";

export class Documents implements vscode.TextDocumentContentProvider, vscode.Disposable {
  readonly #held = new Map<string, { subject: Subject; text: string }>();
  /** Keeps a tab that VS Code restored from standing in for a text of this window. */
  readonly #salt = randomUUID();
  readonly #subscriptions = vscode.Disposable.from(
    vscode.workspace.registerTextDocumentContentProvider("nightward-change", this),
    vscode.workspace.registerTextDocumentContentProvider("nightward-cause", this),
  );

  /** The address depends on the text, so what a tab shows never changes under its reader. */
  hold(subject: Subject, fileName: string, text: string): vscode.Uri {
    const hash = createHash("sha256").update(this.#salt).update(JSON.stringify(subject));
    const uri = vscode.Uri.from({
      scheme: "name" in subject ? "nightward-change" : "nightward-cause",
      path: `/${fileName}`,
      query: hash.update(text).digest("hex"),
    });
    this.#dropClosed();
    this.#held.delete(uri.toString());
    this.#held.set(uri.toString(), { subject, text });
    return uri;
  }

  subjectOf(uri: vscode.Uri): Subject | undefined {
    return this.#held.get(uri.toString())?.subject;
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
