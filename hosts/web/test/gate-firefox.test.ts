/** The main paths, in Firefox. The other files use Chromium. */

import assert from "node:assert/strict";
import path from "node:path";
import { after, afterEach, test } from "node:test";
import { pathToFileURL } from "node:url";
import { launchFirefox } from "@nightward/testing/firefox";
import { assertFitsWidth, picture } from "./support/browser.ts";
import { assertLeftToRight } from "./support/drawn.ts";
import { capture, moving, numbered } from "./support/edits.ts";
import { Desk, goTo, openBehavior, recomputed, region, runOffered, says } from "./support/view.ts";

const desk = new Desk(launchFirefox);
afterEach(async () => {
  await desk.closePages();
  await desk.stopServers();
});
after(() => desk.close());

const values = (currency: string, amount: number) => ({
  ...numbered("order", 12, (n) => ({ currency, n })),
  amount: [{ المبلغ: amount }],
});
const [BEFORE, AFTER] = [values("EUR", 10), values("USD", 12)];

test("a served page follows an edit through its review to its approval", async () => {
  const project = moving(path.join(desk.folder, "served"), BEFORE, BEFORE);
  const { page, errors } = await desk.open(await desk.serve(project));
  await says(page, "Intact");
  project.write("more.py", "");
  await says(page, "Stale");
  capture(project, AFTER);
  await says(page, "Breached");
  await recomputed(page);
  await picture(page, "firefox-overview");
  await assertFitsWidth(page);

  await page.getByRole("link", { name: "$.currency" }).click();
  await page.getByText("12 changes marked as reviewed").waitFor();
  await runOffered(page, project, "approve");
  await page.getByText("No change that awaits approval").waitFor();

  await openBehavior(page, "amount");
  await page.getByText("Marked as reviewed").waitFor();
  await assertLeftToRight(region(page, "Differences"), ["المبلغ", "10", "12"]);
  await page.getByRole("button", { name: "Table" }).click();
  await page.locator("td.changed").getByText("12").waitFor();
  await picture(page, "firefox-behavior");
  await runOffered(page, project, "approve");
  await page.keyboard.press("1");
  await says(page, "Intact");
  assert.deepEqual(errors, []);
  await desk.stopServers();
  await says(page, "Disconnected");
});

test("a single file opens from disk, tries a rule, keeps its theme and opens a bundle", async () => {
  const project = moving(path.join(desk.folder, "single"), BEFORE, AFTER);
  const { page, errors } = await desk.open(pathToFileURL(desk.singleFile(project)).href);
  await says(page, "Breached");
  await goTo(page, "Try a rule");
  await page.getByLabel("Absolute").fill("2");
  await page.keyboard.press("Enter");
  await page.getByText("1 behavior would no longer differ.").waitFor();

  await page.getByRole("button", { name: "Switch between light and dark" }).click();
  await page.reload();
  await page.getByText("1 behavior would no longer differ.").waitFor();
  assert.equal(await page.locator("html").getAttribute("data-theme"), "dark");

  await page.locator("input[type=file]").setInputFiles(desk.bundle(capture(project, BEFORE)));
  await says(page, "Intact");
  await page.reload();
  await page.getByText("Before the reload this page showed single.zip").waitFor();
  assert.deepEqual(errors, []);
});
