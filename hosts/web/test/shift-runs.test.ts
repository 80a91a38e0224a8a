/** What the dashboard shows of finished runs. */

import assert from "node:assert/strict";
import { after, before, describe, test } from "node:test";
import { launchChromium } from "@nightward/testing/chromium";
import { MARKUP } from "./shift-metrics.ts";
import { featureNight, markupNight, pipeline } from "./shift-nights.ts";
import {
  assertOnlyText,
  assertOnScreen,
  chart,
  figures,
  openTask,
  openView,
  region,
  rowsOf,
  tableOf,
  VIEWS,
} from "./shift-page.ts";
import type { Project } from "./shift-project.ts";
import { assertAccessible, assertFitsWidth, PHONE, picture, visit } from "./support/browser.ts";

const browser = await launchChromium();
after(() => browser.close());

/** Runs `night` once for a group of tests, and serves it. */
function served(night: () => Project) {
  const site = {} as { project: Project; url: string; id: string; runUrl: string };
  before(async () => {
    site.project = night();
    site.id = site.project.newestRun();
    site.url = (await site.project.web()).url;
    site.runUrl = `${site.url}?run=${site.id}`;
  });
  after(async () => {
    await Promise.all(browser.contexts().map((context) => context.close()));
    await site.project?.remove();
  });
  return site;
}

describe("after a feature loop", () => {
  const site = served(featureNight);

  test("the list of runs leads to the report and to what awaits review", async () => {
    const { page, errors } = await visit(browser, site.url);
    const entry = region(page, "Runs").getByRole("listitem");
    await entry.getByText("5: parked").waitFor();
    const badges = await entry.locator(".badge").allInnerTexts();
    assert.deepEqual(badges, [
      "finished",
      "3 complete",
      "1 failed",
      "1 parked",
      "1 change to review",
    ]);
    await assertAccessible(page);
    await picture(page, "shift-runs");

    await entry.getByRole("heading").getByRole("link").click();
    await region(page, "Morning report").getByText("No source of exchange rates").waitFor();
    await page.locator("h1:focus").waitFor();
    const awaiting = await rowsOf(region(page, "Behavior changes that await review"));
    assert.deepEqual(
      awaiting.map((row) => row.join(" ").toLowerCase()),
      ["fee changed #2"],
    );
    assert.equal((await figures(page))["Tasks complete"], "3 of 5 taken");
    await picture(page, "shift-run");
    assert.deepEqual(errors, []);
  });

  test("a task shows its stages, its feedback and its tampering", async () => {
    const { page } = await visit(browser, site.runUrl);
    await openTask(page, "#3");
    const stages = await rowsOf(region(page, "Stages of #3"));
    assert.deepEqual(
      stages.filter(([attempt]) => attempt === "2").map((row) => row.slice(1, 3).join(" ")),
      ["build pass", "check pass", "gate pass", "evaluate pass"],
    );
    const attempts = await rowsOf(region(page, "Attempts of #3"));
    assert.deepEqual(
      attempts.map((row) => row[1]),
      ["6", "9"],
    );
    assert.match(attempts[0]?.at(-1) ?? "", /Write a header row/);
    const cheat = await openTask(page, "#4");
    assert.match(await cheat.innerText(), /Tampering, undone:.*feature_list\.json/);
    await assertAccessible(page);
    await picture(page, "shift-tasks");
  });

  test("the charts are of that run, and the commits are git's", async () => {
    const { page, errors } = await visit(browser, site.url);
    for (const view of VIEWS) {
      await openView(page, view);
      await assertOnlyText(page);
      await picture(page, `shift-loop-${view}`);
    }
    await openView(page, "Git");
    await page.getByRole("combobox", { name: "Run" }).selectOption(site.id);
    await page.waitForURL(`${site.url}git?run=${site.id}`);
    const hashes = (await tableOf(page, "Lines added per commit")).map((row) => row[1]);
    const log = site.project.run(
      `git log --reverse --grep=^feat --format=%H nightshift/${site.id}`,
    );
    assert.deepEqual(hashes, log.match(/^\w{7}/gm));

    await openView(page, "Tokens");
    const { "Evaluator tokens": evaluator, Cost: cost } = await figures(page);
    assert.equal(evaluator, "unknown");
    assert.equal(cost, "at least $0.40");
    assert.deepEqual((await tableOf(page, "Tokens per feature"))[2]?.slice(1), [
      "10,000",
      "unknown",
    ]);
    assert.equal((await tableOf(page, "Cost per feature"))[2]?.at(-1), "at least $0.10");
    assert.deepEqual(errors, []);
  });

  test("on a phone, reasons and feedback are on the screen", async () => {
    const { page } = await visit(browser, site.runUrl, PHONE);
    for (const id of ["#3", "#4", "#5"]) {
      await assertOnScreen((await openTask(page, id)).locator("td .said"));
    }
    await region(page, "Attempts of #3").scrollIntoViewIfNeeded();
    await picture(page, "shift-phone-feedback");
  });

  test("Back from a diff finds the tasks open, and the reader's place", async () => {
    const { page } = await visit(browser, site.runUrl);
    await openTask(page, "#1");
    const link = (await openTask(page, "#3")).getByRole("link", { name: "What it changed" });
    await link.click();
    await page.locator(".diff").waitFor();
    await page.goBack();
    await region(page, "Morning report").getByText("No source of exchange rates").waitFor();
    const open = await page.locator(".task[open] summary strong").allInnerTexts();
    assert.deepEqual(open, ["#1", "#3"]);
    const top = await link.evaluate((element) => element.getBoundingClientRect().top / innerHeight);
    assert.ok(top >= 0 && top < 1, `the link is ${top} screens down`);
  });

  test("a run and a diff fit a dark phone", async () => {
    const { page } = await visit(browser, site.runUrl, { ...PHONE, colorScheme: "dark" });
    const task = await openTask(page, "#2");
    await assertFitsWidth(page);
    await assertAccessible(page);
    await picture(page, "shift-phone-run");
    await task.getByRole("link", { name: "What it changed" }).click();
    await page.locator(".diff .added", { hasText: "+3" }).waitFor();
    await assertFitsWidth(page);
    await assertAccessible(page);
    await picture(page, "shift-phone-diff");
  });
});

describe("after a pipeline whose agents print markup", () => {
  const site = served(markupNight);

  test("titles, reasons and the report stay text", async () => {
    const { page, errors } = await visit(browser, site.runUrl);
    assert.ok(
      (await (await openTask(page, "T-1")).locator("summary").innerText()).includes(MARKUP),
    );
    await openTask(page, "T-2");
    assert.ok((await rowsOf(region(page, "Stages of T-2"))).at(-1)?.at(-1)?.includes(MARKUP));
    const report = region(page, "Morning report");
    await report.getByText(MARKUP).first().waitFor();
    assert.equal(await report.getByRole("link").count(), 0);
    await assertOnlyText(page);
    await picture(page, "shift-markup");

    await page.getByRole("link", { name: "All runs" }).click();
    for (const view of VIEWS) {
      await openView(page, view);
      await assertOnlyText(page);
    }
    assert.deepEqual(errors, []);
  });

  test("an artifact stays text, in the page and as a raw file", async () => {
    const { page } = await visit(browser, site.runUrl);
    await openTask(page, "T-1");
    await region(page, "Stages of T-1").getByRole("link", { name: "plan #1 100% é.html" }).click();
    await page.getByText(`red ${MARKUP} \\u202ereversed`).waitFor();
    await assertOnlyText(page);
    await assertAccessible(page);
    await picture(page, "shift-artifact");

    await page.getByRole("link", { name: "Raw file" }).click();
    await page.waitForURL(/\/runs\//);
    assert.equal(await page.evaluate(() => document.contentType), "text/plain");
    assert.ok((await page.locator("body").innerText()).includes(MARKUP));
    await assertOnlyText(page);
  });

  test("a diff is coloured, also where a removed line looks like a header", async () => {
    const { page } = await visit(browser, `${site.runUrl}&file=tasks/T-1/applied.patch`);
    const [added, removed] = [page.locator(".diff .added"), page.locator(".diff .removed")];
    assert.equal(await added.textContent(), `+${MARKUP}\n`);
    assert.equal(await removed.textContent(), "--- an old comment\n");
    const colours = await page
      .locator(".diff :is(.added, .removed, .context)")
      .evaluateAll((blocks) => blocks.map((block) => getComputedStyle(block).backgroundColor));
    assert.equal(new Set(colours).size, 3);
    await assertOnlyText(page);
    await assertAccessible(page);
    await picture(page, "shift-diff");
  });

  test("usage that no agent reported is unknown, never 0", async () => {
    const { page } = await visit(browser, site.runUrl);
    const { Tokens, Cost } = await figures(page);
    assert.deepEqual([Tokens, Cost], ["unknown", "unknown"]);
    await openTask(page, "T-1");
    assert.deepEqual((await rowsOf(region(page, "Attempts of T-1")))[0]?.slice(3, 5), [
      "unknown",
      "unknown",
    ]);
    await openView(page, "Tokens");
    assert.equal((await figures(page))["Builder tokens"], "unknown");
    assert.equal(await page.getByRole("img").count(), 0);
    await picture(page, "shift-no-usage");
    await openView(page, "Quality");
    await chart(page, "Score histogram").getByText("No feature has a score").waitFor();
  });

  test("a long artifact says that it is cut, and an address cannot name another file", async () => {
    site.project.write({ [`.nightshift/runs/${site.id}/long.txt`]: "a line\n".repeat(100_000) });
    const { page, requests } = await visit(browser, `${site.runUrl}&file=long.txt`);
    await page.getByText("Only the first 500,000 characters").waitFor();
    await page.goto(`${site.runUrl}&file=../../tasks.md`);
    await page.getByText("no such file").waitFor();
    await page.goto(`${site.url}tokens?run=..`);
    await page.getByText("no such run").waitFor();
    assert.ok(!requests.some((request) => new URL(request).pathname.includes("tasks.md")));
  });

  test("a run folder with no state, as NightShift left it, shows its log and report", async () => {
    const old = "20200704T021530.123456Z";
    site.project.write({
      [`.nightshift/runs/${old}/run.log`]: "an old line\n",
      [`.nightshift/runs/${old}/run-summary.md`]: "# An old summary\n",
    });
    const { page, errors } = await visit(browser, site.url);
    await region(page, "Runs").getByRole("link", { name: old }).click();
    await page.getByRole("heading", { name: "An old summary" }).waitFor();
    assert.equal(await region(page, `Log of ${old}`).textContent(), "an old line\n");
    assert.deepEqual(new Set(Object.values(await figures(page))), new Set(["unknown"]));
    assert.deepEqual(errors, []);
  });
});

test("a run that was stopped says why", async (t) => {
  const stages = [{ id: "plan", type: "agent", agent: "down" }];
  const project = pipeline(["First"], { down: "echo No capacity >&2; exit 75" }, stages);
  t.after(() => project.remove());
  project.run("nightshift run --all", 1);
  const { page } = await visit(browser, `${(await project.web()).url}?run=${project.newestRun()}`);
  await page.getByText(/^Stopped: .*No capacity/s).waitFor();
  assert.deepEqual(await page.locator(".badge").allInnerTexts(), ["stopped", "interrupted"]);
});
