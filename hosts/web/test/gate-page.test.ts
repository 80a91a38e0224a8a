/** What the served page shows, and how it is used. */

import assert from "node:assert/strict";
import { after, afterEach, before, test } from "node:test";
import { eventually } from "@nightward/testing/waiting";
import type { Page } from "playwright-core";
import { assertAccessible, assertFitsWidth, PHONE, picture } from "./support/browser.ts";
import { HOSTILE_NAME, shop } from "./support/shop.ts";
import { Desk, goTo, listed, openBehavior, type Project, region, says } from "./support/view.ts";

const desk = new Desk();
let project: Project;
let address: string;

before(async () => {
  project = shop(desk.folder);
  address = await desk.serve(project);
});
afterEach(() => desk.closePages());
after(() => desk.close());

function lists(page: Page, names: string[]): Promise<void> {
  return eventually(async () => assert.deepEqual(await listed(page), names));
}

test("the first screen gives the CLI's verdict, the blast radius and the causes", async () => {
  const status = JSON.parse(project.nightward("status", "--json"));
  const { page, errors, requests } = await desk.open(address);
  const verdict = await region(page, "The verdict").innerText();
  assert.match(verdict, new RegExp(`Breached\\s+${status.unapproved} changes have not been`));
  assert.match(await region(page, "Which run").innerText(), /^Live · shop · verdict of /);

  const area = async (title: string) => {
    const box = await region(page, "Blast radius").getByTitle(title).boundingBox();
    return box ? box.width * box.height : 0;
  };
  const ratio =
    (await area("billing: 24 changed of 36")) / (await area("pricing: 5 changed of 20"));
  assert.ok(Math.abs(ratio - 36 / 20) < 0.15, `the tiles are as ${ratio} to 1`);
  assert.ok((await area("search: 28 unchanged")) > (await area("exports: 6 not run of 6")));
  const causes = await region(page, "Causes").innerText();
  assert.match(causes, /24 behaviors\s+\$\.currency\s+"EUR" → "USD"/);

  await goTo(page, "Evidence");
  await page.getByText(status.verdict_digest).waitFor();
  assert.deepEqual(errors, []);
  assert.deepEqual(
    requests.filter((url) => !url.startsWith(address)),
    [],
  );
});

test("search and filters narrow the list, and the address remembers them", async () => {
  const { page } = await desk.open(address);
  await page.getByTitle("accounts:").click();
  await lists(page, ["legacy login", "passkeys"]);
  await page.getByLabel("Kind").selectOption("removed");
  await lists(page, ["legacy login"]);
  await page.reload();
  await lists(page, ["legacy login"]);

  await page.getByRole("link", { name: "Clear filters" }).click();
  await page.getByRole("searchbox").fill("BILLING 07");
  await lists(page, ["invoice[07]"]);
  await page.getByRole("searchbox").fill("invoice");
  await page.getByLabel("State").selectOption("outliers");
  await lists(page, ["invoice[07]"]);
});

test("part of an unchanged behavior's name finds it, and its value", async () => {
  const { page } = await desk.open(address);
  await goTo(page, "Changes");
  await page.getByRole("searchbox").fill("count[1");
  await lists(page, ["account[10]", "account[11]", "account[1]"]);
  await page.getByRole("option", { name: "account[11]" }).click();
  await page.getByText("has not changed").waitFor();
  await region(page, "Value").getByText('"id": 11').waitFor();
  await assertAccessible(page);
});

test("a behavior shows its diff, its domain rules, both values and who signed it", async () => {
  const { page } = await desk.open(address);
  await openBehavior(page, "invoice[07]");
  assert.match(await region(page, "Differences").innerText(), /\$\.shipping\s+4 → -4/);
  assert.match(await region(page, "Domain rules").innerText(), /Shipping is never negative/);
  await region(page, "Signed decisions").getByText("signed by reviewer@example.com").waitFor();

  const sides = page.getByRole("table", { name: "Side by side" });
  await sides.locator("del", { hasText: "EUR" }).waitFor();
  await sides.locator("ins", { hasText: "USD" }).waitFor();
  assert.equal(await sides.getByText("A-71").count(), 0);
  await sides.getByRole("button", { name: "unchanged lines" }).click();
  await sides.getByText("A-71").first().waitFor();
});

test("a long diff is folded to counts by path, and unfolds to every line", async () => {
  const { page } = await desk.open(address);
  await openBehavior(page, "ledger");
  const diff = region(page, "Differences");
  assert.match(await diff.innerText(), /\$\[\*\]\s+\d+ values/);
  await diff.getByRole("button", { name: "Unfold all" }).click();
  await diff.getByText(String(499 * 499 + 1000)).waitFor();
});

test("row data is a table, with exact numbers and the engine's pairing of rows", async () => {
  const { page } = await desk.open(address);
  await openBehavior(page, "stock");
  await page.getByRole("button", { name: "Table" }).click();
  const table = region(page, "Rows of $.rows");
  const cells = (selector: string) => table.locator(selector).locator("th, td").allTextContents();
  await table.waitFor();
  assert.deepEqual(await cells("thead tr"), ["$.rows", "cost", "count", "id", "item"]);
  assert.deepEqual(await table.locator("td.changed").allTextContents(), [
    "120 → 12345678901234567890",
  ]);
  assert.deepEqual((await cells("tr.removed")).slice(1), [
    "decimal(1.50)",
    "130",
    "30",
    '"part 30"',
  ]);
  assert.deepEqual((await cells("tr.added")).slice(2), ["1.0", "99", '"gasket"']);
});

test("the evidence names what was not run, what was masked and how the judge ruled", async () => {
  const { page } = await desk.open(address);
  await goTo(page, "Evidence");
  assert.match(await region(page, "Not run").innerText(), /export\[5\]\s+its test was skipped/);
  assert.match(await region(page, "Masked").innerText(), /1 value in 1 behavior[\s\S]+session/);
  assert.match(await region(page, "Signatures").innerText(), /1 signed decision/);
  await region(page, "Judge rulings").getByText("SAME").click();
  await region(page, "Differences").getByText("persona:editor ruled SAME").waitFor();
});

test("a rule is tried without touching the project, and a bad one is explained", async () => {
  const before = [project.read("pyproject.toml"), project.nightward("status", "--json")];
  const { page } = await desk.open(address, { permissions: ["clipboard-read", "clipboard-write"] });
  await openBehavior(page, "price[02]");
  await page.getByRole("link", { name: "Try a rule here" }).click();
  assert.equal(await page.getByLabel("Path").inputValue(), "$.gross");
  await page.getByLabel("Behaviors", { exact: true }).fill("price*");
  await page.getByLabel("Absolute").fill("0.01");
  await page.keyboard.press("Enter");
  await page.getByText("hide 5 differences: 5 behaviors would no longer differ.").waitFor();
  await page.getByRole("button", { name: "Copy the rule" }).click();
  await page.getByText("Copied").waitFor();
  const toml = await page.evaluate(() => navigator.clipboard.readText());
  assert.match(toml, /\[\[tool\.nightward\.rule\]\][\s\S]+tolerance/);

  await page.getByLabel("Action").selectOption("mask");
  await page.getByLabel("Behaviors", { exact: true }).fill("");
  await page.getByLabel("Path").fill("$.currency");
  await page.keyboard.press("Enter");
  await page.getByText("23 behaviors would no longer differ, and 1 other would").waitFor();
  await page.getByLabel("Path").fill("$[oops");
  await page.keyboard.press("Enter");
  await page.getByRole("alert").getByText("oops").first().waitFor();
  assert.deepEqual([project.read("pyproject.toml"), project.nightward("status", "--json")], before);
});

test("a name and a value that are HTML and script stay text, also through a link", async () => {
  const { page, errors } = await desk.open(address);
  await page.getByTitle("<u>web</u>: 1 changed").waitFor();
  await openBehavior(page, HOSTILE_NAME);
  await page.reload();
  await page.getByRole("heading", { name: HOSTILE_NAME }).waitFor();
  await page.getByText(/Mark(ed)? as reviewed/).waitFor();
  for (const view of ["Table", "Side by side"]) {
    await page.getByRole("button", { name: view }).click();
    const text = await region(page, "Values").innerText();
    assert.ok(text.includes("<script>window.hacked=2</script><b>bold</b>\\u202e"), text);
    assert.equal(await page.locator("#app :is(img, script, b, u, i)").count(), 0);
  }
  assert.equal(await page.evaluate("window.hacked"), undefined);
  assert.deepEqual(errors, []);
});

test("the keyboard alone finds, opens and steps through changes", async () => {
  const { page } = await desk.open(address);
  const opens = async (key: string, name: string) => {
    await page.keyboard.press(key);
    await page.getByRole("heading", { name, exact: true }).waitFor();
  };
  await page.keyboard.press("/");
  await page.locator("#search:focus").waitFor();
  await page.keyboard.type("invoice");
  await page.keyboard.press("Enter");
  await page.keyboard.press("End");
  await opens("Enter", "invoice[35]");
  await opens("k", "invoice[34]");
  await page.keyboard.press("Home");
  await page.keyboard.press("ArrowDown");
  await opens("Enter", "invoice[01]");
  await opens("j", "invoice[02]");
  await page.goBack();
  await page.getByRole("heading", { name: "invoice[01]" }).waitFor();
  await opens("?", "Keyboard shortcuts");
  await page.keyboard.press("Escape");
  await opens("1", "Breached");
});

for (const [screen, options] of Object.entries({ desktop: {}, phone: PHONE })) {
  test(`after a link, the keyboard goes on from what was opened: ${screen}`, async () => {
    const { page } = await desk.open(address, options);
    const follow = async (name: string, focused: string) => {
      await page.getByRole("link", { name }).first().press("Enter");
      await page.locator(`${focused}:focus`).waitFor();
    };
    await follow("$.currency", ".detail");
    await follow("Try a rule on this path", "main");
    await page.keyboard.press("Tab");
    await page.locator("select:focus").waitFor();
    await follow("Evidence", "nav a");
  });
}

test("the list draws only the rows near the screen", async () => {
  const { page } = await desk.open(address, { viewport: { width: 1280, height: 400 } });
  await goTo(page, "Changes");
  await page.getByRole("listbox").hover();
  assert.ok(!(await listed(page)).includes("export[5]"));
  await page.mouse.wheel(0, 10_000);
  await eventually(async () => assert.ok((await listed(page)).includes("export[5]")));
  assert.ok(!(await listed(page)).includes("invoice[00]"));
});

for (const [look, options] of Object.entries({
  light: { colorScheme: "light" },
  dark: { colorScheme: "dark" },
  phone: PHONE,
} as const)) {
  test(`every page fits and has no serious accessibility finding: ${look}`, async () => {
    const { page } = await desk.open(address, options);
    const check = async (name: string) => {
      await eventually(async () => assert.equal(await page.locator(".pending").count(), 0));
      await picture(page, `${name}-${look}`);
      await assertFitsWidth(page);
      await assertAccessible(page);
    };
    await check("overview");
    await page.getByRole("link", { name: "$.currency" }).click();
    await check("cause");
    await goTo(page, "Changes");
    await check("list");
    await page.getByRole("option", { name: "invoice[07]" }).click();
    await check("behavior");
    await openBehavior(page, "stock");
    await page.getByRole("button", { name: "Table" }).click();
    await check("table");
    await goTo(page, "Evidence");
    await check("evidence");
    await goTo(page, "Try a rule");
    await page.getByLabel("Absolute").fill("0.01");
    await page.getByRole("button", { name: "Try it" }).click();
    await check("rule");
  });
}

test("the page follows the system's colours until its button is pressed, and then keeps the choice", async () => {
  const { page } = await desk.open(address, { colorScheme: "dark" });
  const red = async () => {
    const colour = await page.evaluate(() => getComputedStyle(document.body).backgroundColor);
    return Number(/\d+/.exec(colour));
  };
  assert.ok((await red()) < 64);
  await page.getByRole("button", { name: "Switch between light and dark" }).click();
  assert.ok((await red()) > 192);
  await page.reload();
  await says(page, "Breached");
  assert.ok((await red()) > 192);
});
