/** Puts the parts together. The extension draws and asks; the engine decides. */

import * as vscode from "vscode";
import { Annotations } from "./annotations.ts";
import { Decisions } from "./decisions.ts";
import { Documents } from "./documents.ts";
import { requireTrust } from "./engine.ts";
import { Problem } from "./problem.ts";
import { Review } from "./review.ts";
import { Runner } from "./runner.ts";
import { showStatusBar } from "./status-bar.ts";
import { type Noun, type Target, Targets } from "./targets.ts";
import { inert } from "./text.ts";
import { Tree } from "./tree.ts";
import { Workspace } from "./workspace.ts";

type Command = (argument: unknown) => unknown;

export function activate(context: vscode.ExtensionContext): void {
  const runner = new Runner();
  const workspace = new Workspace();
  const documents = new Documents();
  const tree = new Tree(workspace, context.workspaceState);
  const targets = new Targets(workspace, documents);
  const review = new Review(documents);
  const decisions = new Decisions(review);

  const show =
    (noun: Noun, act: (target: Target) => Promise<unknown>): Command =>
    async (argument) => {
      const target = await targets[noun](argument);
      if (target) await act(target);
    };
  const decide =
    (noun: Noun, act: (target: Target) => Promise<void>): Command =>
    async (argument) => {
      requireTrust();
      const wish = argument ?? targets.inFront();
      await targets.refresh(wish);
      await show(noun, act)(wish);
    };

  const commands: Record<string, Command> = {
    openDiff: show("change", (target) => review.showChange(target)),
    reviewCause: show("cause", (target) => review.showCause(target)),
    approve: decide("change", (target) => decisions.approve(target)),
    reject: decide("change", (target) => decisions.reject(target)),
    approveCause: decide("cause", (target) => decisions.approveCause(target)),
    byCause: () => tree.arrange("cause"),
    byGroup: () => tree.arrange("group"),
    refresh: () => workspace.refresh(),
    run: async (argument) => {
      requireTrust();
      await runner.run(await targets.stores(argument));
    },
    init: async () => {
      requireTrust();
      const folders = vscode.workspace.workspaceFolders ?? [];
      const folder =
        folders.length > 1 ? await vscode.window.showWorkspaceFolderPick() : folders[0];
      if (folder) await runner.init(folder.uri.fsPath);
      await workspace.search();
    },
  };

  context.subscriptions.push(
    runner,
    workspace,
    documents,
    tree,
    showStatusBar(workspace),
    new Annotations(workspace),
    ...Object.entries(commands).map(([name, command]) => register(name, command)),
  );
}

function register(name: string, command: Command): vscode.Disposable {
  return vscode.commands.registerCommand(`nightward.${name}`, async (...given: unknown[]) => {
    try {
      // A row that was redrawn under the click arrives as nothing, and is not the editor in front.
      await command(given.length > 0 ? (given[0] ?? {}) : undefined);
    } catch (error) {
      vscode.window.showErrorMessage(inert(`Nightward: ${Problem.from(error).sentence}`));
    }
  });
}
