/** The dashboard beside a run that is under way. */

import assert from "node:assert/strict";
import fs from "node:fs";
import path from "node:path";
import { after, test } from "node:test";
import { launchChromium } from "@nightward/testing/chromium";
import { eventually } from "@nightward/testing/waiting";
import { pipeline } from "./shift-nights.ts";
import { region } from "./shift-page.ts";
import { kill } from "./shift-project.ts";
import { assertAccessible, picture, pollQuickly, visit } from "./support/browser.ts";

const browser = await launchChromium();
after(() => browser.close());

/** Waits for as long as the test holds its task. */
const WAITER = 'while [ -e "$HOME/hold/$NIGHTSHIFT_TASK_ID" ]; do sleep 0.1; done; echo Done.';

test("a log grows, holds still for its reader, and tells of a killed runner", async (t) => {
  const titles = Array.from({ length: 45 }, (_, index) => `Step ${index + 1}`);
  const stages = ["plan", "write", "polish"].map((id) => ({ id, type: "agent", agent: "waiter" }));
  const project = pipeline(titles, { waiter: WAITER }, stages);
  t.after(() => project.remove());
  for (const task of ["T-35", "T-40", "T-42", "T-45"]) project.write({ [`../hold/${task}`]: "" });
  const release = (task: string) => fs.rmSync(path.join(project.home, "hold", task));

  const { page } = await visit(browser, (await project.web()).url);
  await pollQuickly(page);
  await page.getByText("There are no runs here yet").waitFor();
  const runner = project.start("run", "--all");
  runner.stdout.resume();
  const entry = region(page, "Runs").getByRole("listitem");
  await entry.getByText("running", { exact: true }).waitFor();
  await entry.getByRole("heading").getByRole("link").click();

  const log = region(page, `Log of ${project.newestRun()}`);
  const running = (task: string) => page.locator(".task", { hasText: task }).getByText("running");
  const position = () =>
    log.evaluate((box) => ({
      top: box.scrollTop,
      atEnd: box.scrollHeight - box.scrollTop - box.clientHeight < 2,
      focused: document.activeElement === box,
      page: scrollY,
      text: box.textContent,
    }));
  await log.getByText("T-35: stage plan").waitFor();
  assert.equal(await log.locator("time").count(), 100);
  await log.focus();

  release("T-35");
  await log.getByText("T-40: stage plan").waitFor();
  const { atEnd, focused } = await position();
  assert.deepEqual({ atEnd, focused }, { atEnd: true, focused: true });

  await page.keyboard.press("Home");
  await eventually(async () => assert.equal((await position()).top, 0));
  await log.evaluate((box) => box.scrollTo({ top: 200 }));
  const reading = await position();
  release("T-40");
  await running("T-42").waitFor();
  assert.deepEqual(await position(), reading);
  await assertAccessible(page);
  await picture(page, "shift-live");

  await page.getByRole("button", { name: "Show new lines" }).press("Enter");
  await log.getByText("T-42: stage plan").waitFor();
  await eventually(async () => assert.equal((await position()).atEnd, true));
  assert.equal((await position()).focused, true);

  await log.getByText("T-42: stage plan").selectText();
  release("T-42");
  await running("T-45").waitFor();
  assert.match(await page.evaluate(() => `${getSelection()}`), /T-42: stage plan/);

  await kill(runner);
  release("T-45");
  await page.getByText("The runner ended before this run did").waitFor();
  assert.equal(await page.getByText("interrupted", { exact: true }).count(), 2);
  assert.equal(await page.getByText("running", { exact: true }).count(), 0);
});
