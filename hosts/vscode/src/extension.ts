/** Puts the parts together. The extension draws and asks; the engine decides. */

import * as vscode from "vscode";
import { Annotations } from "./annotations.ts";
import { Decisions } from "./decisions.ts";
import { Documents } from "./documents.ts";
import { requireTrust } from "./engine.ts";
import { PicturePanel } from "./picture-panel.ts";
import { Problem } from "./problem.ts";
import { Review } from "./review.ts";
import { type Job, Runner } from "./runner.ts";
import { showStatusBar } from "./status-bar.ts";
import { showTabButtons } from "./tab-buttons.ts";
import { Targets } from "./targets.ts";
import { inert } from "./text.ts";
import type { Topic } from "./topics.ts";
import { Tree } from "./tree.ts";
import { Workspace } from "./workspace.ts";

type Command = (argument: unknown) => unknown;

export function activate(context: vscode.ExtensionContext): void {
  const runner = new Runner();
  const workspace = new Workspace();
  const documents = new Documents();
  const tree = new Tree(workspace, context.workspaceState);
  const targets = new Targets(workspace, documents);
  const pictures = new PicturePanel(documents);
  const review = new Review(documents, pictures);
  const decisions = new Decisions(review);

  const show =
    (kind: Topic["kind"]): Command =>
    async (argument) => {
      const target = await targets.choose(kind, argument);
      if (target) await review.show(target);
    };
  const decide =
    (verb: "approve" | "reject", kind: Topic["kind"]): Command =>
    async (argument) => {
      requireTrust();
      const wish = argument ?? targets.inFront(kind);
      await targets.refresh(wish);
      const target = await targets.choose(kind, wish);
      if (target) await decisions[verb](target);
    };
  const start =
    (job: Job): Command =>
    async (argument) => {
      requireTrust();
      await runner.run(job, await targets.stores(argument));
    };

  const commands: Record<string, Command> = {
    openDiff: show("change"),
    reviewCause: show("cause"),
    reviewAll: show("all"),
    reviewAgain: async (argument) => {
      const target = await targets.ofTab(argument ?? targets.inFront());
      if (target) await review.show(target);
    },
    showComparison: async (argument) => review.showComparison(await targets.stores(argument)),
    approve: decide("approve", "change"),
    approveCause: decide("approve", "cause"),
    approveAll: decide("approve", "all"),
    reject: decide("reject", "change"),
    rejectCause: decide("reject", "cause"),
    byCause: () => tree.arrange("cause"),
    byGroup: () => tree.arrange("group"),
    refresh: () => workspace.refresh(),
    run: start("run"),
    compare: start("compare"),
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
    pictures,
    tree,
    showStatusBar(workspace),
    showTabButtons(workspace, documents),
    new Annotations(workspace, context.extensionUri),
    ...Object.entries(commands).map(([name, command]) => register(name, command)),
  );
}

function register(name: string, command: Command): vscode.Disposable {
  return vscode.commands.registerCommand(`nightward.${name}`, async (...given: unknown[]) => {
    try {
      // A row that was redrawn under the click arrives as nothing, and is not the editor in front.
      await command(given.length > 0 ? (given[0] ?? {}) : undefined);
    } catch (error) {
      // With no button, VS Code would show one line and cut off the hint.
      vscode.window.showErrorMessage(inert(`Nightward: ${Problem.from(error).sentence}`), "OK");
    }
  });
}
