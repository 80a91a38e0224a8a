/** Shows changes and causes, and tells the engine what was shown. */

import { visible } from "@nightward/web/visible";
import * as vscode from "vscode";
import type { Documents } from "./documents.ts";
import type { Cause, Change, Inspection, Receipt } from "./engine.ts";
import { Problem } from "./problem.ts";
import type { Snapshot } from "./snapshot.ts";
import type { Noun, Target } from "./targets.ts";
import { inert, lineText } from "./text.ts";

export interface Shown<Subject> {
  subject: Subject;
  receipts: Receipt[];
}

export class Review {
  readonly #documents: Documents;
  /** What this window last showed of each change and cause. */
  readonly #shown = new Map<string, Receipt[]>();

  constructor(documents: Documents) {
    this.#documents = documents;
  }

  lastShown(noun: Noun, target: Target): Receipt[] | undefined {
    return this.#shown.get(keyOf(noun, target));
  }

  /** Called once a decision is made, so that a later change of the same name starts afresh. */
  forget(noun: Noun, target: Target): void {
    this.#shown.delete(keyOf(noun, target));
  }

  showChange(target: Target): Promise<Shown<Change>> {
    const { store, id: name } = target;
    return store.look(async (inspection, snapshot) => {
      const change = listed(snapshot.changes.find((change) => change.name === name));
      const { approved, received, notes } = await inspection.sides(name);
      const comments = notes.map((note) => `// ${visible(note)}\n`).join("");
      // The suffix is ours, because the JSON language would fetch a captured value's `$schema`.
      const side = (which: string, text: string) =>
        this.#documents.hold({ store: store.store, name }, `${which}.nightward-value`, text);
      await vscode.commands.executeCommand(
        "vscode.diff",
        side("approved", asFile(approved)),
        side("received", comments + asFile(received)),
        `${inert(name)} (approved ↔ received)`,
      );
      const shown = { subject: change, receipts: [{ name, token: change.token }] };
      await this.#mark("change", target, inspection, shown.receipts);
      return shown;
    });
  }

  showCause(target: Target): Promise<Shown<Cause>> {
    const { store, id } = target;
    return store.look(async (inspection, snapshot) => {
      const cause = listed(snapshot.causes.find((cause) => cause.id === id));
      const { lines, warnings, receipts } = await inspection.review([], [id]);
      const text = [...warnings.map((warning) => `warning: ${warning}`), ...lines.map(lineText)];
      const subject = { store: store.store, cause: id };
      await vscode.window.showTextDocument(
        this.#documents.hold(subject, `Cause ${id}.txt`, asFile(text.join("\n").trimStart())),
      );
      await this.#mark("cause", target, inspection, receipts);
      return { subject: cause, receipts };
    });
  }

  async #mark(noun: Noun, target: Target, inspection: Inspection, receipts: Receipt[]) {
    // Marking can start a program, and without trust no decision could follow it.
    if (!vscode.workspace.isTrusted) return;
    await inspection.mark(receipts);
    this.#shown.set(keyOf(noun, target), receipts);
    target.store.refreshSoon();
  }
}

/** Whether every change that a decision on `target` could take is among `receipts`, as it is now. */
export function isCovered(noun: Noun, id: string, now: Snapshot, receipts: Receipt[]): boolean {
  const tokens = new Map(receipts.map(({ name, token }) => [name, token]));
  return now.changes
    .filter(({ name, causes, explained }) =>
      noun === "change" ? name === id : explained && causes.length === 1 && causes[0] === id,
    )
    .every(({ name, token }) => tokens.get(name) === token);
}

function keyOf(noun: Noun, { store, id }: Target): string {
  return JSON.stringify([noun, store.store, id]);
}

function listed<Item>(item: Item | undefined): Item {
  if (!item) throw new Problem("that is no longer among the changes of the last run");
  return item;
}

function asFile(text: string | undefined): string {
  return text === undefined ? "" : `${text}\n`;
}
