/** One VS Code window, used as a person would use it. All waiting is for a condition. */

import assert from "node:assert/strict";
import path from "node:path";
import { eventually } from "@nightward/testing/waiting";
import type { Locator, Page } from "playwright-core";

const EFFECT_MS = 20_000;
const LENSES = ".codelens-decoration a";

/** As it reads: with single spaces, and none of the joiners that keep text from being markup. */
function tidy(text: string): string {
  return text.replaceAll("\u2060", "").replace(/\s+/g, " ").trim();
}

export class Window {
  readonly page: Page;

  constructor(page: Page) {
    this.page = page;
  }

  get statusItem(): Locator {
    return this.page.locator('[id="nightward-gate.nightward.verdict"]');
  }

  get dialog(): Locator {
    return this.page.locator(".monaco-dialog-box");
  }

  get reasonBox(): Locator {
    return this.page.getByPlaceholder("Why is it wrong?").filter({ visible: true });
  }

  activeTab(title: string): Locator {
    return this.page.locator(".tab.active", { hasText: title });
  }

  get sidebar(): Locator {
    return this.page.locator(".part.sidebar");
  }

  /** The texts of what `selector` matches, from the top of the screen down. */
  async texts(selector: string): Promise<string[]> {
    const texts = await this.page.locator(selector).evaluateAll((elements) =>
      (elements as HTMLElement[])
        .filter((element) => element.checkVisibility())
        .sort((one, other) => one.getBoundingClientRect().top - other.getBoundingClientRect().top)
        .map((element) => element.textContent),
    );
    return texts.map(tidy);
  }

  shows(selector: string, expected: string[]): Promise<void> {
    return eventually(async () => assert.deepEqual(await this.texts(selector), expected));
  }

  showsStatus(text: string): Promise<void> {
    return this.shows('[id="nightward-gate.nightward.verdict"]', [`Nightward: ${text}`]);
  }

  rows(): Promise<string[]> {
    return this.page
      .locator(".part.sidebar .monaco-list-rows > .monaco-list-row")
      .evaluateAll((rows) =>
        (rows as HTMLElement[])
          .sort((one, other) => Number(one.dataset.index) - Number(other.dataset.index))
          .map((row) => {
            const parts = [...row.querySelectorAll(".label-name, .label-description")];
            const text = parts.flatMap((part) => part.textContent || []).join(" | ");
            const indent = "  ".repeat(Number(row.ariaLevel) - 1);
            return indent + text.replaceAll("\u2060", "").replace(/\s+/g, " ");
          }),
      );
  }

  showsTree(rows: string[]): Promise<void> {
    return eventually(async () => assert.deepEqual(await this.rows(), rows));
  }

  async showsDiff(approved: string[], received: string[]): Promise<void> {
    const lines = ".lines-content > .view-lines > .view-line";
    await this.shows(`.editor.original ${lines}`, [...approved, ""]);
    await this.shows(`.editor.modified ${lines}`, [...received, ""]);
  }

  showsLenses(titles: string[]): Promise<void> {
    return this.shows(LENSES, titles);
  }

  clickLens(title: string): Promise<void> {
    return this.page.locator(LENSES, { hasText: title }).click();
  }

  /** Requires exactly these of the extension's buttons in the title bar of the active tab. */
  showsTabButtons(titles: string[]): Promise<void> {
    return eventually(async () => {
      const labels = await this.page
        .locator(".editor-actions .action-label")
        .evaluateAll((buttons) => buttons.map((button) => button.ariaLabel ?? ""));
      // A label ends with its key binding, in brackets.
      const ours = labels.flatMap(
        (label) => /^(?:Approve|Reject|Outdated)[^(]*\w(?= \(|$)/.exec(label) ?? [],
      );
      assert.deepEqual(ours, titles);
    });
  }

  async dialogDetail(): Promise<string> {
    return tidy(await this.dialog.locator(".dialog-message-detail").innerText());
  }

  async clearNotifications(): Promise<void> {
    await this.command("Notifications: Clear All Notifications");
    await this.shows(".notification-list-item-message", []);
  }

  async showsNotification(text: RegExp): Promise<void> {
    await eventually(async () => {
      assert.match((await this.texts(".notification-list-item-message")).join("\n"), text);
    });
  }

  async openView(): Promise<void> {
    await this.page.locator('.activitybar a[aria-label^="Nightward"]').click();
  }

  row(label: string): Locator {
    return this.sidebar.locator(".monaco-list-rows > .monaco-list-row", { hasText: label }).first();
  }

  /** VS Code drops a click that falls into a redraw, and a person would then click again. */
  async clickUntil(effect: Locator, click: () => Promise<void>): Promise<void> {
    await eventually(async () => {
      if (await effect.isVisible()) return;
      await click();
      await effect.waitFor({ timeout: EFFECT_MS });
    });
  }

  openRow(label: string): Promise<void> {
    return this.clickUntil(this.activeTab(label), () => this.row(label).click());
  }

  /** Presses a row's button, for `delay` milliseconds, until the window asks something. */
  clickOnRow(label: string, action: string, delay = 0): Promise<void> {
    return this.clickUntil(this.dialog.or(this.reasonBox), async () => {
      await this.row(label).hover();
      await this.row(label).getByRole("button", { name: action }).click({ delay, timeout: 5000 });
    });
  }

  async clickInEditorTitle(action: string): Promise<void> {
    await this.page.locator(".editor-actions").getByRole("button", { name: action }).click();
  }

  /** Requires the dialog to ask `question`, and presses `button`. */
  async answer(question: string, button: string): Promise<void> {
    await this.shows(".monaco-dialog-box .dialog-message-text", [question]);
    await this.dialog.getByRole("button", { name: button, exact: true }).click();
    await this.dialog.waitFor({ state: "hidden" });
  }

  command(title: string): Promise<void> {
    return this.#pick(`>${title}`, title);
  }

  async openFile(name: string): Promise<void> {
    await this.#pick(name, name);
    await this.activeTab(name).waitFor();
  }

  async #pick(typed: string, label: string): Promise<void> {
    const widget = this.page.locator(".quick-input-widget");
    const exactly = new RegExp(`^${label.replaceAll(".", "\\.")}$`);
    const item = widget.locator(".label-name", { hasText: exactly }).first();
    await eventually(async () => {
      if (!(await widget.isVisible())) await this.page.keyboard.press("F1");
      await widget.locator("input").fill("", { timeout: 5000 });
      await widget.locator("input").fill(typed, { timeout: 5000 });
      await item.waitFor({ timeout: 5000 });
    });
    await item.click();
  }

  /** Saves a picture in the folder that `NIGHTWARD_SCREENSHOTS` names, if it is set. */
  async picture(name: string): Promise<void> {
    const folder = process.env.NIGHTWARD_SCREENSHOTS;
    if (!folder) return;
    for (const [colorScheme, theme] of [
      ["dark", ".vs-dark"],
      ["light", ".vs"],
    ] as const) {
      await this.page.emulateMedia({ colorScheme });
      await this.page.locator(`.monaco-workbench${theme}`).waitFor();
      await this.page.screenshot({ path: path.join(folder, `${name}-${colorScheme}.png`) });
    }
  }
}
