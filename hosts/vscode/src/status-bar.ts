/** The boundary and its count, always in sight. */

import * as vscode from "vscode";
import { headline, LOOKS } from "./headline.ts";
import { Problem } from "./problem.ts";
import type { Store } from "./store.ts";
import { inert, someOf } from "./text.ts";
import type { Workspace } from "./workspace.ts";

export function showStatusBar(workspace: Workspace): vscode.Disposable {
  const item = vscode.window.createStatusBarItem("verdict", vscode.StatusBarAlignment.Left);
  item.name = "Nightward";
  item.command = "nightward.changes.focus";
  const draw = () => {
    if (workspace.stores.length === 0) return item.hide();
    const { state, text } = headline(workspace.readings);
    const { icon, tone } = LOOKS[state];
    item.text = `$(${icon}) Nightward: ${text}`;
    item.backgroundColor = tone && new vscode.ThemeColor(`statusBarItem.${tone}Background`);
    item.tooltip = workspace.stores.map((store) => inert(describe(store))).join("\n");
    item.show();
  };
  return vscode.Disposable.from(item, workspace.onDidChange(draw));
}

function describe({ label, reading }: Store): string {
  if (reading instanceof Problem) return `${label}: ${reading.message}`;
  const moved = someOf(reading?.verdict.staleBecause ?? [], 3);
  return `${label}: ${headline([reading]).text}${moved && `: ${moved}`}`;
}
