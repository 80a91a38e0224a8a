/** What the page says of the edit: its hunks, the lines that nothing ran, and what `compare` found. */

import assert from "node:assert/strict";
import { after, afterEach, test } from "node:test";
import { assertAccessible, assertFitsWidth, PHONE, picture } from "./support/browser.ts";
import { billing, editBilling } from "./support/edits.ts";
import { Desk, goTo, openBehavior, region, says } from "./support/view.ts";

const desk = new Desk();
afterEach(async () => {
  await desk.closePages();
  await desk.stopServers();
});
after(() => desk.close());

test("a cause and an outlier name the edits behind them", async () => {
  const { page } = await desk.open(await desk.serve(editBilling(billing(desk.folder, "hunks"))));
  const link = region(page, "Causes").getByRole("link", { name: "$.link" });
  assert.match(await link.innerText(), /from catalog\.py:2 product$/);
  await region(page, "Outliers").getByText("billing.py:7 shipping").waitFor();
  await link.click();
  await region(page, "Detail").locator("header").getByText("catalog.py:2 product").waitFor();
  await openBehavior(page, "invoice[041]");
  await region(page, "Differences").getByText("billing.py:7 shipping").waitFor();
});

test("an intact verdict names the changed line that nothing ran, and carried tests", async () => {
  const project = billing(desk.folder, "unreached");
  project.nightward("run", "--changed");
  project.replace("billing.py", "return -net", "return -net - 100");
  project.nightward("run", "--changed");
  const { page } = await desk.open(await desk.serve(project));
  await says(page, "Intact");
  await region(page, "The verdict")
    .getByText("But 1 of 1 changed line ran in no capture")
    .waitFor();
  await region(page, "Lines that nothing ran").getByText("billing.py:16 refund").waitFor();
  await picture(page, "unreached");
  await goTo(page, "Evidence");
  const { carried } = JSON.parse(project.nightward("status", "--json"));
  await region(page, "The run").getByText(`${carried} tests that the edit cannot reach`).waitFor();
});

test("an input that compare found appears, and goes with the code that it was about", async () => {
  const project = billing(desk.folder, "compared");
  project.replace("billing.py", "net >= 50000", "net > 50000");
  project.nightward("run");
  const { page } = await desk.open(await desk.serve(project), PHONE);
  await says(page, "Intact");
  assert.equal(project.exitCode("compare"), 1);
  const found = region(page, "What compare found");
  assert.match(
    await found.innerText(),
    /billing\.py:8 shipping[\s\S]+\(50000, [\s\S]+before[\s\S]+now[\s\S]+490/,
  );
  await region(page, "The verdict").getByText("compare found").waitFor();
  await picture(page, "compared");
  await assertFitsWidth(page);
  await assertAccessible(page);

  project.replace("billing.py", "net > 50000", "net >= 50000");
  project.nightward("run");
  await found.waitFor({ state: "detached" });
});
