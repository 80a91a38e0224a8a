/** The served page's first screen, which comes before the bundle. */

import assert from "node:assert/strict";
import path from "node:path";
import { after, test } from "node:test";
import { billing, editBilling } from "./support/edits.ts";
import { approvedTiny, Desk, recomputed, region, says } from "./support/view.ts";

const desk = new Desk();
after(() => desk.close());

/** The bundle does not come until `release` is called. */
async function openWithoutBundle(address: string) {
  const { page, errors } = await desk.visit("about:blank");
  const release = Promise.withResolvers<void>();
  await page.route("**/bundle.zip", (route) => release.promise.then(() => route.continue()));
  await page.goto(address);
  await page.getByText("now recomputing").waitFor();
  return { page, errors, release: release.resolve };
}

test("the first screen needs no bundle, and is the one that the bundle gives", async () => {
  const project = editBilling(billing(desk.folder));
  project.nightward("review", "invoice[041]");
  project.nightward("reject", "invoice[041]", "--reason", "too high");
  const { page, errors, release } = await openWithoutBundle(await desk.serve(project));
  const drawn = () =>
    page.locator(".which-run, .verdict > .stack, .tally, .overview").evaluateAll((parts) => {
      return parts.map((part) => part.outerHTML);
    });
  for (const name of ["Outliers", "Rejected", "Causes"]) await region(page, name).waitFor();
  const early = await drawn();
  release();
  await recomputed(page);
  assert.deepEqual(early, await drawn());
  assert.deepEqual(errors, []);
});

test("it never says intact, and is of the project as it is at the visit", async () => {
  const project = approvedTiny(path.join(desk.folder, "unmoved"));
  const address = await desk.serve(project);
  const { page } = await openWithoutBundle(address);
  await says(page, "Checking…");
  assert.doesNotMatch(`${await page.title()} ${await page.innerText("body")}`, /intact/i);

  project.write("app.py", "VALUE = 22\n");
  await says((await openWithoutBundle(address)).page, "Stale");
});

test("a change that is opened from it is marked only once its diff is drawn", async () => {
  const project = approvedTiny(path.join(desk.folder, "early"));
  project.write("app.py", "VALUE = 22\n");
  project.nightward("run");
  const { page, release } = await openWithoutBundle(await desk.serve(project));
  await region(page, "Outliers").getByText("value", { exact: true }).click();
  await page.getByText("Reading…").waitFor();
  assert.equal(project.exitCode("approve", "value"), 2);
  release();
  await region(page, "Differences").getByText("1 → 22").waitFor();
  await page.getByText("Marked as reviewed").waitFor();
  assert.equal(project.exitCode("approve", "value"), 0);
});
