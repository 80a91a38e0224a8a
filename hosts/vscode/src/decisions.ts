/**
 * Approvals and rejections.
 *
 * Invariants: `#settle` is the only way to the engine's `decide`, and it always asks in a modal
 * dialog. No command, argument or setting can answer one. A decision carries the receipts of the
 * tab behind that dialog, and no others.
 */

import * as vscode from "vscode";
import type { Shown } from "./documents.ts";
import { Problem } from "./problem.ts";
import { approval, type Proposal, rejection, staleWarning } from "./proposals.ts";
import type { Review } from "./review.ts";
import type { Snapshot } from "./snapshot.ts";
import type { Target } from "./targets.ts";
import { inert, lineText } from "./text.ts";
import { membersOf, standingOf } from "./topics.ts";

/** What is on screen while a person is asked. */
interface InSight {
  shown: Shown;
  snapshot: Snapshot;
  warnings: string[];
}

const MOVED_SINCE = "It has moved since this window last showed it. Read the tab that just opened.";

export class Decisions {
  readonly #review: Review;

  constructor(review: Review) {
    this.#review = review;
  }

  async approve(target: Target): Promise<void> {
    const sight = await this.#bringInSight(target);
    await this.#settle(target, sight, approval(target.topic, sight.snapshot));
  }

  async reject(target: Target): Promise<void> {
    const { topic } = target;
    const sight = await this.#bringInSight(target);
    const answer = await vscode.window.showInputBox({
      title: inert(`Reject ${topic.kind === "change" ? topic.name : "these changes"}`),
      placeHolder: "Why is it wrong? This is committed with the rejection.",
      ignoreFocusOut: true,
    });
    if (answer === undefined) return;
    await this.#settle(target, sight, rejection(topic, sight.snapshot, answer.trim() || undefined));
  }

  /** The tab that was clicked in, if it still holds. A row or a lens shows no value, so it opens one. */
  async #bringInSight(target: Target): Promise<InSight> {
    const { store, topic, tab } = target;
    if (!tab) {
      const earlier = this.#review.lastShown(target);
      const opened = await this.#review.show(target);
      const hasMoved = earlier && standingOf(topic, earlier.members, opened.snapshot) === "moved";
      return { ...opened, warnings: hasMoved ? [MOVED_SINCE] : [] };
    }
    const snapshot = await store.look(async (_, now) => now);
    if (standingOf(topic, tab.members, snapshot) === "current") {
      return { shown: tab, snapshot, warnings: [] };
    }
    return this.#refuse(target);
  }

  async #settle(target: Target, { shown, warnings }: InSight, proposal: Proposal): Promise<void> {
    const { store } = target;
    const { decision, verb, question, details } = proposal;
    const now = await store.look(async (_, snapshot) => snapshot);
    const lines = [...staleWarning(now), ...warnings, ...details, `Store: ${store.label}`];
    const options = { modal: true, detail: lines.map(inert).join("\n") };
    const signed = `${verb} and Sign`;
    const choices = now.listsSigners ? [signed, `${verb} Unsigned`] : [verb];
    // The first button has the focus, and a dialog that an agent opens may catch a person typing.
    const buttons = ["Keep Reviewing", ...choices];
    // The panel may have been closed, or hold the pictures of another tab.
    this.#review.showPictures(shown);
    const answer = await vscode.window.showWarningMessage(inert(question), options, ...buttons);
    if (answer === undefined || !choices.includes(answer)) return;
    try {
      const done = await store.decide(decision, shown.receipts, answer === signed);
      vscode.window.showInformationMessage(inert(summary(done.map(lineText))));
    } catch (error) {
      const { kind, message } = Problem.from(error);
      // The engine's hints name flags of the command line.
      const hint = "set git's user.signingkey to a key that has no passphrase or is in ssh-agent";
      if (kind === "bad-signature") throw new Problem(message, hint);
      if (kind !== "not-reviewed") throw error;
      await this.#refuse(target);
    }
  }

  /** Opens what there is now, for the person to read before they decide again. */
  async #refuse(target: Target): Promise<never> {
    const { store, topic } = target;
    const what = topic.kind === "change" ? topic.name : "the run";
    const refusal = `nothing was decided, because ${what} is no longer as that tab showed it`;
    const remains = store.snapshot && membersOf(topic, store.snapshot).length > 0;
    if (remains) await this.#review.show(target);
    throw new Problem(refusal, remains ? "this is how it is now" : undefined);
  }
}

/** The first lines say what was done, and the last what was left. */
function summary(lines: string[]): string {
  return (lines.length > 6 ? [...lines.slice(0, 2), "…", ...lines.slice(-3)] : lines).join("; ");
}
