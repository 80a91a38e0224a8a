/**
 * The one panel of pictures. It holds those of the tab that was last in front, as they were when
 * that tab opened. It sends no message, so nothing can be decided from it.
 */

import * as vscode from "vscode";
import type { Documents, Shown } from "./documents.ts";

const BESIDE = { viewColumn: vscode.ViewColumn.Beside, preserveFocus: true };
const OPTIONS = { enableScripts: true, enableForms: false, localResourceRoots: [] };

export class PicturePanel implements vscode.Disposable {
  readonly #following: vscode.Disposable;
  #panel: vscode.WebviewPanel | undefined;
  /** It outlasts the panel, so that one which was closed does not come back at the next click. */
  #page: string | undefined;

  constructor(documents: Documents) {
    this.#following = vscode.window.onDidChangeActiveTextEditor((editor) => {
      const shown = editor && documents.shownAt(editor.document.uri);
      if (shown && shown.pictures !== this.#page) this.show(shown);
    });
  }

  /** Where a tab can open without covering the pictures. */
  get freeColumn(): vscode.ViewColumn {
    return this.#panel?.active ? vscode.ViewColumn.One : vscode.ViewColumn.Active;
  }

  /** Closes the panel if the tab has no pictures. */
  show({ pictures }: Shown): void {
    this.#page = pictures;
    if (pictures === undefined) {
      this.#panel?.dispose();
      return;
    }
    if (this.#panel?.visible === false) this.#panel.reveal(BESIDE.viewColumn, true);
    this.#panel ??= this.#open();
    this.#panel.webview.html = pictures;
  }

  dispose(): void {
    this.#following.dispose();
    this.#panel?.dispose();
  }

  #open(): vscode.WebviewPanel {
    const panel = vscode.window.createWebviewPanel(
      "nightward.pictures",
      "Pictures",
      BESIDE,
      OPTIONS,
    );
    panel.onDidDispose(() => {
      this.#panel = undefined;
    });
    return panel;
  }
}
