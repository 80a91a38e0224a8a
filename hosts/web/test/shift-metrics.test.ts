/** The seven views, over a metrics.json of AgentForge, in a folder with no configuration or run. */

import assert from "node:assert/strict";
import { after, type TestContext, test } from "node:test";
import { launchChromium } from "@nightward/testing/chromium";
import { eventually } from "@nightward/testing/waiting";
import type { BrowserContextOptions } from "playwright-core";
import { MARKUP, ODD_METRICS, tidyMetrics } from "./shift-metrics.ts";
import {
  assertOnlyText,
  CHARTS,
  chart,
  figures,
  openView,
  region,
  rowsOf,
  tableOf,
  VIEWS,
} from "./shift-page.ts";
import { kill, Project } from "./shift-project.ts";
import {
  assertAccessible,
  assertFitsWidth,
  PHONE,
  picture,
  pollQuickly,
  visit,
} from "./support/browser.ts";

const browser = await launchChromium();
after(() => browser.close());

async function open(t: TestContext, metrics: unknown, options: BrowserContextOptions = {}) {
  const text = typeof metrics === "string" ? metrics : JSON.stringify(metrics);
  const project = new Project({ "old/metrics.json": text });
  t.after(() => project.remove());
  const { url, server } = await project.web("--metrics", "old/metrics.json");
  const visited = await visit(browser, url, { timezoneId: "UTC", ...options });
  t.after(() => visited.page.context().close());
  return { ...visited, url, server, project };
}

test("each view has its own address, and charts with two axes", async (t) => {
  const { page, url, errors, requests } = await open(t, tidyMetrics());
  for (const view of VIEWS) {
    await page.goto(view === "Overview" ? url : url + view.toLowerCase());
    await page.getByRole("heading", { name: view, level: 1 }).waitFor();
    await page.getByRole("img").first().waitFor();
    for (const name of CHARTS[view]) {
      const drawing = chart(page, name).getByRole("img", { name });
      await drawing.waitFor();
      for (const axis of ["left", "lower"]) {
        const ticks = await drawing.locator(`.axis.${axis} text:not(.title)`).count();
        assert.ok(ticks >= 2, `the ${axis} axis of ${name} has ${ticks} ticks`);
      }
    }
    await assertAccessible(page);
    await picture(page, `shift-${view}`);
  }
  assert.deepEqual(errors, []);
  assert.deepEqual(
    requests.filter((request) => !request.startsWith(url)),
    [],
  );
});

test("the views add up what the file says", async (t) => {
  const { page } = await open(t, tidyMetrics());
  assert.deepEqual(await figures(page), {
    "Features done": "10 of 13",
    "Mean score": "8.3",
    Attempts: "20",
    Tokens: "233K",
    Time: "1 h 33 min",
  });

  await openView(page, "Quality");
  const histogram = (await tableOf(page, "Score histogram")).map(([, count]) => Number(count));
  assert.deepEqual(histogram, [0, 0, 0, 1, 0, 1, 0, 2, 4, 3, 1]);
  assert.deepEqual((await tableOf(page, "Mean score per category")).at(-1), ["export", "2", "5.5"]);
  assert.deepEqual((await tableOf(page, "First against final score"))[4]?.slice(1), ["6", "8"]);
  assert.match(
    await region(page, "Features that were not done").innerText(),
    /#6 Match.*#10 Download/s,
  );

  await openView(page, "Tokens");
  assert.equal((await figures(page))["Estimated cost"], "$2.14");
  assert.deepEqual(await tableOf(page, "Builder and evaluator shares"), [
    ["builder", "206,080", "88%"],
    ["evaluator", "26,988", "12%"],
  ]);
  assert.equal((await tableOf(page, "Cost per feature"))[0]?.at(-1), "$0.0514");
  assert.equal((await tableOf(page, "Running total")).at(-1)?.at(-1), "$2.14");

  await openView(page, "Git");
  const commits = await region(page, "Commits").getByRole("listitem").allInnerTexts();
  assert.equal(commits.length, 10);
  assert.match(commits[0] ?? "", /#12 Empty states.*\+96 lines/s);
});

test("a bar ends at its value on the axis, and says it under the pointer", async (t) => {
  const { page } = await open(t, tidyMetrics());
  await openView(page, "Timeline");
  const scores = chart(page, "Score per feature");
  const eight = scores.locator(".axis.left g", { hasText: "8" }).locator("line");
  const second = scores.locator(".mark").nth(1);
  assert.equal(await second.locator(".bar").getAttribute("y"), await eight.getAttribute("y1"));
  await second.hover();
  assert.match(await scores.locator(".reading").innerText(), /#2 Accounts.*Score: 8/s);
});

test("the keyboard reaches a view, sorts its table and opens a chart's figures", async (t) => {
  const { page } = await open(t, tidyMetrics());
  const tabTo = async (text: string) => {
    for (let presses = 0; presses < 30; presses++) {
      await page.keyboard.press("Tab");
      if ((await page.evaluate(() => document.activeElement?.textContent)) === text) return;
    }
    assert.fail(`Tab does not reach ${text}`);
  };
  const ids = async () => (await rowsOf(region(page, "Table of features"))).map(([id]) => id);
  await figures(page);
  await tabTo("Features");
  await page.keyboard.press("Enter");
  await chart(page, "Gantt chart").waitFor();

  await tabTo("Score");
  for (const [direction, first] of [
    ["ascending", "#10"],
    ["descending", "#11"],
  ]) {
    await page.keyboard.press("Enter");
    await page.locator(`th[aria-sort=${direction}]`).waitFor();
    const sorted = await ids();
    assert.deepEqual([sorted[0], sorted.at(-1)], [first, "#13"], "what has no score stays last");
  }
  await tabTo("As a table");
  await page.keyboard.press("Enter");
  assert.equal((await rowsOf(chart(page, "Gantt chart"))).length, 12);
  await page.goBack();
  await chart(page, "Progress").waitFor();
});

test("an odd file stays text and fits a dark phone, in every view", async (t) => {
  const { page, errors } = await open(t, ODD_METRICS, { ...PHONE, colorScheme: "dark" });
  for (const view of VIEWS) {
    await openView(page, view);
    await assertOnlyText(page);
    await assertFitsWidth(page);
    await assertAccessible(page);
    await picture(page, `shift-odd-${view}`);
  }
  assert.ok((await page.title()).includes(MARKUP));
  const background = () => page.evaluate(() => getComputedStyle(document.body).backgroundColor);
  const dark = await background();
  await page.getByRole("button", { name: "Switch between light and dark" }).click();
  assert.notEqual(await background(), dark);
  assert.deepEqual(errors, []);
});

test("times are ordered across offsets and shown in the reader's zone", async (t) => {
  const { page } = await open(t, ODD_METRICS, { timezoneId: "Asia/Tokyo" });
  await openView(page, "Timeline");
  assert.deepEqual(await tableOf(page, "Cumulative completion"), [
    ["#2 Finished first, in Los Angeles", "Jul 4, 2026, 11:00:00", "1"],
    ["#1 Finished last, in Kolkata", "Jul 4, 2026, 12:00:00", "2"],
  ]);
  await page.getByText("Not drawn: 1 with no time").waitFor();
});

test("missing usage is unknown or a lower bound, whatever the totals claim", async (t) => {
  const totals = { tokens_coder: 1500, tokens_evaluator: 500, cost_usd: 0 };
  const { page } = await open(t, { ...ODD_METRICS, totals });
  await openView(page, "Tokens");
  assert.deepEqual(await figures(page), {
    "Builder tokens": "at least 1,500",
    "Evaluator tokens": "at least 500",
    Cost: "unknown",
  });
  const builder = (await tableOf(page, "Tokens per feature")).map((row) => row[1]);
  assert.deepEqual(builder, ["1,500", "unknown", "unknown", "unknown"]);
  assert.equal(await chart(page, "Tokens per feature").locator("text.unknown").count(), 3);
  assert.match(await chart(page, "Cost per feature").innerText(), /unknown/);
});

test("totals that disagree with the attempts give way to them, with a note", async (t) => {
  const totals = { tokens_coder: 190_000, tokens_evaluator: 26_988, cost_usd: 1.981 };
  const { page } = await open(t, { ...tidyMetrics(), totals });
  await openView(page, "Tokens");
  assert.equal((await figures(page))["Estimated cost"], "$2.14");
  await page.getByText("The total is $2.14.").waitFor();
  assert.match(
    await page.getByRole("note").innerText(),
    /builder tokens 190,000 against 206,080; cost \$1\.98 against \$2\.14/,
  );
});

test("a total that makes up for missing attempts is the running total's end too", async (t) => {
  const totals = { tokens_coder: 9000, tokens_evaluator: 1000 };
  const { page } = await open(t, { ...ODD_METRICS, totals });
  await openView(page, "Tokens");
  assert.equal((await figures(page))["Builder tokens"], "9,000");
  assert.equal((await tableOf(page, "Running total")).at(-1)?.at(-1), "10,000");
  assert.equal(await page.getByRole("note").count(), 0);
});

test("the 0 of a feature whose builds all failed is no score, and no cost is minus zero", async (t) => {
  const attempt = (score: number, tokens_evaluator: number) => ({
    score,
    tokens_evaluator,
    cost_usd: "ZERO",
  });
  const features = [
    { id: 1, status: "passed", final_score: 8, attempts: [attempt(8, 900)] },
    { id: 2, status: "skipped", final_score: 0, attempts: [attempt(0, 0), attempt(0, 0)] },
    { id: 3, status: "skipped", final_score: 0, attempts: [attempt(0, 900)] },
  ];
  const file = JSON.stringify({ features, totals: { cost_usd: "ZERO" } });
  const { page } = await open(t, file.replaceAll('"ZERO"', "-0.0"));
  await page.getByText("cost $0.00").waitFor();
  await openView(page, "Quality");
  assert.deepEqual(await tableOf(page, "Mean score per category"), [["no category", "2", "4"]]);
});

test("a file that is empty, or has 1,000 features, is drawn in every view", async (t) => {
  const { features } = tidyMetrics();
  const many = Array.from({ length: 1000 }, (_, id) => ({ ...features[id % features.length], id }));
  for (const metrics of [{ started_at: null, features: [], totals: {} }, { features: many }]) {
    const { page, errors } = await open(t, `\uFEFF${JSON.stringify(metrics)}`);
    for (const view of VIEWS) {
      await openView(page, view);
      await assertOnlyText(page);
      await assertFitsWidth(page);
    }
    assert.deepEqual(errors, []);
  }
});

test("a broken file or a stopped server is said, and blanks nothing", async (t) => {
  const { page, project, server } = await open(t, '{"features": [');
  await pollQuickly(page);
  const broken = page.getByText("metrics.json cannot be read");
  await broken.waitFor();

  project.write({ "old/metrics.json": JSON.stringify(tidyMetrics()) });
  await eventually(async () => assert.equal(await broken.count(), 0));
  await kill(server);
  await page.getByRole("status").getByText("not being updated").waitFor();
  assert.equal((await figures(page))["Features done"], "10 of 13");
});
