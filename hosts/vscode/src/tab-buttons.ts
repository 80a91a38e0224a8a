/** Tells the menus which tabs can still be decided in, and which the run has left behind. */

import * as vscode from "vscode";
import type { Documents, Shown } from "./documents.ts";
import { type Standing, standingOf } from "./topics.ts";
import type { Workspace } from "./workspace.ts";

export function showTabButtons(workspace: Workspace, documents: Documents): vscode.Disposable {
  const standing = ({ store, topic, members }: Shown): Standing => {
    const now = workspace.stores.find((open) => open.store === store)?.snapshot;
    return now ? standingOf(topic, members, now) : "settled";
  };
  const draw = () => {
    const tabs = documents.everyShown().map((tab) => ({ ...tab, is: standing(tab.shown) }));
    for (const state of ["current", "moved"]) {
      const addresses = tabs.filter(({ is }) => is === state).map(({ address }) => address);
      vscode.commands.executeCommand("setContext", `nightward.${state}Tabs`, addresses);
    }
  };
  return vscode.Disposable.from(workspace.onDidChange(draw), documents.onDidAdd(draw));
}
