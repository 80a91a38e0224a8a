/** The main paths, in Firefox. The other files use Chromium. */

import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import path from "node:path";
import { after, before, test } from "node:test";
import { pathToFileURL } from "node:url";
import { type Browser, launchFirefox, type Page } from "@nightward/testing/firefox";
import { ENVIRONMENT, type Project } from "@nightward/testing/project";
import { eventually, PATIENCE_MS } from "@nightward/testing/waiting";
import { DESKTOP, picture } from "./support/browser.ts";
import { assertRising, leftEdgesIn } from "./support/drawn.ts";
import { capture, moving, numbered } from "./support/edits.ts";
import { Desk } from "./support/view.ts";

const desk = new Desk();
let browser: Browser | undefined;

before(async () => {
  browser = await launchFirefox();
});
after(async () => {
  await browser?.close();
  await desk.close();
});

const values = (currency: string, amount: number) => ({
  ...numbered("order", 12, (n) => ({ currency, n })),
  amount: [{ المبلغ: amount }],
});
const [BEFORE, AFTER] = [values("EUR", 10), values("USD", 12)];

async function visit(url: string): Promise<{ page: Page; errors: unknown[] }> {
  const page = await (browser ?? assert.fail("Firefox did not start")).newPage();
  const errors: unknown[] = [];
  page.on("pageerror", (error) => errors.push(error));
  page.setDefaultTimeout(PATIENCE_MS);
  await page.setViewport(DESKTOP.viewport);
  await page.goto(url);
  return { page, errors };
}

function shows(page: Page, words: string, selector = "#app"): Promise<void> {
  return eventually(async () => {
    const text = await page.$eval(selector, (element) => element.textContent);
    assert.ok(text.includes(words), `no "${words}" in:\n${text}`);
  });
}

function click(page: Page, selector: string, words: string): Promise<void> {
  return page.locator(`${selector}::-p-text(${JSON.stringify(words)})`).click();
}

async function approveAsOffered(page: Page, project: Project): Promise<void> {
  const command = await page.$eval(".commands pre", (element) => element.textContent);
  assert.match(command, /^nightward approve /);
  execFileSync("sh", ["-c", command], { cwd: project.root, env: ENVIRONMENT });
}

test("a served page follows an edit through its review to its approval", async () => {
  const project = moving(path.join(desk.folder, "served"), BEFORE, BEFORE);
  const { page, errors } = await visit(await desk.serve(project));
  await shows(page, "Intact", "h1");
  project.write("more.py", "");
  await shows(page, "Stale", "h1");
  capture(project, AFTER);
  await shows(page, "Breached", "h1");
  await picture(page, "firefox-overview");

  await click(page, ".causes code", "$.currency");
  await shows(page, "12 changes marked as reviewed");
  await approveAsOffered(page, project);
  await shows(page, "No change that awaits approval");

  await page.keyboard.press("/");
  await page.waitForSelector("#search:focus");
  await click(page, "a", "Clear filters");
  await page.keyboard.press("j");
  await shows(page, "Marked as reviewed");
  const words = ["المبلغ", "10", "12"];
  assertRising(words, await page.$eval(".sheet .lines", leftEdgesIn, words));
  await click(page, "button", "Table");
  await shows(page, "10 → 12", "td.changed");
  await picture(page, "firefox-behavior");
  await approveAsOffered(page, project);
  await page.keyboard.press("1");
  await shows(page, "Intact", "h1");
  await desk.stopServers();
  await shows(page, "Disconnected", "h1");
  assert.deepEqual(errors, []);
});

test("a single file opens from disk, tries a rule, keeps its theme and opens a bundle", async () => {
  const project = moving(path.join(desk.folder, "single"), BEFORE, AFTER);
  const { page, errors } = await visit(pathToFileURL(desk.singleFile(project)).href);
  await shows(page, "Breached", "h1");
  await click(page, "nav a", "Try a rule");
  await page.locator("#abs").fill("2");
  await page.keyboard.press("Enter");
  await shows(page, "1 behavior would no longer differ.");

  await page.click('[aria-label="Switch between light and dark"]');
  await page.reload();
  await shows(page, "1 behavior would no longer differ.");
  assert.equal(await page.$eval("html", (root) => getComputedStyle(root).colorScheme), "dark");

  const chooser = await page.$("input[type=file]");
  await chooser?.uploadFile(desk.bundle(capture(project, BEFORE)));
  await shows(page, "Intact", "h1");
  await page.reload();
  await shows(page, "Before the reload this page showed single.zip");
  assert.deepEqual(errors, []);
});
