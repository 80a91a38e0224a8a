/** Knows the files whose text in the editor may differ from what the stores last read. */

import * as vscode from "vscode";
import { concerned } from "./places.ts";
import type { Workspace } from "./workspace.ts";

export class Edits implements vscode.Disposable {
  /** The number of the latest event on each such file. */
  readonly #unread = new Map<string, number>();
  readonly #workspace: Workspace;
  readonly #onChange: () => void;
  readonly #subscriptions: vscode.Disposable;
  #events = 0;

  constructor(workspace: Workspace, onChange: () => void) {
    this.#workspace = workspace;
    this.#onChange = onChange;
    this.#subscriptions = vscode.Disposable.from(
      // This also tells of a save, an undo to the saved text and a reload from the disk.
      vscode.workspace.onDidChangeTextDocument(({ document }) => this.#edited(document)),
      vscode.workspace.onDidOpenTextDocument((document) => this.#editedIfDirty(document)),
      vscode.workspace.onDidCloseTextDocument((document) => {
        if (this.#unread.has(document.uri.fsPath)) this.#edited(document);
      }),
    );
    for (const { uri, isDirty } of vscode.workspace.textDocuments) {
      if (isDirty && uri.scheme === "file") this.#unread.set(uri.fsPath, this.#events);
    }
  }

  get unread(): Iterable<string> {
    return this.#unread.keys();
  }

  dispose(): void {
    this.#subscriptions.dispose();
  }

  #editedIfDirty(document: vscode.TextDocument): void {
    if (document.isDirty) this.#edited(document);
  }

  async #edited(document: vscode.TextDocument): Promise<void> {
    if (document.uri.scheme !== "file") return;
    const file = document.uri.fsPath;
    const event = ++this.#events;
    const isNews = !this.#unread.has(file);
    this.#unread.set(file, event);
    if (isNews) this.#onChange();
    if (document.isDirty && !document.isClosed) return;
    await Promise.all(concerned(this.#workspace.stores, file).map((store) => store.refreshSoon()));
    if (this.#unread.get(file) !== event) return;
    this.#unread.delete(file);
    this.#onChange();
  }
}
