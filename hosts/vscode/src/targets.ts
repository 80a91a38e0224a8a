/**
 * Works out what a command is about.
 *
 * Anything can call a command, so an argument only ever selects among the stores, changes and
 * causes that the engine has listed. Nothing else in it is read.
 */

import * as vscode from "vscode";
import type { Documents } from "./documents.ts";
import { standing } from "./outline.ts";
import { Problem } from "./problem.ts";
import type { Store } from "./store.ts";
import { counted, inert } from "./text.ts";
import type { Workspace } from "./workspace.ts";

export type Noun = "change" | "cause";

export interface Target {
  store: Store;
  /** A change's name, or a cause's id. */
  id: string;
}

type Choice = Target & vscode.QuickPickItem;
type Wish = Partial<Record<"store" | "name" | "names" | "cause", unknown>>;

export class Targets {
  readonly #workspace: Workspace;
  readonly #documents: Documents;

  constructor(workspace: Workspace, documents: Documents) {
    this.#workspace = workspace;
    this.#documents = documents;
  }

  /** The store that the argument names, or all of them. */
  async stores(argument: unknown): Promise<Store[]> {
    const { store: wanted }: Wish = Object(argument);
    const stores = await this.#workspace.ready();
    const chosen = stores.filter(({ store }) => wanted === undefined || store === wanted);
    if (chosen.length === 0) throw new Problem("this workspace has no such store");
    return chosen;
  }

  /** Reads the stores again, because word of a run that has just ended may still be on its way. */
  async refresh(argument: unknown): Promise<void> {
    await Promise.all((await this.stores(this.#wish(argument))).map((store) => store.refresh()));
  }

  /** The change or cause of the active editor, as an argument. */
  inFront(): Wish | undefined {
    const input = vscode.window.tabGroups.activeTabGroup.activeTab?.input;
    if (input instanceof vscode.TabInputTextDiff) return this.#documents.subjectOf(input.modified);
    return input instanceof vscode.TabInputText ? this.#documents.subjectOf(input.uri) : undefined;
  }

  async change(argument: unknown): Promise<Target | undefined> {
    const wish = this.#wish(argument);
    const names = wish.name === undefined ? wish.names : [wish.name];
    const wanted = Array.isArray(names) ? new Set<unknown>(names) : undefined;
    const choices = (await this.stores(wish)).flatMap((store) =>
      (store.snapshot?.changes ?? [])
        .filter(({ name }) => wanted?.has(name) ?? true)
        .map((change) => choice(store, change.name, change.name, standing(change))),
    );
    return choose(choices, "change", wish.name !== undefined);
  }

  async cause(argument: unknown): Promise<Target | undefined> {
    const wish = this.#wish(argument);
    const choices = (await this.stores(wish)).flatMap((store) =>
      (store.snapshot?.causes ?? [])
        .filter(({ id }) => wish.cause === undefined || id === wish.cause)
        .map(({ id, path, summary, behaviors }) =>
          choice(store, id, `${path}  ${summary}`, counted(behaviors, "behavior")),
        ),
    );
    return choose(choices, "cause", wish.cause !== undefined);
  }

  #wish(argument: unknown): Wish {
    return Object(argument instanceof vscode.Uri ? this.#documents.subjectOf(argument) : argument);
  }
}

function choice(store: Store, id: string, label: string, about: string): Choice {
  return { store, id, label: inert(label), description: inert(`${about} · ${store.label}`) };
}

async function choose(choices: Choice[], noun: Noun, isNamed: boolean) {
  if (choices.length === 0)
    throw new Problem(`the last run has no ${isNamed ? "such " : ""}${noun}`);
  if (isNamed && choices.length === 1) return choices[0];
  return vscode.window.showQuickPick(choices, { placeHolder: `Choose a ${noun}` });
}
