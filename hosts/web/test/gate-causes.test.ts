/** Outliers, causes and rules: what the page says of them comes true on the command line. */

import assert from "node:assert/strict";
import path from "node:path";
import { after, afterEach, test } from "node:test";
import { PHONE, picture } from "./support/browser.ts";
import { moving, numbered, type Values } from "./support/edits.ts";
import { Desk, goTo, openBehavior, region, runOffered, says } from "./support/view.ts";

const desk = new Desk();
afterEach(async () => {
  await desk.closePages();
  await desk.stopServers();
});
after(() => desk.close());

async function review(name: string, before: Values, after: Values, config?: string) {
  const project = moving(path.join(desk.folder, name), before, after, config);
  const address = await desk.serve(project);
  return { project, address, ...(await desk.open(address)) };
}

const orders = (value: (n: number) => unknown) => numbered("order", 120, value);
const euros = orders((n) => ({ currency: "EUR", n }));
const dollars = orders((n) => ({ currency: "USD", n }));

test("two odd changes among 120 are on the first screen, with their differences", async () => {
  const { address } = await review(
    "odd",
    { ...euros, refund: { sum: 40 }, banner: "Sale" },
    { ...dollars, refund: { sum: -40 }, banner: null },
  );
  for (const [screen, options] of Object.entries({ desktop: {}, phone: PHONE })) {
    const { page } = await desk.open(address, options);
    await picture(page, `outliers-${screen}`);
    const outliers = region(page, "Outliers");
    assert.match(await outliers.innerText(), /refund\s+~ \$\.sum\s+40 → -40/);
    assert.match(await outliers.innerText(), /banner\s+~ \$\s+"Sale" → null/);
    const [box, causes] = [
      await outliers.boundingBox(),
      await region(page, "Causes").boundingBox(),
    ];
    assert.ok(box && causes && box.y < causes.y);
    assert.ok(box.y + box.height < PHONE.viewport.height - 140, "a browser's bars would hide it");
  }
});

test("a cause unfolds to all of its 120 members", async () => {
  const { page } = await review("many", euros, dollars);
  await page.getByRole("link", { name: "$.currency" }).click();
  const members = region(page, /^Everything that differs/);
  await members.getByRole("button", { name: "Unfold all" }).click();
  await members.getByText("order[119]").waitFor();
  assert.equal(new Set((await members.innerText()).match(/order\[\d+\]/g)).size, 120);
});

test("causes that move the same behaviors are one entry, and one command takes them", async () => {
  const invoices = (tax: number) =>
    numbered("invoice", 30, (n) => ({ tax: n + tax, total: 9 * n + tax }));
  const { page, project } = await review("joined", invoices(0), invoices(5));
  const entry = region(page, "Causes").getByRole("link");
  assert.match(await entry.innerText(), /30 behaviors\s+\$\.tax[\s\S]+\$\.total/);
  await entry.click();
  await page.getByText("30 changes marked as reviewed").waitFor();
  await runOffered(page, project, "approve");
  assert.deepEqual(project.unapproved(), []);
});

test("a group that is reviewed exhaustively is offered only a command that takes it", async () => {
  const both = (currency: string) => ({
    ...numbered("audit", 4, (n) => ({ currency, n })),
    ...numbered("order", 4, (n) => ({ currency, n })),
  });
  const config = 'review.groups.audit = "exhaustive"\n';
  const { page, project } = await review("exhaustive", both("EUR"), both("USD"), config);
  const approvals = page.locator("dt", { hasText: "Approve" });
  await page.getByTitle("audit:").click();
  assert.deepEqual(await approvals.allInnerTexts(), ["Approve by name"]);

  await goTo(page, "Overview");
  await page.getByRole("link", { name: "$.currency" }).click();
  await page.getByText("8 changes marked as reviewed").waitFor();
  await runOffered(page, project, "approve");
  await page.getByText("4 changes marked as reviewed").waitFor();
  assert.deepEqual(await approvals.allInnerTexts(), ["Approve by name"]);
  await runOffered(page, project, "approve by name");
  assert.deepEqual(project.unapproved(), []);
});

test("a mask names the unchanged behaviors that it blinds, and does what the page said", async () => {
  const jobs = (salt: number) =>
    numbered("job", 10, (n) => ({ n, nonce: n < 5 ? `x${n * n + salt}` : "none" }));
  const { page, project } = await review("masked", jobs(1), jobs(77));
  await goTo(page, "Try a rule");
  await page.getByLabel("Action").selectOption("mask");
  await page.getByLabel("Path").fill("$.nonce");
  await page.keyboard.press("Enter");
  await page.getByText("5 behaviors would no longer differ.").waitFor();
  const blinded = page.getByRole("listbox", { name: "Unchanged behaviors" }).locator(".name");
  assert.deepEqual(await blinded.allTextContents(), Object.keys(jobs(0)).slice(5));
  await picture(page, "blinded");

  await page.getByText("Append this to pyproject.toml").waitFor();
  project.write("pyproject.toml", await page.locator(".copyable pre").innerText());
  project.nightward("run");
  await goTo(page, "Overview");
  await page.getByRole("link", { name: "The policy changed" }).click();
  await page.getByText("Marked as reviewed").waitFor();
  await runOffered(page, project, "approve");
  await goTo(page, "Overview");
  await says(page, "Intact");
  assert.equal(project.exitCode("gate"), 0);
});

test("the rule to copy is always the one in the form, which Back brings back", async () => {
  const { page } = await review("form", { price: 1.5 }, { price: 1.504 });
  const toml = page.locator(".copyable pre");
  await goTo(page, "Try a rule");
  await page.getByRole("button", { name: "Try it" }).click();
  await page.getByRole("alert").getByText("needs an absolute or a relative bound").waitFor();
  assert.equal(await toml.count(), 0);

  await page.getByLabel("Absolute").pressSequentially("1e-2");
  await page.keyboard.press("Enter");
  await toml.getByText("abs = 0.01").waitFor();
  await page.getByRole("option", { name: "price" }).click();
  await page.getByRole("heading", { name: "price" }).waitFor();
  await page.goBack();
  await toml.getByText("abs = 0.01").waitFor();
  assert.equal(await page.getByLabel("Absolute").inputValue(), "1e-2");

  await page.getByLabel("Absolute").fill("0.5");
  await toml.waitFor({ state: "detached" });
});

test("the path of a difference inside JSON text gives a mask of that field alone", async () => {
  const reply = (took: number, ok: boolean) => ({ body: JSON.stringify({ "took.ms": took, ok }) });
  const before = { slow: reply(12, true), wrong: reply(12, true) };
  const { page } = await review("inside", before, {
    slow: reply(15, true),
    wrong: reply(9, false),
  });
  await openBehavior(page, "slow");
  await page.locator("table.sides").waitFor();
  await page.getByRole("link", { name: "Try a rule here" }).click();
  await page.getByLabel("Behaviors", { exact: true }).fill("");
  await page.keyboard.press("Enter");
  await page
    .getByText("1 behavior would no longer differ, and 1 other would differ less")
    .waitFor();
  await picture(page, "inside-json");

  await page.getByLabel("Action").selectOption("unordered");
  await page.getByRole("button", { name: "Try it" }).click();
  await page.getByRole("alert").getByText("only a mask can act").waitFor();
});
