/** The pages, the report, state.json and metrics.json give one set of figures. */

import assert from "node:assert/strict";
import path from "node:path";
import { after, type TestContext, test } from "node:test";
import { launchChromium } from "@nightward/testing/chromium";
import { eventually } from "@nightward/testing/waiting";
import type { Page } from "playwright-core";
import { duration } from "../src/shift/format.ts";
import {
  assertOnlyText,
  chart,
  figures,
  openTask,
  openView,
  region,
  rowsOf,
  tableOf,
} from "./shift-page.ts";
import { Project } from "./shift-project.ts";
import { type Odds, RandomNight } from "./shift-random-night.ts";
import { picture, pollQuickly, visit } from "./support/browser.ts";

const browser = await launchChromium();
after(() => browser.close());

async function blankPage(t: TestContext): Promise<Page> {
  const { page } = await visit(browser, "about:blank");
  t.after(() => page.context().close());
  return page;
}

function inWords(figure: string, known: number, whole: boolean): string {
  if (whole) return figure;
  return known > 0 ? `at least ${figure}` : "unknown";
}

const count = (known: number, whole: boolean) =>
  inWords(known.toLocaleString("en-US"), known, whole);

/** `sites` serve the project, and its metrics.json alone. */
async function assertOneSetOfFigures(page: Page, night: RandomNight, sites: string[]) {
  const { project } = night;
  const state = JSON.parse(project.artifact("state.json"));
  const { totals, planning } = JSON.parse(project.artifact("metrics.json"));
  const { tokens, cents, whole } = night.reported();
  const least = totals.at_least;
  assert.equal(state.usage.input_tokens + state.usage.output_tokens, tokens);
  assert.equal(least.tokens_coder + least.tokens_evaluator, tokens);
  assert.deepEqual([state.usage.cost_usd, least.cost_usd], [cents / 100, cents / 100]);
  assert.equal(totals.elapsed_sec, state.seconds);
  const cost = inWords(`$${(cents / 100).toFixed(2)}`, cents, whole);
  const time = duration(Math.floor(state.seconds));

  await page.goto(`${sites[0]}?run=${state.id}`);
  const { Tokens, Cost, Time } = await figures(page);
  assert.deepEqual([Tokens, Cost, Time], [count(tokens, whole), cost, time]);
  await region(page, "Morning report").getByText(`cost: ${cost}`).waitFor();

  for (const site of sites) {
    await page.goto(site);
    if (site === sites[0]) await region(page, "Runs").getByText(`feature loop · ${time}`).waitFor();
    assert.equal((await figures(page)).Time, time);
    await page.locator(".figures").getByText(`cost ${cost}`, { exact: true }).waitFor();
    assert.equal(await page.getByRole("note").count(), 0);

    await openView(page, "Tokens");
    assert.deepEqual(await figures(page), {
      "Builder tokens": count(least.tokens_coder, totals.tokens_coder !== null),
      "Evaluator tokens": count(least.tokens_evaluator, totals.tokens_evaluator !== null),
      Cost: cost,
    });
    await assertOnlyText(page);
    if (cents === 0) continue;
    await chart(page, "Running total").getByText(`The total is ${cost}.`).waitFor();
    const steps = await tableOf(page, "Running total");
    assert.equal(steps.at(-1)?.[1], cost);
    assert.equal(steps.at(-1)?.[0] === "Planning", state.id in planning);
    assert.ok(steps.every(([after]) => /^(#\d|Planning)/.test(after ?? "")));
  }
}

const NIGHTS: Odds[] = [
  { features: 11, silence: 0, failure: 0, kills: 0 },
  { features: 3, silence: 0, failure: 0.4, kills: 2 },
  { features: 3, silence: 0.4, failure: 0.4, kills: 1 },
  { features: 3, silence: 0.7, failure: 0.6, kills: 1 },
  { features: 2, silence: 1, failure: 0.3, kills: 0 },
];

for (const [index, odds] of NIGHTS.entries()) {
  test(`random night ${index + 1} has the same totals everywhere, at each kill and at its end`, async (t) => {
    const night = new RandomNight(index + 1, odds);
    const alone = new Project({ "metrics.json": "{}" });
    t.after(() => Promise.all([night.project.remove(), alone.remove()]));
    const sites = [await night.project.web(), await alone.web("--metrics", "metrics.json")];
    const page = await blankPage(t);
    for (let kills = 0; kills <= odds.kills; kills++) {
      assert.equal(await night.work(...(kills > 0 ? ["--resume"] : [])), kills === odds.kills);
      alone.write({ "metrics.json": night.project.artifact("metrics.json") });
      await assertOneSetOfFigures(
        page,
        night,
        sites.map((site) => site.url),
      );
    }
    const { planning } = JSON.parse(night.project.artifact("state.json"));
    assert.equal(planning.builder.calls > 0, odds.features > 10);
    await picture(page, `shift-random-${index + 1}`);
  });
}

test("an open page follows a resume that it never saw running, and sets the earlier files apart", async (t) => {
  const night = new RandomNight(9, { features: 2, silence: 0, failure: 0, kills: 1 });
  const { project } = night;
  t.after(() => project.remove());
  await night.work();
  const page = await blankPage(t);
  await page.goto(`${(await project.web()).url}?run=${project.newestRun()}`);
  await pollQuickly(page);
  const unfinished = region(page, "Morning report").getByText("has not finished");
  await unfinished.waitFor();

  // Every poll waits until the resumed run is over.
  const resumed = Promise.withResolvers<void>();
  const held = Promise.withResolvers<void>();
  await page.route("**/api/runs", async (route) => {
    held.resolve();
    await resumed.promise;
    await route.continue();
  });
  await held.promise;
  await night.work("--resume");
  resumed.resolve();
  await page.getByText("finished", { exact: true }).waitFor();
  await eventually(async () => assert.equal(await unfinished.count(), 0));

  const { tasks } = JSON.parse(project.artifact("state.json"));
  const name = `#${tasks.find((task: { interruptions: number }) => task.interruptions).id}`;
  assert.match(await (await openTask(page, name)).innerText(), /started over after 1 interruption/);
  const earlier = region(page, `Interrupted start 1 of ${name}`);
  await earlier.getByRole("link", { name: "calls/01-build.prompt.md", exact: true }).click();
  await page.getByText("from a start that was interrupted").waitFor();
});

test("failed features keep that word, have no score, and their commits are labelled", async (t) => {
  const night = new RandomNight(1, { features: 2, silence: 0, failure: 0, kills: 0 });
  const { project } = night;
  t.after(() => project.remove());
  // The first feature takes two calls. Every check after them fails.
  project.write({ "../broken/3": "", "../broken/4": "", "../broken/5": "" });
  await night.work();
  const page = await blankPage(t);
  await page.goto((await project.web()).url);
  await page.locator(".figures").getByText("1 failed", { exact: true }).waitFor();

  await openView(page, "Features");
  const rows = await rowsOf(region(page, "Table of features"));
  assert.deepEqual(
    rows.map((row) => [row[3], row[4], row[8]]),
    [
      ["passed", "9", "1"],
      ["failed", "none", "–"],
    ],
  );
  await openView(page, "Timeline");
  await page.getByText("The mean is 9, over the 1 feature that got a score").waitFor();
  await openView(page, "Git");
  await page.getByText("2 commits: 1 with a feature's work, and 1 with only a note").waitFor();
  const log = project.run(`git log --format=%H ..nightshift/${project.newestRun()}`);
  const hashes = await region(page, "Commits").locator("code").allInnerTexts();
  assert.deepEqual(hashes.sort(), log.match(/^\w{7}/gm)?.sort());
});

test("nights of release 0.4.0 show, with the time and the words of their state", async (t) => {
  const page = await blankPage(t);
  for (const [name, time, ending] of [
    ["finished", "9 s", "failed"],
    ["interrupted", "5 s", "interrupted"],
  ]) {
    const project = new Project();
    t.after(() => project.remove());
    project.unpack(
      path.join(import.meta.dirname, `../../../tests/fixtures/0.4.0/night-${name}.zip`),
    );
    const { url } = await project.web();
    await page.goto(`${url}?run=${project.newestRun()}`);
    assert.equal((await figures(page)).Time, time);
    await openTask(page, "N-2");
    await assertOnlyText(page);
    await page.goto(url);
    assert.equal((await figures(page)).Time, time);
    assert.ok((await tableOf(page, "Progress")).some(([status]) => status === ending));
  }
});
