/** The view of what moved. */

import * as vscode from "vscode";
import { headline, LOOKS } from "./headline.ts";
import { type Arrangement, outline } from "./outline.ts";
import type { Row } from "./rows.ts";
import type { CodeLine, Reading } from "./snapshot.ts";
import type { Store } from "./store.ts";
import { inert } from "./text.ts";
import type { Workspace } from "./workspace.ts";

/** Menus hand this to commands, which read `store`, `name` and `cause` from it. */
interface Node extends Row {
  id: string;
  store: string;
  isStore?: boolean;
}

export class Tree implements vscode.TreeDataProvider<Node>, vscode.Disposable {
  readonly #changed = new vscode.EventEmitter<undefined>();
  readonly onDidChangeTreeData = this.#changed.event;
  readonly #workspace: Workspace;
  readonly #memory: vscode.Memento;
  readonly #view: vscode.TreeView<Node>;
  readonly #subscription: vscode.Disposable;
  #arrangement: Arrangement = "cause";

  constructor(workspace: Workspace, memory: vscode.Memento) {
    this.#workspace = workspace;
    this.#memory = memory;
    this.#view = vscode.window.createTreeView("nightward.changes", { treeDataProvider: this });
    this.#subscription = workspace.onDidChange(() => this.#redraw());
    this.arrange(memory.get("arrangement", this.#arrangement));
  }

  arrange(arrangement: Arrangement): void {
    this.#arrangement = arrangement;
    this.#memory.update("arrangement", arrangement);
    vscode.commands.executeCommand("setContext", "nightward.byGroup", arrangement === "group");
    this.#redraw();
  }

  getChildren(parent?: Node): Node[] {
    if (!parent) {
      const nodes = this.#workspace.stores.map((store) => this.#storeNode(store));
      return nodes.length === 1 ? this.getChildren(nodes[0]) : nodes;
    }
    const { id, store } = parent;
    return (parent.children?.() ?? []).map((row) => ({ ...row, store, id: `${id}\n${row.key}` }));
  }

  getTreeItem(node: Node): vscode.TreeItem {
    const { Expanded, Collapsed, None } = vscode.TreeItemCollapsibleState;
    const folding = node.expanded ? Expanded : Collapsed;
    const item = new vscode.TreeItem(inert(node.label), node.children ? folding : None);
    item.id = node.id;
    item.description = node.description && inert(node.description);
    item.tooltip = (node.tooltip ?? [node.label]).map(inert).join("\n");
    const color = node.color ? new vscode.ThemeColor(node.color) : undefined;
    item.iconPath = node.icon && new vscode.ThemeIcon(node.icon, color);
    if (node.isStore) item.contextValue = "store";
    if (node.cause !== undefined) item.contextValue = "cause";
    if (node.holdsAll) item.contextValue = "all";
    if (node.place) item.command = opening(node.place);
    if (node.name !== undefined) {
      item.contextValue = "change";
      const target = { store: node.store, name: node.name };
      item.command = { command: "nightward.openDiff", title: "Open Diff", arguments: [target] };
    }
    return item;
  }

  dispose(): void {
    vscode.Disposable.from(this.#subscription, this.#view, this.#changed).dispose();
  }

  #storeNode({ store, label, reading }: Store): Node {
    const { state, text } = headline([reading]);
    const rows = (read: Reading | undefined) => (read ? outline(read, this.#arrangement) : []);
    return {
      id: store,
      key: store,
      store,
      isStore: true,
      label,
      description: text,
      icon: LOOKS[state].icon,
      children: () => rows(reading),
      expanded: true,
    };
  }

  #redraw(): void {
    const { stores } = this.#workspace;
    const value = stores.reduce((sum, { snapshot }) => sum + (snapshot?.changes.length ?? 0), 0);
    this.#view.badge = { value, tooltip: `${value} unapproved` };
    vscode.commands.executeCommand("setContext", "nightward.hasChanges", value > 0);
    this.#changed.fire(undefined);
  }
}

function opening({ path, line }: CodeLine): vscode.Command {
  const start = new vscode.Position(Math.max(line - 1, 0), 0);
  const options = { selection: new vscode.Range(start, start) };
  return { command: "vscode.open", title: "Open", arguments: [vscode.Uri.file(path), options] };
}
