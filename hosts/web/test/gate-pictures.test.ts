/** Images and text files, as they are drawn. */

import assert from "node:assert/strict";
import path from "node:path";
import { after, test } from "node:test";
import { pathToFileURL } from "node:url";
import { BLUE, chartTests, colorAt, RED } from "@nightward/testing/charts";
import { assertAccessible, picture } from "./support/browser.ts";
import { Desk, goTo, openBehavior, Project, region } from "./support/view.ts";

const desk = new Desk();
after(() => desk.close());

test("a change of colour is seen in each view, and a captured page stays text", async () => {
  const files = { "test_charts.py": chartTests(BLUE, 3) };
  const project = new Project(path.join(desk.folder, "charts"), files).approved();
  project.write("test_charts.py", `${chartTests(RED, 4)}\n`);
  project.nightward("run");
  // The single file has the stricter content policy.
  const { page, errors } = await desk.open(pathToFileURL(desk.singleFile(project)).href);
  const pictures = region(page, "Pictures");
  const image = (side: string) => pictures.getByAltText(`${side} pixels`);
  const choose = (name: string) => pictures.getByRole("button", { name }).click();

  await region(page, "Causes").locator('a[href^="#cause"]').first().click();
  await pictures.getByRole("link", { name: /^chart_/ }).waitFor();
  assert.deepEqual(await colorAt(image("Received"), 0.5), RED);

  await openBehavior(page, "chart_0");
  assert.deepEqual(await colorAt(image("Approved"), 0.5), BLUE);
  assert.deepEqual(await colorAt(image("Received"), 0.5), RED);
  await choose("Swipe");
  assert.deepEqual(await colorAt(image("Approved"), 0.25), BLUE);
  assert.deepEqual(await colorAt(image("Approved"), 0.75), RED);
  await picture(page, "swipe");
  await assertAccessible(page);
  await choose("Overlay");
  const [red = 0, , blue = 0] = await colorAt(image("Approved"), 0.25);
  assert.ok(red > 100 && blue > 100);
  await pictures.getByRole("slider").fill("100");
  assert.deepEqual(await colorAt(image("Approved"), 0.75), BLUE);
  await choose("Difference");
  assert.deepEqual(await colorAt(image("Difference"), 0.5), [230, 0, 120]);

  await openBehavior(page, "chart_3");
  assert.deepEqual(await colorAt(image("Received"), 0.5), RED);
  assert.equal(await pictures.locator("img").count(), 1);

  await goTo(page, "Changes");
  await page.getByRole("searchbox").fill("logo");
  await page.getByRole("listbox").getByText("logo", { exact: true }).click();
  assert.deepEqual(await colorAt(image("Approved"), 0.5), BLUE);

  await openBehavior(page, "page");
  const added = region(page, "Values").locator("td.added:not(.gutter)");
  await added.first().waitFor();
  assert.deepEqual(await added.allTextContents(), ["<p>[255, 0, 0]</p>\\n"]);
  assert.equal(await pictures.count(), 0);
  assert.equal(await page.evaluate("window.ran"), undefined);
  assert.deepEqual(errors, []);
});
