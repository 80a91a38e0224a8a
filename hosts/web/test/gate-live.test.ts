/** The served page follows the project, and is never reloaded here. */

import assert from "node:assert/strict";
import { spawn } from "node:child_process";
import { once } from "node:events";
import { rmSync } from "node:fs";
import path from "node:path";
import { after, afterEach, test } from "node:test";
import { ENVIRONMENT } from "@nightward/testing/project";
import type { Page } from "playwright-core";
import { assertAccessible, picture } from "./support/browser.ts";
import {
  approvedTiny,
  Desk,
  goTo,
  openBehavior,
  type Project,
  region,
  says,
} from "./support/view.ts";

const desk = new Desk();
afterEach(async () => {
  await desk.closePages();
  await desk.stopServers();
});
after(() => desk.close());

function move(project: Project, value: string): void {
  project.write("app.py", `VALUE = ${value}\n`);
  project.nightward("run");
}

async function watch(name: string, value?: string) {
  const project = approvedTiny(path.join(desk.folder, name));
  if (value) move(project, value);
  const address = await desk.serve(project);
  return { project, address, ...(await desk.open(address)) };
}

/** Keeps the page's requests for `file` waiting, until the function that is given is called. */
async function holdBack(page: Page, file: string): Promise<() => void> {
  const release = Promise.withResolvers<void>();
  await page.route(`**/${file}`, (route) => release.promise.then(() => route.continue()));
  return release.resolve;
}

test("an edit, a run, a review, a rejection and an approval each show", async () => {
  const { project, page, errors } = await watch("followed");
  await says(page, "Intact");
  project.write("app.py", "VALUE = 22\n");
  await says(page, "Stale");
  await region(page, "The verdict").getByText("app.py").waitFor();
  project.nightward("run");
  await says(page, "Breached");
  assert.equal(await page.title(), "Breached · nightward");

  await goTo(page, "Changes");
  const entry = page.getByRole("option", { name: "value" });
  await entry.waitFor();
  assert.equal(await entry.getByText("✓").count(), 0);
  project.nightward("review");
  await entry.getByText("✓ reviewed").waitFor();
  project.nightward("reject", "value", "--reason", "too high");
  await entry.getByText("rejected").waitFor();

  await goTo(page, "Overview");
  await region(page, "Rejected").getByText("too high").waitFor();
  project.nightward("review");
  project.nightward("approve", "value");
  await says(page, "Intact");
  assert.deepEqual(errors, []);
});

test("a run under way is stale, and an open behavior comes back when it ends", async () => {
  const { project, page } = await watch("running", "22");
  await openBehavior(page, "value");
  await page.getByText("Marked as reviewed").waitFor();
  const waits =
    "import os, time\nopen('started', 'w')\nwhile not os.path.exists('go'): time.sleep(0.05)";
  project.write("app.py", `${waits}\nVALUE = 333\n`);
  const run = spawn("nightward", ["run"], { cwd: project.root, env: ENVIRONMENT, stdio: "ignore" });
  const ended = once(run, "exit");
  try {
    await page.getByText("There is no finished run").waitFor();
    assert.equal(await page.getByRole("status", { name: "Verdict" }).innerText(), "Stale");
  } finally {
    project.write("go", "");
    await ended;
  }
  await region(page, "Differences").getByText("1 → 333").waitFor();
  await page.getByText("This value has moved since you opened it").waitFor();
});

test("a value that moves while it is open is marked only when the user says so", async () => {
  const { project, page } = await watch("moving", "22");
  await openBehavior(page, "value");
  await page.getByText("Marked as reviewed").waitFor();
  move(project, "333");
  await page.getByText("This value has moved").waitFor();
  await region(page, "Differences").getByText("1 → 333").waitFor();
  const button = page.getByRole("button", { name: "Mark as reviewed" });
  await button.waitFor();
  await picture(page, "moved");
  assert.equal(await page.getByText("✓").count(), 0);
  assert.equal(project.exitCode("approve", "value"), 2);
  await button.click();
  await page.getByText("Marked as reviewed").waitFor();
  assert.equal(project.exitCode("approve", "value"), 0);
});

test("a value that is opened before the page hears of its move is not called reviewed", async () => {
  const { project, page } = await watch("late", "22");
  const release = await holdBack(page, "bundle.zip");
  move(project, "333");
  await openBehavior(page, "value");
  await page.getByText("This value has moved, so it was not marked").waitFor();
  assert.equal(await page.getByText("✓").count(), 0);
  release();
  await region(page, "Differences").getByText("1 → 333").waitFor();
  await page.getByRole("button", { name: "Mark as reviewed" }).waitFor();
  assert.equal(project.exitCode("approve", "value"), 2);
});

test("intact goes as soon as the project moves, before its new bundle has come", async () => {
  const { project, page } = await watch("behind");
  const release = await holdBack(page, "bundle.zip");
  project.write("app.py", "VALUE = 22\n");
  await says(page, "Checking…");
  assert.doesNotMatch(await page.innerText("body"), /intact/i);
  release();
  await says(page, "Stale");
});

test("a download that failed is tried again", async () => {
  const { project, page } = await watch("retried");
  await page.route("**/bundle.zip", (route) => route.abort(), { times: 1 });
  project.write("app.py", "VALUE = 22\n");
  await says(page, "No verdict");
  await says(page, "Stale");
});

test("a project that cannot be read has no verdict, until it can", async () => {
  const { project, page } = await watch("broken");
  project.write("nightward.toml", "judge = [\n");
  await page.getByRole("alert").getByText("nightward.toml").waitFor();
  await says(page, "No verdict");
  rmSync(path.join(project.root, "nightward.toml"));
  await says(page, "Intact");
});

test("the page says when the server is gone, and carries on with the next one", async () => {
  const { project, page, address } = await watch("gone");
  await desk.stopServers();
  await says(page, "Disconnected");
  await picture(page, "gone");
  await assertAccessible(page);
  await goTo(page, "Evidence");
  await page.getByRole("alert").getByText("no longer answers").waitFor();
  assert.doesNotMatch(`${await page.title()} ${await page.innerText("body")}`, /intact/i);

  move(project, "22");
  await desk.serve(project, "--port", new URL(address).port);
  await page.getByRole("status", { name: "Verdict" }).getByText("Breached").waitFor();
  await openBehavior(page, "value");
  await page.getByText("Marked as reviewed").waitFor();
  assert.equal(project.exitCode("approve", "value"), 0);
});

test("a site that another server hosts is a snapshot, and marks nothing", async () => {
  const { page } = await watch("published", "22");
  await page.route("**/state.json*", (route) => route.fulfill({ status: 404 }));
  await page.reload();
  await page.getByText("Snapshot · published · verdict of").waitFor();
  await openBehavior(page, "value");
  await page.getByText("nightward review value").waitFor();
});
