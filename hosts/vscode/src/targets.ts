/**
 * Works out what a command is about.
 *
 * Anything can call a command, so an argument only ever selects among the tabs of this window and
 * the stores, changes and causes that the engine has listed. Nothing else in it is read.
 */

import * as vscode from "vscode";
import type { Documents, Shown } from "./documents.ts";
import { Problem } from "./problem.ts";
import type { Snapshot } from "./snapshot.ts";
import type { Store } from "./store.ts";
import { causesText, counted, inert, stateText } from "./text.ts";
import { bundles, type Topic, topicOfCause } from "./topics.ts";
import type { Workspace } from "./workspace.ts";

export interface Target {
  store: Store;
  topic: Topic;
  /** What the tab shows, if the command came from one. */
  tab?: Shown;
}

type Wish = Partial<Record<"store" | "name" | "names" | "cause", unknown>>;

interface Offer {
  label: string;
  about: string;
  topic: () => Topic;
}

export class Targets {
  readonly #workspace: Workspace;
  readonly #documents: Documents;

  constructor(workspace: Workspace, documents: Documents) {
    this.#workspace = workspace;
    this.#documents = documents;
  }

  /** The store that the argument names, or all of them. */
  async stores(argument: unknown): Promise<Store[]> {
    const { store: wanted }: Wish = Object(this.#tabAt(argument) ?? argument);
    const stores = await this.#workspace.ready();
    const chosen = stores.filter(({ store }) => wanted === undefined || store === wanted);
    if (chosen.length === 0) throw new Problem("this workspace has no such store");
    return chosen;
  }

  /** Reads the stores again, because word of a run that has just ended may still be on its way. */
  async refresh(argument: unknown): Promise<void> {
    await Promise.all((await this.stores(argument)).map((store) => store.refresh()));
  }

  /** The active tab as an argument, unless it shows another kind of topic. */
  inFront(kind?: Topic["kind"]): vscode.Uri | undefined {
    const uri = activeAddress();
    return kind === undefined || this.#tabAt(uri)?.topic.kind === kind ? uri : undefined;
  }

  async ofTab(argument: unknown): Promise<Target | undefined> {
    const tab = this.#tabAt(argument);
    const [store] = tab ? await this.stores(tab) : [];
    return tab && store && { store, topic: tab.topic, tab };
  }

  /** Asks which, unless the argument says. */
  async choose(kind: Topic["kind"], argument: unknown): Promise<Target | undefined> {
    const ofTab = await this.ofTab(argument);
    if (ofTab?.topic.kind === kind) return ofTab;
    const wish: Wish = Object(argument);
    const choices = (await this.stores(argument)).flatMap((store) =>
      (store.snapshot ? OFFERS[kind](store.snapshot, wish) : []).map((offer) => ({
        store,
        topic: offer.topic,
        label: inert(offer.label),
        description: inert(`${offer.about} · ${store.label}`),
      })),
    );
    const isNamed = kind !== "all" && wish[kind === "change" ? "name" : "cause"] !== undefined;
    const noun = kind === "cause" ? "cause" : "change";
    if (choices.length === 0) {
      throw new Problem(`the last run has no ${isNamed ? "such " : ""}${noun}`);
    }
    const placeHolder = `Choose a ${kind === "all" ? "store" : noun}`;
    const isPlain = choices.length === 1 && (isNamed || kind === "all");
    const chosen = isPlain
      ? choices[0]
      : await vscode.window.showQuickPick(choices, { placeHolder });
    return chosen && { store: chosen.store, topic: chosen.topic() };
  }

  #tabAt(argument: unknown): Shown | undefined {
    return argument instanceof vscode.Uri ? this.#documents.shownAt(argument) : undefined;
  }
}

function activeAddress(): vscode.Uri | undefined {
  const input = vscode.window.tabGroups.activeTabGroup.activeTab?.input;
  if (input instanceof vscode.TabInputTextDiff) return input.modified;
  return input instanceof vscode.TabInputText ? input.uri : undefined;
}

const OFFERS: Record<Topic["kind"], (snapshot: Snapshot, wish: Wish) => Offer[]> = {
  change: ({ changes }, wish) => {
    const names = wish.name === undefined ? wish.names : [wish.name];
    const wanted = Array.isArray(names) ? new Set<unknown>(names) : undefined;
    return changes
      .filter(({ name }) => wanted?.has(name) ?? true)
      .map((change) => ({
        label: change.name,
        about: stateText(change),
        topic: () => ({ kind: "change", name: change.name }),
      }));
  },
  cause: (snapshot, { cause }) =>
    bundles(snapshot)
      .filter((causes) => cause === undefined || causes.some(({ id }) => id === cause))
      .map((causes) => ({
        label: causesText(causes),
        about: counted(causes[0].behaviors, "behavior"),
        topic: () => topicOfCause(causes[0].id, snapshot),
      })),
  all: ({ changes }) => {
    const about = counted(changes.length, "change");
    return changes.length > 0 ? [{ label: "All", about, topic: () => ({ kind: "all" }) }] : [];
  },
};
