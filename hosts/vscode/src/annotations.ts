/** Draws marks as diagnostics, lenses and signs in the gutter. */

import * as vscode from "vscode";
import { Edits } from "./edits.ts";
import { indexBy } from "./lists.ts";
import { type Mark, marksOf } from "./marks.ts";
import { inert } from "./text.ts";
import type { Workspace } from "./workspace.ts";

/** VS Code cuts a range off where the line ends. */
const END_OF_LINE = 10_000;

type StoreMark = Mark & { store: string };

export class Annotations implements vscode.CodeLensProvider, vscode.Disposable {
  readonly #changed = new vscode.EventEmitter<void>();
  readonly onDidChangeCodeLenses = this.#changed.event;
  readonly #diagnostics = vscode.languages.createDiagnosticCollection("nightward");
  readonly #workspace: Workspace;
  readonly #edits: Edits;
  readonly #gutter: vscode.TextEditorDecorationType;
  readonly #subscriptions: vscode.Disposable;
  /** By file. */
  #marks = new Map<string, StoreMark[]>();

  constructor(workspace: Workspace, extension: vscode.Uri) {
    this.#workspace = workspace;
    this.#edits = new Edits(workspace, () => this.#redraw());
    this.#gutter = vscode.window.createTextEditorDecorationType({
      gutterIconPath: vscode.Uri.joinPath(extension, "media", "unreached.svg"),
      gutterIconSize: "contain",
      overviewRulerColor: new vscode.ThemeColor("editorOverviewRuler.warningForeground"),
      overviewRulerLane: vscode.OverviewRulerLane.Left,
    });
    this.#subscriptions = vscode.Disposable.from(
      this.#changed,
      this.#diagnostics,
      this.#edits,
      this.#gutter,
      workspace.onDidChange(() => this.#redraw()),
      vscode.window.onDidChangeVisibleTextEditors(() => this.#drawGutters()),
      vscode.languages.registerCodeLensProvider({ scheme: "file" }, this),
    );
  }

  provideCodeLenses({ uri }: vscode.TextDocument): vscode.CodeLens[] {
    return this.#marksIn(uri).flatMap(lenses);
  }

  dispose(): void {
    this.#subscriptions.dispose();
  }

  #marksIn(uri: vscode.Uri): StoreMark[] {
    return uri.scheme === "file" ? (this.#marks.get(uri.fsPath) ?? []) : [];
  }

  #redraw(): void {
    const marks = this.#workspace.stores.flatMap(({ snapshot, root, store }) =>
      snapshot ? marksOf(snapshot, root).map((mark) => ({ ...mark, store })) : [],
    );
    this.#marks = indexBy(marks, ({ path }) => [vscode.Uri.file(path).fsPath]);
    for (const file of this.#edits.unread) this.#marks.delete(file);
    this.#diagnostics.clear();
    this.#diagnostics.set(
      [...this.#marks].map(([file, marks]) => [vscode.Uri.file(file), marks.flatMap(diagnostics)]),
    );
    this.#drawGutters();
    this.#changed.fire();
  }

  #drawGutters(): void {
    for (const editor of vscode.window.visibleTextEditors) {
      const signs = this.#marksIn(editor.document.uri).flatMap((mark) =>
        mark.unreached ? [{ range: rangeOf(mark), hoverMessage: mark.unreached }] : [],
      );
      editor.setDecorations(this.#gutter, signs);
    }
  }
}

function rangeOf({ line }: Mark): vscode.Range {
  const index = Math.max(line - 1, 0);
  return new vscode.Range(index, 0, index, END_OF_LINE);
}

function diagnostics(mark: Mark): vscode.Diagnostic[] {
  return (mark.warnings ?? []).map((message) => {
    const { Warning } = vscode.DiagnosticSeverity;
    const diagnostic = new vscode.Diagnostic(rangeOf(mark), inert(message), Warning);
    diagnostic.source = "nightward";
    return diagnostic;
  });
}

function lenses(mark: StoreMark): vscode.CodeLens[] {
  return (mark.lenses ?? [])
    .filter(({ decides }) => !decides || vscode.workspace.isTrusted)
    .map(
      ({ title, command, wish }) =>
        new vscode.CodeLens(rangeOf(mark), {
          title: inert(title),
          command: `nightward.${command}`,
          arguments: [{ store: mark.store, ...wish }],
        }),
    );
}
