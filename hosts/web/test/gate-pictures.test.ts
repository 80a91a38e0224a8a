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

/** Captures a white image of 640×480, with a spot of 8×10 around x=500, y=100. */
function spotTest(color: number[]): string {
  return `from PIL import Image


def test_spot(behavior):
    image = Image.new("RGB", (640, 480), "white")
    image.paste((${color}), (496, 95, 504, 105))
    behavior("spot", image)
`;
}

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

test("a change of a few pixels is framed where it is, and enlarged", async () => {
  const files = { "test_spot.py": spotTest(BLUE) };
  const project = new Project(path.join(desk.folder, "spot"), files).approved();
  project.write("test_spot.py", `${spotTest(RED)}\n`);
  project.nightward("run");
  const { page, errors } = await desk.open(pathToFileURL(desk.singleFile(project)).href);
  await openBehavior(page, "spot");
  const pictures = region(page, "Pictures");
  const enlarged = (side: string) => pictures.getByRole("img", { name: `${side}, enlarged` });
  // Unless it was enlarged, the spot would not reach both.
  for (const share of [0.48, 0.52]) {
    assert.deepEqual(await colorAt(enlarged("Approved"), share), BLUE);
    assert.deepEqual(await colorAt(enlarged("Received"), share), RED);
  }

  const image = await pictures.getByAltText("Received pixels").boundingBox();
  const frame = await pictures.locator(".changed-area").last().boundingBox();
  assert.ok(image && frame);
  const scale = image.width / 640;
  const middle = [frame.x + frame.width / 2 - image.x, frame.y + frame.height / 2 - image.y];
  assert.deepEqual(
    middle.map((length) => Math.round(length / scale / 10) * 10),
    [500, 100],
  );
  assert.ok(frame.width / scale < 30);
  await assertAccessible(page);
  assert.deepEqual(errors, []);
});
