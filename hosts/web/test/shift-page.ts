/** Reads the dashboard as a person would: by its headings, labels and tables. */

import assert from "node:assert/strict";
import type { Locator, Page } from "playwright-core";

export const CHARTS = {
  Overview: ["Progress"],
  Timeline: [
    "Cumulative completion",
    "Duration per feature",
    "Attempts per feature",
    "Score per feature",
  ],
  Quality: ["Score histogram", "Mean score per category", "First against final score"],
  Features: ["Gantt chart"],
  Tokens: [
    "Builder and evaluator shares",
    "Tokens per feature",
    "Cost per feature",
    "Running total",
  ],
  Git: ["Lines added per commit"],
  Architecture: [],
} satisfies Record<string, string[]>;

export type View = keyof typeof CHARTS;
export const VIEWS = Object.keys(CHARTS) as View[];

export function chart(page: Page, name: string): Locator {
  return page.getByRole("figure", { name, exact: true });
}

export function region(page: Page, name: string): Locator {
  return page.getByRole("region", { name, exact: true });
}

export async function openView(page: Page, name: View): Promise<void> {
  await page.getByRole("navigation", { name: "Views" }).getByRole("link", { name }).click();
  await page.getByRole("heading", { name, level: 1 }).waitFor();
  for (const title of CHARTS[name]) await chart(page, title).waitFor();
}

export async function rowsOf(holder: Locator): Promise<string[][]> {
  await holder.locator("table").waitFor();
  return holder
    .locator("tbody tr")
    .evaluateAll((rows) => rows.map((row) => [...row.children].map((cell) => cell.textContent)));
}

/** The table that stands for a chart. */
export async function tableOf(page: Page, name: string): Promise<string[][]> {
  await chart(page, name).getByText("As a table").click();
  return rowsOf(chart(page, name));
}

/** The headline figures, by name. */
export async function figures(page: Page): Promise<Record<string, string>> {
  await page.locator(".figures").waitFor();
  const pairs = await page
    .locator(".figures dt")
    .evaluateAll((names) => names.map((dt) => [dt.textContent, dt.nextSibling?.textContent]));
  return Object.fromEntries(pairs);
}

export async function openTask(page: Page, id: string): Promise<Locator> {
  const task = page.locator(".task", { has: page.getByText(id, { exact: true }) });
  await task.locator("summary").click();
  await task.locator(".folded").waitFor();
  return task;
}

/** Fails unless there are such elements, and none of them reaches past the right of the screen. */
export async function assertOnScreen(elements: Locator): Promise<void> {
  const overhangs = await elements.evaluateAll((all) =>
    all.map((element) => element.getBoundingClientRect().right - innerWidth),
  );
  assert.ok(overhangs.length > 0 && Math.max(...overhangs) <= 0, `they end at ${overhangs}`);
}

/** Fails if `MARKUP` became an element or ran, or if arithmetic on a missing value shows. */
export async function assertOnlyText(page: Page): Promise<void> {
  assert.equal(await page.locator(".injected, body script, body img").count(), 0);
  assert.equal(await page.evaluate("window.hacked"), undefined);
  const garbage = /\$-|NaN|undefined|Infinity|Invalid Date|\[object/;
  assert.doesNotMatch(await page.locator("body").innerHTML(), garbage);
}
