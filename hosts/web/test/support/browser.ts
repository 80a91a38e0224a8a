/** Opens pages in Chromium, and checks what holds for every page. */

import assert from "node:assert/strict";
import path from "node:path";
import { PATIENCE_MS } from "@nightward/testing/waiting";
import axe from "axe-core";
import type { Browser, BrowserContextOptions, Page } from "playwright-core";

export const DESKTOP = { viewport: { width: 1280, height: 800 } };
export const PHONE = { viewport: { width: 390, height: 800 }, isMobile: true, hasTouch: true };

export interface Visit {
  page: Page;
  /** Uncaught errors and errors on the console, which include violations of the CSP. */
  errors: string[];
  /** The address of every request. */
  requests: string[];
}

/** Opens `url` in a browser that remembers nothing. */
export async function visit(
  browser: Browser,
  url: string,
  options: BrowserContextOptions = {},
): Promise<Visit> {
  const context = await browser.newContext({ ...DESKTOP, ...options });
  context.setDefaultTimeout(PATIENCE_MS);
  const errors: string[] = [];
  const requests: string[] = [];
  context.on("request", (request) => requests.push(request.url()));
  const page = await context.newPage();
  page.on("pageerror", (error) => errors.push(error.message));
  page.on("console", (message) => {
    if (message.type() === "error") errors.push(message.text());
  });
  await page.goto(url);
  return { page, errors, requests };
}

/** Makes the page's long timers short, so that a test does not sit through the pauses between polls. */
export async function pollQuickly(page: Page): Promise<void> {
  await page.addInitScript(() => {
    const setTimer = window.setTimeout;
    const quick = (action: TimerHandler, delay = 0, ...args: unknown[]) =>
      setTimer(action, delay < 5000 ? delay : 200, ...args);
    Object.assign(window, { setTimeout: quick });
  });
  await page.reload();
}

/** Fails on any finding of axe that is serious or critical. */
export async function assertAccessible(page: Page): Promise<void> {
  // The debugger's evaluation is not subject to the page's CSP, which therefore stays on.
  if (!(await page.evaluate("'axe' in window"))) await page.evaluate(axe.source);
  const options = JSON.stringify({ resultTypes: ["violations"], preload: false });
  const { violations } = await page.evaluate<axe.AxeResults>(`axe.run(${options})`);
  const findings = violations
    .filter(({ impact }) => impact === "serious" || impact === "critical")
    .flatMap(({ id, nodes }) => nodes.map((node) => `${id}: ${node.html}\n${node.failureSummary}`));
  assert.deepEqual(findings, []);
}

/** Fails if the page itself can be scrolled sideways. */
export async function assertFitsWidth(page: Page): Promise<void> {
  const needed = await page.evaluate(() => document.documentElement.scrollWidth);
  assert.ok(needed <= (page.viewportSize()?.width ?? 0), `the page is ${needed} pixels wide`);
}

/** A page of either driver. */
interface AnyPage {
  screenshot(options: { path: string }): Promise<unknown>;
}

/** Saves a picture in the folder that `NIGHTWARD_SCREENSHOTS` names, if it is set. */
export async function picture(page: AnyPage, name: string): Promise<void> {
  const folder = process.env.NIGHTWARD_SCREENSHOTS;
  if (folder) await page.screenshot({ path: path.join(folder, `${name}.png`) });
}
