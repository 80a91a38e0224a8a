/** Text that is hard to draw: right to left, with joiners, or too long for its place. */

import assert from "node:assert/strict";
import path from "node:path";
import { after, afterEach, before, test } from "node:test";
import { PHONE, picture } from "./support/browser.ts";
import { assertLeftToRight, leftEdgesIn } from "./support/drawn.ts";
import { moving, numbered } from "./support/edits.ts";
import { Desk, goTo, openBehavior, type Project, region, runOffered } from "./support/view.ts";

const JOINED = "می\u200cخواهم 👩\u200d💻";
const LONG = "test_the_invoice_total_includes_value_added_tax_for_a_business_customer";
const ENDINGS = ["[france]", "[germany]"];
const MIDDLES = ["gross", "net"];
const NAMES = [
  ...ENDINGS.map((ending) => LONG + ending),
  ...MIDDLES.map((middle) => `z_${LONG}_${middle}_${LONG}`),
];

function values(pick: (before: unknown, after: unknown) => unknown) {
  return {
    amount: { المبلغ: pick(10, 12) },
    sentence: pick("אני אוהב תה חם", "אני אוהב קפה חם"),
    rows: [{ שם: pick("ישן", "חדש") }],
    ...numbered("greeting", 3, () => ({ word: pick("שלום", "להתראות") })),
    [JOINED]: pick("admin", `${JOINED} ad\u200dmin`),
    ...Object.fromEntries(NAMES.map((name) => [name, pick(1, 2)])),
  };
}

const desk = new Desk();
let project: Project;
let address: string;

before(async () => {
  const root = path.join(desk.folder, "texts");
  project = moving(
    root,
    values((old) => old),
    values((_, fresh) => fresh),
  );
  address = await desk.serve(project);
});
afterEach(() => desk.closePages());
after(() => desk.close());

test("beside right-to-left text, the old value is still to the left of the new", async () => {
  const { page } = await desk.open(address);
  await assertLeftToRight(region(page, "Causes"), ["$.word", "שלום", "→", "להתראות"]);
  await page.getByRole("link", { name: "$.word" }).click();
  await assertLeftToRight(page.getByRole("heading", { name: "$.word" }), ["שלום", "להתראות"]);

  await openBehavior(page, "amount");
  await assertLeftToRight(region(page, "Differences"), ["$", "المبلغ", "10", "→", "12"]);
  await assertLeftToRight(page.locator("td.new.added").last(), ["المبلغ", ":", "12"]);
  await picture(page, "arabic");

  await openBehavior(page, "rows");
  await page.getByRole("button", { name: "Table" }).click();
  await assertLeftToRight(page.locator("td.changed"), ["ישן", "→", "חדש"]);
});

test("a right-to-left sentence keeps its own order around a changed word", async () => {
  const { page } = await desk.open(address);
  await openBehavior(page, "sentence");
  const line = page.locator("td.new.added").last();
  assert.equal(await line.locator("ins").innerText(), "קפה");
  const edges = (await line.evaluate(leftEdgesIn, ["אני", "אוהב", "קפה", "חם"])).map(Number);
  assert.deepEqual(
    edges,
    edges.toSorted((one, other) => other - one),
  );
  await picture(page, "hebrew");
});

for (const [screen, options] of Object.entries({ desktop: {}, phone: PHONE })) {
  test(`long names show the part that tells them apart: ${screen}`, async () => {
    const { page } = await desk.open(address, options);
    await goTo(page, "Changes");
    await page.getByRole("searchbox").fill("invoice");
    for (const part of [...ENDINGS, ...MIDDLES.map((middle) => `_${middle}_`)]) {
      const [edge] = await page.getByRole("option").getByTitle(part).evaluate(leftEdgesIn, [part]);
      assert.notEqual(edge, null, `${part} is cut off`);
    }
    await picture(page, `long-names-${screen}`);
  });
}

test("joiners that spell a word or an emoji are drawn, and one that hides is not", async () => {
  const { page } = await desk.open(address);
  await openBehavior(page, JOINED);
  for (const part of ["Differences", "Values"]) {
    await region(page, part).getByText(`${JOINED} ad\\u200dmin`).first().waitFor();
  }
  await page.getByText("Marked as reviewed").waitFor();
  assert.equal(await runOffered(page, project, "approve"), `nightward approve '${JOINED}'`);
  assert.ok(!project.unapproved().includes(JOINED));
});
