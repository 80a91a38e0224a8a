/**
 * Approvals and rejections.
 *
 * Invariant: `#settle` is the only way to the engine's `decide`, and it always asks in a modal
 * dialog. No command, argument or setting can answer one.
 */

import * as vscode from "vscode";
import type { Change, Decision, Receipt } from "./engine.ts";
import { rejectionNote } from "./outline.ts";
import { Problem } from "./problem.ts";
import { isCovered, type Review } from "./review.ts";
import type { Noun, Target } from "./targets.ts";
import { counted, inert, lineText } from "./text.ts";

interface Proposal {
  noun: Noun;
  target: Target;
  shown: Receipt[];
  decision: Decision;
  button: string;
  question: string;
  details: string[];
}

const CONSEQUENCES: Record<Change["kind"], string> = {
  changed: "The received value replaces the approved one.",
  new: "The received value becomes the approved one.",
  removed: "The approved value is deleted.",
  policy: "These rules will decide what counts as the same.",
};

export class Decisions {
  readonly #review: Review;

  constructor(review: Review) {
    this.#review = review;
  }

  async approve(target: Target): Promise<void> {
    if (await this.#refusedAsMoved("change", target)) return;
    const { subject: change, receipts } = await this.#review.showChange(target);
    const lifted = rejectionNote(change).map((note) => `Approving lifts this: ${note}`);
    await this.#settle({
      noun: "change",
      target,
      shown: receipts,
      decision: { tag: "approve-one", val: change.name },
      button: "Approve",
      question: `Approve ${change.kind === "removed" ? "the removal of " : ""}${change.name}?`,
      details: [CONSEQUENCES[change.kind], ...lifted],
    });
  }

  async reject(target: Target): Promise<void> {
    if (await this.#refusedAsMoved("change", target)) return;
    const { subject: change, receipts } = await this.#review.showChange(target);
    const answer = await vscode.window.showInputBox({
      title: inert(`Reject ${change.name}`),
      placeHolder: "Why is it wrong? This is committed with the rejection.",
      ignoreFocusOut: true,
    });
    if (answer === undefined) return;
    const reason = answer.trim() || undefined;
    await this.#settle({
      noun: "change",
      target,
      shown: receipts,
      decision: { tag: "reject", val: [[change.name], reason] },
      button: "Reject",
      question: `Reject ${change.name}?`,
      details: [reason ? `Reason: ${reason}` : "No reason is given."],
    });
  }

  async approveCause(target: Target): Promise<void> {
    if (await this.#refusedAsMoved("cause", target)) return;
    const { subject: cause, receipts } = await this.#review.showCause(target);
    await this.#settle({
      noun: "cause",
      target,
      shown: receipts,
      decision: { tag: "approve-causes", val: [cause.id] },
      button: "Approve",
      question: `Approve this cause in ${counted(cause.behaviors, "behavior")}?`,
      details: [
        `${cause.path}  ${cause.summary}`,
        "Behaviors that also differ in other ways, or were rejected, stay unapproved.",
      ],
    });
  }

  async #settle({ noun, target, shown, decision, button, question, details }: Proposal) {
    const detail = [...details, `Store: ${target.store.label}`].map(inert).join("\n");
    const options = { modal: true, detail };
    // The first button has the focus, and a dialog that an agent opens may catch a person typing.
    const buttons = ["Keep Reviewing", button];
    const answer = await vscode.window.showWarningMessage(inert(question), options, ...buttons);
    if (answer !== button) return;
    try {
      const lines = await target.store.decide(decision, shown);
      this.#review.forget(noun, target);
      vscode.window.showInformationMessage(inert(summary(lines.map(lineText))));
    } catch (error) {
      if (Problem.from(error).kind !== "not-reviewed") throw error;
      offerReview(noun, target);
    }
  }

  /**
   * Saves a person from confirming a value other than the one that they pressed the button on. What
   * may be decided is the engine's affair: it checks the receipts under the store's lock.
   */
  async #refusedAsMoved(noun: Noun, target: Target): Promise<boolean> {
    const shown = this.#review.lastShown(noun, target);
    if (!shown) return false;
    const isSame = await target.store.look(async (_, now) =>
      isCovered(noun, target.id, now, shown),
    );
    if (!isSame) offerReview(noun, target);
    return !isSame;
  }
}

function offerReview(noun: Noun, target: Target): void {
  const [what, command, argument] =
    noun === "change"
      ? [target.id, "nightward.openDiff", { name: target.id }]
      : ["This cause", "nightward.reviewCause", { cause: target.id }];
  const message = `${what} changed after you reviewed it, so nothing was decided.`;
  vscode.window.showErrorMessage(inert(message), "Review Again").then((again) => {
    if (again) vscode.commands.executeCommand(command, { store: target.store.store, ...argument });
  });
}

/** The first lines say what was done, and the last what was left. */
function summary(lines: string[]): string {
  return (lines.length > 6 ? [...lines.slice(0, 2), "…", ...lines.slice(-3)] : lines).join("; ");
}
