/** Shows changes and causes, and tells the engine what was shown. */

import { isDeepStrictEqual } from "node:util";
import * as vscode from "vscode";
import type { Documents, Shown } from "./documents.ts";
import type { Inspection } from "./engine.ts";
import { comparisonPage, diffPages, firstDifference, reviewPage } from "./pages.ts";
import { picturePage } from "./picture-page.ts";
import type { PicturePanel } from "./picture-panel.ts";
import { Problem } from "./problem.ts";
import type { Snapshot } from "./snapshot.ts";
import type { Store } from "./store.ts";
import type { Target } from "./targets.ts";
import { inert } from "./text.ts";
import { causesOf, membersOf, type Topic } from "./topics.ts";

/** Of the causes in one tab. */
const MOST_EXAMPLES = 3;

export class Review {
  readonly #documents: Documents;
  readonly #pictures: PicturePanel;

  constructor(documents: Documents, pictures: PicturePanel) {
    this.#documents = documents;
    this.#pictures = pictures;
  }

  lastShown({ store, topic }: Target): Shown | undefined {
    const isSame = (shown: Shown) =>
      shown.store === store.store && isDeepStrictEqual(shown.topic, topic);
    return this.#documents.everyShown().findLast(({ shown }) => isSame(shown))?.shown;
  }

  /** Opens the target as it is now, and marks what the tab accounts for. */
  show({ store, topic }: Target): Promise<{ shown: Shown; snapshot: Snapshot }> {
    return store.look(async (inspection, snapshot) => {
      const members = membersOf(topic, snapshot).map(({ name, token }) => ({ name, token }));
      if (members.length === 0) {
        throw new Problem("that is no longer among the changes of the last run");
      }
      const pictures = await picturesOf(topic, inspection, snapshot);
      const subject = { store: store.store, topic, members, receipts: members, pictures };
      const shown =
        topic.kind === "change"
          ? await this.#openDiff(inspection, topic.name, subject)
          : await this.#openReview(inspection, topic.kind === "cause" ? topic.ids : [], subject);
      this.showPictures(shown);
      // Marking can start a program, and without trust no decision could follow it.
      if (vscode.workspace.isTrusted) {
        await inspection.mark(shown.receipts);
        store.refreshSoon();
      }
      return { shown, snapshot };
    });
  }

  showPictures(shown: Shown): void {
    this.#pictures.show(shown);
  }

  async showComparison(stores: Store[]): Promise<void> {
    const comparisons = stores.flatMap(({ snapshot }) => snapshot?.comparison ?? []);
    if (comparisons.length === 0) {
      throw new Problem("no comparison is about this code", "run Nightward: Compare");
    }
    const text = comparisons.map(comparisonPage).join("\n");
    await showText(this.#documents.hold("Compare", text), this.#pictures.freeColumn);
  }

  async #openDiff(inspection: Inspection, name: string, shown: Shown): Promise<Shown> {
    const [approved, received] = diffPages(await inspection.sides(name));
    // VS Code would go to the start of the line, which may be screens away from the difference.
    const start = new vscode.Position(...firstDifference(approved, received));
    await vscode.commands.executeCommand(
      "vscode.diff",
      // The suffix is ours, because the JSON language would fetch a captured value's `$schema`.
      this.#documents.hold("approved.nightward-value", approved, shown),
      this.#documents.hold("received.nightward-value", received, shown),
      `${inert(name)} (approved ↔ received)`,
      { selection: new vscode.Range(start, start), viewColumn: this.#pictures.freeColumn },
    );
    return shown;
  }

  async #openReview(inspection: Inspection, causes: string[], subject: Shown): Promise<Shown> {
    const display = await inspection.review([], causes);
    const shown = { ...subject, receipts: display.receipts };
    const title = causes.length > 0 ? `Cause ${causes.slice(0, 3).join(", ")}` : "All changes";
    const uri = this.#documents.hold(title, reviewPage(display), shown);
    await showText(uri, this.#pictures.freeColumn);
    return shown;
  }
}

/** Those of a change, or of an example of each cause. */
async function picturesOf(topic: Topic, inspection: Inspection, snapshot: Snapshot) {
  const examples = new Set(causesOf(topic, snapshot).map(({ example }) => example));
  const names = topic.kind === "change" ? [topic.name] : [...examples].slice(0, MOST_EXAMPLES);
  const read = async (name: string) =>
    (await inspection.pictures(name)).map((picture) => ({ ...picture, name }));
  return picturePage((await Promise.all(names.map(read))).flat());
}

/** In a language whose lines wrap, so that no difference is off the screen. */
async function showText(uri: vscode.Uri, column: vscode.ViewColumn): Promise<void> {
  const plain = await vscode.workspace.openTextDocument(uri);
  const document = await vscode.languages.setTextDocumentLanguage(plain, "nightward-review");
  await vscode.window.showTextDocument(document, column);
}
