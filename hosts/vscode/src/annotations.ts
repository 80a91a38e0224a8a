/** Diagnostics and lenses on the lines that captured what moved. */

import path from "node:path";
import * as vscode from "vscode";
import type { Change } from "./engine.ts";
import { indexBy, rejectionNote } from "./outline.ts";
import type { Store } from "./store.ts";
import { counted, inert, someOf } from "./text.ts";
import type { Workspace } from "./workspace.ts";

/** A line with more changes than this has one diagnostic for them all. */
const MOST_ON_A_LINE = 5;
/** VS Code cuts a range off where the line ends. */
const END_OF_LINE = 10_000;

interface Spot {
  store: Store;
  range: vscode.Range;
  changes: [Change, ...Change[]];
}

export class Annotations implements vscode.CodeLensProvider, vscode.Disposable {
  readonly #changed = new vscode.EventEmitter<void>();
  readonly onDidChangeCodeLenses = this.#changed.event;
  readonly #diagnostics = vscode.languages.createDiagnosticCollection("nightward");
  readonly #subscriptions: vscode.Disposable;
  #spots = new Map<string, Spot[]>();

  constructor(workspace: Workspace) {
    this.#subscriptions = vscode.Disposable.from(
      this.#changed,
      this.#diagnostics,
      workspace.onDidChange(() => this.#redraw(workspace.stores)),
      vscode.languages.registerCodeLensProvider({ scheme: "file" }, this),
    );
  }

  provideCodeLenses({ uri }: vscode.TextDocument): vscode.CodeLens[] {
    return (this.#spots.get(uri.fsPath) ?? []).flatMap(lenses);
  }

  dispose(): void {
    this.#subscriptions.dispose();
  }

  #redraw(stores: Store[]): void {
    this.#spots = indexBy(stores.flatMap(spotsOf), (spot) => [fileOf(spot)]);
    this.#diagnostics.clear();
    this.#diagnostics.set(
      [...this.#spots].map(([file, spots]) => [vscode.Uri.file(file), spots.flatMap(diagnostics)]),
    );
    this.#changed.fire();
  }
}

function spotsOf(store: Store): Spot[] {
  const lines = indexBy(store.snapshot?.changes ?? [], ({ site }) =>
    site ? [`${site.line}:${site.file}`] : [],
  );
  return ([...lines.values()] as Spot["changes"][]).map((changes) => {
    const line = Math.max((changes[0].site?.line ?? 1) - 1, 0);
    return { store, changes, range: new vscode.Range(line, 0, line, END_OF_LINE) };
  });
}

function fileOf({ store, changes }: Spot): string {
  return vscode.Uri.file(path.join(store.root, changes[0].site?.file ?? "")).fsPath;
}

function phrase({ name, kind }: Change): string {
  return `${name} ${kind === "new" ? "is new" : "changed"}`;
}

function diagnostics({ store, range, changes }: Spot): vscode.Diagnostic[] {
  const names = changes.map(({ name }) => name);
  const messages =
    changes.length > MOST_ON_A_LINE
      ? [`${counted(changes.length, "behavior")} moved: ${someOf(names, 3)}`]
      : changes.map((change) => [phrase(change), ...rejectionNote(change)].join(". "));
  const age = store.snapshot?.verdict.boundary === "stale" ? " (stale)" : "";
  return messages.map((message) => {
    const { Warning } = vscode.DiagnosticSeverity;
    const diagnostic = new vscode.Diagnostic(range, inert(message + age), Warning);
    diagnostic.source = "nightward";
    return diagnostic;
  });
}

function lenses({ store, range, changes }: Spot): vscode.CodeLens[] {
  const lens = (title: string, command: string, target: object) =>
    new vscode.CodeLens(range, { title, command, arguments: [{ store: store.store, ...target }] });
  if (changes.length > 1) {
    const title = `${counted(changes.length, "behavior")} moved`;
    return [lens(title, "nightward.openDiff", { names: changes.map(({ name }) => name) })];
  }
  const target = { name: changes[0].name };
  const open = lens(inert(phrase(changes[0])), "nightward.openDiff", target);
  if (!vscode.workspace.isTrusted) return [open];
  return [
    open,
    lens("Approve", "nightward.approve", target),
    lens("Reject", "nightward.reject", target),
  ];
}
